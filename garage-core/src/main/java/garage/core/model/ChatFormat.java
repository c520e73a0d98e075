package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonRawValue;
import garage.core.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.databind.node.ObjectNode;

/** Requests in OpenAI's Chat Completions format. */
final class ChatFormat implements WireFormat {
    static final WireFormat INSTANCE = new ChatFormat();

    /** Google's stand-in, for a call that its model did not make. */
    private static final JsonNode NO_SIGNATURE =
            Json.tree(Map.of("google", Map.of("thought_signature", "skip_thought_signature_validator")));

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Request(
            String model,
            boolean stream,
            StreamOptions streamOptions,
            @Nullable Integer maxTokens,
            @Nullable Integer maxCompletionTokens,
            @Nullable List<Tool> tools) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record StreamOptions(boolean includeUsage) {}

    record Tool(String type, Declaration function) {}

    record Declaration(
            String name, String description, @JsonRawValue String parameters) {}

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Plain(String role, @Nullable String toolCallId, String content) {}

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record InParts(String role, @Nullable String toolCallId, List<Part> content) {}

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Part(
            String type,
            @Nullable String text,
            @Nullable ImageUrl imageUrl,
            @Nullable CacheControl cacheControl) {}

    record ImageUrl(String url) {}

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Assistant(
            String role,
            String content,
            @Nullable List<Call> toolCalls,
            @Nullable String reasoningContent,
            @Nullable JsonNode reasoningDetails,
            @Nullable JsonNode extraContent) {}

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Call(
            String id,
            String type,
            Invocation function,
            @Nullable JsonNode extraContent) {
        Call(ToolCall call, @Nullable JsonNode extraContent) {
            this(call.id(), "function", new Invocation(call.name(), Json.text(call.input())), extraContent);
        }
    }

    record Invocation(String name, String arguments) {}

    @Override
    public String path() {
        return "/chat/completions";
    }

    @Override
    public Object request(Endpoint endpoint, Briefing briefing, int maxOutputTokens) {
        boolean renamed = endpoint.provider().has(Provider.Trait.COMPLETION_TOKENS);
        var tools = briefing.prompt().tools().stream()
                .map(tool -> new Tool("function", new Declaration(tool.name(), tool.description(), tool.schema())))
                .toList();
        return new Request(
                endpoint.model().name(),
                true,
                new StreamOptions(true),
                renamed ? null : maxOutputTokens,
                renamed ? maxOutputTokens : null,
                tools.isEmpty() ? null : tools);
    }

    @Override
    public ObjectNode reasoning(Endpoint endpoint, int maxOutputTokens) {
        var fields = Json.MAPPER.createObjectNode();
        switch (endpoint.reasoning()) {
            case Reasoning.Off _ -> {}
            case Reasoning.Effort(var level) ->
                fields.put("reasoning_effort", ReasoningOptions.name(level, endpoint.model()));
            case Reasoning.Routed(var level, var tokens) -> {
                if (tokens == null) { // OpenRouter takes one or the other.
                    fields.putObject("reasoning").put("effort", Json.name(level));
                } else {
                    fields.putObject("reasoning").put("max_tokens", Math.min(tokens, maxOutputTokens * 3 / 4));
                }
            }
            case Reasoning.Thinking(int tokens) ->
                fields.putObject("thinking").put("type", "enabled").put("budget_tokens", tokens);
            case Reasoning.Qwen(boolean enabled, var tokens) -> {
                fields.put("enable_thinking", enabled);
                if (enabled && tokens != null) {
                    fields.put("thinking_budget", tokens);
                }
            }
        }
        return fields;
    }

    @Override
    public boolean expresses(Reasoning reasoning) {
        return true;
    }

    @Override
    public boolean wrote(JsonNode verbatim) {
        return verbatim.path("content").isString();
    }

    @Override
    public List<?> opening(Endpoint endpoint, Briefing briefing) {
        return List.of(message("system", null, briefing.text(), List.of(), needsCacheMarks(endpoint)));
    }

    @Override
    public List<?> messages(Endpoint endpoint, Message message, boolean cacheUpToHere) {
        boolean mark = cacheUpToHere && needsCacheMarks(endpoint);
        return switch (message) {
            case Message.User user -> List.of(message("user", null, user.text(), user.images(), mark));
            case Message.Reply reply -> List.of(assistant(endpoint, reply));
            case Message.Results(var results) -> {
                var messages = new ArrayList<>();
                var images = new ArrayList<Image>();
                for (var result : results) {
                    boolean last = messages.size() == results.size() - 1;
                    messages.add(message("tool", result.callId(), result.output(), List.of(), mark && last));
                    images.addAll(result.images());
                }
                if (!images.isEmpty()) { // A tool message can hold only text.
                    messages.add(message("user", null, "The images that you asked to view:", images, false));
                }
                yield messages;
            }
        };
    }

    @Override
    public ReplyReader reader(ModelInfo model, Consumer<String> onText) {
        return new ChatReader(model, onText);
    }

    private static Object assistant(Endpoint endpoint, Message.Reply reply) {
        var signature = endpoint.provider().has(Provider.Trait.DEMANDS_SIGNATURE) ? NO_SIGNATURE : null;
        var calls =
                reply.calls().stream().map(call -> new Call(call, signature)).toList();
        boolean needsReasoning = !calls.isEmpty() && endpoint.provider().has(Provider.Trait.DEMANDS_REASONING);
        return new Assistant(
                "assistant",
                reply.isEmpty() ? Message.Reply.NOTHING : reply.text(),
                calls.isEmpty() ? null : calls,
                needsReasoning ? " " : null, // An empty one is refused too.
                null,
                null);
    }

    private static Object message(String role, @Nullable String callId, String text, List<Image> images, boolean mark) {
        if (images.isEmpty() && !mark) {
            return new Plain(role, callId, text);
        }
        var parts = new ArrayList<Part>();
        if (images.isEmpty() || !text.isBlank()) { // Some providers reject an empty part.
            parts.add(new Part("text", text, null, CacheControl.when(mark)));
        }
        for (var image : images) {
            parts.add(new Part("image_url", null, new ImageUrl(image.dataUrl()), null));
        }
        return new InParts(role, callId, parts);
    }

    /** Other models behind this format cache a repeated prefix unasked. */
    private static boolean needsCacheMarks(Endpoint endpoint) {
        return endpoint.provider().has(Provider.Trait.RELAYS_CACHE_MARKS)
                && endpoint.model().name().startsWith("anthropic/");
    }
}
