package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class LongWorkIT {
    @AutoClose
    static final Server server = new Server().start();

    final Session session = server.api().session();

    @Test
    void nearTheLimitTheConversationIsReplacedByASummaryThatKeepsTheRequestAndTheChecklist() {
        session.run(
                call(
                        "glove_update_tasks",
                        "todos",
                        List.of(Json.of("content", "Paint the shed", "status", "in_progress"))),
                bash("echo old-output"),
                Step.stream(ScriptedModel.chunk("content", "full")
                        + ScriptedModel.data(
                                "choices",
                                List.of(),
                                "usage",
                                Json.of("prompt_tokens", 120_000, "completion_tokens", 1))
                        + "data: [DONE]\n\n"));
        try (var watcher = new Watcher(session)) {
            String prompt = session.prompt(say("went on"));
            assertThat(session.post("/messages", "text", prompt, "wait", true)
                            .expect(200)
                            .get("text")
                            .asString())
                    .isEqualTo("went on");

            var requests = server.model().requests(prompt);
            assertThat(requests).hasSize(2);
            assertThat(requests.getFirst().body().toString()).contains("old-output");
            assertThat(requests.getLast().body().get("messages")).hasSize(2);
            assertThat(requests.getLast().body().get("messages").toString())
                    .contains(ScriptedModel.ASIDE, "Paint the shed")
                    .doesNotContain("old-output");
            assertThat(watcher.await("compaction", 2).get("phase").asString()).isEqualTo("end");
        }
        assertThat(session.tools()).hasSize(2);
        assertThat(server.api().get("/usage.csv").text().lines().filter(row -> row.contains(session.id())))
                .anyMatch(row -> row.endsWith(",summary"));
    }

    @Test
    void aHelperKeepsItsTaskAndItsSkillThroughACompaction() {
        String job = session.prompt(
                Step.attempts(call("glove_invoke_skill", "name", "concise"), say("went on")),
                Step.refuse(400, "This model's maximum context length is 128000 tokens", Map.of()));
        session.run(call("spawn_agent", "label", "one", "role", "builder", "task", "Paint it. " + job));

        assertThat(server.model().requests("Paint it."))
                .extracting(request -> request.body().at("/messages/1").toString())
                .filteredOn(first -> first.contains("replaced by this summary"))
                .singleElement(STRING)
                .contains("Paint it.", "# Skill: concise");
    }

    @Test
    void anOverflowIsMetByOneCompactionAndNoMore() {
        var overflow = Step.refuse(400, "This model's maximum context length is 128000 tokens", Map.of());
        session.run();
        assertThat(session.run(Step.attempts(overflow, say("fits"))).get("text").asString())
                .isEqualTo("fits");

        String prompt = session.prompt(overflow);
        assertThat(session.post("/messages", "text", prompt, "wait", true)
                        .expect(502)
                        .get("error")
                        .asString())
                .contains("context length");
        assertThat(server.model().requests(prompt)).hasSize(3);
    }

    @Test
    void aThousandStepsStayCorrectAcrossARestart() {
        try (var own = new Server().start()) {
            var longLived = own.api().session();
            for (int turn = 0; turn < 10; turn++) {
                int first = 100 * turn;
                longLived.run(IntStream.range(0, 10)
                        .mapToObj(reply -> Step.together(IntStream.range(0, 10)
                                .mapToObj(n -> Task.write("f" + (first + 10 * reply + n), "x"))
                                .toArray(Step[]::new)))
                        .toArray(Step[]::new));
            }
            own.crash();
            own.start();
            assertThat(longLived.sh("ls | wc -l")).startsWith("1000\n");
            assertThat(Json.pluck(longLived.tools(), "/status")).hasSize(1001).containsOnly("success");
        }
    }

    @Test
    void twoHundredRepliesAreCompactedHoweverShort() {
        session.run(IntStream.range(0, 199)
                .mapToObj(n -> call("glob", "pattern", "f" + n))
                .toArray(Step[]::new));
        assertThat(messagesOfNextTurn(session)).hasSize(2);
    }

    @Test
    void instructionsAreReadAgainAfterALoadAndAfterACompaction() {
        try (var own = new Server().start()) {
            var taught = own.api().session();
            var first = messagesOfNextTurn(taught).get(0);
            own.crash();
            own.start();
            assertThat(messagesOfNextTurn(taught).get(0)).isEqualTo(first);

            taught.write("AGENTS.md", "Indent by three.");
            assertThat(messagesOfNextTurn(taught).get(0)).isEqualTo(first);
            taught.post("/messages", "text", "/compact", "wait", true).expect(200);
            assertThat(messagesOfNextTurn(taught).get(0).toString()).contains("by three");

            taught.write("AGENTS.md", "Indent by five.");
            own.crash();
            own.start();
            assertThat(messagesOfNextTurn(taught).get(0).toString()).contains("by five");
        }
    }

    @Test
    void anAgentThatRepeatsItselfIsWarnedAndThenStopped() {
        String prompt = session.prompt(Collections.nCopies(50, call("ls")).toArray(Step[]::new));
        assertThat(session.post("/messages", "text", prompt, "wait", true)
                        .expect(502)
                        .get("error")
                        .asString())
                .contains("30 times");
        assertThat(server.model().requests(prompt))
                .hasSize(30)
                .extracting(request -> request.body().toString().contains("repeated the same call"))
                .startsWith(false, false, false, true);
    }

    @Test
    void aSteeringMessageJoinsTheRunningTurnAheadOfTheQueue() {
        var first = Wait.inBackground(() ->
                session.run(bash("touch started; until [ -e go ]; do sleep 0.02; done"), bash("touch old-course")));
        session.awaitFile("started");
        session.start(say("queued"));
        try (var watcher = new Watcher(session)) {
            watcher.await("agent_roster"); // It is subscribed only once it has been greeted.
            var steering = Wait.inBackground(() -> session.post(
                            "/messages", "text", session.prompt(say("new course")), "steer", true, "wait", true)
                    .expect(200));
            watcher.await("queue_depth");
            session.write("go", "");
            assertThat(List.of(first.join(), steering.join()))
                    .extracting(reply -> reply.get("text").asString())
                    .containsOnly("new course");
        }
        assertThat(session.finished().get("text").asString()).isEqualTo("queued");
        assertThat(session.file("old-course")).doesNotExist();
        session.post("/messages", "text", session.prompt(), "steer", true, "wait", true)
                .expect(200);
    }

    @Test
    void aSteeringMessageWithACommandWaitsForItsOwnTurn() {
        session.start(bash("touch started; until [ -e go ]; do sleep 0.02; done"), bash("touch first"));
        session.awaitFile("started");
        session.post("/messages", "text", "/plan " + session.prompt(Task.write("planned", "")), "steer", true)
                .expect(202);
        session.write("go", "");
        session.finished();
        assertThat(Json.pluck(session.tools(), "/status")).containsExactly("success", "success", "error");
    }

    @Test
    void commandsSkillsAndInstructionsReachTheModel() {
        session.write("AGENTS.md", "Indent by three.");
        session.write(".claude/skills/deploy/SKILL.md", "---\ndescription: Ship it\n---\nRun the rocket.");
        String planning = "/plan $deploy @reviewer "
                + session.prompt(
                        Task.write("a", "a"),
                        bash("ls"),
                        call("glorp_update_plan", "title", "One", "body", "b"),
                        call("glorp_update_plan", "title", "Two", "body", "b"),
                        call("glove_invoke_skill", "name", "deploy"));
        var reply = session.post("/messages", "text", planning, "wait", true).expect(200);

        assertThat(Json.pluck(reply.get("tools"), "/status"))
                .containsExactly("error", "success", "success", "success", "success");
        assertThat(reply.at("/tools/4/output").asString()).contains("Run the rocket.");
        var request = server.model().requests(planning).getFirst().body();
        assertThat(request.at("/messages/0/content").asString())
                .contains("Indent by three.", "deploy: Ship it")
                .doesNotContain("rocket");
        assertThat(request.get("messages").toString())
                .contains("Do not change anything", "Run the rocket.", "subagent reviewer");
        assertThat(session.get("/plan").at("/plan/revision").asInt()).isEqualTo(2);
        assertThat(Json.pluck(session.get("/extensions").get("skills"), "/name"))
                .containsExactly("$concise", "$deploy");

        assertThat(session.post("/messages", "text", "/compact", "wait", true)
                        .expect(200)
                        .get("text")
                        .isNull())
                .isTrue();
        String next = session.prompt();
        session.post("/messages", "text", next, "wait", true).expect(200);
        assertThat(server.model()
                        .requests(next)
                        .getFirst()
                        .body()
                        .get("messages")
                        .toString())
                .contains("Your plan: Two")
                .doesNotContain("rocket");
    }

    @Test
    void theFixedPartOfARequestStaysWithinThirteenKilobytesEvenForATask() {
        String title =
                server.api().task("report").reaches("failed").get("title").asString();
        assertThat(server.model().requests(title).getFirst().body().toString().getBytes(UTF_8).length)
                .isLessThanOrEqualTo(13 * 1024);
    }

    @Test
    void aBackgroundCommandIsReadBitByBitAndStopped() {
        String started = session.tool(call(
                        "bash",
                        "command",
                        "echo up; until [ -e go ]; do sleep 0.02; done; echo more; touch said; sleep 3801",
                        "background",
                        true))
                .get("output")
                .asString();
        String id = started.replaceFirst("(?s).* as (\\w+).*", "$1");
        session.write("go", "");
        session.awaitFile("said");

        assertThat(started
                        + session.tool(call("background", "id", id, "wait_ms", 200))
                                .get("output")
                                .asString())
                .containsOnlyOnce("up\n")
                .contains("more\n[Running");
        session.tool(call("bash", "command", "sleep 5", "timeout_ms", 1000));
        assertThat(server.processes("3801")).isNotEmpty();
        assertThat(session.tool(call("background", "id", id, "stop", true))
                        .get("output")
                        .asString())
                .isEqualTo("[Stopped.]");
        assertThat(server.processes("3801")).isEmpty();
        assertThat(session.tool(call("bash", "command", "exit 3", "background", true))
                        .get("status")
                        .asString())
                .isEqualTo("error");
    }

    @Test
    void readsInOneReplyRunTogether() {
        var both = new CountDownLatch(2);
        try (var site = new MockServer(exchange -> {
                    both.countDown();
                    MockServer.reply(
                            exchange,
                            Wait.on(() -> both.await(20, TimeUnit.SECONDS)) ? 200 : 500,
                            "text/plain",
                            exchange.getRequestURI().getPath());
                });
                var own = new Server()
                        .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1:" + site.port())
                        .start()) {
            var reply = own.api()
                    .session()
                    .run(Step.together(
                            Task.write("a", "new"),
                            call("web_fetch", "url", site.url() + "/one"),
                            call("read", "path", "a"),
                            call("web_fetch", "url", site.url() + "/two")));
            assertThat(Json.pluck(reply.get("tools"), "/output")).endsWith("/one", "1\tnew\n", "/two");
        }
    }

    @Test
    void aSessionIsTitledOnceAndBilledForIt() {
        try (var own = new Server().env("GLORP_GARAGE_TITLES", "on").start()) {
            var titled = own.api().session();
            try (var watcher = new Watcher(titled)) {
                titled.run();
                assertThat(watcher.await("title").get("title").asString()).isEqualTo(ScriptedModel.ASIDE);
            }
            titled.run();
            own.crash();
            own.start();
            assertThat(titled.get("").get("title").asString()).isEqualTo(ScriptedModel.ASIDE);
            assertThat(titled.get("/usage").at("/totals/requests").asInt()).isEqualTo(3);
        }
    }

    private static JsonNode messagesOfNextTurn(Session session) {
        String prompt = session.prompt();
        session.post("/messages", "text", prompt, "wait", true).expect(200);
        return session.api().server().model().requests(prompt).getLast().body().get("messages");
    }
}
