package garage.core.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What the model is shown. It only grows, and each message is turned into JSON once. Thread-safe. */
public final class Conversation {
    private static final int BYTES_PER_TOKEN = 3;

    /** The pieces of a request's body, in order. */
    record Request(List<byte[]> pieces, RequestSize size) {}

    /** All that a message's JSON depends on. */
    private record Dialect(ModelInfo model, Model.Format format, Provider provider) {}

    private final List<Message> messages = new ArrayList<>();
    private final List<byte[]> encoded = new ArrayList<>();
    private final List<Image> images = new ArrayList<>();
    /** The start of {@code messages}, with unique tool call ids. */
    private final List<Message> outgoing = new ArrayList<>();

    private final EndpointOverrides overrides = new EndpointOverrides();
    private ToolCallIdRewriter idRewriter = new ToolCallIdRewriter();
    private @Nullable Dialect encodedFor;
    private long tokens;

    public synchronized void add(Message message) {
        messages.add(message);
        switch (message) {
            case Message.User user -> count(user.text(), user.images());
            case Message.Results(var results) -> results.forEach(result -> count(result.output(), result.images()));
            case Message.Reply reply -> {
                if (reply.usage() == null) {
                    count(inWords(reply), List.of());
                } else {
                    tokens = reply.usage().input() + reply.usage().output();
                }
            }
        }
    }

    public synchronized List<Message> messages() {
        return List.copyOf(messages);
    }

    /** The provider's last count, and an estimate for what came after. */
    public synchronized long tokens() {
        return tokens;
    }

    /** An image that the model refuses would otherwise fail every later request. */
    public synchronized void dropImages() {
        dropImagesFrom(0);
    }

    /**
     * Drops the images after the latest reply, since the earlier ones have been accepted once; if there are none, drops all.
     * Returns whether any was dropped.
     */
    synchronized boolean dropRejectedImages() {
        int index = messages.size();
        while (index > 0 && !(messages.get(index - 1) instanceof Message.Reply)) {
            index--;
        }
        return dropImagesFrom(index) || dropImagesFrom(0);
    }

    synchronized boolean hasReplyFrom(ModelInfo model) {
        return messages.stream()
                .anyMatch(message -> message instanceof Message.Reply reply
                        && reply.model().provider().equals(model.provider()));
    }

    EndpointOverrides overrides() {
        return overrides;
    }

    private boolean dropImagesFrom(int index) {
        messages.subList(index, messages.size()).replaceAll(message -> switch (message) {
            case Message.User user -> new Message.User(withoutImages(user.text(), user.images()), List.of());
            case Message.Results(var results) ->
                new Message.Results(results.stream()
                        .map(result -> new Message.Result(
                                result.callId(),
                                withoutImages(result.output(), result.images()),
                                result.failed(),
                                List.of()))
                        .toList());
            case Message.Reply reply -> reply;
        });
        int previousCount = images.size();
        images.clear();
        for (var message : messages) {
            switch (message) {
                case Message.User user -> images.addAll(user.images());
                case Message.Results(var results) -> results.forEach(result -> images.addAll(result.images()));
                case Message.Reply _ -> {}
            }
        }
        invalidateEncoding();
        return images.size() < previousCount;
    }

    private void invalidateEncoding() {
        encoded.clear();
        outgoing.clear();
        idRewriter = new ToolCallIdRewriter();
    }

    /** A signature that the provider refuses would fail every later request too. Returns whether there was any. */
    synchronized boolean dropSignatures() {
        var before = List.copyOf(messages);
        messages.replaceAll(message -> message instanceof Message.Reply reply ? reply.unsigned() : message);
        invalidateEncoding();
        return !messages.equals(before);
    }

