package garage.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The server's only resolver is a file, in which every name is loopback. One port there is allowed, and one is not. */
class EgressIT {
    static final List<String> trespasses = new CopyOnWriteArrayList<>();
    static final Map<String, byte[]> published = new ConcurrentHashMap<>();

    @AutoClose
    static final GitHost git = new GitHost();

    @AutoClose
    static final MockServer closed =
            new MockServer(exchange -> trespasses.add(exchange.getRequestURI().toString()));

    @AutoClose
    static final MockServer site = new MockServer(EgressIT::serve);

    static final String SITE = "http://site.test:" + site.port();

    @AutoClose
    static final Server server = resolving()
            .template("closed", """
      {"network": "none", "setup_network": ["*.test"], "steps": [{"type": "shell", "command": "curl -sS %s/echo -d step > fetched"}]}""".formatted(SITE))
            .template("listed", "{\"network\": [\"git.test\"]}")
            .start();

    final Session session = server.api().session();

    @Test
    void requestsAndTunnelsCarryLargeBodiesBothWays() {
        assertThat(session.sh(
                        "head -c 20M /dev/urandom > big; for how in '' -p '-HTransfer-Encoding:chunked' -0; do curl -sS $how --data-binary @big "
                                + SITE + "/echo | cmp - big && echo same; done;"
                                + " seq 40 | xargs -P 40 -I{} curl -sS -d {} " + SITE + "/echo | wc -c; curl -sSI "
                                + SITE + "/missing | head -1"))
                .startsWith("same\n".repeat(4) + "71\nHTTP/1.1 404");
    }

    @Test
    void gitNpmAndMavenNeedNoSetUp() throws IOException {
        git.commit(
                "lib",
                "package.json",
                "{\"name\": \"lib\", \"version\": \"1.0.0\"}",
                "index.js",
                "console.log('from lib')");
        git.git("lib", "archive", "--prefix=package/", "-o", "../lib.tgz", "HEAD");
        published.put("/lib.tgz", Files.readAllBytes(git.root.resolve("lib.tgz")));
        published.put(
                "/lib",
                Json.of(
                                "name",
                                "lib",
                                "versions",
                                Json.of(
                                        "1.0.0",
                                        Json.of(
                                                "name",
                                                "lib",
                                                "version",
                                                "1.0.0",
                                                "dist",
                                                Json.of("tarball", SITE + "/lib.tgz"))))
                        .toString()
                        .getBytes(UTF_8));
        String parent = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>";
        published.put(
                "/g/parent/1/parent-1.pom",
                ("<project><modelVersion>4.0.0</modelVersion>" + parent + "<packaging>pom</packaging></project>")
                        .getBytes(UTF_8));
        Files.createDirectories(git.root.resolve("app/.mvn"));
        git.commit(
                "app",
                ".mvn/maven.config",
                "--settings=settings.xml",
                // It replaces the mirror by which Maven blocks plain HTTP.
                "settings.xml",
                "<settings><mirrors><mirror><id>maven-default-http-blocker</id><mirrorOf>*</mirrorOf><url>" + SITE
                        + "</url></mirror></mirrors></settings>",
                "package.json",
                "{\"dependencies\": {\"lib\": \"1.0.0\"}}",
                ".npmrc",
                "registry=" + SITE + "\nupdate-notifier=false",
                "pom.xml",
                "<project><modelVersion>4.0.0</modelVersion><parent>" + parent
                        + "</parent><artifactId>app</artifactId><packaging>pom</packaging>"
                        + "<repositories><repository><id>central</id><url>" + SITE
                        + "</url></repository></repositories></project>");
        var params = Map.of("REPO", "http://git.test:" + git.port() + "/app");

        assertThat(session.sh("git clone -q " + params.get("REPO") + " && ls app"))
                .contains("pom.xml");
        assertThat(server.api().session("template", "node", "params", params).sh("node node_modules/lib"))
                .startsWith("from lib");
        assertThat(server.api().session("template", "maven", "params", params).sh("ls ~/.m2/repository/g/parent/1"))
                .contains("parent-1.pom");
    }

    @Test
    void aSandboxsOwnServerIsReachedEvenWhereTheHostsLoopbackIsOpen() {
        try (var own = new Server()
                .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1")
                .start()) {
            assertThat(own.api()
                            .session()
                            .sh(
                                    "node -e 'require(`http`).createServer((q, r) => r.end(q.url)).listen(8000, () => require(`fs`).writeFileSync(`up`, ``))' &"
                                            + " until [ -e up ]; do sleep 0.02; done; curl -sS 127.0.0.1:8000/a; curl -sSp 127.0.0.1:8000/b; curl -sS -d host "
                                            + site.url() + "/echo"))
                    .startsWith("/a/bhost");
        }
    }

