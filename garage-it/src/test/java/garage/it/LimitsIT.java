package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LimitsIT {
    @AutoClose
    final Server server =
            new Server().file("garage.json", "{\"maxRunning\": 4}").start();

    final Api admin = server.admin();
    final Api api = admin.tenant("acme");

    @Test
    void aThousandQueuedTurnsDoNotStandBeforeAnotherTenantsFirst() {
        var gate = new CountDownLatch(1);
        String prompt = server.model().script(new Step.Held(gate, say("at last")));
        IntStream.range(0, 20)
                .mapToObj(_ -> Wait.inBackground(() -> IntStream.range(0, 50)
                        .mapToObj(_ -> api.post("/tasks", "type", "blank", "input", Json.of("prompt", prompt))
                                .expect(202))
                        .toList()))
                .toList()
                .forEach(CompletableFuture::join);
        Wait.until("the seats to fill", () -> server.model().requests(prompt).size() >= 4);

        assertThat(admin.tenant("globex").session().sh("echo first")).startsWith("first");
        assertThat(server.model().requests(prompt)).hasSize(4);
        gate.countDown();
        Wait.until(
                "the backlog",
                () -> Json.pluck(api.get("/tasks?limit=1").expect(200).get("tasks"), "/status")
                                .contains("completed")
                        && api.get("/usage").expect(200).at("/totals/requests").asInt() == 1000);
    }

    @Test
    void turnsPastMaxRunningQueueButNotBehindAQuestion() {
        limit("max_running", 1);
        var asking = api.task("blank", call("ask_text", "question", "When?"));
        asking.reaches("needs_input");
        var running = api.session();
        running.start(bash("touch started; sleep 3701"));
        running.awaitFile("started");
        var aborted = api.session();
        aborted.start(bash("touch never"));
        aborted.post("/abort").expect(200);
        var queued = api.session();
        queued.start(say("through"));
        assertThat(queued.get("/result?wait_ms=300").get("turn_count").asInt()).isZero();

        limit("max_running", 2);
        assertThat(queued.finished().get("text").asString()).isEqualTo("through");
        assertThat(aborted.file("never")).doesNotExist();
    }

    @Test
    void aHelpersQuestionHoldsNoPermitEither() {
        limit("max_running", 1);
        var asking = api.session("permissionMode", "normal");
        String job = asking.prompt(bash("touch made"));
        asking.start(call("spawn_agent", "label", "one", "role", "builder", "task", job));
        asking.answer("action", "approve");
        asking.slot();

        api.session().run();
        asking.answer("action", "approve");
        asking.finished();
        assertThat(asking.file("made")).exists();
        api.session().run();
    }

    @Test
    void sessionsDiskAndRateAreLimitedAcrossARestart() {
        limit("max_sessions", 3, "max_disk_mb", 2);
        server.crash();
        server.start();
        var attempts = IntStream.range(0, 10)
                .mapToObj(n -> Wait.inBackground(() -> n % 2 == 0
                        ? api.post("/sessions")
                        : api.post("/tasks", "type", "report", "input", Json.of("prompt", "p"))))
                .toList();
        assertThat(attempts.stream().filter(attempt -> attempt.join().status() == 429))
                .hasSize(7);

        limit("max_disk_mb", 2);
        var session = api.session();
        session.upload("big", "x".repeat(3 << 20)).refused(429, "limit_exceeded");
        assertThat(session.attempt(bash("mkdir -p uploads; head -c 3M /dev/zero > uploads/big; sleep 2"))
                        .expect(502)
                        .get("outcome")
                        .asString())
                .isEqualTo("budget");
        Wait.until("the disk limit", () -> api.post("/workspaces").status() == 429);
        session.post("/messages", "text", "more").refused(429, "limit_exceeded");
        api.delete(session.route("/files/big")).expect(204);
        Wait.until("room again", () -> api.post("/workspaces").status() == 201);

        limit("requests_per_minute", 2);
        assertThat(IntStream.range(0, 3).mapToObj(_ -> api.get("/sessions")))
                .extracting(Reply::status, reply -> reply.header("retry-after").isEmpty())
                .containsExactly(
                        org.assertj.core.api.Assertions.tuple(200, true),
                        org.assertj.core.api.Assertions.tuple(200, true),
                        org.assertj.core.api.Assertions.tuple(429, false));
        assertThat(admin.put("/namespaces/ns_acme/limits", "max_token", 1).refused(400, "bad_request"))
                .contains("`max_token`");
        assertThat(admin.get("/namespaces/ns_acme/limits").expect(200)).isEqualTo(Json.of("requests_per_minute", 2));
    }

    private void limit(Object... fields) {
        admin.put("/namespaces/ns_acme/limits", fields).expect(200);
    }
}
