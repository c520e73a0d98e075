package garage.core.model;

import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A sandbox's request, cut down to one reply from one model. Only listed fields pass, since providers keep adding ones
 * that pick another model, cost more, reach the network, or read what the account has stored.
 */
final class RelayedRequest {
    private static final String COMMON = "stream tools tool_choice temperature top_p ";
    private static final Map<Model.Format, List<String>> FIELDS = Map.of(
            Model.Format.CHAT,
            fields("messages parallel_tool_calls stop seed response_format frequency_penalty presence_penalty verbosity"
                    + " reasoning_effort reasoning thinking enable_thinking thinking_budget prompt_cache_key"),
            Model.Format.MESSAGES,
            fields("messages system top_k stop_sequences thinking output_config cache_control"),
            Model.Format.RESPONSES,
            fields("input instructions parallel_tool_calls reasoning text truncation prompt_cache_key"));
    /** Tools that the caller runs itself. Anthropic's plain ones have no type. */
    private static final Pattern OWN_TOOL =
            Pattern.compile("|function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory)_\\d+");
    /** Where content nests. A call's arguments are not among them, and may hold anything. */
    private static final List<String> NESTING =
            List.of("content", "output", "source", "file", "image_url", "video_url", "audio_url");

    private final ObjectNode json;
    private final int outputLimit;
    private long imageBytes;
    private int images;

    /** @throws GarageException if it is not to be sent */
    RelayedRequest(Endpoint endpoint, byte[] body, int mostOutput) {
        json = (ObjectNode) JsonInput.object(body);
        var format = endpoint.format();
        long asked = Stream.of("max_tokens", "max_completion_tokens", "max_output_tokens")
                .mapToLong(name -> json.path(name).asLong(0))
                .filter(tokens -> tokens > 0)
                .reduce(mostOutput, Math::min);
        outputLimit = (int) Math.max(asked, format == Model.Format.RESPONSES ? ResponsesFormat.LEAST_OUTPUT_TOKENS : 1);
        boolean stream = json.path("stream").asBoolean(false);
        json.retain(requireNonNull(FIELDS.get(format)));
        json.put("model", endpoint.model().name()).put("stream", stream);
        if (!keepOwnTools(json) || json.path("tools").isEmpty()) {
            json.remove("tool_choice");
        }
        if (json.path("tools").isEmpty()) {
            json.remove(List.of("tools", "parallel_tool_calls"));
        }
        inspect(json.path(endpoint.wire().conversationField()));
        inspect(json.path("system"));
        inspect(json.path("instructions"));
        endpoint.wire().reasoning(endpoint, outputLimit).properties().forEach(field -> {
            if (field.getKey().equals("output_config") && json.get(field.getKey()) instanceof ObjectNode config) {
                config.setAll((ObjectNode) field.getValue());
            } else {
                json.set(field.getKey(), field.getValue());
            }
        });
        switch (format) {
            case CHAT -> {
                json.put(
                        endpoint.provider().has(Provider.Trait.COMPLETION_TOKENS)
                                ? "max_completion_tokens"
                                : "max_tokens",
                        outputLimit);
                if (stream) {
                    json.putObject("stream_options").put("include_usage", true);
                }
            }
            case MESSAGES -> {
                json.put("max_tokens", outputLimit);
                int budget = json.at("/thinking/budget_tokens").asInt(0);
                if (budget >= outputLimit) {
                    MessagesFormat.budget(json, budget, outputLimit);
                }
            }
            case RESPONSES ->
                json.put("max_output_tokens", outputLimit)
                        .put("store", false)
                        .set("include", Json.tree(ResponsesFormat.include(endpoint.model())));
        }
    }

    Conversation.Request encoded() {
        byte[] bytes = Json.bytes(json);
        return new Conversation.Request(List.of(bytes), new RequestSize(bytes.length, imageBytes, images));
    }

    int outputLimit() {
        return outputLimit;
    }

    boolean isStreamed() {
        return json.path("stream").asBoolean(false);
    }

    /** Returns whether all were kept. */
    private static boolean keepOwnTools(ObjectNode holder) {
        if (!(holder.get("tools") instanceof ArrayNode tools)) {
            return holder.remove("tools") == null;
        }
        var kept = tools.valueStream()
                .filter(tool -> tool.isObject()
                        && OWN_TOOL.matcher(tool.path("type").asString("")).matches())
                .toList();
        kept.forEach(tool -> keepOwnTools((ObjectNode) tool));
        holder.putArray("tools").addAll(kept);
        return kept.size() == tools.size();
    }

    /** Counts the images, and refuses what the provider would fetch: that is a way round the sandbox's network rules. */
    private void inspect(JsonNode node) {
        if (node.isArray()) {
            node.forEach(this::inspect);
        } else if (node instanceof ObjectNode part) {
            keepOwnTools(part);
            for (String name : List.of("url", "image_url", "video_url", "audio_url", "file_url", "file_data")) {
                String value = part.path(name).isString() ? part.path(name).asString() : "data:";
                if (!value.startsWith("data:") && (!name.equals("file_data") || value.contains(":"))) {
                    throw GarageException.invalid("Images and files must be sent inline, not by URL");
                }
                countIf(value.startsWith("data:image/"), value);
            }
            countIf(
                    part.path("media_type").asString("").startsWith("image/"),
                    part.path("data").asString(""));
            boolean bareId = part.has("id") && !part.hasNonNull("type") && !part.has("role");
            if (bareId
                    || part.hasNonNull("file_id")
                    || part.path("type").asString("").equals("item_reference")) {
                throw GarageException.invalid("What is stored at the provider cannot be referred to");
            }
            NESTING.forEach(name -> inspect(part.path(name)));
        }
    }

    private void countIf(boolean isImage, String data) {
        if (isImage) {
            images++;
            imageBytes += data.length();
        }
    }

    private static List<String> fields(String names) {
        return List.of((COMMON + names).split(" ", -1));
    }
}
