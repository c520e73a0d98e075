package garage.server.client;

import garage.core.GarageException;
import garage.core.Threads;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Stands in for the person at a session, which need not exist yet: tells what it does, a line each, and declines its questions. */
public final class Watcher implements AutoCloseable {
    private static final Map<String, String> DECLINED = Map.of(
            "action",
            "reject",
            "reason",
            "nobody is here to answer. Use your own judgement, or stop and say what you need.");

    private final Client client;
    private final String session;
    private final Events events;
    private final Consumer<String> lines;
    private final Set<String> told = ConcurrentHashMap.newKeySet();
    private final Thread thread = Thread.ofVirtual().unstarted(this::follow);

    public Watcher(Client client, String sessionId, Consumer<String> lines) {
        this.client = client;
        this.session = "/sessions/" + sessionId;
        this.events = new Events(client, sessionId);
        this.lines = lines;
    }

    /** Leaves untold what the session has done so far. */
    public void skipHistory() throws InterruptedException {
        history().findValues("tool").forEach(tool -> told.add(tool.path("id").asString("")));
    }

    public void start() {
        thread.start();
    }

    /** Stops following, and tells what the stream had yet to bring. */
    public void finish() throws InterruptedException {
        close();
        try {
            tellTools(history());
        } catch (GarageException e) {
            // It never had a session, or the server is away; the outcome does not hang on this.
        }
    }

    public void declineQuestions() throws InterruptedException {
        try {
            for (var slot : client.get(session + "/slots").path("slots")) {
                String id = slot.path("slotId").asString("");
                if (told.add(id)) {
                    tell("Nobody is here to answer: " + first(slot.path("input"), "question", "message", "toolName"));
                }
                client.post(session + "/slots/" + id, DECLINED);
            }
        } catch (GarageException e) {
            // It has been answered meanwhile, or will be found again.
        }
    }

    @Override
    public void close() {
        thread.interrupt();
        if (thread.isAlive()) {
            Threads.awaitBriefly(thread);
        }
    }

    private JsonNode history() throws InterruptedException {
        return client.get(session + "/history").path("turns");
    }

    private void follow() {
        try {
            while (true) {
                try {
                    events.follow(frame -> take(frame.path("event")), () -> {});
                } catch (GarageException e) {
                    // Not there yet. Its stream will open with all that was missed.
                }
                Thread.sleep(500);
            }
        } catch (InterruptedException e) {
            // Closed.
        }
    }

    private void take(JsonNode event) throws InterruptedException {
        switch (event.path("type").asString("")) {
            case "session_hydrate" -> {
                tellTools(event.path("turns"));
                declineQuestions();
            }
            case "tool_started" -> tellTools(event);
            case "display_slot_pushed" -> declineQuestions();
            case "provision_step" -> {
                if (first(event, "state").equals("started")) {
                    tell("Setting up: " + first(event, "label"));
                }
            }
            case "model_retry", "model_fallback" -> tell("Asking the model again: " + first(event, "message"));
            default -> {}
        }
    }

    private void tellTools(JsonNode holder) {
        for (var tool : holder.findValues("tool")) {
            if (told.add(first(tool, "id"))) {
                tell(describe(tool));
            }
        }
    }

    public static String describe(JsonNode tool) {
        return Terminal.brief(
                "[" + first(tool, "name") + "] " + first(tool.path("input"), "command", "pattern", "path", "url"));
    }

    private void tell(String line) {
        lines.accept(Terminal.brief(line));
    }

    private static String first(JsonNode object, String... names) {
        return Stream.of(names)
                .map(object::path)
                .filter(JsonNode::isString)
                .map(JsonNode::asString)
                .findFirst()
                .orElse("");
    }
}
