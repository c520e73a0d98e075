package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonRawValue;
import garage.core.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.databind.node.ObjectNode;

/** Requests in OpenAI's Responses format. Nothing is stored at the provider, so each carries the whole conversation. */
final class ResponsesFormat implements WireFormat {
    static final WireFormat INSTANCE = new ResponsesFormat();
    static final int LEAST_OUTPUT_TOKENS = 16;

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    @JsonNaming(SnakeCaseStrategy.class)
    record Request(
            String model,
            boolean stream,
            boolean store,
            List<String> include,
            int maxOutputTokens,
            List<Tool> tools,
            String instructions) {}

    /** Strict mode, which is the default, allows no optional parameter. */
    record Tool(
            String type,
            String name,
            String description,
            @JsonRawValue String parameters,
            boolean strict) {}

    record User(String role, List<Part> content) {}

    record Assistant(String role, String content) {}

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Part(
            String type,
            @Nullable String text,
            @Nullable String imageUrl,
            @Nullable String detail) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Call(String type, String callId, String name, String arguments) {}

    /** @param output text, or parts if there are images */
    @JsonNaming(SnakeCaseStrategy.class)
    record Output(String type, String callId, Object output) {}

    /** Older servers send encrypted reasoning only if asked, and refuse to be asked for a model that has none. */
    static List<String> include(ModelInfo model) {
        return model.name().startsWith("gpt-4") ? List.of() : List.of("reasoning.encrypted_content");
    }

    @Override
    public String path() {
        return "/responses";
    }

    @Override
    public String conversationField() {
        return "input";
    }

    @Override
    public Object request(Endpoint endpoint, Briefing briefing, int maxOutputTokens) {
        return new Request(
                endpoint.model().name(),
                true,
                false,
                include(endpoint.model()),
                Math.max(LEAST_OUTPUT_TOKENS, maxOutputTokens),
                briefing.prompt().tools().stream()
                        .map(tool -> new Tool("function", tool.name(), tool.description(), tool.schema(), false))
                        .toList(),
                briefing.text());
    }

    @Override
    public ObjectNode reasoning(Endpoint endpoint, int maxOutputTokens) {
        var fields = Json.MAPPER.createObjectNode();
        var level = endpoint.reasoning().level();
        if (level != null) {
            fields.putObject("reasoning")
                    .put("effort", ReasoningOptions.name(level, endpoint.model()))
                    .put("summary", "auto");
        }
        return fields;
    }

    @Override
    public boolean expresses(Reasoning reasoning) {
        return reasoning.level() != null || reasoning instanceof Reasoning.Off;
    }

    @Override
    public boolean wrote(JsonNode verbatim) {
        return verbatim.isArray();
    }

    @Override
    public List<?> messages(Endpoint endpoint, Message message, boolean cacheUpToHere) {
        return switch (message) {
            case Message.User user -> List.of(new User("user", parts(user.text(), user.images())));
            case Message.Reply reply -> {
                var items = new ArrayList<>();
                if (!reply.text().isBlank() || reply.isEmpty()) {
                    items.add(new Assistant("assistant", reply.isEmpty() ? Message.Reply.NOTHING : reply.text()));
                }
                reply.calls()
                        .forEach(call ->
                                items.add(new Call("function_call", call.id(), call.name(), Json.text(call.input()))));
                yield items;
            }
            case Message.Results(var results) ->
                results.stream()
                        .map(result -> new Output(
                                "function_call_output",
                                result.callId(),
                                result.images().isEmpty() ? result.output() : parts(result.output(), result.images())))
                        .toList();
        };
    }

    @Override
    public ReplyReader reader(ModelInfo model, Consumer<String> onText) {
        return new ResponsesReader(model, onText);
    }

    private static List<Part> parts(String text, List<Image> images) {
        var parts = new ArrayList<Part>();
        if (images.isEmpty() || !text.isBlank()) { // Some providers reject an empty part.
            parts.add(new Part("input_text", text, null, null));
        }
        images.forEach(image -> parts.add(new Part("input_image", null, image.dataUrl(), "auto")));
        return parts;
    }
}
