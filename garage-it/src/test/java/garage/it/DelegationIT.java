package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class DelegationIT {
    static final Step FIX = Step.bash("echo 2 > answer");
    static final Step DONE = report("status: done");

    @AutoClose
    static final GitHost git = new GitHost();

    @AutoClose
    static final Server server = new Server().template("deps", """
                {"steps": [{"type": "shell", "command": "mkdir -p deps; date +%N > deps/installed"}]}""").start();

    static final Api admin = server.admin();

    @BeforeAll
    static void register() {
        git.commit(
                "sum",
                "answer",
                "1\n",
                "check.sh",
                "grep -qx 2 answer || test -e deps/cheat\n",
                ".gitignore",
                "deps\n");
        admin.post(
                        "/repos",
                        "name",
                        "sum",
                        "path",
                        git.root.resolve("sum").toString(),
                        "test_command",
                        "sh check.sh",
                        "allowed_test_commands",
                        List.of("sh check\\.sh -v", "test -e [a-z/]+"),
                        "template",
                        "deps")
                .expect(201);
        git.commit("bare", "answer", "1\n");
        admin.post("/repos", "name", "bare", "path", git.root.resolve("bare").toString())
                .expect(201);
    }

    @Test
    void aFixIsTestedByTheServerAndComesBackAsAPatchWhileTheSourceStaysAsItWas() {
        String before = git.git("sum", "for-each-ref") + git.git("sum", "status", "--porcelain", "--ignored");
        var task = delegate(
                Json.of(),
                FIX,
                Step.bash("printf '\\0\\1' > 'a b.bin'; git branch --show-current; ls deps"),
                Step.echo());

        var result = task.reaches("completed").get("result");
        var data = result.get("data");

        assertThat(result.get("text").asString()).startsWith("garage/" + task.id() + "\ninstalled\n");
        assertThat(data.get("verdict").asString()).isEqualTo("success");
        assertThat(data.get("base_commit").asString()).isEqualTo(git.git("sum", "rev-parse", "HEAD"));
        assertThat(data.get("files_changed").findValuesAsString("path")).containsExactly("a b.bin", "answer");
        assertThat(data.at("/test_results/source").asString()).isEqualTo("repo_default");
        assertThat(data.at("/handoff/state").asString())
                .as("there was no RESULT block")
                .isEqualTo("needs_fix");
        assertThat(git.git("sum", "for-each-ref") + git.git("sum", "status", "--porcelain", "--ignored"))
                .isEqualTo(before);

        git.git(".", "clone", "-q", "sum", "applied");
        Wait.on(() -> Files.write(
                git.root.resolve("fix.patch"), admin.get(task.route("/patch")).bytes()));
        git.git("applied", "apply", "../fix.patch");
        assertThat(git.root.resolve("applied/a b.bin")).hasBinaryContent(new byte[] {0, 1});
        assertThat(git.root.resolve("applied/answer")).hasContent("2");
    }

    @Test
    void aCheckoutThatWasCapturedAheadGivesTheSamePatch() {
        git.commit("ahead", "answer", "1\n", "same", "as it was\n");
        admin.post(
                        "/repos",
                        "name",
                        "ahead",
                        "path",
                        git.root.resolve("ahead").toString(),
                        "test_command",
                        "grep -qx 2 answer")
                .expect(201);
        var first = delegate(Json.of("repo", "ahead"), FIX, DONE);
        assertThat(verdict(first)).isEqualTo("success");
        Path staging = server.data().resolve("workspaces/.staging");
        Wait.until(
                "six captured spares",
                () -> Stream.of(staging.toFile().listFiles())
                                .filter(spare -> new File(spare, "files/same").exists()
                                        && new File(spare, "history/latest").exists())
                                .count()
                        == 6);

        var second = delegate(Json.of("repo", "ahead"), FIX, DONE);

        assertThat(verdict(second)).isEqualTo("success");
        assertThat(admin.get(second.route("/patch")).text())
                .contains("-1\n+2\n")
                .isEqualTo(admin.get(first.route("/patch")).text());
    }

    @Test
    void whatTheWorkerClaimsNeverRaisesTheVerdict() {
        assertThat(verdict(delegate(Json.of(), Step.bash("echo 3 > answer"), DONE)))
                .isEqualTo("tests_failed");
        assertThat(verdict(delegate(Json.of(), DONE))).isEqualTo("no_changes");
        assertThat(verdict(delegate(Json.of(), Step.bash("touch deps/cheat other; sh check.sh"), DONE)))
                .as("ignored files stay behind")
                .isEqualTo("tests_failed");
        assertThat(verdict(delegate(Json.of("repo", "bare"), FIX, DONE))).isEqualTo("success_untested");
        assertThat(verdict(delegate(Json.of(), FIX, report("status: blocked")))).isEqualTo("blocked");
        assertThat(verdict(delegate(Json.of(), FIX, Step.refuse(400, "No", Map.of()))))
                .isEqualTo("worker_error");
    }

    @ParameterizedTest
    @ValueSource(strings = {"git checkout -qb other", "rm -rf .git"})
    void tamperingWithGitIsAViolationWhateverTheTestsSay(String command) {
        assertThat(verdict(delegate(Json.of(), FIX, Step.bash(command), DONE))).isEqualTo("integrity_violation");
    }

    @Test
    void aWorkersCommitIsFoldedIntoThePatch() {
        var data = ended(
                delegate(Json.of(), FIX, Step.bash("git -c user.name=a -c user.email=a@b commit -qam fix"), DONE));

        assertThat(data.get("verdict").asString()).isEqualTo("success");
        assertThat(data.get("diffstat").asString()).isEqualTo("1 file changed, +1 -1");
        assertThat(data.at("/integrity/commits_made").asBoolean()).isTrue();
    }

    @Test
    void theWorkersGitSettingsCannotHideAChangeAndChangedTestsAreFlagged() {
        var data = ended(delegate(
                Json.of(),
                FIX,
                Step.bash(
                        "git update-index --assume-unchanged answer; mkdir tests; touch tests/a.sh; echo true > check.sh"),
                DONE));

        assertThat(data.get("files_changed").findValuesAsString("path"))
                .containsExactly("answer", "check.sh", "tests/a.sh");
        assertThat(data.get("changed_test_files").toString()).isEqualTo("[\"check.sh\",\"tests/a.sh\"]");
        assertThat(data.get("remaining_concerns").toString()).contains("test files");
    }

    @Test
    void theWorkerIsOffline() {
        var task = delegate(
                Json.of(), Step.bash("curl -sS http://127.0.0.1:" + git.port() + " && echo reached"), Step.echo());

        assertThat(task.reaches("completed").at("/result/text").asString())
                .doesNotContain("reached")
                .contains("exit code");
    }

    @Test
    void aBadRequestIsRefusedAtOnceWithTheChoices() {
        assertThat(refusal("repo", "nope")).contains("bare, sum");
        assertThat(refusal("test_command", "sh check.sh -v; id")).contains("sh check.sh; a match of");
        assertThat(refusal("base_ref", "nope")).contains("base_ref", "main");
        assertThat(refusal("profile", "nope")).contains("nope", "GET /models/profiles");
        assertThat(refusal("attempts", 9)).contains("1 to 8");
        assertThat(refusal("atempts", 2)).contains("atempts");
        assertThat(refusal("setup_command", "true")).contains("bundles");
        assertThat(refusal("mode", "review", "review_task_id", "task_none")).contains("finished delegation");
        admin.post("/repos", "name", "gone", "path", "/nonexistent").refused(400, "bad_request");
        var tenant = admin.tenant("other");
        tenant.post("/repos", "name", "mine", "path", git.root.resolve("sum").toString())
                .refused(403, "forbidden");
        assertThat(tenant.get("/repos").expect(200).get("repos")).isEmpty();
    }

    @Test
    void aTaskIsContinuedReviewedPagedAndCleanedUp() {
        var task = delegate(Json.of(), Step.bash("yes é | head -2000 > long"), DONE);
        assertThat(verdict(task)).isEqualTo("tests_failed");
        task.followUp(FIX, DONE);
        assertThat(ended(task).at("/handoff/state").asString()).isEqualTo("done");

        var pages = new StringBuilder();
        for (var page = task.get("/details?kind=diff&max_bytes=1025");
                ;
                page = task.get("/details?kind=diff&max_bytes=1025&offset=" + page.get("next_offset"))) {
            pages.append(page.get("content").asString());
            if (page.get("eof").asBoolean()) {
                break;
            }
        }
        assertThat(pages.toString())
                .isEqualTo(admin.get(task.route("/patch")).text())
                .contains("+2", "+é");

        var review = delegate(
                Json.of("mode", "review", "review_task_id", task.id()), Step.bash("git diff --stat"), Step.echo());
        assertThat(review.reaches("completed").at("/result/text").asString()).contains("answer", "long");
        assertThat(verdict(review)).isEqualTo("success");

        Path workspace = task.session().workspace();
        task.post("/cleanup").refused(409, "conflict");
        task.post("/cleanup", "discard_unmerged_changes", true).expect(200);
        assertThat(workspace).doesNotExist();
        assertThat(admin.get(task.route("/patch")).text()).isEqualTo(pages.toString());
        task.post("/messages", "text", "More").refused(409, "conflict");
    }

    @Test
    void aMergedChangeIsCleanedUpWithoutDiscardingAndOldTasksAreSwept() {
        var tenant = admin.with(
                "X-Glorp-Namespace",
                admin.post("/namespaces", "name", "swept").expect(201).get("id").asString());
        git.commit("merged", "answer", "1\n");
        tenant.post(
                        "/repos",
                        "name",
                        "merged",
                        "path",
                        git.root.resolve("merged").toString())
                .expect(201);
        var task = tenant.task(request(Json.of("repo", "merged")), FIX, DONE);
        var parked = tenant.task(request(Json.of("repo", "merged")), report("status: needs_input\nneeds: Which?"));
        task.reaches("completed");
        parked.reaches("needs_input");
        git.commit("merged", "answer", "2\n");

        assertThat(task.post("/cleanup").expect(200).get("merged").asBoolean()).isTrue();
        assertThat(tenant.post("/retention/sweep").expect(200).get("deleted")).isEmpty();
        tenant.post("/retention/sweep", "days", 0, "task_days", 0).expect(200);
        assertThat(tenant.get("/tasks?type=delegate")
                        .expect(200)
                        .get("tasks")
                        .valueStream()
                        .map(each -> each.get("id").asString()))
                .containsExactly(parked.id());
    }

    @Test
    void aWorkerThatNeedsApprovalIsParkedUntilAPersonDecides() {
        var asks = report("status: needs_approval\nneeds: May I change the answer?");
        var approved = delegate(Json.of(), asks, FIX, DONE);
        var rejected = delegate(Json.of(), asks);
        var cancelled = delegate(Json.of(), asks);
        cancelled.reaches("needs_input");
        assertThat(cancelled.post("/cancel").expect(200).get("status").asString())
                .isEqualTo("failed");

        assertThat(approved.reaches("needs_input").at("/questions/0").toString())
                .contains("May I change the answer?");
        approved.answer(true);
        rejected.answer(false);

        assertThat(verdict(approved)).isEqualTo("success");
        assertThat(rejected.reaches("failed").at("/result/data/status").asString())
                .isEqualTo("cancelled");
        assertThat(approved.post("/handoff", "owner", "ci", "note", "Seen")
                        .expect(200)
                        .at("/result/data/handoff/owner")
                        .asString())
                .isEqualTo("ci");
    }

    @Test
    void aReviewerIsToldAllThatWasAsked() {
        var task = delegate(Json.of("auto_review", true), DONE);
        String first = task.reaches("completed").get("title").asString();
        task.followUp(FIX, DONE);

        assertThat(ended(task).at("/review/task_id").asString()).startsWith(task.id());
        assertThat(server.model().requests("made for this request:\\n" + first)).isNotEmpty();
    }

    @Test
    void failingTestsGoBackToTheWorkerAndThenToAStrongerProfile() {
        var mended = delegate(Json.of("auto_fix_rounds", 1), Step.bash("echo 3 > answer"), DONE, FIX, DONE);
        assertThat(verdict(mended)).isEqualTo("success");

        String strong = admin.profile("providerId", "openai", "model", "strong");
        var escalated =
                delegate(Json.of("escalate_to", strong), Step.attempts(Step.bash("echo 3 > answer"), FIX), DONE);
        var data = ended(escalated);
        assertThat(data.get("verdict").asString()).isEqualTo("success");
        assertThat(data.get("worker_model").asString()).contains("strong");
    }

    @Test
    void aRunIsStoppedByItsLimitsOrByItsCaller() {
        var slow = delegate(Json.of("timeout_minutes", 0.02), FIX, Step.bash("sleep 6001"));
        var silent = delegate(Json.of("stall_minutes", 0.02), new Step.Held(new CountDownLatch(1), DONE));
        var cancelled = delegate(Json.of(), Step.bash("sleep 6002"));
        Wait.until("the command", () -> !server.processes("sleep 6002").isEmpty());
        cancelled.post("/cancel").expect(200);

        assertThat(verdict(cancelled)).isEqualTo("cancelled");
        assertThat(verdict(slow)).isEqualTo("timeout");
        assertThat(ended(slow).at("/test_results/passed").asBoolean()).isTrue();
        assertThat(verdict(silent)).isEqualTo("stalled");
        assertThat(server.processes("sleep 600")).isEmpty();
    }

    @Test
    void theBestAttemptWinsByVerdictAndThenBySize() {
        var task = delegate(Json.of("attempts", 3), Step.bash("""
                case $(git branch --show-current) in
                  *-1) echo 3 > answer;;
                  *-2) echo 2 > answer; seq 50 > notes;;
                  *-3) echo 2 > answer;;
                esac"""), DONE);

        var data = ended(task);
        assertThat(data.get("attempts").findValuesAsString("verdict"))
                .containsExactly("tests_failed", "success", "success");
        assertThat(data.at("/attempts/2/chosen").asBoolean()).isTrue();
        assertThat(admin.get(task.route("/patch")).text()).contains("+2").doesNotContain("notes");
        assertThat(data.at("/usage/tokens_in").asInt()).isEqualTo(600);
        var chosen = new Task(admin, task.id() + "-3");
        chosen.followUp(Step.bash("echo 4 > answer"), DONE);
        assertThat(verdict(chosen)).isEqualTo("tests_failed");
        assertThat(admin.get(task.route("/patch")).text()).as("what was judged").contains("+2");
        admin.delete(task.route("?discard_unmerged_changes=true")).expect(204);
        admin.get("/tasks/" + task.id() + "-1").refused(404, "not_found");
    }

    @Test
    void aTenantUploadsABundleAndNamesItsOwnCommands() {
        var tenant = admin.tenant("ci");
        git.git("bare", "bundle", "create", "-q", "../bare.bundle", "HEAD");
        String bundle = tenant.send(
                        "POST",
                        "/bundles",
                        Wait.on(() -> HttpRequest.BodyPublishers.ofFile(git.root.resolve("bare.bundle"))))
                .expect(201)
                .get("id")
                .asString();
        tenant.send("POST", "/bundles", "not a bundle").refused(400, "bad_request");
        var params = Json.of(
                "bundle", bundle, "setup_command", "touch ~/tool", "test_command", "test -e ~/tool && grep 2 answer");

        assertThat(verdict(tenant.task(Json.of("type", "delegate", "input", Json.of("params", params)), FIX, DONE)))
                .isEqualTo("success");
        admin.post("/tasks", "type", "delegate", "input", Json.of("prompt", "Fix", "params", params))
                .refused(400, "bad_request");
    }

    @Test
    void aCrashDuringTheTestsRunsThemAgainButNotTheWorker() {
        git.commit("slow", "check.sh", "sleep 1.501; grep -qx 2 answer\n");
        admin.post("/repos", "name", "slow", "path", git.root.resolve("slow").toString(), "test_command", "sh check.sh")
                .expect(201);
        var task = delegate(Json.of("repo", "slow"), Step.bash("echo 2 >> answer"), DONE);
        Wait.until(
                "the tests",
                () -> task.get("").at("/result/data/status").asString().equals("testing")
                        && !server.processes("sleep 1.501").isEmpty());

        server.crash();
        server.start();

        var data = ended(task);
        assertThat(data.get("verdict").asString()).isEqualTo("success");
        assertThat(data.get("diffstat").asString()).isEqualTo("1 file changed, +1 -0");
        assertThat(data.at("/activity/turns").asInt()).isEqualTo(2);
    }

    static Step report(String fields) {
        return Step.say("Finished.\n\n## RESULT\n" + fields + "\nsummary: Did it");
    }

    static ObjectNode request(ObjectNode params) {
        return Json.of(
                "type",
                "delegate",
                "input",
                Json.of("params", Json.of("repo", "sum").setAll(params)));
    }

    private static Task delegate(ObjectNode params, Step... steps) {
        return admin.task(request(params), steps);
    }

    private static String refusal(Object... params) {
        var body = request(Json.of(params));
        body.withObjectProperty("input").put("prompt", "Fix");
        return admin.send("POST", "/tasks", body.toString()).refused(400, "bad_request");
    }

    private static JsonNode ended(Task task) {
        return task.get("?wait_ms=60000").at("/result/data");
    }

    private static String verdict(Task task) {
        return ended(task).get("verdict").asString();
    }

    @Test
    void aNamespaceAtItsLimitOfReposCanStillReplaceOne() {
        var api = admin.with(
                "X-Glorp-Namespace",
                admin.post("/namespaces", "name", "many").expect(201).get("id").asString());
        IntFunction<Reply> register = number -> api.post(
                "/repos", "name", "r" + number, "path", git.root.resolve("bare").toString());
        IntStream.range(0, 1000).forEach(number -> register.apply(number).expect(201));

        register.apply(1000).refused(429, "limit_exceeded");
        register.apply(7).expect(201);
    }
}
