package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Driver;
import java.util.Collections;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AgentsIT {
    @AutoClose
    final Server server = new Server().start();

    final Api api = server.api();

    @Test
    void eachAgentOfTheRosterKeepsItsOwnConversationAcrossARestart() {
        var session = api.session();
        session.run(call("glorp_update_plan", "title", "Main's", "body", ""), say("from main"));
        session.start(bash("touch started; sleep 3901"));
        session.awaitFile("started");
        String second = session.post("/agents", "role", "reviewer")
                .expect(200)
                .get("agent_id")
                .asString();
        assertThat(server.processes("3901")).isEmpty();
        assertThat(session.get("/result").get("text").isNull()).isTrue();
        String prompt = session.prompt(say("from the second"));
        session.post("/messages", "text", prompt, "wait", true).expect(200);
        assertThat(server.model()
                        .requests(prompt)
                        .getFirst()
                        .body()
                        .get("messages")
                        .toString())
                .contains("You review.")
                .doesNotContain("from main");
        server.crash();
        server.start();

        assertThat(session.get("/plan").get("plan").isNull()).isTrue();
        assertThat(api.delete(session.route("/agents/main"))
                        .expect(200)
                        .get("active_agent_id")
                        .asString())
                .isEqualTo(second);
        try (var watcher = new Watcher(session)) {
            watcher.send("type", "remove_agent", "agent_id", second);
            assertThat(watcher.await("session_hydrate", 2).at("/plan/title").asString())
                    .isEqualTo("Main's");
        }
        assertThat(session.get("/result").get("text").asString()).isEqualTo("from main");
        assertThat(session.get("/agents").get("agents")).hasSize(1);
    }

    @Test
    void aSubagentHasAFreshContextItsOwnToolsAndTheSessionsBudget() {
        var session = api.session("budget", Json.of("max_steps", 7));
        session.write("notes", "found it");
        String job = session.prompt(Task.write("forbidden", "x"), call("read", "path", "notes"), echo());
        var reply = session.run(call("glove_invoke_subagent", "name", "researcher", "prompt", job), echo());

        assertThat(reply.get("text").asString()).contains("found it");
        assertThat(Json.pluck(reply.get("subagents"), "/phase")).containsExactly("start", "end");
        assertThat(reply.get("tools")).hasSize(1);
        assertThat(session.file("forbidden")).doesNotExist();
        assertThat(session.get("").get("tokens_in").asInt()).isEqualTo(500);
        var spent = session.attempt(call("glove_invoke_subagent", "name", "planner", "prompt", job))
                .expect(502);
        assertThat(spent.get("outcome").asString()).isEqualTo("budget");
        assertThat(spent.at("/subagents/1/message").asString()).contains("max_steps");
        assertThat(session.get("/usage").at("/totals/requests").asInt()).isEqualTo(7);
    }

    @Test
    void spawnedAgentsWorkAtOnceAskThroughTheSessionAndSurviveACrash() {
        var session = api.session("permissionMode", "normal");
        String prompt = session.prompt(Step.together(
                spawn("one", session.prompt(Task.write("one", "1"), say("first report"))),
                spawn("two", session.prompt(Task.write("two", "2"), say("second report")))));
        session.post("/messages", "text", prompt).expect(202);
        session.answer("action", "approve");
        var asked = session.slot();
        assertThat(asked.at("/input/toolName").asString()).isEqualTo("write");
        server.crash();
        server.start();

        assertThat(session.get("/slots").get("slots")).containsExactly(asked);
        session.answer("action", "approve");
        session.answer("action", "approve");
        assertThat(session.finished().get("outcome").asString()).isEqualTo("ok");
        assertThat(session.read("one") + session.read("two")).isEqualTo("12");
        assertThat(server.model().requests(prompt).getLast().body().toString())
                .containsOnlyOnce("first report")
                .containsOnlyOnce("second report");
    }

    @Test
    void aSlotThatARestartMakesNeedlessIsClosed() {
        var session = api.session("permissionMode", "normal");
        String job = session.prompt(bash("echo x >> out"));
        var gate = new CountDownLatch(1);
        String held = session.prompt(new Step.Held(gate, bash("echo x >> out")));
        session.start(Step.together(spawn("one", job), spawn("two", held)));
        session.answer("action", "approve");
        session.slot();
        gate.countDown();
        Wait.until(
                "both to ask",
                () -> session.get("/usage").at("/totals/requests").asInt() >= 4);
        session.answer("action", "approve");
        session.slot();
        session.awaitFile("out");
        server.crash();
        server.start();

        assertThat(session.finished().get("outcome").asString()).isEqualTo("ok");
        session.start(bash("touch next"));
        assertThat(session.slot().at("/input/toolInput/command").asString()).isEqualTo("touch next");
    }

    @Test
    void aReportThatCannotBeStoredAtFirstStillReachesTheLead() throws Exception {
        var session = api.session();
        String url = "jdbc:sqlite:" + server.data().resolve("namespaces/default/garage.db");
        try (var jar = new URLClassLoader(new URL[] {Server.JAR.toUri().toURL()});
                var database = ((Driver) jar.loadClass("org.sqlite.JDBC")
                                .getConstructor()
                                .newInstance())
                        .connect(url, new Properties());
                var sql = database.createStatement()) {
            sql.execute("CREATE TRIGGER refuse BEFORE INSERT ON events WHEN NEW.event LIKE '%helper_finished%'"
                    + " BEGIN SELECT RAISE(ABORT, 'not now'); END");
            session.start(
                    call("glove_invoke_subagent", "name", "researcher", "prompt", session.prompt(say("found"))),
                    echo());
            Wait.until("the refusal", () -> server.log().contains("not now"));
            sql.execute("DROP TRIGGER refuse");
        }
        assertThat(session.finished().get("text").asString()).isEqualTo("found");
    }

    @Test
    void aLeadThatWaitsForAHelperIsBilledAndCanBeSteered() {
        var session = api.session();
        var gate = new CountDownLatch(1);
        String prompt =
                session.prompt(spawn("slow", session.prompt(new Step.Held(gate, say("report")))), say("waiting"));
        session.post("/messages", "text", prompt).expect(202);
        Wait.until("its words", () -> session.get("/history").toString().contains("waiting"));
        server.crash();
        server.start();

        String steering = session.prompt(say("steered"));
        session.post("/messages", "text", "/diff", "steer", true).expect(202);
        session.post("/messages", "text", steering, "steer", true).expect(202);
        Wait.until("its answer", () -> session.get("/history").toString().contains("steered"));
        assertThat(server.model().requests(prompt)).hasSize(3);
        assertThat(api.get("/usage.csv").text().lines())
                .as("the lead's calls, without the helper's that the crash interrupted")
                .filteredOn(row -> row.contains(session.id()) && row.endsWith(",turn"))
                .hasSize(3);
        gate.countDown();
        assertThat(session.finished().get("outcome").asString()).isEqualTo("ok");
    }

    @Test
    void noHelperOutlivesItsTurn() {
        var session = api.session();
        var endless = spawn("slow", session.prompt(bash("touch started; sleep 3902")));
        var waiting = Wait.inBackground(
                () -> session.run(Step.together(Collections.nCopies(6, endless).toArray(Step[]::new))));
        Wait.until("the limit", () -> Json.pluck(session.tools(), "/status").contains("error"));
        session.awaitFile("started");
        session.post("/abort").expect(200);
        assertThat(Json.pluck(waiting.join().get("orchestrator_agents"), "/action"))
                .filteredOn("interrupted"::equals)
                .hasSize(5);
        assertThat(server.processes("3902")).isEmpty();

        session.attempt(
                        spawn("slow", session.prompt(bash("touch again; sleep 3902"))),
                        bash("until [ -e again ]; do sleep 0.02; done"),
                        Step.refuse(401, "no", Map.of()))
                .expect(502);
        assertThat(server.processes("3902")).isEmpty();
        session.run();
    }

    private static Step spawn(String label, String task) {
        return call("spawn_agent", "label", label, "role", "builder", "task", task);
    }
}
