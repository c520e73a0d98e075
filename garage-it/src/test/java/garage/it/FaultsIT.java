package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FaultsIT {
    @ParameterizedTest
    @ValueSource(strings = {": keep-alive\n\n", "x"})
    void aProviderThatDripsForEverIsGivenUpAndAskedAgain(String drop) {
        var calls = new AtomicInteger();
        try (var provider = new MockServer(exchange -> {
                    if (calls.incrementAndGet() > 1) {
                        MockServer.reply(
                                exchange, 400, "application/json", "{\"error\":{\"message\":\"asked again\"}}");
                        return;
                    }
                    exchange.sendResponseHeaders(200, 0);
                    while (true) {
                        exchange.getResponseBody().write(drop.getBytes(UTF_8));
                        exchange.getResponseBody().flush();
                        Wait.pause(Duration.ofMillis(50));
                    }
                });
                var server = new Server()
                        .env("OPENAI_BASE_URL", provider.url())
                        .env("GLORP_GARAGE_MODEL_IDLE_TIMEOUT_MS", "1000")
                        .start()) {
            assertThat(server.api().session().attempt().expect(502).get("error").asString())
                    .contains("asked again");
        }
    }

    @Test
    void manyEndlessRepliesFailTheirTurnsAndNotTheServer() {
        byte[] event = ("data: {\"choices\":[{\"delta\":{\"reasoning_content\":\"" + "x".repeat(60_000) + "\"}}]}\n\n")
                .getBytes(UTF_8);
        try (var provider = new MockServer(exchange -> {
                    exchange.sendResponseHeaders(200, 0);
                    while (true) {
                        exchange.getResponseBody().write(event);
                    }
                });
                var server = new Server().env("OPENAI_BASE_URL", provider.url()).start()) {
            var sessions =
                    Stream.generate(() -> server.api().session()).limit(40).toList();
            sessions.forEach(Session::start);

            assertThat(sessions)
                    .allSatisfy(session -> assertThat(
                                    session.finished().get("last_error").asString())
                            .containsAnyOf("does not end", "short of memory"));
        }
    }

    @Test
    void garbageIsCollectedLongBeforeALargeHeapIsFull() {
        try (var server = new Server()
                .env("_JAVA_OPTIONS", "-Xms48m -Xmn24m -Xmx8g -Xlog:gc:stderr")
                .start()) {
            var session = server.api().session();
            session.sh("(echo 0=; yes | head -c 15000000) > f");

            IntStream.range(0, 6)
                    .forEach(n -> session.run(
                            Step.call("edit", "path", "f", "old_string", n + "=", "new_string", (n + 1) + "=")));

            Wait.until("a collection", () -> server.log().contains("Pause Full (System.gc())"));
        }
    }

    @Test
    void oneReplyCannotFillTheHeapWithItsResults() {
        try (var server = new Server().start()) {
            var session = server.api().session();
            session.sh("(printf GIF89a; head -c 1000000 /dev/zero) > a.gif");

            session.attempt(Step.together(Stream.generate(() -> Step.call("view_image", "path", "a.gif"))
                    .limit(400)
                    .toArray(Step[]::new)));

            var statuses = Json.pluck(session.tools(), "/status");
            assertThat(statuses.subList(1, 17)).containsOnly("success");
            assertThat(statuses.subList(17, statuses.size())).hasSize(384).containsOnly("error");
        }
    }

    @Test
    void changesToLargeFilesShareASmallHeap() {
        try (var server = new Server().start()) {
            var sessions =
                    Stream.generate(() -> server.api().session()).limit(4).toList();
            String patch = "--- a/f%1$d\n+++ b/f%1$d\n@@ -1 +1 @@\n-old\n+new\n";
            for (var session : sessions) {
                session.start(
                        Step.bash("(echo old; yes ab | head -c 15000000) > f0; for n in $(seq 30); do ln f0 f$n; done"),
                        Step.call("apply_patch", "patch", patch.formatted(0)),
                        Step.call("edit", "path", "f0", "old_string", "new", "new_string", "newer"),
                        Step.call(
                                "apply_patch",
                                "patch",
                                IntStream.rangeClosed(1, 30)
                                        .mapToObj(patch::formatted)
                                        .collect(Collectors.joining())),
                        Step.echo());
            }

            for (var session : sessions) {
                assertThat(session.finished().get("text").asString()).contains("32 MiB");
                assertThat(Json.pluck(session.tools(), "/status"))
                        .containsExactly("success", "success", "success", "error");
            }
        }
    }
}
