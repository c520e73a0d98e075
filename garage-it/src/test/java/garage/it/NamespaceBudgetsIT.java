package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The server has a heap of 256 MB. */
class NamespaceBudgetsIT {
    private static final String ONE_MEGABYTE = "x".repeat(999_000);

    @AutoClose
    final Server server = new Server().start();

    final Api admin = server.admin();
    final Api noisy = admin.tenant("noisy");
    final Api quiet = admin.tenant("quiet");

    @Test
    void concurrentReadersAndForksOfALargeSessionAreRefusedBeforeTheyExhaustTheHeap() throws IOException {
        var session = createLargeSession(12);
        var forks = Stream.generate(
                        () -> Wait.inBackground(() -> session.post("/fork").status()))
                .limit(16)
                .toList();
        assertThat(forks.stream().map(CompletableFuture::join)).contains(201).isSubsetOf(201, 429, 503);

        var sockets = new ArrayList<Socket>();
        try {
            for (int index = 0; index < 12; index++) {
                for (String route : List.of("/history", "/events", "/events?after=0")) {
                    sockets.add(sendWithoutReading(session.route(route)));
                }
            }

            assertThat(sockets.stream().map(NamespaceBudgetsIT::readStatus))
                    .contains(200, 429)
                    .isSubsetOf(200, 429, 503);
            quiet.session()
                    .post("/messages", "text", ONE_MEGABYTE, "wait", true)
                    .expect(200);
        } finally {
            for (var socket : sockets) {
                socket.close();
            }
        }
        Wait.until(
                "the memory to be released",
                () -> noisy.get(session.route("/history")).status() == 200);
    }

    @Test
    void unfinishedSocketMessagesCountAgainstTheNamespacesMemory() {
        setLimits("max_memory_mb", 20);
        String url = server.url() + noisy.session().route("/events");
        try (var first = new JsonSocket(url, noisy.headers(), _ -> {});
                var second = new JsonSocket(url, noisy.headers(), _ -> {})) {
            for (var socket : List.of(first, second)) {
                var _ = Wait.inBackground(() -> {
                    socket.send(ONE_MEGABYTE.repeat(3), false);
                    return socket;
                });
            }

            Wait.until("a socket to be closed", () -> first.closed.isDone() || second.closed.isDone());
            assertThat(first.closed.applyToEither(second.closed, code -> code).join())
                    .isIn(1013, 1006); // A reset may overtake the close frame.
        }
        Wait.until(
                "the memory to be released",
                () -> noisy.session()
                                .post("/messages", "text", ONE_MEGABYTE.repeat(3))
                                .status()
                        == 400);
    }

    @Test
    void aNamespaceHasOneOpenRequestForEach128KilobytesOfHeap() throws IOException {
        var session = noisy.session();
        session.start(bash("sleep 3708"));
        var sockets = new ArrayList<Socket>();
        try {
            for (int index = 0; index < 2100; index++) {
                sockets.add(sendWithoutReading(session.route("/result?wait_ms=600000")));
            }

            // A probe may hold the last slot while the remaining requests are refused, so each one adds a request.
            Wait.until("the limit", () -> {
                sockets.add(Wait.on(() -> sendWithoutReading(session.route("/result?wait_ms=600000"))));
                return noisy.get("/sessions").text().contains("open requests");
            });
            quiet.session().run(say("served"));
            session.post("/abort").expect(200);
            Wait.until("the requests to end", () -> noisy.get("/sessions").status() == 200);
        } finally {
            for (var socket : sockets) {
                socket.close();
            }
        }
    }

    @Test
    void snapshotsAreEvictedToKeepANamespaceWithinMaxDisk() {
        setLimits("max_disk_mb", 12);
        String command = "echo {param:VERSION} > version; head -c 8M /dev/zero > data.bin";
        noisy.put("/templates/cached", "cache", true, "steps", List.of(Json.of("type", "shell", "command", command)))
                .expect(200);

        for (int index = 0; index < 4; index++) {
            var parameters = Json.of("VERSION", String.valueOf(index));
            Wait.until(
                    "space for a session",
                    () -> noisy.post("/sessions", "sessionId", "build", "template", "cached", "params", parameters)
                                    .status()
                            == 201);
            noisy.delete("/sessions/build?workspace=true");
        }

        assertThat(server.data()
                        .resolve("workspaces/.snapshots/ns_noisy")
                        .toFile()
                        .list())
                .hasSizeLessThanOrEqualTo(2);
    }

