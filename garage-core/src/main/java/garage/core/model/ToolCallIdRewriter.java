package garage.core.model;

import garage.core.Ids;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Makes tool call ids unique across a request: some servers reuse them in each reply, and Anthropic rejects duplicates.
 * A message's result depends only on the messages before it, so cached prefixes stay valid. Not thread-safe.
 */
final class ToolCallIdRewriter {
    /** Nine letters and digits are valid for every provider; Mistral accepts nothing else. */
    private static final int ID_LENGTH = 9;

    private final Set<String> usedIds = new HashSet<>();
    /** For the calls of the latest reply. */
    private final Map<String, String> replacements = new HashMap<>();

    /** Must be called for each message of the conversation, in order. */
    Message rewrite(Message message) {
        return switch (message) {
            case Message.User user -> user;
            case Message.Reply reply -> rewriteReply(reply);
            case Message.Results(var results) ->
                replacements.isEmpty()
                        ? message
                        : new Message.Results(results.stream()
                                .map(result -> new Message.Result(
                                        getId(result.callId()), result.output(), result.failed(), result.images()))
                                .toList());
        };
    }

    private Message.Reply rewriteReply(Message.Reply reply) {
        replacements.clear();
        for (var call : reply.calls()) {
            String id = call.id();
            while (!usedIds.add(MessagesFormat.sanitizeId(id))) {
                id = Ids.sha256(id + " " + usedIds.size()).substring(0, ID_LENGTH);
                replacements.put(call.id(), id);
            }
        }
        if (replacements.isEmpty()) {
            return reply;
        }
        return new Message.Reply(
                reply.model(),
                reply.text(),
                reply.reasoning(),
                reply.calls().stream()
                        .map(call -> new ToolCall(getId(call.id()), call.name(), call.input(), call.fault()))
                        .toList(),
                reply.stop(),
                reply.verbatim() == null ? null : rewriteVerbatim(reply.verbatim()),
                reply.usage());
    }

    /** In each format, ids are fields of the items of a top-level array. Tool arguments are nested deeper. */
    private JsonNode rewriteVerbatim(JsonNode verbatim) {
        var copy = verbatim.deepCopy();
        var arrays = copy.isArray() ? Stream.of(copy) : copy.valueStream().filter(JsonNode::isArray);
        arrays.flatMap(JsonNode::valueStream).forEach(item -> {
            for (String field : List.of("id", "call_id")) {
                if (item instanceof ObjectNode object && object.path(field).isString()) {
                    object.put(field, getId(object.path(field).asString()));
                }
            }
        });
        return copy;
    }

    private String getId(String originalId) {
        return replacements.getOrDefault(originalId, originalId);
    }
}
