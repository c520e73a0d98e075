package garage.core.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Json;
import garage.core.net.OwnRequest;
import garage.core.sandbox.Sandbox;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import tools.jackson.databind.JsonNode;

/** Streams queued replies, in the format that the request's path names. */
final class ScriptedModel implements Sandbox.Service {
    record Request(String path, String key, JsonNode body) {}

    /** @param tool empty for text */
    private record Reply(String tool, String content) {}

    final List<Request> requests = new CopyOnWriteArrayList<>();
    private final Queue<Reply> replies = new ConcurrentLinkedQueue<>();
    private final AtomicInteger ids = new AtomicInteger();

    ScriptedModel says(String text) {
        replies.add(new Reply("", text));
        return this;
    }

    ScriptedModel calls(String tool, Map<String, Object> input) {
        replies.add(new Reply(tool, Json.text(input)));
        return this;
    }

    @Override
    public void handle(OwnRequest request) throws IOException {
        if (!request.method().equals("POST")) {
            request.reply(404, "text/plain");
            return;
        }
        String key =
                request.header("x-api-key") + request.header("Authorization").replace("Bearer ", "");
        var body = Json.MAPPER.readTree(request.body().readAllBytes());
        requests.add(new Request(request.path(), key, body));
        // A request without tools is an aside, for a title say.
        var reply = body.path("tools").isEmpty() ? new Reply("", "Aside") : replies.poll();
        if (reply == null) {
            request.reply(400, "application/json")
                    .write("{\"error\":{\"type\":\"invalid_request_error\",\"message\":\"The script has run out\"}}"
                            .getBytes(UTF_8));
            return;
        }
        String path = request.path();
        boolean text = reply.tool().isEmpty();
        String events =
                path.contains("/chat/") ? chat(text) : path.contains("/messages") ? messages(text) : responses(text);
        var out = request.reply(200, "text/event-stream");
        for (String event : events.replace("$ID", "id_" + ids.incrementAndGet())
                .replace("$TOOL", reply.tool())
                .replace("$CONTENT", Json.text(reply.content()))
                .lines()
                .toList()) {
            var type = Json.MAPPER.readTree(event).path("type");
            out.write(((type.isString() ? "event: " + type.asString() + "\n" : "") + "data: " + event + "\n\n")
                    .getBytes(UTF_8));
        }
    }

    private static String chat(boolean text) {
        String delta = text ? "{\"content\":$CONTENT}" : """
                {"tool_calls":[{"index":0,"id":"$ID","type":"function","function":{"name":"$TOOL","arguments":$CONTENT}}]}""";
        return """
                {"id":"$ID","choices":[{"index":0,"delta":%s}]}
                {"id":"$ID","choices":[{"index":0,"delta":{},"finish_reason":"%s"}],"usage":{"prompt_tokens":9,"completion_tokens":1}}
                """.formatted(delta, text ? "stop" : "tool_calls");
    }

    private static String messages(boolean text) {
        return """
                {"type":"message_start","message":{"id":"$ID","type":"message","role":"assistant","model":"m","content":[],"usage":{"input_tokens":9,"output_tokens":0}}}
                {"type":"content_block_start","index":0,"content_block":{%s}}
                {"type":"content_block_delta","index":0,"delta":{%s:$CONTENT}}
                {"type":"content_block_stop","index":0}
                {"type":"message_delta","delta":{"stop_reason":"%s"},"usage":{"output_tokens":1}}
                {"type":"message_stop"}
                """.formatted(
                        text
                                ? "\"type\":\"text\",\"text\":\"\""
                                : "\"type\":\"tool_use\",\"id\":\"$ID\",\"name\":\"$TOOL\",\"input\":{}",
                        text ? "\"type\":\"text_delta\",\"text\"" : "\"type\":\"input_json_delta\",\"partial_json\"",
                        text ? "end_turn" : "tool_use");
    }

    private static String responses(boolean text) {
        String item = text ? """
                {"type":"message","id":"$ID","role":"assistant","content":[{"type":"output_text","text":%s,"annotations":[]}]}""" : """
                {"type":"function_call","id":"$ID","call_id":"$ID","name":"$TOOL","arguments":%s,"status":"completed"}""";
        return """
                {"type":"response.created","response":{"id":"$ID","created_at":1,"model":"m"}}
                {"type":"response.output_item.added","output_index":0,"item":%s}
                {"type":"response.%s.delta","item_id":"$ID","output_index":0,"content_index":0,"delta":$CONTENT}
                {"type":"response.output_item.done","output_index":0,"item":%s}
                {"type":"response.completed","response":{"id":"$ID","usage":{"input_tokens":9,"output_tokens":1,"total_tokens":10}}}
                """.formatted(
                        item.replace("%s", "\"\""),
                        text ? "output_text" : "function_call_arguments",
                        item.replace("%s", "$CONTENT"));
    }
}
