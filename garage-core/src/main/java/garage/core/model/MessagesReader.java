package garage.core.model;

import static java.util.Objects.requireNonNullElse;

import garage.core.Json;
import garage.core.Text;
import java.util.ArrayList;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.databind.node.ObjectNode;

/** Reads a Messages stream. Blocks stay as JSON, so that kinds and fields unknown here go back as they came. */
final class MessagesReader implements WireFormat.ReplyReader {
    private static final ObjectReader EVENTS = Json.MAPPER.readerFor(Event.class);

    @JsonNaming(SnakeCaseStrategy.class)
    record Event(
            String type,
            @Nullable Integer index,
            @Nullable Start message,
            @Nullable ObjectNode contentBlock,
            @Nullable Delta delta,
            @Nullable Tokens usage,
            @Nullable JsonNode error) {}

    record Start(@Nullable Tokens usage) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Delta(
            @Nullable String text,
            @Nullable String thinking,
            @Nullable String signature,
            @Nullable String partialJson,
            @Nullable String stopReason) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Tokens(
            @Nullable Long inputTokens,
            @Nullable Long outputTokens,
            @Nullable Long cacheReadInputTokens,
            @Nullable Long cacheCreationInputTokens) {}

    /** A block as it was opened, and the text, thinking or JSON streamed into it since. */
    private record Block(ObjectNode json, StringBuilder streamed) {}

    private final ModelInfo model;
    private final Consumer<String> onText;
    private final SortedMap<Integer, Block> blocks = new TreeMap<>();
    private @Nullable Usage usage;
    private String stopReason = "";
    private boolean complete;

    MessagesReader(ModelInfo model, Consumer<String> onText) {
        this.model = model;
        this.onText = onText;
    }

    @Override
    public boolean accept(String data) {
        Event event = data.startsWith("{") ? EVENTS.readValue(data) : null;
        if (event == null || event.type().equals("ping")) {
            return false;
        }
        if (event.type().equals("error")) {
            throw ErrorClassifier.classifyStreamError(
                    requireNonNullElse(event.error(), Json.MAPPER.createObjectNode()));
        }
        complete |= event.type().equals("message_stop") || event.type().equals("message"); // That one is not streamed.
        count(event.message() != null ? event.message().usage() : event.usage());
        int index = requireNonNullElse(event.index(), 0);
        if (event.contentBlock() != null) {
            blocks.put(index, new Block(event.contentBlock(), new StringBuilder()));
        }
        if (event.delta() != null) {
            add(event.delta(), index);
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
        return blocks.values().stream()
                .mapToLong(block -> block.streamed().length())
                .sum();
    }

    @Override
    public Message.Reply reply() {
        var text = new StringBuilder();
        var reasoning = new StringBuilder();
        var calls = new ArrayList<ToolCall>();
        var verbatim = Json.MAPPER.createObjectNode().put("role", "assistant");
        var content = verbatim.putArray("content");
        boolean opaque = false;
        for (var block : blocks.values()) {
            var json = block.json();
            switch (json.path("type").asString("")) {
                case "text" -> {
                    String said = Text.wellFormed(joined(block, "text"));
                    text.append(said);
                    if (said.isBlank()) {
                        continue; // Sent, but refused if sent back.
                    }
                    json.put("text", said);
                }
                case "tool_use" -> {
                    String id = json.path("id").asString("");
                    String arguments = block.streamed().isEmpty()
                            ? json.path("input").toString()
                            : block.streamed().toString();
                    calls.add(ToolCall.parse(id, json.path("name").asString("unnamed"), arguments, calls));
                    json.put("id", calls.getLast().id())
                            .set("input", calls.getLast().input());
                }
                case "thinking" -> {
                    reasoning.append(joined(block, "thinking"));
                    json.put("thinking", joined(block, "thinking"));
                    if (json.path("signature").asString("").isEmpty() && !stopReason.matches("end_turn|tool_use")) {
                        continue; // Cut short before it was signed, and so refused if sent back.
                    }
                    opaque = true;
                }
                default -> opaque = true;
            }
            content.add(json);
        }
        if (text.toString().isBlank() && calls.isEmpty()) {
            content.addObject().put("type", "text").put("text", Message.Reply.NOTHING);
        }
        var stop = switch (stopReason) {
            case "max_tokens", "model_context_window_exceeded" -> Message.Stop.OUT_OF_TOKENS;
            case "refusal" -> Message.Stop.REFUSED;
            default -> Message.Stop.FINISHED;
        };
        return new Message.Reply(
                model,
                text.toString(),
                reasoning.isEmpty() ? null : Text.wellFormed(reasoning.toString()),
                calls,
                stop,
                opaque ? verbatim : null,
                usage);
    }

    private void add(Delta delta, int index) {
        stopReason = requireNonNullElse(delta.stopReason(), stopReason);
        var block = blocks.get(index);
        if (block == null) {
            return;
        }
        if (delta.text() != null) {
            block.streamed().append(delta.text());
            onText.accept(delta.text());
        } else if (delta.signature() != null) {
            block.json().put("signature", block.json().path("signature").asString("") + delta.signature());
        } else {
            block.streamed().append(requireNonNullElse(delta.thinking(), requireNonNullElse(delta.partialJson(), "")));
        }
    }

    /** Counts are cumulative, any may be left out, and {@code input_tokens} excludes the cache. */
    private void count(@Nullable Tokens tokens) {
        if (tokens != null) {
            var before = requireNonNullElse(usage, new Usage(0, 0, 0, 0));
            long read = requireNonNullElse(tokens.cacheReadInputTokens(), before.cacheRead());
            long written = requireNonNullElse(tokens.cacheCreationInputTokens(), before.cacheWrite());
            long fresh =
                    requireNonNullElse(tokens.inputTokens(), before.input() - before.cacheRead() - before.cacheWrite());
            usage = new Usage(
                    fresh + read + written, requireNonNullElse(tokens.outputTokens(), before.output()), read, written);
        }
    }

    private static String joined(Block block, String field) {
        return block.json().path(field).asString("") + block.streamed();
    }
}