    @Test
    void idleSessionsAreEvictedFromTheHeapAndKeepTheirProcesses() {
        setLimits("max_memory_mb", 16);
        var first = noisy.session();
        first.sh("sleep 3704 > /dev/null 2>&1 &");

        var sessions = Stream.generate(() -> createLargeSession(2)).limit(5).toList();

        assertThat(sessions)
                .allSatisfy(
                        session -> assertThat(session.get("/history").toString().length())
                                .isGreaterThan(2 * ONE_MEGABYTE.length()));
        assertThat(server.processes("sleep 3704")).isNotEmpty();
        assertThat(first.sh("echo usable")).startsWith("usable");
    }

    @Test
    void maxMemoryCoversAllSandboxesOfANamespaceTogether() {
        setLimits("max_memory_mb", 130);
        String command = "perl -e '$text = q(x); $text x= 50_000_000; open F, q(>ready); sleep %d' > /dev/null 2>&1 &";
        var other = quiet.session();
        other.sh(command.formatted(3705));
        other.awaitFile("ready");

        for (int index = 0; index < 2; index++) {
            var session = noisy.session();
            session.sh(command.formatted(3706));
            session.awaitFile("ready");
        }
        noisy.session().attempt(bash(command.formatted(3706) + " until [ -e ready ]; do sleep 0.1; done"));

        Wait.until(
                "one sandbox to be stopped",
                () -> server.processes("sleep 3706").size() == 2);
        assertThat(server.processes("sleep 3705")).hasSize(1);
    }

    @Test
    void maxDiskStopsABackgroundProcess() {
        setLimits("max_disk_mb", 5);
        var session = noisy.session();
        session.sh("(until [ -e start ]; do sleep 0.1; done; for index in $(seq 100); do"
                + " head -c 1M /dev/zero > data.$index; sleep 0.2; done; sleep 3707) > /dev/null 2>&1 &");

        session.write("start", "");

        Wait.until(
                "the writer to be stopped", () -> server.processes("sleep 3707").isEmpty());
        assertThat(session.file("data.100")).doesNotExist();
    }

    @Test
    void maxDiskCountsDeepTreesAndTheDatabase() {
        String directory = "d/".repeat(100);
        var deep = noisy.session();
        deep.sh("mkdir -p " + directory + "; head -c 8M /dev/zero > " + directory + "large.bin");
        setLimits("max_disk_mb", 5);
        noisy.post("/sessions").refused(429, "limit_exceeded");
        noisy.put("/templates/more", "description", "More").refused(429, "limit_exceeded");
        noisy.delete(deep.route("?workspace=true"));
        Wait.until("the namespace to have space", () -> noisy.post("/sessions").status() == 201);

        var session = noisy.session();
        var statuses = IntStream.range(0, 8)
                .mapToObj(_ -> session.post("/messages", "text", ONE_MEGABYTE, "wait", true)
                        .status())
                .toList();
        assertThat(statuses).startsWith(200, 200).endsWith(429);
        noisy.delete(session.route(""));
        Wait.until(
                "the free pages to be discounted", () -> noisy.post("/sessions").status() == 201);
    }

    @Test
    void aNamespaceThatOversubscribesTheProcessorsIsConfinedUntilItStops() {
        int processorCount = Runtime.getRuntime().availableProcessors();
        assumeTrue(processorCount > 1);
        var session = noisy.session();

        session.sh("for _ in $(seq %d); do (until [ -e stop ]; do :; done) > /dev/null 2>&1 & done"
                .formatted(2 * processorCount));

        Wait.until("confinement", () -> countProcessors(session) < processorCount);
        assertThat(countProcessors(quiet.session())).isEqualTo(processorCount);
        Wait.on(() -> Files.createFile(session.file("stop")));
        Wait.until("release", () -> countProcessors(session) == processorCount);
    }

    private static int countProcessors(Session session) {
        return Integer.parseInt(session.sh("nproc").lines().findFirst().orElseThrow());
    }

    private Session createLargeSession(int megabytes) {
        var session = noisy.session();
        for (int index = 0; index < megabytes; index++) {
            session.post("/messages", "text", ONE_MEGABYTE, "wait", true).expect(200);
        }
        return session;
    }

    private Socket sendWithoutReading(String route) throws IOException {
        var socket = new Socket();
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout(60_000);
        socket.connect(new InetSocketAddress(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort()));
        socket.getOutputStream()
                .write(String.join(
                                "\r\n",
                                List.of(
                                        "GET " + route + " HTTP/1.1",
                                        "Host: 127.0.0.1",
                                        "Authorization: " + noisy.headers().get("Authorization"),
                                        "\r\n"))
                        .getBytes(UTF_8));
        return socket;
    }

    private static int readStatus(Socket socket) {
        String start = new String(Wait.on(() -> socket.getInputStream().readNBytes("HTTP/1.1 200".length())), UTF_8);
        return Integer.parseInt(start.substring("HTTP/1.1 ".length()));
    }

    private void setLimits(Object... fields) {
        admin.put("/namespaces/ns_noisy/limits", fields).expect(200);
    }
}
