package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SessionsIT {
    @AutoClose
    static final Server server = new Server().start();

    static final Api admin = server.admin();
    static final Api api = admin.tenant("acme");

    @Test
    void aTenantsAgentReadsEditsAndRunsCode() {
        var session = api.session();
        session.upload("sum.sh", "echo $((40 - 2))\n").expect(201);

        var reply = session.run(
                call("read", "path", "uploads/sum.sh"),
                call("edit", "path", "uploads/sum.sh", "old_string", "-", "new_string", "+"),
                bash("bash uploads/sum.sh"),
                echo());

        assertThat(reply.get("text").asString()).isEqualTo("42\n[exit code 0]");
        assertThat(reply.get("outcome").asString()).isEqualTo("ok");
        assertThat(Json.pluck(reply.get("tools"), "/status")).containsExactly("success", "success", "success");
        assertThat(session.get("").get("tokens_in").asInt()).isEqualTo(400);
        assertThat(session.get("").get("turn_count").asInt()).isEqualTo(4);
        assertThat(server.data().resolve("namespaces/ns_acme/garage.db")).exists();
    }

    @Test
    void messagesQueueInOrderUpToALimit() {
        var session = api.session();
        var gate = new CountDownLatch(1);
        session.start(new Step.Held(gate, say("0")));
        IntStream.rangeClosed(1, 100).forEach(n -> session.start(say(String.valueOf(n))));

        var refused = session.post("/messages", "text", "one too many");
        gate.countDown();

        refused.refused(429, "limit_exceeded");
        assertThat(refused.header("retry-after")).isNotEmpty();
        assertThat(session.finished().get("text").asString()).isEqualTo("100");
        assertThat(session.get("/history")
                        .get("turns")
                        .valueStream()
                        .filter(turn -> turn.get("kind").asString().equals("agent")))
                .extracting(turn -> turn.get("text").asString())
                .isEqualTo(
                        IntStream.rangeClosed(0, 100).mapToObj(String::valueOf).toList());
    }

    @Test
    void messagesThatWouldExhaustTheHeapAreRefusedAndTheServerLives() {
        try (var own = new Server().start()) {
            var image = Json.of(
                    "data",
                    Base64.getEncoder()
                            .encodeToString(Arrays.copyOf(Base64.getDecoder().decode(Session.PNG), 4 << 20)),
                    "media_type",
                    "image/png");
            var statuses = new HashSet<Integer>();
            for (int n = 0; n < 60 && statuses.size() < 2; n++) {
                var session = own.api().session();
                session.start(call("ask_text", "question", "Wait?"));
                statuses.add(session.post("/messages", "text", "queued", "images", List.of(image))
                        .status());
            }
            assertThat(statuses).containsExactlyInAnyOrder(202, 429);
            assertThat(own.api().session().sh("echo alive")).startsWith("alive");
        }
    }

    @Test
    void aWaitThatTimesOutLeavesTheTurnRunning() {
        var session = api.session();
        var gate = new CountDownLatch(1);

        var reply = session.post(
                "/messages", "text", session.prompt(new Step.Held(gate, say("late"))), "wait", true, "timeout_ms", 50);

        assertThat(reply.expect(502).get("outcome").asString()).isEqualTo("timeout");
        assertThat(session.get("/result?wait_ms=50").get("reason").asString()).isEqualTo("running");
        gate.countDown();
        assertThat(session.finished().get("text").asString()).isEqualTo("late");
    }

    @Test
    void abortEndsTheTurnAndItsProcessesAndTheQueueCarriesOn() {
        var session = api.session();
        var waiting = Wait.inBackground(() ->
                session.run(Step.together(bash("setsid sleep 3101 & touch started; wait"), bash("touch second"))));
        session.awaitFile("started");
        session.start(say("next"));

        session.post("/abort").expect(200);

        assertThat(server.processes("3101")).isEmpty();
        assertThat(waiting.join().get("outcome").asString()).isEqualTo("aborted");
        assertThat(session.finished().get("text").asString()).isEqualTo("next");
        assertThat(Json.pluck(session.tools(), "/status")).containsExactly("aborted");
        assertThat(session.file("second")).doesNotExist();
    }

    @Test
    void deletingABusySessionAnswersItsWaiterAndKeepsASharedFolder() {
        var first = api.session();
        var second =
                api.session("workspaceId", first.get("").get("workspace_id").asString());
        var waiting = Wait.inBackground(() -> first.run(bash("touch started; sleep 3102")));
        first.awaitFile("started");

        api.delete(first.route("?workspace=true")).expect(204);

        assertThat(waiting.join().get("outcome").asString()).isEqualTo("aborted");
        assertThat(server.processes("3102")).isEmpty();
        api.get(first.route("")).refused(404, "not_found");
        api.delete(api.session("workspace", second.file("inner").toString()).route("?workspace=true"))
                .expect(204);
        assertThat(second.file("inner")).exists();
        assertThat(second.file("started")).exists();
        api.delete(second.route("?workspace=true")).expect(204);
        assertThat(second.workspace()).doesNotExist();
    }

    @Test
    void aRepeatedIdempotencyKeyStartsNothing() {
        var creator = api.with("Idempotency-Key", "create");
        var answers = IntStream.range(0, 8)
                .mapToObj(_ -> Wait.inBackground(() ->
                        creator.post("/sessions", "permissionMode", "bypass").expect(201)))
                .toList();
        assertThat(answers.stream().map(CompletableFuture::join).distinct()).hasSize(1);
        creator.post("/sessions", "permissionMode", "auto").refused(409, "conflict");

        var session = api.session();
        var sender = session.by(api.with("Idempotency-Key", "send"));
        String prompt = session.prompt(bash("echo ran >> log"));
        var first = sender.post("/messages", "text", prompt, "wait", true).expect(200);
        session.run(say("in between"));

        assertThat(sender.post("/messages", "text", prompt, "wait", true).expect(200))
                .isEqualTo(first);
        assertThat(session.read("log")).isEqualTo("ran\n");
    }

    @Test
    void sessionsAndHistoryArePaged() {
        var own = admin.tenant("paged");
        for (String id : List.of("a", "b", "c")) {
            own.session("sessionId", id).run(say(id));
        }
        var first = own.get("/sessions?limit=2").expect(200);
        assertThat(Json.pluck(first.get("sessions"), "/id")).containsExactly("c", "b");
        assertThat(first.get("total").asInt()).isEqualTo(3);
        assertThat(Json.pluck(own.get("/sessions?limit=2&before=b").expect(200).get("sessions"), "/id"))
                .containsExactly("a");

        var session = own.session();
        session.run(bash("true"), say("last"));
        var newest = session.get("/history?limit=2").get("turns");
        assertThat(Json.pluck(newest, "/kind")).containsExactly("tool", "agent");
        assertThat(Json.pluck(
                        session.get("/history?limit=2&before="
                                        + newest.at("/0/id").asString())
                                .get("turns"),
                        "/kind"))
                .containsExactly("user");
    }

    @Test
    void imagesReachTheModelFromMessagesAndFromFiles() {
        var session = api.session();
        Wait.on(() -> Files.write(session.file("shot.png"), Base64.getDecoder().decode(Session.PNG)));
        String prompt = session.prompt(call("view_image", "path", "shot.png"));

        var reply = session.post(
                "/messages",
                "text",
                prompt,
                "wait",
                true,
                "images",
                List.of(Json.of("data", Session.PNG, "media_type", "image/jpeg")));

        assertThat(reply.expect(200).at("/turns/0/meta/imageCount").asInt()).isEqualTo(1);
        assertThat(server.model()
                        .requests(prompt)
                        .getLast()
                        .body()
                        .get("messages")
                        .findValuesAsString("url"))
                .hasSize(2)
                .containsOnly("data:image/png;base64," + Session.PNG);
    }

    @Test
    void aSessionsOwnKeyIsUsedAndNeverStored() {
        var session = api.session(
                "credentials", Json.of("provider", "anthropic", "apiKey", "sk-own-key-4321", "model", "mine"));
        String prompt = session.prompt(Step.refuse(401, "invalid key sk-own-key-4321", Map.of()));

        var reply = session.post("/messages", "text", prompt, "wait", true);

        assertThat(server.model().requests(prompt).getFirst().headers().getFirst("x-api-key"))
                .isEqualTo("sk-own-key-4321");
        assertThat(reply.expect(502).get("error").asString()).contains("invalid key ***");
        assertThat(session.get("").at("/custom_credentials/last4").asString()).isEqualTo("4321");
        assertThat(server.filesHolding("sk-own-key-4321")).isEmpty();
        session.post("/credentials", "provider", "nobody", "apiKey", "x").refused(400, "credential_error");
    }

    @Test
    void anIdleSessionIsUnloadedWithItsSandboxAndComesBack() {
        try (var own = new Server()
                .env("GLORP_GARAGE_IDLE_TTL_MS", "300")
                .env("GLORP_GARAGE_GC_INTERVAL_MS", "50")
                .start()) {
            var watched = own.api().session();
            var session = own.api().session("permissionMode", "auto");
            try (var _ = new Watcher(watched)) {
                session.run(bash("sleep 3103 &"), say("before"));
                Wait.until(
                        "the unload",
                        () -> !session.get("").get("loaded").asBoolean()
                                && own.processes("3103").isEmpty());
                assertThat(watched.get("").get("loaded").asBoolean()).isTrue();
            }
            assertThat(session.get("/result").get("text").asString()).isEqualTo("before");
            assertThat(session.sh("echo after")).startsWith("after");
            assertThat(session.get("").get("permission_mode").asString()).isEqualTo("auto");
        }
    }
}
