package garage.core.model;

import static java.util.Objects.requireNonNullElse;

import garage.core.Json;
import garage.core.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a Chat Completions stream, as the many servers that imitate it really send one. */
final class ChatReader implements WireFormat.ReplyReader {
    private static final ObjectReader CHUNKS = Json.MAPPER.readerFor(Chunk.class);

    record Chunk(
            @Nullable List<Choice> choices,
            @Nullable Tokens usage,
            @Nullable JsonNode error) {}

    /** Kimi puts the usage here. */
    @JsonNaming(SnakeCaseStrategy.class)
    record Choice(
            @Nullable Delta delta,
            @Nullable String finishReason,
            @Nullable Tokens usage) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Delta(
            @Nullable JsonNode content,
            @Nullable String refusal,
            @Nullable String reasoningContent,
            @Nullable String reasoning,
            @Nullable List<ObjectNode> reasoningDetails,
            @Nullable List<Fragment> toolCalls,
            @Nullable JsonNode extraContent) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Fragment(
            @Nullable Integer index,
            @Nullable String id,
            @Nullable Invocation function,
            @Nullable JsonNode extraContent) {}

    /** The arguments are text, though some servers send the object itself. */
    record Invocation(@Nullable String name, @Nullable JsonNode arguments) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Tokens(
            @Nullable Long promptTokens,
            @Nullable Long completionTokens,
            @Nullable Long totalTokens,
            @Nullable Long cachedTokens,
            @Nullable Cached promptTokensDetails) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Cached(@Nullable Long cachedTokens, @Nullable Long cacheWriteTokens) {}

    private static final class PartialCall {
        @Nullable
        Integer index;

        String id = "";
        String name = "";
        final StringBuilder arguments = new StringBuilder();

        @Nullable
        JsonNode extra;
    }

    private final ModelInfo model;
    private final Consumer<String> onText;
    private final StringBuilder text = new StringBuilder();
    private final StringBuilder reasoning = new StringBuilder();
    private final ArrayNode details = Json.MAPPER.createArrayNode();
    private final List<PartialCall> calls = new ArrayList<>();
    private boolean reasoningGoesBack;
    private @Nullable JsonNode extra;
    private @Nullable Usage usage;
    private Message.@Nullable Stop stop;
    private boolean hasRefusal;
    private boolean done;

    ChatReader(ModelInfo model, Consumer<String> onText) {
        this.model = model;
        this.onText = onText;
    }

    @Override
    public boolean accept(String data) {
        if (data.startsWith("[DONE]")) {
            done = true;
            return true;
        }
        Chunk chunk = CHUNKS.readValue(data);
        if (chunk == null) {
            return false;
        }
        if (chunk.error() != null && !chunk.error().isNull()) {
            throw ErrorClassifier.classifyStreamError(chunk.error());
        }
        long writtenBefore = written();
        boolean hasDetails = false;
        count(chunk.usage());
        if (chunk.choices() != null && !chunk.choices().isEmpty()) {
            var choice = chunk.choices().getFirst();
            count(choice.usage());
            if (choice.delta() != null) {
                add(choice.delta());
                hasDetails = !Json.orNone(choice.delta().reasoningDetails()).isEmpty();
            }
            if (choice.finishReason() != null && !choice.finishReason().isEmpty()) {
                finish(choice.finishReason());
                return true;
            }
        }
        return hasDetails || written() > writtenBefore; // Some gateways send empty chunks as keep-alives.
    }

    /** Gemini appends its own reason after a colon, and gateways pass that one on in upper case. */
    private void finish(String finishReason) {
        stop = switch (finishReason.split(":", 2)[0].strip().toLowerCase(Locale.ROOT)) {
            case "error", "network_error", "abort", "insufficient_system_resource" ->
                throw ModelException.broken(Failure.Kind.UPSTREAM, "The model's reply ended in an error", finishReason);
            case "function_call_filter", "malformed_function_call", "unexpected_tool_call" ->
                throw ModelException.ofMalformedCall(finishReason);
            case "length", "max_tokens", "model_length", "model_context_window_exceeded" -> Message.Stop.OUT_OF_TOKENS;
            case "content_filter",
                    "refusal",
                    "sensitive",
                    "safety",
                    "recitation",
                    "prohibited_content",
                    "blocklist",
                    "spii" -> Message.Stop.REFUSED;
            default -> stop == null ? Message.Stop.FINISHED : stop;
        };
    }

    @Override
    public boolean isComplete() {
        return done || stop != null;
    }

    @Override
    public boolean isOver() {
        return done;
    }

    @Override
    public @Nullable Usage usage() {
        return usage;
    }

    @Override
    public long written() {
        return text.length()
                + reasoning.length()
                + calls.stream().mapToLong(call -> call.arguments.length()).sum();
    }

