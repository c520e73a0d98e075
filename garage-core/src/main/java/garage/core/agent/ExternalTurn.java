package garage.core.agent;

import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Text;
import garage.core.engine.AcpSession;
import garage.core.engine.EngineSpec;
import garage.core.engine.ModelAccess;
import garage.core.knowledge.Knowledge;
import garage.core.model.Message;
import garage.core.model.Model;
import garage.core.model.ModelException;
import garage.core.model.ToolCall;
import garage.core.net.OwnRequest;
import garage.core.permission.Clearance;
import garage.core.permission.CommandRules;
import garage.core.session.Command;
import garage.core.session.SessionEvent;
import garage.core.session.Todo;
import garage.core.session.Turn;
import garage.core.tool.ToolOutput;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One turn of a coding CLI in the sandbox, retold as Garage's own events. The CLI reaches its model through the server,
 * with a token that ends with the turn, so it never has the key, and its calls are billed and capped like any others.
 */
final class ExternalTurn implements AcpSession.Listener {
    private static final int MAX_REQUEST_BYTES = 32 << 20;
    private static final int REQUESTS_AT_ONCE = 4;
    private static final int RETOLD_CHARS = 60_000;

    record Refusal(String type, Problem error) {}

    record Problem(String type, String message) {}

    private final Turn turn;
    private final Model model;
    private final Duty duty;
    private final String token = Ids.fresh("garage-") + Ids.fresh("");
    private final Semaphore requests = new Semaphore(REQUESTS_AT_ONCE);
    private final StringBuilder text = new StringBuilder();
    private final StringBuilder thought = new StringBuilder();
    /** By the engine's id, which need not be unique or fit for a provider. */
    private final Map<String, ToolCall> calls = new HashMap<>();

    private volatile @Nullable ModelException refused;

    ExternalTurn(Turn turn, Model model, Duty duty) {
        this.turn = turn;
        this.model = model;
        this.duty = duty;
    }

    void run(String name, EngineSpec spec) throws InterruptedException {
        boolean cutOff = !turn.isFresh();
        turn.abandonCalls("The server was restarted.");
        String service = Ids.fresh("model-");
        var earlier = turn.attachedEngine()
                .filter(attached -> attached.engine().equals(name))
                .map(SessionEvent.EngineAttached::sessionId);
        try (var _ = turn.sandbox().serve(service, this::relay);
                var engine = AcpSession.open(
                        turn.sandbox(),
                        spec,
                        new ModelAccess(
                                turn.sandbox().urlOf(service),
                                token,
                                model.info().name(),
                                model.format(),
                                model.info().contextLimit()),
                        earlier.orElse(null))) {
            var request = turn.requests().getFirst();
            var reminder = turn.conversation().messages().getLast() instanceof Message.User last && turn.reminders() > 0
                    ? Optional.of(last.text())
                    : Optional.<String>empty();
            String prompt = (engine.resumed() ? "" : background())
                    + (cutOff
                            ? reminder.orElse(
                                    "[You were cut off by a restart. Check what is done, and go on with this request.]\n"
                                            + request.text())
                            : request.text());
            turn.record(new SessionEvent.EngineAttached(name, engine.id()));
            for (var images = request.images(); ; images = List.of()) {
                requireFinished(engine.prompt(prompt, images, this));
                say(List.of());
                prompt = duty.reminder();
                if (prompt == null) {
                    return;
                }
                turn.record(new SessionEvent.Nudged(prompt, true));
            }
        } catch (GarageException e) {
            turn.sandbox().stop(); // Its detached commands outlive it.
            throw refused != null
                    ? refused
                    : AgentLoop.failure(
                            "The engine " + name + " failed: " + e.getMessage(),
                            "Send the message again, or use another profile.");
        }
    }

    @Override
    public void text(String delta) {
        if (text.length() < Command.MAX_TEXT_CHARS) {
            text.append(delta);
            turn.listener().text(delta);
        }
    }

    @Override
    public void thought(String delta) {
        if (thought.length() < Command.MAX_TEXT_CHARS) {
            thought.append(delta);
        }
    }

    @Override
    public void plan(List<AcpSession.PlanItem> items) {
        turn.record(new SessionEvent.Listed(IntStream.range(0, items.size())
                .mapToObj(at -> new Todo(
                        "todo_" + (at + 1),
                        items.get(at).content(),
                        items.get(at).content(),
                        Stream.of(Todo.Status.values())
                                .filter(status -> status.name()
                                        .equalsIgnoreCase(items.get(at).status()))
                                .findFirst()
                                .orElse(Todo.Status.PENDING)))
                .toList()));
    }

