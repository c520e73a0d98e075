package garage.core.model;

import garage.core.Json;
import garage.core.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a Responses stream. Items are taken whole when they are done, and stay as JSON to go back as they came. */
final class ResponsesReader implements WireFormat.ReplyReader {
    private final ModelInfo model;
    private final Consumer<String> onText;
    private final List<ObjectNode> items = new ArrayList<>();
    private final StringBuilder streamed = new StringBuilder();
    private long written;
    private @Nullable Usage usage;
    private Message.Stop stop = Message.Stop.FINISHED;
    private boolean hasRefusal;
    private boolean complete;

    ResponsesReader(ModelInfo model, Consumer<String> onText) {
        this.model = model;
        this.onText = onText;
    }

    @Override
    public boolean accept(String data) {
        if (!data.startsWith("{")) {
            return false;
        }
        var event = Json.MAPPER.readTree(data);
        String type = event.path("type").asString("");
        String delta = event.path("delta").asString("");
        written += delta.length();
        switch (type) {
            case "keepalive", "ping" -> {
                return false;
            }
            case "response.output_text.delta", "response.refusal.delta" -> {
                hasRefusal |= type.equals("response.refusal.delta");
                streamed.append(delta);
                onText.accept(delta);
            }
            case "response.output_item.done" -> {
                if (event.get("item") instanceof ObjectNode item) {
                    items.add(item);
                }
            }
            case "response.completed", "response.incomplete", "response.failed" ->
                end(event.path("response"), type.endsWith("failed"));
            case "error" ->
                throw ErrorClassifier.classifyStreamError(event.hasNonNull("error") ? event.path("error") : event);
            case "" -> { // A gateway's error, or a reply that is not streamed.
                if (event.hasNonNull("error") || event.has("output")) {
                    end(event, event.hasNonNull("error"));
                }
            }
            default -> {}
        }
        return true;
    }

    @Override
    public boolean isComplete() {
        return complete;
    }

    @Override
    public @Nullable Usage usage() {
        return usage;
    }

    @Override
    public long written() {
        return written;
    }

    @Override
    public Message.Reply reply() {
        var said = new ArrayList<String>();
        var thoughts = new ArrayList<String>();
        var calls = new ArrayList<ToolCall>();
        for (var item : items) {
            switch (item.path("type").asString("")) {
                case "message" -> said.add(String.join("", texts(item.path("content"))));
                case "reasoning" ->
                    thoughts.addAll(texts(item.path(item.path("summary").isEmpty() ? "content" : "summary")));
                case "function_call" -> {
                    var arguments = item.path("arguments");
                    var call = ToolCall.parse(
                            item.path("call_id").asString(""),
                            item.path("name").asString("unnamed"),
                            arguments.isObject() ? arguments.toString() : arguments.asString(""),
                            calls);
                    calls.add(call);
                    item.put("call_id", call.id()).put("arguments", Json.text(call.input()));
                }
                default -> {}
            }
        }
        String text = Text.wellFormed(said.isEmpty() ? streamed.toString() : String.join("", said));
        boolean replayable = said.isEmpty() ? text.isBlank() && !calls.isEmpty() : !text.isBlank() || !calls.isEmpty();
        return new Message.Reply(
                model,
                text,
                thoughts.isEmpty() ? null : Text.wellFormed(String.join("\n\n", thoughts)),
                calls,
                stop,
                replayable ? verbatim() : null,
                usage);
    }

    /** Null if the text and calls say it all. */
    private @Nullable JsonNode verbatim() {
        // The provider has kept no reasoning to look up by its id, and refuses reasoning that leads to nothing.
        var kept = new ArrayList<ObjectNode>();
        for (var item : items) {
            if (!isReasoning(item)
                    || !item.path("encrypted_content").asString("").isEmpty()) {
                kept.add(item.deepCopy());
            }
        }
        while (!kept.isEmpty() && isReasoning(kept.getLast())) {
            kept.removeLast();
        }
        if (kept.size() < items.size()) { // An item's id ties it to the reasoning before it.
            kept.stream().filter(item -> !isReasoning(item)).forEach(item -> item.remove("id"));
        }
        return kept.stream().anyMatch(item -> isReasoning(item) || item.hasNonNull("phase"))
                ? Json.MAPPER.createArrayNode().addAll(kept)
                : null;
    }

    private void end(JsonNode response, boolean failed) {
        var tokens = response.path("usage");
        if (tokens.hasNonNull("input_tokens")) {
            usage = new Usage(
                    tokens.path("input_tokens").asLong(0),
                    tokens.path("output_tokens").asLong(0),
                    tokens.at("/input_tokens_details/cached_tokens").asLong(0),
                    tokens.at("/input_tokens_details/cache_write_tokens").asLong(0));
        }
        if (failed) {
            throw ErrorClassifier.classifyStreamError(response.path("error"));
        }
        if (response.path("output").size()
                > items.size()) { // Some servers announce no item, and others repeat none here.
            items.clear();
            response.path("output")
                    .valueStream()
                    .filter(JsonNode::isObject)
                    .forEach(item -> items.add((ObjectNode) item));
        }
        stop = switch (response.at("/incomplete_details/reason").asString("")) {
            case "" -> Message.Stop.FINISHED;
            case "content_filter" -> Message.Stop.REFUSED;
            default -> Message.Stop.OUT_OF_TOKENS;
        };
        hasRefusal |= items.stream()
                .flatMap(item -> item.path("content").valueStream())
                .anyMatch(part -> part.path("type").asString("").equals("refusal"));
        stop = hasRefusal ? Message.Stop.REFUSED : stop;
        complete = true;
    }

    private static boolean isReasoning(JsonNode item) {
        return item.path("type").asString("").equals("reasoning");
    }

    private static List<String> texts(JsonNode parts) {
        return parts.valueStream()
                .map(part -> part.path(part.has("refusal") ? "refusal" : "text").asString(""))
                .toList();
    }
}
