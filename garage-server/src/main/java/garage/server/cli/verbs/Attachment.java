package garage.server.cli.verbs;

import static garage.core.ErrorCode.NOT_ACTIVE;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Json;
import garage.server.client.Echo;
import garage.server.client.Events;
import garage.server.client.Terminal;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A person at a session. A line answers the open question, or else is a message. Lines from a pipe are taken one at a time,
 * as the session stops or asks. All state belongs to the thread that calls {@link #run}.
 */
final class Attachment {
    static final Input FOLLOW = Input.flag("-f|--follow", "follow", "Only watch, until interrupted.");

    private sealed interface Happening {}

    private record Frame(JsonNode json) implements Happening {}

    /** @param displayedQuestionId the last question that had been displayed when the line was read */
    private record Line(String text, String displayedQuestionId) implements Happening {}

    private record EndOfInput() implements Happening {}

    private record Failure(RuntimeException cause) implements Happening {}

    private final Invocation call;
    private final boolean typed = Terminal.isTerminal(0);
    private final Transcript transcript;
    private final BlockingQueue<Happening> happenings = new ArrayBlockingQueue<>(256);
    private final Semaphore wantedLines = new Semaphore(0);
    private final SequencedMap<String, Question> questions = new LinkedHashMap<>();

    /** Whether the snapshot that opens the stream has been read. Its last frame is the first with a cursor. */
    private boolean caughtUp;

    private boolean busy;
    private boolean reading;
    private volatile String asked = "";
    /** Whether the next typed line may predate the displayed question, or be meant for one that closed elsewhere. */
    private boolean isInputStale;

    private final BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));

    /**
     * The request for a secret that the next line belongs to. It outlasts the question, so that a secret that is typed too late
     * is never taken for a message or for another answer. The reader's thread looks at it too.
     */
    private volatile @Nullable Question confiding;

    private Attachment(Invocation call) {
        this.call = call;
        transcript = new Transcript(call.terminal());
    }

    static Group group(String about) {
        return Group.of(
                """
                garage attach $id
                garage attach $id --follow --json | jq -r .event.type
                echo 'Run the tests' | garage attach $id
                """,
                Verb.doing(
                        "attach",
                        about
                                + " A line answers the open question, or else is a message. /decline refuses the question, /abort stops the turn, /steer TEXT"
                                + " slips into it, and /detach, Ctrl-D or Ctrl-C leaves it running.",
                        call -> new Attachment(call).run(),
                        Input.text("ID", "id", "A session's id, or a task's."),
                        FOLLOW));
    }

    /** At the session that this route's reply names. */
    static int to(String route, Invocation call) throws InterruptedException {
        var session = call.call(route).path("sessionId");
        if (!session.isString()) {
            throw new GarageException(NOT_FOUND, "Nobody is there to attach to");
        }
        return new Attachment(call.about(session)).run();
    }

    private int run() throws InterruptedException {
        Thread.startVirtualThread(this::follow);
        Thread.ofPlatform().daemon().start(this::readLines);
        while (true) {
            switch (happenings.take()) {
                case Frame(var json) -> take(json);
                case Line line
                when line.text().strip().equals("/detach") -> {
                    return Exit.OK;
                }
                case Line line
                when isUnseenApproval(line) -> {
                    refuseApproval();
                    if (!typed) {
                        return Exit.NEEDS_A_PERSON;
                    }
                }
                case Line line -> obey(line.text());
                case EndOfInput _ -> {
                    return typed
                            ? Exit.OK
                            : !questions.isEmpty()
                                    ? Exit.NEEDS_A_PERSON
                                    : Waiting.outcome(call.call("GET /sessions/{id}/result"));
                }
                case Failure(var cause) -> throw cause;
            }
            call.terminal().requireReader();
            if (caughtUp) {
                ask();
            }
        }
    }

    private void take(JsonNode frame) {
        var event = frame.path("event");
        if (call.json()) {
            call.terminal().json(frame);
        } else if (!caughtUp && event.path("type").asString("").equals("error")) {
            call.terminal().note("An earlier error: " + event.path("message").asString(""));
        } else {
            transcript.take(event);
        }
        switch (event.path("type").asString("")) {
            case "session_hydrate" -> questions.clear();
            case "busy" -> busy = event.path("busy").asBoolean(false);
            case "display_slot_pushed" ->
                questions.put(new Question(event.path("slot")).id(), new Question(event.path("slot")));
            case "display_slot_resolved" -> {
                var closed = questions.remove(event.path("slotId").asString(""));
                isInputStale |= closed != null && closed.id().equals(asked);
                if (typed && closed != null && closed.equals(confiding)) {
                    call.terminal().note("The secret is no longer asked for. Press Enter to go on.");
                }
            }
            default -> {}
        }
        if (!caughtUp && frame.has("cursor")) {
            caughtUp = true;
            if (typed && !call.flag("follow")) {
                call.terminal().note("Attached. Type a message, /abort, /steer TEXT or /detach.");
            }
        }
    }

    private void ask() {
        var first = questions.firstEntry();
        if (first != null && confiding == null && !first.getKey().equals(asked)) {
            if (first.getValue().isSecret() && !call.flag("follow")) {
                Echo.off();
                confiding = first.getValue();
            }
            isInputStale |= typed && !reading && hasBufferedInput();
            asked = first.getKey();
            boolean needsId = !typed && first.getValue().isYesOrNo();
            call.terminal().note(first.getValue().describe() + (needsId ? "\n  [from a pipe: yes " + asked + "]" : ""));
        }
        if (!reading && !call.flag("follow") && (typed || !busy || first != null)) {
            reading = true;
            wantedLines.release();
        }
    }

    /** A bare yes approves only if a person typed it while the open request was displayed. */
    private boolean isUnseenApproval(Line line) {
        var first = questions.firstEntry();
        return first != null
                && confiding == null
                && first.getValue().isApprovedBy(line.text())
                && (!typed || isInputStale || !line.displayedQuestionId().equals(first.getKey()));
    }

    private void refuseApproval() {
        String questionId = questions.firstEntry().getKey();
        call.terminal()
                .note(
                        typed
                                ? "Not approved: that answer may have been typed before this request was shown."
                                : "Not approved: a yes from a pipe must name its request. To approve it, run: garage sessions answer "
                                        + call.text("id") + " yes --question " + questionId);
        reading = false;
        isInputStale = false;
        asked = "";
    }

    private boolean hasBufferedInput() {
        try {
            return input.ready();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A person can try again after a refusal. A pipe's next line was written for what should have happened. */
    private void obey(String line) {
        reading = false;
        isInputStale = false;
        var secret = confiding;
        if (secret != null) {
            confiding = null;
            asked = ""; // If it stays open it is put again, and the next line is hidden too.
            Echo.on();
        }
        var session = Json.object().put("id", call.text("id"));
        try {
            if (line.strip().equals("/abort")) {
                call.client().call("POST /sessions/{id}/abort", session);
                questions.clear();
            } else if (secret != null && !questions.containsKey(secret.id())) {
                throw new GarageException(
                        NOT_ACTIVE, "That line was not sent, since the secret is no longer asked for");
            } else if (line.strip().equals("/decline")) {
                if (questions.isEmpty()) {
                    throw new GarageException(NOT_ACTIVE, "No question is open");
                }
                questions.firstEntry().getValue().decline(call.client(), call.text("id"));
                questions.pollFirstEntry();
            } else if (line.startsWith("/steer ")) {
                send(session.put("text", line.substring("/steer ".length())).put("steer", true));
            } else if (!questions.isEmpty()) {
                var question = questions.firstEntry().getValue();
                String idSuffix = " " + question.id();
                boolean namesRequest = question.isYesOrNo() && line.strip().endsWith(idSuffix);
                question.answer(call.client(), call.text("id"), namesRequest ? line.replace(idSuffix, "") : line);
                questions.pollFirstEntry();
            } else if (!line.isBlank()) {
                send(session.put("text", line));
            }
        } catch (GarageException e) {
            if (!typed) {
                throw e;
            }
            call.terminal().complain(e);
        }
    }

    private void send(ObjectNode message) {
        call.client().call("POST /sessions/{id}/messages", message);
        busy = true;
    }

    private void follow() {
        try {
            try {
                new Events(call.client(), call.text("id"))
                        .follow(
                                frame -> happenings.put(new Frame(frame)),
                                () -> call.terminal().note("The connection is lost; trying again"));
            } catch (RuntimeException e) {
                happenings.put(new Failure(e));
            }
        } catch (InterruptedException e) {
            // The process is ending.
        }
    }

    private void readLines() {
        try {
            while (true) {
                wantedLines.acquire();
                try {
                    String line = input.readLine();
                    happenings.put(
                            line == null
                                    ? new EndOfInput()
                                    : new Line(confiding == null ? line : Echo.withPaste(line, input), asked));
                } catch (IOException e) {
                    happenings.put(new Failure(new UncheckedIOException(e)));
                }
            }
        } catch (InterruptedException e) {
            // The process is ending.
        }
    }
}
