package garage.core.engine;

import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.engine.AcpSession.Listener;
import garage.core.engine.AcpSession.PlanItem;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** Turns what an engine sends during one prompt, in whatever order and shape, into what a listener is promised. */
final class Turn implements Connection.Handler {
    private static final int MAX_OPEN_CALLS = 256;
    private static final int MAX_OPEN_CHARACTERS = 16 << 20;
    private static final int MAX_PLAN_ITEMS = 100;

    private final String sessionId;
    private final Listener listener;
    private final Runnable cancel;
    private final Map<String, CallState> open = new LinkedHashMap<>();
    private final Set<String> started = new HashSet<>();

    Turn(String sessionId, Listener listener, Runnable cancel) {
        this.sessionId = sessionId;
        this.listener = listener;
        this.cancel = cancel;
    }

    @Override
    public void update(JsonNode params) {
        if (!params.path("sessionId").asString("").equals(sessionId)) {
            return;
        }
        var update = params.path("update");
        switch (update.path("sessionUpdate").asString("")) {
            case "agent_message_chunk" -> chunk(update, listener::text);
            case "agent_thought_chunk" -> chunk(update, listener::thought);
            case "plan" -> listener.plan(plan(update.path("entries")));
            case "tool_call" -> progress(update);
            case "tool_call_update" -> {
                if (open.containsKey(idOf(update))) {
                    progress(update);
                }
            }
            default -> {} // Commands, modes, usage and the like.
        }
    }

    @Override
    public Map<String, Object> permission(JsonNode params) throws InterruptedException {
        var piece = params.path("toolCall");
        var state = record(piece);
        start(idOf(piece), state);
        String wanted = listener.permits(state.call()) ? "allow_once" : "reject_once";
        for (var option : params.path("options")) {
            String id = option.path("optionId").asString("");
            if (option.path("kind").asString("").equals(wanted) && id.length() <= Connection.MAX_ID_LENGTH) {
                return Map.of("outcome", Map.of("outcome", "selected", "optionId", id));
            }
        }
        return Connection.CANCELLED;
    }

    @Override
    public void abandoned() {
        cancel.run();
    }

    /** Finishes the calls that the engine has not. One that it only announced never ran, and is dropped. */
    void end() {
        open.forEach((id, state) -> {
            if (started.contains(id)) {
                listener.finished(state.call(), false, "The turn ended before this call did.");
            }
        });
    }

    private void progress(JsonNode piece) {
        String id = idOf(piece);
        var state = record(piece);
        String status = piece.path("status").asString("");
        if (status.equals("completed") || status.equals("failed")) {
            start(id, state);
            open.remove(id);
            started.remove(id);
            var call = state.call();
            boolean ok = status.equals("completed");
            listener.finished(call, ok, state.output());
            if (ok && call.name().equals("todowrite")) { // opencode keeps its plan with a tool, and sends no other.
                listener.plan(plan(call.input().path("todos")));
            }
        } else if (status.equals("in_progress") && state.hasInput()) {
            start(id, state);
        }
    }

    private CallState record(JsonNode piece) {
        var state = open.computeIfAbsent(idOf(piece), CallState::new);
        state.add(piece);
        if (open.size() > MAX_OPEN_CALLS
                || open.values().stream().mapToLong(CallState::size).sum() > MAX_OPEN_CHARACTERS) {
            throw new GarageException(UNAVAILABLE, "The engine has too many or too large tool calls under way at once");
        }
        return state;
    }

    private void start(String id, CallState state) {
        if (started.add(id)) {
            listener.started(state.call());
        }
    }

    private static String idOf(JsonNode piece) {
        return text(piece.path("toolCallId"), Connection.MAX_ID_LENGTH);
    }

    private static void chunk(JsonNode update, Consumer<String> taker) {
        String delta = Text.wellFormed(update.at("/content/text").asString(""));
        if (!delta.isEmpty()) {
            taker.accept(delta);
        }
    }

    private static List<PlanItem> plan(JsonNode entries) {
        return entries.valueStream()
                .limit(MAX_PLAN_ITEMS)
                .map(entry -> {
                    String status = entry.path("status").asString("");
                    return new PlanItem(
                            text(entry.path("content"), 1000),
                            status.matches("in_progress|completed") ? status : "pending");
                })
                .toList();
    }

    private static String text(JsonNode node, int limit) {
        return Text.wellFormed(Text.head(node.asString(""), limit));
    }
}
