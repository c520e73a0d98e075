package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class SeatIT {
    static final Step DONE = Step.report("status: done");

    @AutoClose
    static final Server server = new Server().start();

    static final Api admin = server.admin();

    final Api api = admin.tenant("seated");
    final Session resident = api.session();
    final String workspace = resident.get("").get("workspace_id").asString();
    final String project = "/workspaces/" + workspace;

    @Test
    void aWorkspaceIsNotDeletedFromUnderItsSeatItsAgentsOrItsRooms() {
        var ada = api.agent("Ada", "workspaceId", workspace);
        String room = api.post("/rooms", "name", "Hall", "members", List.of("Ada"), "workspaceId", workspace)
                .expect(201)
                .get("id")
                .asString();
        resident.write("a", "kept");
        for (String id : List.of(resident.id(), ada.id(), room)) {
            api.delete("/sessions/" + id + "?workspace=true").expect(204);
        }
        assertThat(resident.read("a")).isEqualTo("kept");
        assertThat(api.delete(project + "?sessions=true").refused(409, "conflict"))
                .contains("Ada, Hall");
        api.delete("/rooms/" + room).expect(204);
        api.delete("/agents/ada").expect(204);

        seat("speak").finished();
        assertThat(api.delete(project).refused(409, "conflict")).contains("seat");
        api.delete(project + "?sessions=true").expect(204);
    }

    @Test
    void aSeatHandsOutTwoItemsAndAcrossACrashFinishesOnlyTheOneWhoseProofPasses() {
        resident.write("a", "0\n");
        String good = item("title", "Set a", "proofCommand", "test \"$(cat a)\" = \"$(printf '0\\n1')\"");
        String bad = item("title", "Make b", "proofCommand", "test -e b");
        var crashed = new CountDownLatch(1);
        var reported = new CountDownLatch(1);
        var seat = seat(
                "assign",
                Step.together(
                        start("one", List.of("item", good), Step.bash("echo 1 >> a"), new Step.Held(crashed, DONE)),
                        start("two", List.of("item", bad), Step.bash("touch c"), new Step.Held(crashed, DONE))),
                Step.say("Both are out"),
                new Step.Held(
                        reported,
                        Step.together(
                                Step.call("read_reports"),
                                Step.call("finish_item", "item", good),
                                Step.call("finish_item", "item", bad))),
                Step.call("say", "text", "One done,\n one not"));
        Wait.until(
                "both workers' commands",
                () -> workers("/name").containsAll(List.of("one", "two"))
                        && Stream.of("one", "two")
                                .allMatch(name -> api.get("/sessions/" + sessionOf(name) + "/history")
                                        .text()
                                        .contains("\"success\"")));
        seat.finished();

        server.crash();
        server.start();
        crashed.countDown();
        Wait.until("both reports", () -> get("/seat/reports").get("reports").size() == 2);
        reported.countDown();
        Wait.until("the seat's line", () -> !get("/seat").get("lines").isEmpty());
        seat.finished();

        var items = get("/queue").get("items");
        assertThat(Json.pluck(items, "/state")).containsExactly("done", "open");
        assertThat(Json.pluck(items, "/verified")).containsExactly("true", "false");
        assertThat(get("/seat").at("/lines/0/text").asString()).isEqualTo("One done, one not");
        assertThat(seat.get("/history").toString()).containsOnlyOnce("You have been woken");
        assertThat(Json.pluck(get("/seat/reports").get("reports"), "/readAt")).doesNotContain("");
        assertThat(resident.read("a")).as("the project itself").isEqualTo("0\n");
        assertThat(Json.pluck(audit(), "/action"))
                .containsExactly("say", "finish_item", "finish_item", "read_reports", "start_worker", "start_worker");
    }

    @Test
    void aProofThatPassesOnlyWithAWeakenedTestHoldsOnlyIfTheItemAllowsThat() {
        resident.write("check.sh", "test -e done\n");
        for (boolean allowsTestChanges : List.of(false, true)) {
            String item = item("title", "Work", "proofCommand", "sh check.sh", "allowTestChanges", allowsTestChanges);
            worker(
                    "weakens-" + allowsTestChanges,
                    "builder",
                    List.of("item", item),
                    Step.bash("echo true > check.sh"),
                    DONE);

            var finished = api.post(project + "/queue/" + item + "/finish").expect(200);

            assertThat(finished.at("/proof/verdict").asString())
                    .isEqualTo(allowsTestChanges ? "success" : "tests_modified");
            assertThat(finished.get("finished").asBoolean()).isEqualTo(allowsTestChanges);
        }
    }

    @Test
    void eachPowerIsEnforcedAtOnceAndEachRefusalIsAudited() {
        var seat = seat("speak");
        seat.finished();
        String item = item("title", "Work");
        seat.finished();
        var nudging = List.of(
                Step.call("prompt_agent", "name", resident.id(), "text", "Hi"),
                Step.call("read_agent", "name", resident.id()));
        var assigning = List.of(
                start("w", List.of()),
                Step.call("stop_agent", "name", resident.id()),
                Step.call("own_agent", "name", resident.id()),
                Step.call("claim_item", "item", item, "agent", resident.id()),
                Step.call("finish_item", "item", item));

        nudging.forEach(call -> assertThat(output(seat, call)).contains("the power `nudge`"));
        api.patch(project + "/seat", "powers", "nudge").expect(200);
        assigning.forEach(call -> assertThat(output(seat, call)).contains("the power `assign`"));
        nudging.forEach(call -> assertThat(output(seat, call)).contains("is not yours"));
        api.patch(project + "/seat", "powers", "assign").expect(200);
        Stream.of(
                        Step.bash("git push"),
                        Task.write("code", "x"),
                        Step.call("web_fetch", "url", server.model().url()),
                        Step.call("spawn_agent"))
                .forEach(call -> assertThat(output(seat, call)).contains("There is no tool"));
        assertThat(output(seat, Step.call("own_agent", "name", seat.id()))).contains("Nobody acts on a seat");
        assertThat(output(seat, Step.call("own_agent", "name", api.session().id())))
                .contains("has no agent");
        assertThat(output(seat, start("w", List.of("allow", List.of("network")))))
                .contains("ceiling", "network");
        assertThat(output(seat, Step.call("finish_item", "item", item))).contains("Only a claimed item");
        assertThat(Json.pluck(audit(), "/ok")).hasSize(17).containsOnly("false");

        output(seat, Step.call("own_agent", "name", resident.id()));
        output(seat, Step.call("prompt_agent", "name", resident.id(), "text", resident.prompt(Step.say("Here"))));
        assertThat(resident.finished().get("text").asString()).isEqualTo("Here");

        var gate = new CountDownLatch(1);
        seat.finished();
        seat.start(new Step.Held(gate, Step.call("stop_agent", "name", resident.id())));
        api.patch(project + "/seat", "powers", "speak").expect(200);
        gate.countDown();
        seat.finished();
        assertThat(audit().at("/0/detail").asString()).contains("the power `assign`");
    }

    @Test
    void aSeatIsFilledOnceAndAnAdoptedSessionOutlivesIt() {
        api.post(project + "/seat/adopt", "sessionId", resident.id()).expect(201);
        assertThat(api.post(project + "/seat").expect(200).get("already").asBoolean())
                .isTrue();
        api.post(
                        project + "/seat/adopt",
                        "sessionId",
                        api.session("workspaceId", workspace).id())
                .refused(409, "conflict");
        api.put(project + "/seat/doctrine", "text", "Be frugal.").expect(200);
        assertThat(output(resident, Step.bash("true"))).contains("There is no tool");
        assertThat(server.model().requests("Be frugal.")).isNotEmpty();

        api.delete(project + "/seat").expect(204);
        assertThat(resident.sh("echo free")).startsWith("free");
        try (var open = new Server().start()) {
            String id = open.api().session().get("").get("workspace_id").asString();
            open.api().post("/workspaces/" + id + "/seat").refused(403, "forbidden");
        }
    }

    @Test
    void anItemHasTwoAttemptsAndOneWhoseAgentIsGoneIsReleased() {
        String item = "/queue/" + item("title", "Hard", "proofCommand", "test -e solved");
        worker("lost", "builder", List.of("item", item.substring("/queue/".length())), DONE);
        api.post(project + item + "/claim").refused(409, "conflict");
        api.delete("/tasks/" + sessionOf("lost")).expect(204);
        Wait.until(
                "the release",
                () -> get("/queue").at("/items/0/state").asString().equals("open"));

        api.post(project + item + "/claim").expect(200);
        assertThat(api.post(project + item + "/finish")
                        .expect(200)
                        .at("/item/state")
                        .asString())
                .isEqualTo("flagged");
        assertThat(api.post(project + item + "/claim").refused(409, "conflict")).contains("only the person");
        api.post(project + item + "/reset").expect(200);
        resident.write("solved", "");
        api.post(project + item + "/claim").expect(200);
        assertThat(api.post(project + item + "/finish")
                        .expect(200)
                        .at("/item/verified")
                        .asBoolean())
                .isTrue();
    }

    @Test
    void theSandboxHoldsAWorkerToItsEnvelope() {
        resident.sh("git init -q; echo x > kept; echo kept > .gitignore; git add -f .; git commit -qm a; echo y > new");
        api.put(
                        project + "/policy",
                        "workerDefault",
                        Json.of("deny", List.of("make deploy")),
                        "limits",
                        Json.of("maxWorkers", 1))
                .expect(200);
        String commit = "echo 1 > a; git add a; git commit -qm a";

        var scout = worker(
                "scout",
                "scout",
                List.of(),
                Step.together(
                        Step.bash("cat kept new; python3 -V; sh -c 'echo x > a'"), Step.bash("env make  deploy now")),
                Step.echo());
        assertThat(scout.get("answer").asString()).contains("x\ny\n", "Read-only file system", "rules forbid");
        assertThat(worker("rash", "builder", List.of(), Step.bash(commit), DONE)
                        .at("/ending/verdict")
                        .asString())
                .isEqualTo("integrity_violation");
        assertThat(worker("may", "builder", List.of("allow", List.of("commit")), Step.bash(commit), DONE)
                        .at("/ending/verdict")
                        .asString())
                .isEqualTo("success_untested");
        assertThat(worker("check", "verifier", List.of("of", "may"), Step.bash("git diff"), Step.echo())
                        .get("answer")
                        .asString())
                .contains("+1");

        api.post(project + "/workers/scout/messages", "text", resident.prompt(Step.bash("sleep 8001")))
                .expect(202);
        api.post(project + "/workers/scout/messages", "text", "More").refused(409, "conflict");
        api.post(project + "/workers", "name", "more", "role", "scout", "task", "Look")
                .refused(429, "limit_exceeded");
        api.post(project + "/workers/scout/stop").expect(200);
        api.post(project + "/policy/apply", "name", "frugal").expect(200);
        assertThat(api.post(project + "/workers/may/messages", "text", "More").refused(403, "forbidden"))
                .contains("commit");
    }

    @Test
    void aTurnLimitIsNotRenewedByARestart() {
        api.put(project + "/policy", "limits", Json.of("turnMinutes", 0.05)).expect(200);
        api.post(
                        project + "/workers",
                        "name",
                        "slow",
                        "role",
                        "builder",
                        "task",
                        resident.prompt(Step.bash("sleep 8002"), DONE))
                .expect(201);
        Wait.until("the command", () -> !server.processes("sleep 8002").isEmpty());
        server.crash();
        Wait.pause(Duration.ofSeconds(3));
        server.start();

        assertThat(ended("slow").at("/ending/verdict").asString()).isEqualTo("timeout");
        assertThat(Json.pluck(get("/seat/reports").get("reports"), "/state"))
                .singleElement()
                .asString()
                .startsWith("timeout");
    }

    @Test
    void aWorkerMovesDownItsChainOnlyBeforeItHasBegun() {
        String first = api.profile("providerId", "openai", "model", "first");
        String second = api.profile("providerId", "openai", "model", "second");
        api.put(project + "/policy", "base", Json.of("builder", Json.of("value", List.of(first, second))))
                .expect(200);
        var signedOut = Step.refuse(401, "No", Map.of());

        assertThat(worker("moved", "builder", List.of(), Step.attempts(signedOut, DONE))
                        .at("/agent/profile")
                        .asString())
                .isEqualTo(second);
        var begun = worker("begun", "builder", List.of(), Step.bash("true"), signedOut);
        assertThat(begun.at("/agent/profile").asString()).isEqualTo(first);
        assertThat(begun.at("/ending/verdict").asString()).isEqualTo("worker_error");
        worker("stuck", "builder", List.of(), signedOut);
        get("/seat/reports");
        assertThat(Json.pluck(get("/seat/needs").get("needs"), "/text")).containsExactly("stuck could not begin");
        assertThat(api.post(project + "/workers", "name", "x", "role", "builder", "task", "x", "profile", "other")
                        .refused(400, "bad_request"))
                .contains(first, second);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {"ceiling": {"push": true}}                   | ceiling.push
        {"workerDefault": {"network": true}}          | workerDefault.network
        {"limits": {"maxWorkers": 13}}                | maxWorkers
        {"base": {"chef": {"value": ["a"]}}}          | builder
        {"base": {"scout": {"value": ["a", "a"]}}}    | base.scout
        {"checkout": {"setupCommand": "K=sk-abcdefghijklmnopqrst make"}} | looks like a key
        {"rules": [{"name": "n", "chains": {}, "when": [{"type": "moon"}]}]} | hours
        """)
    void aBadPolicyIsRefusedWithItsField(String policy, String reason) {
        assertThat(api.send("PUT", project + "/policy", policy).refused(400, "bad_request"))
                .contains(reason);
    }

    @Test
    void theSeatTightensARuleAtOnceButOnlyThePersonLoosensOne() {
        api.post("/rules", "match", "Bash(touch forbidden:*)", "setting", "never")
                .expect(200);
        var seat = seat("speak");
        assertThat(output(seat, Step.call("set_rule", "match", "Edit(deploy/*)", "setting", "never")))
                .contains("\"applied\":true");
        assertThat(output(seat, Step.call("set_rule", "match", "Bash(touch:*)", "setting", "ask")))
                .contains("\"applied\":true");
        assertThat(output(seat, Step.call("set_rule", "match", "Edit(deploy/*)", "setting", "allow")))
                .contains("\"waitsForPerson\":true");

        assertThat(output(resident, Task.write("./x/../deploy/app.yaml", "x"))).contains("rules forbid");
        assertThat(resident.sh("true && touch forbidden")).contains("rules forbid");
        resident.sh("mkdir -p deploy; echo old > deploy/kept");
        for (String patch : List.of(
                "--- a/x\n+++ b/x\n@@\n+x\n--- /dev/null\n+++ b/./deploy/y\n@@\n+x\n",
                "diff --git a/deploy/kept b/deploy/kept\ndeleted file mode 100644\n",
                "--- /dev/null\n+++ \"b/\\144eploy/y\"\n@@\n+x\n",
                "--- /dev/null\n+++  b/deploy/y\n@@\n+x\n")) {
            assertThat(output(resident, Step.call("apply_patch", "patch", patch)))
                    .as(patch)
                    .contains("rules forbid");
        }
        resident.start(Step.bash("touch asked"));
        resident.answer("action", "approve");
        resident.finished();
        assertThat(resident.file("asked")).exists();

        var pending = get("/rules")
                .get("rules")
                .valueStream()
                .filter(rule -> !rule.get("pending").isNull())
                .findFirst()
                .orElseThrow();
        String request = project + "/rules/" + pending.get("id").asString() + "/pending";
        api.delete(request).expect(204);
        api.delete(request).refused(404, "not_found");
        assertThat(get("/rules/check?tool=edit&subject=deploy/a").get("setting").asString())
                .isEqualTo("never");
        api.post(project + "/rules", "match", "edit(deploy/*)", "setting", "allow")
                .expect(200);
        var careful = api.session("workspaceId", workspace, "permissionMode", "normal");
        careful.run(Task.write("deploy/app.yaml", "x"));
        assertThat(careful.file("deploy/app.yaml")).exists();
        assertThat(get("/recall?q=deploy").get("decided").toString()).contains("The seat asked for Edit(deploy/*)");
    }

    @Test
    void anAnsweredNeedWakesTheSeatAndBecomesAPrecedent() {
        assertThat(api.get("/projects").expect(200).get("projects")).isEmpty();
        var seat = seat("speak", Step.call("raise_need", "text", "Drop support for Python 3.8?", "recommend", "Yes"));
        seat.finished();
        assertThat(Json.pluck(api.get("/projects").expect(200).get("projects"), "/needs/0/recommend"))
                .containsExactly("Yes");
        api.post(
                        project + "/seat/needs/"
                                + get("/seat/needs").at("/needs/0/id").asString() + "/answer",
                        "answer",
                        "Keep it until June")
                .expect(200);

        Wait.until("the wake", () -> seat.get("/history").toString().contains("the person says: Keep it until June"));
        assertThat(api.get("/projects").expect(200).at("/projects/0/needs")).isEmpty();
        var recalled = get("/recall?q=python+support");
        assertThat(recalled.at("/decided/0").asString()).isEqualTo("Drop support for Python 3.8? → Keep it until June");
        assertThat(recalled.get("thin").asBoolean()).isFalse();
        assertThat(get("/recall?q=lunch").get("decided")).isEmpty();
    }

    @Test
    void aSeatThatFailsAndAWorkerThatCannotBeSetUpAreBroughtToThePerson() {
        seat("speak", Step.refuse(400, "No", Map.of())).finished();
        api.put(project + "/policy", "checkout", Json.of("setupCommand", "exit 1"))
                .expect(200);
        worker("unset", "builder", List.of("item", item("title", "Work")));

        Wait.until("both needs", () -> get("/seat/needs").get("needs").size() == 2);
        Wait.until(
                "the release",
                () -> get("/queue").at("/items/0/state").asString().equals("open"));
    }

    private Session seat(String powers, Step... steps) {
        return api.sessionOf(api.post(project + "/seat", "powers", powers, "goal", resident.prompt(steps))
                .expect(201)
                .get("sessionId")
                .asString());
    }

    /** The script is not on the first line, which the seat is shown as the worker's title. */
    private ObjectNode order(String name, String role, List<Object> more, Step... steps) {
        return Json.of("name", name, "role", role, "task", "Do it\n" + resident.prompt(steps))
                .setAll(Json.of(more.toArray()));
    }

    private Step start(String name, List<Object> more, Step... steps) {
        return new Step.Answer(List.of(), List.of(new Step.Call("start_worker", order(name, "builder", more, steps))));
    }

    private JsonNode worker(String name, String role, List<Object> more, Step... steps) {
        api.send("POST", project + "/workers", order(name, role, more, steps).toString())
                .expect(201);
        return ended(name);
    }

    private JsonNode ended(String name) {
        api.get("/tasks/" + sessionOf(name) + "?wait_ms=60000").expect(200);
        return get("/workers/" + name);
    }

    private String sessionOf(String worker) {
        return get("/workers/" + worker).at("/agent/sessionId").asString();
    }

    private List<String> workers(String pointer) {
        return Json.pluck(get("/workers").get("agents"), pointer);
    }

    private String item(Object... fields) {
        return api.post(project + "/queue", fields).expect(201).get("id").asString();
    }

    private JsonNode audit() {
        return api.get("/audit?actor=seat:" + workspace).expect(200).get("entries");
    }

    private JsonNode get(String rest) {
        return api.get(project + rest).expect(200);
    }

    private static String output(Session session, Step call) {
        return session.tool(call).get("output").asString();
    }
}