    @Override
    public Message.Reply reply() {
        var parsed = new ArrayList<ToolCall>();
        var replayed = new ArrayList<ChatFormat.Call>();

        boolean opaque = reasoningGoesBack || !details.isEmpty() || extra != null;
        for (var call : calls) {
            parsed.add(ToolCall.parse(call.id, either(call.name, "unnamed"), call.arguments.toString(), parsed));
            replayed.add(new ChatFormat.Call(parsed.getLast(), call.extra));
            opaque |= call.extra != null;
        }
        String said = Text.wellFormed(text.toString());
        String thought = reasoning.isEmpty() ? null : Text.wellFormed(reasoning.toString());
        var verbatim = new ChatFormat.Assistant(
                "assistant",
                said.isBlank() && calls.isEmpty() ? Message.Reply.NOTHING : said,
                replayed.isEmpty() ? null : replayed,
                reasoningGoesBack ? thought : null,
                details.isEmpty() ? null : details,
                extra);
        var finalStop = hasRefusal ? Message.Stop.REFUSED : requireNonNullElse(stop, Message.Stop.FINISHED);
        return new Message.Reply(model, said, thought, parsed, finalStop, opaque ? Json.tree(verbatim) : null, usage);
    }

    /** {@code content} is a string, or from Mistral an array of {@code text} and {@code thinking} chunks. */
    private static void readContent(JsonNode content, Consumer<String> onContent, Consumer<String> onThinking) {
        if (content.isArray()) {
            content.forEach(chunk -> readContent(chunk, onContent, onThinking));
        } else if (content.has("thinking")) {
            readContent(content.path("thinking"), onThinking, onThinking);
        } else {
            onContent.accept((content.isObject() ? content.path("text") : content).asString(""));
        }
    }

    private void appendText(String delta) {
        if (!delta.isEmpty()) {
            text.append(delta);
            onText.accept(delta);
        }
    }

    private void add(Delta delta) {
        if (delta.content() != null && !delta.content().isNull()) {
            readContent(delta.content(), this::appendText, reasoning::append);
        }
        if (delta.refusal() != null && !delta.refusal().isEmpty()) {
            hasRefusal = true;
            appendText(delta.refusal());
        }
        String thought = either(delta.reasoningContent(), "");
        reasoningGoesBack |= !thought.isEmpty() && !model.name().contains("deepseek-r1");
        reasoning.append(either(thought, either(delta.reasoning(), "")));
        if (delta.reasoningDetails() != null) {
            delta.reasoningDetails().forEach(this::addDetail);
        }
        if (delta.toolCalls() != null) {
            delta.toolCalls().forEach(this::addFragment);
        }
        if (delta.extraContent() != null && delta.extraContent().isObject()) {
            if (calls.isEmpty()) {
                extra = delta.extraContent();
            } else {
                calls.getLast().extra = delta.extraContent();
            }
        }
    }

    private void addFragment(Fragment fragment) {
        String id = either(fragment.id(), "").strip();
        String name = fragment.function() == null
                ? ""
                : either(fragment.function().name(), "").strip();
        var call = continued(fragment.index(), id, name);
        if (call == null) {
            call = new PartialCall();
            call.index = fragment.index();
            calls.add(call);
        }
        call.id = either(call.id, id);
        call.name = either(call.name, name);
        var arguments = fragment.function() == null ? null : fragment.function().arguments();
        if (arguments != null && !arguments.isNull()) {
            call.arguments.append(arguments.isString() ? arguments.asString() : arguments.toString());
        }
        if (fragment.extraContent() != null && fragment.extraContent().isObject()) {
            call.extra = fragment.extraContent();
        }
    }

    /** The call that a fragment belongs to, or null if it opens one. */
    private @Nullable PartialCall continued(@Nullable Integer index, String id, String name) {
        PartialCall latest = null;
        for (var call : calls) {
            if (index == null || index.equals(call.index)) {
                if (!id.isEmpty() && id.equals(call.id)) {
                    return call;
                }
                latest = call;
            }
        }
        if (latest == null || (!id.isEmpty() && !latest.id.isEmpty())) {
            return null;
        }
        boolean namesAnother = !name.isEmpty()
                && !latest.name.isEmpty()
                && !latest.arguments.isEmpty()
                && ToolCall.parse(id, name, latest.arguments.toString(), List.of())
                                .fault()
                        == null;
        return namesAnother ? null : latest;
    }

    /** OpenRouter streams a signed block in pieces, and wants it back whole. */
    private void addDetail(ObjectNode piece) {
        if (details.path(details.size() - 1) instanceof ObjectNode block
                && block.path("type").equals(piece.path("type"))
                && block.path("index").equals(piece.path("index"))
                && !piece.has("data")) {
            for (var field : piece.properties()) {
                String value = field.getValue().asString("");
                if (field.getKey().equals("text") || field.getKey().equals("summary")) {
                    block.put(field.getKey(), block.path(field.getKey()).asString("") + value);
                } else if (!value.isEmpty()) {
                    block.set(field.getKey(), field.getValue());
                }
            }
        } else {
            details.add(piece);
        }
    }

    private void count(@Nullable Tokens tokens) {
        if (tokens != null && tokens.promptTokens() != null) {
            var cached = requireNonNullElse(tokens.promptTokensDetails(), new Cached(tokens.cachedTokens(), null));
            usage = new Usage(
                    tokens.promptTokens(),
                    // Gemini counts its thinking only in the total.
                    Math.max(
                            requireNonNullElse(tokens.completionTokens(), 0L),
                            requireNonNullElse(tokens.totalTokens(), 0L) - Math.max(0, tokens.promptTokens())),
                    requireNonNullElse(cached.cachedTokens(), 0L),
                    requireNonNullElse(cached.cacheWriteTokens(), 0L));
        }
    }

    private static String either(@Nullable String first, String otherwise) {
        return first == null || first.isEmpty() ? otherwise : first;
    }
}
