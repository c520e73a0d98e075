package garage.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Repositories behind the real {@code git http-backend}. Those under {@code private/} need the current token. */
final class GitHost implements AutoCloseable {
    final Path root = Wait.on(() -> Files.createTempDirectory("garage-it-git").toRealPath());
    volatile String token = "ghs_first_token";
    private final MockServer server = new MockServer(this::serve);

    int port() {
        return server.port();
    }

    /** Commits name, content, name, content… to the repository, which is made if need be. Returns its URL. */
    String commit(String repo, String... files) {
        Path folder = root.resolve(repo);
        Wait.on(() -> Files.createDirectories(folder));
        for (int i = 0; i < files.length; i += 2) {
            Path file = folder.resolve(files[i]);
            String content = files[i + 1];
            Wait.on(() -> Files.writeString(file, content));
        }
        git(repo, "init", "-q", "-b", "main");
        git(repo, "config", "http.receivepack", "true");
        git(repo, "add", ".");
        git(repo, "commit", "-q", "-m", "A commit");
        return server.url() + "/" + repo;
    }

    String git(String repo, String... arguments) {
        var builder = new ProcessBuilder(Stream.concat(
                        Stream.of("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"),
                        Stream.of(arguments))
                .toList());
        builder.environment().put("GIT_CONFIG_GLOBAL", "/dev/null");
        return Programs.run(builder.directory(root.resolve(repo).toFile())).strip();
    }

    @Override
    public void close() {
        server.close();
        Server.run(new ProcessBuilder("rm", "-rf", root.toString()));
    }

    private void serve(HttpExchange exchange) throws IOException {
        var headers = exchange.getRequestHeaders();
        String login = new String(
                Base64.getDecoder()
                        .decode(requireNonNullElse(headers.getFirst("Authorization"), "Basic ")
                                .substring(6)),
                UTF_8);
        if (exchange.getRequestURI().getPath().startsWith("/private/")
                && !List.of(login.split(":", -1)).contains(token)) {
            exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"git\"");
            MockServer.reply(exchange, 401, "text/plain", "");
            return;
        }
        var builder = new ProcessBuilder("git", "http-backend").redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment()
                .putAll(Map.of(
                        "GIT_PROJECT_ROOT",
                        root.toString(),
                        "GIT_HTTP_EXPORT_ALL",
                        "1",
                        "REQUEST_METHOD",
                        exchange.getRequestMethod(),
                        "PATH_INFO",
                        exchange.getRequestURI().getPath(),
                        "QUERY_STRING",
                        requireNonNullElse(exchange.getRequestURI().getQuery(), "")));
        Map.of(
                        "CONTENT_TYPE",
                        "Content-Type",
                        "HTTP_CONTENT_ENCODING",
                        "Content-Encoding",
                        "GIT_PROTOCOL",
                        "Git-Protocol")
                .forEach((variable, header) ->
                        builder.environment().put(variable, requireNonNullElse(headers.getFirst(header), "")));
        var backend = builder.start();
        try (var in = backend.getOutputStream()) {
            exchange.getRequestBody().transferTo(in);
        }
        String[] reply = new String(backend.getInputStream().readAllBytes(), ISO_8859_1).split("\r\n\r\n", 2);
        reply[0].lines()
                .map(line -> line.split(": ", 2))
                .forEach(header -> exchange.getResponseHeaders().set(header[0], header[1]));
        exchange.sendResponseHeaders(reply[0].contains("Status: 404") ? 404 : 200, 0);
        exchange.getResponseBody().write(reply[1].getBytes(ISO_8859_1));
    }
}
