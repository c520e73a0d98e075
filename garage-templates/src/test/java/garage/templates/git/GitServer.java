package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import garage.core.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** {@code git http-backend} on loopback, over the repositories in a folder. */
final class GitServer implements AutoCloseable {
    record Seen(String path, String login) {}

    final List<Seen> seen = new CopyOnWriteArrayList<>();
    volatile boolean version2 = true;
    /** Required, unless empty. */
    volatile String login = "";

    private final Map<String, HttpHandler> routes = new ConcurrentHashMap<>();
    private final Path root;
    private final HttpServer server;

    static {
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    GitServer(Path root) throws IOException {
        this.root = root;
        server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        server.setExecutor(Threads.PLATFORM);
        server.createContext("/", this::handle);
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    String url(String path) {
        return "http://127.0.0.1:" + port() + "/" + path;
    }

    void route(String prefix, HttpHandler handler) {
        routes.put("/" + prefix, handler);
    }

    void redirect(String prefix, String target) {
        route(prefix, exchange -> {
            String rest = exchange.getRequestURI().toString().substring(prefix.length() + 1);
            exchange.getResponseHeaders().set("Location", target + rest);
            exchange.sendResponseHeaders(301, -1);
        });
    }

    static void reply(HttpExchange exchange, String type, byte[] body) throws IOException {
        exchange.getResponseHeaders().set("Content-Type", type);
        exchange.sendResponseHeaders(200, body.length);
        exchange.getResponseBody().write(body);
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            String header = exchange.getRequestHeaders().getFirst("Authorization");
            String given = header == null ? "" : new String(Base64.getDecoder().decode(header.substring(6)), UTF_8);
            seen.add(new Seen(path, given));
            if (!login.isEmpty() && !login.equals(given)) {
                exchange.getResponseHeaders().set("WWW-Authenticate", "Basic");
                exchange.sendResponseHeaders(401, -1);
                return;
            }
            routes.entrySet().stream()
                    .filter(route -> path.startsWith(route.getKey()))
                    .map(Map.Entry::getValue)
                    .findAny()
                    .orElse(this::backend)
                    .handle(exchange);
        }
    }

    private void backend(HttpExchange exchange) throws IOException {
        var builder = Repo.process("http-backend").redirectError(ProcessBuilder.Redirect.DISCARD);
        var headers = exchange.getRequestHeaders();
        builder.environment()
                .putAll(Map.of(
                        "GIT_PROJECT_ROOT", root.toString(),
                        "GIT_HTTP_EXPORT_ALL", "1",
                        "REMOTE_USER", "test",
                        "REQUEST_METHOD", exchange.getRequestMethod(),
                        "PATH_INFO", exchange.getRequestURI().getPath(),
                        "QUERY_STRING",
                                requireNonNullElse(exchange.getRequestURI().getQuery(), ""),
                        "CONTENT_TYPE", requireNonNullElse(headers.getFirst("Content-Type"), ""),
                        "HTTP_CONTENT_ENCODING", requireNonNullElse(headers.getFirst("Content-Encoding"), ""),
                        "GIT_PROTOCOL", version2 ? requireNonNullElse(headers.getFirst("Git-Protocol"), "") : ""));
        var process = builder.start();
        byte[] body = exchange.getRequestBody().readAllBytes();
        try (var in = process.getOutputStream()) {
            in.write(body);
        }
        String[] output = new String(process.getInputStream().readAllBytes(), ISO_8859_1).split("\r\n\r\n", 2);
        output[0]
                .lines()
                .map(line -> line.split(": ", 2))
                .forEach(pair -> exchange.getResponseHeaders().set(pair[0], pair[1]));
        String status = requireNonNullElse(exchange.getResponseHeaders().getFirst("Status"), "200");
        exchange.sendResponseHeaders(Integer.parseInt(status.substring(0, 3)), 0);
        exchange.getResponseBody().write(output[1].getBytes(ISO_8859_1));
    }
}
