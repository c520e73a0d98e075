package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * A model behind both wire formats. A prompt names a script, and reply N to it plays step N. Like the real services it
 * refuses a history whose calls and results do not pair up, and like some it refuses an h2c upgrade.
 */
final class ScriptedModel implements AutoCloseable {
    record Request(String path, Headers headers, JsonNode body) {}

    /** The answer to every request without tools. */
    static final String ASIDE = "In short";

    private static final Pattern SCRIPT = Pattern.compile("script-(\\d+)\\.");

    private final List<List<Step>> scripts = new CopyOnWriteArrayList<>();
    private final Queue<Request> requests = new ConcurrentLinkedQueue<>();
    private final AtomicInteger serial = new AtomicInteger();
    private final MockServer server = new MockServer(this::serve);

    String url() {
        return server.url();
    }

    synchronized String script(Step... steps) {
        scripts.add(List.of(steps));
        return "script-" + (scripts.size() - 1) + ".";
    }

    /** The requests that hold this text, in order. */
    List<Request> requests(String text) {
        return requests.stream()
                .filter(request -> request.body().toString().contains(text))
                .toList();
    }

    @Override
    public void close() {
        server.close();
    }

    private void serve(HttpExchange exchange) throws IOException {
        var body = Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes());
        requests.add(new Request(exchange.getRequestURI().getPath(), exchange.getRequestHeaders(), body));
        var calls = new ArrayList<String>();
        var answered = new ArrayList<String>();
        var results = new ArrayList<String>();
        List<Step> script = List.of();
        int replies = 0;
        for (var message : body.get("messages")) {
            var named = SCRIPT.matcher(message.toString());
            if (message.get("role").asString().equals("assistant")) {
                replies++;
                results.clear();
                message.path("tool_calls")
                        .forEach(call -> calls.add(call.get("id").asString()));
                blocks(message, "tool_use")
                        .forEach(call -> calls.add(call.get("id").asString()));
            } else if (message.has("tool_call_id")
                    || !blocks(message, "tool_result").isEmpty()) {
                for (var result : message.has("tool_call_id") ? List.of(message) : blocks(message, "tool_result")) {
                    answered.add(result.path("tool_call_id")
                            .asString(result.path("tool_use_id").asString("")));
                    results.add(
                            result.get("content").isString()
                                    ? result.get("content").asString()
                                    : result.findValue("text").asString());
                }
            } else if (named.find()) {
                script = scripts.get(Integer.parseInt(named.group(1)));
                replies = 0;
            }
        }
        var step = !calls.equals(answered) || exchange.getRequestHeaders().containsKey("Upgrade")
                ? Step.refuse(
                        400, "calls " + calls + " have results " + answered + ", or an upgrade was asked for", Map.of())
                : body.path("tools").isEmpty()
                        ? Step.say(ASIDE)
                        : replies < script.size() ? script.get(replies) : Step.say("done");
        play(step, String.join("\n", results), exchange);
    }

    private void play(Step step, String results, HttpExchange exchange) throws IOException {
        switch (step) {
            case Step.Echo _ -> play(Step.say(results), results, exchange);
            case Step.Attempts(var steps, var made) ->
                play(steps.get(Math.min(made.getAndIncrement(), steps.size() - 1)), results, exchange);
            case Step.Held(var gate, var then) -> {
                Wait.on(() -> gate.await(3, TimeUnit.MINUTES));
                play(then, results, exchange);
            }
            case Step.Answer answer ->
                play(
                        Step.stream(
                                exchange.getRequestURI().getPath().endsWith("/messages")
                                        ? messages(answer)
                                        : chat(answer)),
                        results,
                        exchange);
            case Step.Raw(var status, var headers, var body, var gate) -> {
                headers.forEach(exchange.getResponseHeaders()::set);
                exchange.getResponseHeaders()
                        .set("Content-Type", status == 200 ? "text/event-stream" : "application/json");
                exchange.sendResponseHeaders(status, 0);
                exchange.getResponseBody().write(body.getBytes(UTF_8));
                exchange.getResponseBody().flush();
                Wait.on(() -> gate.await(3, TimeUnit.MINUTES));
            }
        }
    }

    static String chunk(Object... delta) {
        return data("choices", List.of(Json.of("delta", Json.of(delta))));
    }

    static String data(Object... fields) {
        // As bytes, since only then is half a character escaped.
        return "data: " + new String(Json.MAPPER.writeValueAsBytes(Json.of(fields)), UTF_8) + "\n\n";
    }

    private String chat(Step.Answer answer) {
        var stream = new StringBuilder();
        answer.deltas().forEach(delta -> stream.append(chunk("content", delta)));
        int index = 0;
        for (var call : answer.calls()) {
            var function =
                    Json.of("name", call.name(), "arguments", call.arguments().toString());
            stream.append(chunk(
                    "tool_calls",
                    List.of(Json.of(
                            "index", index++, "id", "call_" + serial.incrementAndGet(), "function", function))));
        }
        return stream
                + data("choices", List.of(Json.of("delta", Json.of(), "finish_reason", "stop")))
                + data("choices", List.of(), "usage", Json.of("prompt_tokens", 100, "completion_tokens", 10))
                + "data: [DONE]\n\n";
    }

    private String messages(Step.Answer answer) {
        var stream = new StringBuilder(data(
                "type",
                "message_start",
                "message",
                Json.of("usage", Json.of("input_tokens", 100, "output_tokens", 1))));
        stream.append(
                data("type", "content_block_start", "index", 0, "content_block", Json.of("type", "text", "text", "")));
        answer.deltas()
                .forEach(delta -> stream.append(data(
                        "type",
                        "content_block_delta",
                        "index",
                        0,
                        "delta",
                        Json.of("type", "text_delta", "text", delta))));
        int index = 0;
        for (var call : answer.calls()) {
            var block = Json.of(
                    "type",
                    "tool_use",
                    "id",
                    "toolu_" + serial.incrementAndGet(),
                    "name",
                    call.name(),
                    "input",
                    Json.of());
            stream.append(data("type", "content_block_start", "index", ++index, "content_block", block));
            stream.append(data(
                    "type",
                    "content_block_delta",
                    "index",
                    index,
                    "delta",
                    Json.of(
                            "type",
                            "input_json_delta",
                            "partial_json",
                            call.arguments().toString())));
        }
        return stream
                + data(
                        "type",
                        "message_delta",
                        "delta",
                        Json.of("stop_reason", "end_turn"),
                        "usage",
                        Json.of("output_tokens", 10))
                + data("type", "message_stop");
    }

    private static List<JsonNode> blocks(JsonNode message, String type) {
        return message.path("content")
                .valueStream()
                .filter(block -> block.path("type").asString("").equals(type))
                .toList();
    }
}