    @Override
    public void started(AcpSession.Call started) {
        var call = new ToolCall(Ids.fresh("call_"), started.name(), started.input(), null);
        calls.put(started.id(), call);
        say(List.of(call));
        turn.defer(new SessionEvent.ToolStarted(call.id(), turn.mode()));
        turn.record(new SessionEvent.ToolCleared(call.id()));
    }

    @Override
    public boolean permits(AcpSession.Call asked) throws InterruptedException {
        var call = requireNonNull(calls.get(asked.id()));
        try {
            String command = asked.kind().changesFiles()
                    ? ""
                    : asked.input().path("command").asString("");
            var paths = Stream.concat(
                            asked.input().optional("path").stream(),
                            asked.input().path("paths").valueStream())
                    .map(path -> turn.sandbox().files().stripRoot(path.asString("")))
                    .distinct()
                    .toList();
            new Permissions(turn, new ToolCall(call.id(), asked.name(), asked.input(), null), turn.mode())
                    .require(
                            !command.isEmpty()
                                    ? CommandRules.clearance(
                                            command, turn.sandbox().files())
                                    : Clearance.gated(
                                                    asked.name(),
                                                    paths.size() == 1
                                                            ? paths.getFirst()
                                                            : asked.input().toString(),
                                                    null)
                                            .changing(paths));
            return true;
        } catch (GarageException e) {
            return false;
        }
    }

    @Override
    public void finished(AcpSession.Call call, boolean ok, String output) {
        turn.record(ToolGate.finished(
                requireNonNull(calls.remove(call.id())).id(),
                new ToolOutput(turn.sandbox().getRedactor().scrub(Text.wellFormed(output)), !ok, List.of())));
    }

    private void say(List<ToolCall> making) {
        turn.defer(new SessionEvent.Replied(new Message.Reply(
                model.info(),
                Text.wellFormed(text.toString()),
                thought.isEmpty() ? null : Text.wellFormed(thought.toString()),
                making,
                Message.Stop.FINISHED,
                null,
                null)));
        text.setLength(0);
        thought.setLength(0);
    }

    /** What an engine that is new to the conversation needs to know. */
    private String background() {
        var messages = turn.conversation().messages();
        String before =
                Compactor.transcript(messages.subList(0, turn.isFresh() ? messages.size() - 1 : messages.size()));
        String all = new Knowledge(turn.sandbox().files()).ownInstructions()
                + duty.context()
                + (before.isEmpty() ? "" : "\n\n# The conversation so far" + Text.ends(before, RETOLD_CHARS));
        return all.isEmpty() ? "" : all.strip() + "\n\n# The request\n";
    }

    private void requireFinished(AcpSession.Stop stop) {
        if (refused != null) {
            throw refused;
        }
        if (stop != AcpSession.Stop.END_TURN) {
            say(List.of());
            throw AgentLoop.failure("The engine stopped early: " + Json.name(stop), "Send a message to go on.");
        }
    }

    private void relay(OwnRequest request) throws IOException, InterruptedException {
        if (!request.header("Authorization").equals("Bearer " + token)
                && !request.header("x-api-key").equals(token)) {
            refuse(request, 401, "This is not the turn's token");
            return;
        }
        requests.acquire();
        try {
            byte[] body =
                    request.method().equals("POST") ? request.body().readNBytes(MAX_REQUEST_BYTES + 1) : new byte[0];
            if (body.length > MAX_REQUEST_BYTES) {
                refuse(request, 413, "A request may have at most 32 MiB");
                return;
            }
            model.relay(
                    request.path().replaceFirst("^/[^/]*", ""),
                    request::header,
                    turn.sandbox().getRedactor().scrub(body),
                    turn.engineMeter(),
                    request::reply);
        } catch (ModelException e) {
            refused = e;
            refuse(request, 402, e.failure().sentence()); // Engines keep retrying a 429.
        } finally {
            requests.release();
        }
    }

    private static void refuse(OwnRequest request, int status, String message) throws IOException {
        request.reply(status, "application/json")
                .write(Json.bytes(new Refusal("error", new Problem("invalid_request_error", message))));
    }
}
