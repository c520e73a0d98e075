package garage.core.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpServer;
import garage.core.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** A provider on loopback that gives the answers queued for it, and keeps the requests. */
final class MockProvider implements AutoCloseable {
    record Seen(String path, Map<String, String> headers, JsonNode body) {}

    private record Answer(int status, Map<String, String> headers, String body) {}

    final List<Seen> seen = new CopyOnWriteArrayList<>();

    private final Queue<Answer> answers = new ConcurrentLinkedQueue<>();
    private final HttpServer server;

    MockProvider() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/", exchange -> {
            try (exchange) {
                var headers = new HashMap<String, String>();
                exchange.getRequestHeaders()
                        .forEach((name, values) -> headers.put(name.toLowerCase(Locale.ROOT), values.getFirst()));
                seen.add(new Seen(
                        exchange.getRequestURI().getPath(),
                        headers,
                        Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes())));
                var answer = requireNonNullElse(answers.poll(), new Answer(418, Map.of(), "Nothing was queued"));
                answer.headers().forEach(exchange.getResponseHeaders()::add);
                exchange.sendResponseHeaders(answer.status(), 0);
                exchange.getResponseBody().write(answer.body().getBytes(UTF_8));
            }
        });
        server.start();
    }

    /** JSON with single quotes for double. */
    static JsonNode json(String text) {
        return Json.MAPPER.readTree(text.replace('\'', '"'));
    }

    static String events(List<String> events) {
        return events.stream()
                .map(event -> "data: " + event.replace('\'', '"') + "\n\n")
                .collect(Collectors.joining());
    }

    String host() {
        return "127.0.0.1:" + server.getAddress().getPort();
    }

    String url() {
        return "http://" + host();
    }

    void streams(List<String> events) {
        streamsRaw(events(events));
    }

    void streamsRaw(String body) {
        answers.add(new Answer(200, Map.of("content-type", "text/event-stream"), body));
    }

    void answers(int status, String json) {
        answers(status, json, "0");
    }

    void answers(int status, String json, String retryAfter) {
        answers.add(new Answer(
                status,
                Map.of("content-type", "application/json", "retry-after", retryAfter),
                json.replace('\'', '"')));
    }

    Seen last() {
        return seen.getLast();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