    @Test
    void aRefusalTellsTheAgentWhy() {
        String target = "site.test:" + closed.port();
        assertThat(session.sh("curl -s https://" + target)).contains("[Garage: site.test is refused: it is a loopback");
        assertThat(session.sh("curl -s --noproxy '' http://127.0.0.1:" + closed.port()))
                .startsWith("127.0.0.1 is refused");
        assertThat(session.sh("curl -sL " + SITE + "/away")).startsWith("site.test is refused");
        assertThat(session.sh("curl -s https://unknown.test")).contains("unknown.test does not resolve");
        assertThat(session.sh("echo nonsense > /dev/tcp/127.0.0.1/4270; echo quiet"))
                .isEqualTo("quiet\n[exit code 0]");
        assertThat(fetch(session, SITE + "/away")).contains("is refused");

        var offline = server.api().session("template", "closed");
        server.api()
                .session("template", "listed", "workspace", offline.workspace().toString());
        assertThat(offline.read("fetched")).isEqualTo("step");
        assertThat(List.of(offline.sh("curl -sp " + SITE), fetch(offline, SITE)))
                .allMatch(told -> told.contains("switched off"));
        assertThat(server.api().session("template", "listed").sh("curl -s " + SITE))
                .contains("limited to git.test");
        assertThat(trespasses).isEmpty();
    }

    @Test
    void webFetchFollowsRedirectsAndReducesHtml() {
        published.put(
                "/page.html",
                "<meta charset=iso-8859-1><script>no</script><h1>Café</h1><p>See <a href=/x>this</a>.<pre> a\n  b</pre>"
                        .getBytes(ISO_8859_1));
        published.put("/long", "x".repeat(600_000).getBytes(UTF_8));
        assertThat(fetch(session, SITE + "/moved")).isEqualTo("Café\nSee this (" + SITE + "/x).\n a\n  b");
        assertThat(fetch(session, SITE + "/long")).endsWith("512 KiB were fetched.]");
        assertThat(fetch(session, SITE + "/missing")).contains("answered 404");
        assertThat(fetch(session, "file:///etc/passwd")).contains("must be an http");
    }

    @Test
    void theOperatorsProxyIsUsedAfterTheGuard() throws IOException {
        var asked = new CopyOnWriteArrayList<String>();
        try (var upstream = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                var own = resolving()) {
            Thread.startVirtualThread(() -> playProxy(upstream, asked));
            String proxy = "http://user:pass@127.0.0.1:" + upstream.getLocalPort();
            var proxied = own.env("HTTP_PROXY", proxy)
                    .env("HTTPS_PROXY", proxy)
                    .env("NO_PROXY", "site.test")
                    .start()
                    .api()
                    .session();

            assertThat(proxied.sh("curl -sS http://far.example/a; curl -sSp http://far.example/b; curl -sS -d direct "
                            + SITE + "/echo; curl -s http://git.test:" + closed.port()
                            + "; curl -s http://intranet; env"))
                    .startsWith("proxiedproxieddirectgit.test is refused")
                    .contains("intranet does not resolve")
                    .doesNotContain("pass");
            assertThat(asked)
                    .containsExactly(
                            "GET http://far.example/a HTTP/1.1", "CONNECT far.example:80 HTTP/1.1", "GET /b HTTP/1.1");
        }
    }

    /** Answers everything itself, to a client that has logged in. */
    private static void playProxy(ServerSocket listener, List<String> asked) {
        while (!listener.isClosed()) {
            try (var socket = listener.accept()) {
                var in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
                Supplier<List<String>> head =
                        () -> in.lines().takeWhile(line -> !line.isEmpty()).toList();
                var request = head.get();
                if (!request.contains("Proxy-Authorization: Basic dXNlcjpwYXNz")) {
                    socket.getOutputStream()
                            .write(
                                    "HTTP/1.1 407 Log in\r\nProxy-Authenticate: Basic realm=\"p\"\r\nConnection: close\r\n\r\n"
                                            .getBytes(UTF_8));
                    continue;
                }
                asked.add(request.getFirst());
                if (request.getFirst().startsWith("CONNECT")) {
                    socket.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
                    asked.add(head.get().getFirst());
                }
                socket.getOutputStream().write("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nproxied".getBytes(UTF_8));
            } catch (IOException e) {
                return;
            }
        }
    }

    private static Server resolving() {
        var resolving = new Server()
                .file("hosts", "127.0.0.1 site.test git.test\n")
                .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "site.test:" + site.port() + ",git.test:" + git.port());
        resolving.program.add(1, "-Djdk.net.hosts.file=" + resolving.data().resolve("hosts"));
        return resolving;
    }

    private static String fetch(Session session, String url) {
        return session.tool(Step.call("web_fetch", "url", url)).get("output").asString();
    }

    private static void serve(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        byte[] body = path.equals("/echo") ? exchange.getRequestBody().readAllBytes() : published.get(path);
        if (path.equals("/away") || path.equals("/moved")) {
            exchange.getResponseHeaders()
                    .set("Location", path.equals("/away") ? "http://site.test:" + closed.port() : "page.html");
            exchange.sendResponseHeaders(302, -1);
        } else if (body == null) {
            exchange.sendResponseHeaders(404, -1);
        } else {
            exchange.getResponseHeaders()
                    .set("Content-Type", path.endsWith(".html") ? "text/html" : "application/json");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(body);
        }
    }
}
