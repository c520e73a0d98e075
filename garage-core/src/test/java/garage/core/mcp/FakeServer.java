package garage.core.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import garage.core.Ids;
import garage.core.Json;
import garage.core.JsonInput;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An MCP server on loopback, of either generation. Its tools answer with what they were sent, or misbehave by name. */
final class FakeServer implements AutoCloseable {
    enum Style {
        /** No sessions, and it takes any unknown method for a listing. */
        PLAIN,
        /** Sessions and event streams, with a ping before each answer. */
        SESSIONS,
        STATELESS
    }

    record Seen(String method, Headers headers, JsonNode body) {}

    final List<Seen> seen = new CopyOnWriteArrayList<>();
    final List<Object> tools = new CopyOnWriteArrayList<>();
    final Set<String> sessions = ConcurrentHashMap.newKeySet();
    final CountDownLatch hanging = new CountDownLatch(1);
    final CountDownLatch deleted = new CountDownLatch(1);
    final CountDownLatch cancelled = new CountDownLatch(1);
    volatile int pageSize = 2;
    volatile boolean endless;
    private final Style style;
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

    FakeServer(Style style, String... names) throws IOException {
        this.style = style;
        Stream.of(names).map(FakeServer::tool).forEach(tools::add);
        server.createContext("/mcp", this::handle);
        server.createContext("/moved", exchange -> {
            exchange.getRequestBody().readAllBytes();
            exchange.getResponseHeaders()
                    .add("Location", exchange.getRequestURI().getQuery());
            reply(exchange, 307, "");
        });
        server.setExecutor(threads);
        server.start();
    }

    static Object tool(String name) {
        return Map.of(
                "name",
                name,
                "description",
                "Does " + name,
                "annotations",
                Map.of("readOnlyHint", name.equals("echo")),
                "inputSchema",
                Map.of(
                        "type",
                        "object",
                        "properties",
                        Map.of("region", Map.of("type", "string", "x-mcp-header", "Region"))));
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/mcp";
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void handle(HttpExchange exchange) throws IOException {
        var body = JsonInput.object(exchange.getRequestBody().readAllBytes());
        String method = body.path("method").asString("");
        String session = String.valueOf(exchange.getRequestHeaders().getFirst("Mcp-Session-Id"));
        String login = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
        seen.add(new Seen(method, exchange.getRequestHeaders(), body));
        if (login.contains("revoked")) {
            reply(exchange, 401, login);
        } else if (style == Style.SESSIONS && !method.equals("initialize") && !sessions.contains(session)) {
            reply(exchange, session.equals("null") ? 400 : 404, "");
        } else if (!body.has("id") || method.isEmpty()) {
            if (exchange.getRequestMethod().equals("DELETE")) {
                deleted.countDown();
            } else if (method.equals("notifications/cancelled")) {
                cancelled.countDown();
            }
            reply(exchange, 202, "");
        } else {
            var answer = Json.MAPPER.createObjectNode().put("jsonrpc", "2.0").set("id", body.path("id"));
            if (body.at("/params/name").asString("").equals("refuse")
                    || (style == Style.STATELESS && method.equals("initialize"))) {
                answer.putObject("error").put("code", -32602).put("message", "Not for " + login);
            } else {
                var result = (ObjectNode) Json.tree(result(exchange, method, body.path("params"), login));
                answer.set(
                        "result",
                        style == Style.STATELESS
                                ? result.put("resultType", "complete")
                                        .put("ttlMs", 0)
                                        .put("cacheScope", "private")
                                : result);
            }
            exchange.getResponseHeaders()
                    .add("Content-Type", style == Style.SESSIONS ? "text/event-stream" : "application/json");
            reply(
                    exchange,
                    200,
                    style != Style.SESSIONS
                            ? answer.toString()
                            : ": hello\r\nid: 1\r\ndata:\r\n\r\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"id\":7,\"method\":\"ping\"}\n\nevent: message\r\ndata: "
                                    + answer + "\r\n\r\n");
        }
    }

    private Object result(HttpExchange exchange, String method, JsonNode params, String login) throws IOException {
        if (method.equals("initialize")) {
            if (style == Style.SESSIONS) {
                String session = Ids.fresh("");
                sessions.add(session);
                exchange.getResponseHeaders().add("Mcp-Session-Id", session);
            }
            return Map.of("protocolVersion", "2025-06-18", "capabilities", Map.of("tools", Map.of()));
        }
        if (method.equals("server/discover") && style == Style.STATELESS) {
            return Map.of("supportedVersions", List.of("2026-07-28"), "capabilities", Map.of("tools", Map.of()));
        }
        if (!method.equals("tools/call")) {
            int from = params.path("cursor").asInt(0);
            int to = Math.min(from + pageSize, tools.size());
            var page = List.copyOf(tools).subList(from, to);
            return to < tools.size() || endless ? Map.of("tools", page, "nextCursor", "" + to) : Map.of("tools", page);
        }
        return switch (params.path("name").asString()) {
            case "hang" -> {
                hanging.countDown();
                try {
                    Thread.sleep(Duration.ofHours(1));
                } catch (InterruptedException e) {
                    throw new IOException(e);
                }
                yield Map.of();
            }
            case "flood" -> Map.of("content", List.of(Map.of("type", "text", "text", "x".repeat(9 << 20))));
            case "draw" ->
                Map.of(
                        "isError",
                        true,
                        "content",
                        List.of(
                                Map.of("type", "image", "mimeType", "image/png", "data", "R0lGODlh"),
                                Map.of("type", "image", "mimeType", "image/png", "data", "AAAA"),
                                Map.of("type", "resource", "resource", Map.of("uri", "file:///a", "text", "inside"))));
            default ->
                Map.of("content", List.of(Map.of("type", "text", "text", params.path("arguments") + " " + login)));
        };
    }

    private static void reply(HttpExchange exchange, int status, String body) throws IOException {
        try (exchange) {
            byte[] bytes = body.getBytes(UTF_8);
            exchange.getResponseHeaders().add("Connection", "close");
            exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
            exchange.getResponseBody().write(bytes);
        }
    }
}