    synchronized Request request(Endpoint endpoint, Briefing briefing, int maxOutputTokens) {
        var format = endpoint.wire();
        var reasoning = format.reasoning(endpoint, maxOutputTokens);
        var pieces = new ArrayList<byte[]>();
        pieces.add(new byte[] {'{'});
        pieces.add(inside(format.request(endpoint, briefing, maxOutputTokens)));
        pieces.add(inside(reasoning));
        pieces.add(("\"" + format.conversationField() + "\":[").getBytes(UTF_8));
        pieces.add(inside(format.opening(endpoint, briefing)));
        if (briefing.prompt().tools().isEmpty()) {
            messages.forEach(message -> pieces.add(encode(endpoint, withoutTools(message), false)));
        } else {
            messages.subList(outgoing.size(), messages.size())
                    .forEach(message -> outgoing.add(idRewriter.rewrite(message)));
            pieces.addAll(settled(endpoint));
            outgoing.subList(encoded.size(), outgoing.size())
                    .forEach(message -> pieces.add(encode(endpoint, message, true)));
        }
        pieces.removeIf(piece -> piece.length == 0);
        byte[] last = pieces.removeLast();
        pieces.add(Arrays.copyOf(last, last.length - (last[last.length - 1] == ',' ? 1 : 0)));
        pieces.add(new byte[] {']', '}'});
        long bytes = pieces.stream().mapToLong(piece -> piece.length).sum();
        long imageBytes =
                images.stream().mapToLong(image -> image.data().length()).sum();
        return new Request(pieces, new RequestSize(bytes, imageBytes, images.size()));
    }

    /**
     * The newest message is marked for the cache, and so is the one marked last time, which finds that entry however many
     * blocks have come since. All before them are final.
     */
    private List<byte[]> settled(Endpoint endpoint) {
        var dialect = new Dialect(endpoint.model(), endpoint.format(), endpoint.provider());
        if (!dialect.equals(encodedFor)) {
            encoded.clear();
            encodedFor = dialect;
        }
        while (encoded.size() < messages.size() - 3) {
            encoded.add(encode(endpoint, outgoing.get(encoded.size()), false));
        }
        return encoded;
    }

    private static byte[] encode(Endpoint endpoint, Message message, boolean cacheUpToHere) {
        if (message instanceof Message.Reply reply
                && reply.verbatim() != null
                && reply.model().label().equals(endpoint.model().label())
                && endpoint.wire().wrote(reply.verbatim())) {
            return inside(reply.verbatim().isArray() ? reply.verbatim() : List.of(reply.verbatim()));
        }
        return inside(endpoint.wire().messages(endpoint, message, cacheUpToHere));
    }

    /** Some providers refuse calls of tools that are not declared, and signatures do not hold without the tools. */
    private static Message withoutTools(Message message) {
        return switch (message) {
            case Message.User user -> user;
            case Message.Reply reply ->
                new Message.Reply(reply.model(), inWords(reply), null, List.of(), reply.stop(), null, null);
            case Message.Results(var results) ->
                new Message.User(
                        results.stream()
                                .map(result ->
                                        (result.failed() ? "[Tool error]\n" : "[Tool result]\n") + result.output())
                                .collect(Collectors.joining("\n")),
                        results.stream()
                                .flatMap(result -> result.images().stream())
                                .toList());
        };
    }

    private static String inWords(Message.Reply reply) {
        return reply.text()
                + reply.calls().stream()
                        .map(call -> "\n[Called " + call.name() + " with " + call.input() + "]")
                        .collect(Collectors.joining());
    }

    /** An array's elements or an object's fields as JSON, each followed by a comma. */
    private static byte[] inside(Object container) {
        byte[] json = Json.bytes(container);
        json[json.length - 1] = ',';
        return json.length == 2 ? new byte[0] : Arrays.copyOfRange(json, 1, json.length);
    }

    private static String withoutImages(String text, List<Image> images) {
        return images.isEmpty() ? text : text + "\n[An image was removed here, because the model refused it.]";
    }

    private void count(String text, List<Image> shown) {
        images.addAll(shown);
        tokens += text.length() / BYTES_PER_TOKEN + (long) shown.size() * RequestSize.TOKENS_PER_IMAGE;
    }
}
