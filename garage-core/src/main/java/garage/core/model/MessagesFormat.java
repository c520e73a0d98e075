package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.databind.node.ObjectNode;

/** Requests in Anthropic's Messages format. */
final class MessagesFormat implements WireFormat {
    static final WireFormat INSTANCE = new MessagesFormat();

    private static final String VERSION = "2023-06-01";
    private static final Pattern NOT_IN_ID = Pattern.compile("[^A-Za-z0-9_-]");

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    @JsonNaming(SnakeCaseStrategy.class)
    record Request(String model, boolean stream, int maxTokens, List<Tool> tools, List<Block> system) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Tool(
            String name, String description, @JsonRawValue String inputSchema) {}

    record Turn(String role, List<Block> content) {}

    @JsonInclude(NON_NULL)
    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
    sealed interface Block {}

    @JsonTypeName("text")
    @JsonNaming(SnakeCaseStrategy.class)
    record TextBlock(String text, @Nullable CacheControl cacheControl) implements Block {}

    @JsonTypeName("image")
    record ImageBlock(Source source) implements Block {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Source(String type, String mediaType, String data) {}

    @JsonTypeName("tool_use")
    record ToolUse(String id, String name, JsonNode input) implements Block {}

    @JsonTypeName("tool_result")
    @JsonNaming(SnakeCaseStrategy.class)
    record ToolResult(
            String toolUseId,
            List<Block> content,
            @JsonProperty("is_error") boolean failed,
            @Nullable CacheControl cacheControl)
            implements Block {}

    @Override
    public String path() {
        return "/messages";
    }

    @Override
    public Map<String, String> headers(String apiKey) {
        return apiKey.isEmpty()
                ? Map.of("anthropic-version", VERSION)
                : Map.of("x-api-key", apiKey, "anthropic-version", VERSION);
    }

    @Override
    public Object request(Endpoint endpoint, Briefing briefing, int maxOutputTokens) {
        return new Request(
                endpoint.model().name(),
                true,
                maxOutputTokens,
                briefing.prompt().tools().stream()
                        .map(tool -> new Tool(tool.name(), tool.description(), tool.schema()))
                        .toList(),
                // The mark comes before the session's own part, so that all sessions share one cache entry.
                Stream.of(
                                new TextBlock(briefing.prompt().instructions(), CacheControl.MARK),
                                new TextBlock(briefing.context(), null))
                        .filter(block -> !block.text().isBlank())
                        .map(Block.class::cast)
                        .toList());
    }

    @Override
    public ObjectNode reasoning(Endpoint endpoint, int maxOutputTokens) {
        var fields = Json.MAPPER.createObjectNode();
        var level = endpoint.reasoning().level();
        if (level != null && level != Reasoning.Level.NONE) {
            // Without a display, newer models send their thinking blocks empty.
            fields.putObject("thinking").put("type", "adaptive").put("display", "summarized");
            fields.putObject("output_config").put("effort", ReasoningOptions.name(level, endpoint.model()));
        } else if (endpoint.reasoning() instanceof Reasoning.Thinking(int tokens)) {
            budget(fields, tokens, maxOutputTokens);
        }
        return fields;
    }

    /** The budget comes out of the output limit, and must leave room for an answer. */
    static void budget(ObjectNode request, int tokens, int maxOutputTokens) {
        int fitted = Math.min(tokens, maxOutputTokens * 3 / 4);
        if (fitted < Reasoning.Thinking.LEAST) {
            request.remove("thinking");
        } else {
            request.withObjectProperty("thinking").put("type", "enabled").put("budget_tokens", fitted);
        }
    }

    @Override
    public boolean expresses(Reasoning reasoning) {
        return !(reasoning instanceof Reasoning.Qwen);
    }

    @Override
    public boolean wrote(JsonNode verbatim) {
        return verbatim.path("content").isArray();
    }

    @Override
    public List<?> messages(Endpoint endpoint, Message message, boolean cacheUpToHere) {
        var blocks = new ArrayList<Block>();
        switch (message) {
            case Message.User user -> blocks.addAll(content(user.text(), user.images(), cacheUpToHere));
            case Message.Reply reply -> {
                if (!reply.text().isBlank() || reply.isEmpty()) {
                    blocks.add(new TextBlock(reply.isEmpty() ? Message.Reply.NOTHING : reply.text(), null));
                }
                reply.calls()
                        .forEach(call -> blocks.add(new ToolUse(sanitizeId(call.id()), call.name(), call.input())));
            }
            case Message.Results(var results) -> {
                for (var result : results) {
                    var mark = CacheControl.when(cacheUpToHere && blocks.size() == results.size() - 1);
                    blocks.add(new ToolResult(
                            sanitizeId(result.callId()),
                            content(result.output(), result.images(), false),
                            result.failed(),
                            mark));
                }
            }
        }
        // The API joins turns of one role, so results stay ahead of the user's words that follow them.
        return blocks.isEmpty()
                ? List.of()
                : List.of(new Turn(message instanceof Message.Reply ? "assistant" : "user", blocks));
    }

    @Override
    public ReplyReader reader(ModelInfo model, Consumer<String> onText) {
        return new MessagesReader(model, onText);
    }

    private static List<Block> content(String text, List<Image> images, boolean mark) {
        var blocks = new ArrayList<Block>();
        images.forEach(image -> blocks.add(new ImageBlock(new Source("base64", image.mediaType(), image.data()))));
        blocks.add(new TextBlock(text.isBlank() ? "(empty)" : text, CacheControl.when(mark)));
        return blocks;
    }

    /** An earlier call may come from a provider whose ids hold characters that Anthropic refuses. */
    static String sanitizeId(String callId) {
        return NOT_IN_ID.matcher(callId).replaceAll("_");
    }
}
