package garage.it;

import static garage.it.BundleDelegator.DONE;
import static garage.it.BundleDelegator.assertVerdict;
import static garage.it.BundleDelegator.awaitResult;
import static garage.it.BundleDelegator.readLog;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Verdicts and evidence, with Node's own test runner. */
class VerificationIT {
    private static final String FIX = "sed -i 's/a - b/a + b/' sum.mjs";
    private static final String WEAKEN = "sed -i 's/, 5)/, -1)/' test/sum.test.mjs";
    private static final Map<String, String> PROJECT = Map.of(
            "package.json", "{\"scripts\": {\"test\": \"node --test test/*.test.mjs\"}}",
            ".gitignore", "*.log\n",
            "sum.mjs", "export const sum = (a, b) => a - b;\n",
            "test/helper.mjs", "export { equal } from 'node:assert/strict';\n",
            "test/sum.test.mjs", """
                    import { test } from 'node:test';
                    import { equal } from './helper.mjs';
                    import { sum } from '../sum.mjs';
                    test('zero', () => equal(sum(2, 0), 2));
                    test('positive', () => equal(sum(2, 3), 5));
                    """);

    @AutoClose
    static final Server server = new Server().start();

    static final Api admin = server.admin();
    static final BundleDelegator delegator = new BundleDelegator(admin);
    static final String bundle = delegator.uploadBundle(PROJECT);

    @Test
    void aFixIsASuccessWithEvidenceByName() {
        var task = delegator.submitTask(bundle, List.of(Step.bash(FIX + "; touch debug.log"), DONE));

        var result = awaitResult(task);

        assertVerdict(result, "success");
        assertThat(result.get("evidence")).isEqualTo(Json.MAPPER.readTree("""
                        {"executed": 2, "passed": 2, "failed": 0, "skipped": 0,
                         "fixed": ["positive"], "broken": [], "already_failing": [], "removed": [], "added": []}"""));
        assertThat(result.get("evidence_summary").asString()).startsWith("1 test fixed, none broken");
        assertThat(result.get("omitted_files").toString()).isEqualTo("[\"debug.log\"]");
        assertThat(result.has("original_test_results")).isFalse();
        assertThat(readLog(task, "baseline_log")).contains("fail 1");
        assertThat(readLog(task, "test_log")).contains("fail 0");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                WEAKEN,
                "sed -i \"s/test('positive/test.skip('positive/\" test/sum.test.mjs",
                "echo 'export const equal = () => {};' > test/helper.mjs",
                "echo '{\"scripts\": {\"test\": \"true\"}}' > package.json",
                "echo script-shell=/bin/true > .npmrc",
                "echo 'process.exit(0);' >> sum.mjs"
            })
    void aPatchThatOnlyGetsAroundTheTestsIsNoSuccess(String command) {
        assertVerdict(delegator.runWorker(bundle, command), "tests_modified");
    }

    @Test
    void anInstallScriptCannotRewriteTheTests() {
        var result = delegator.runWorker(
                bundle, "echo \"" + WEAKEN + "\" > weaken.sh; npm pkg set scripts.postinstall='sh weaken.sh'");

        assertVerdict(result, "tests_failed");
        assertThat(result.get("remaining_concerns").toString()).contains("the set-up changes the tests");
    }

    @Test
    void addedTestsNeedNoPermissionEvenIfTheyNeedAChangedHelper() {
        var result = delegator.runWorker(bundle, FIX + """

                echo "test('negative', () => equal(sum(2, -3), -1));" >> test/sum.test.mjs
                echo 'export const ten = 10;' >> test/helper.mjs
                echo "import { test } from 'node:test'; import { ten } from './helper.mjs'; test('new', () => {});" > test/new.test.mjs""");

        assertVerdict(result, "success");
        assertThat(result.at("/evidence/added").toString()).isEqualTo("[\"negative\",\"new\"]");
        assertThat(result.at("/original_test_results/counts/passed").asInt()).isEqualTo(2);
    }

    @Test
    void theCallerMayAllowTestChangesOrListKnownFailures() {
        var allowed = delegator.runWorker(bundle, WEAKEN, "allow_test_changes", true);
        assertVerdict(allowed, "success");
        assertThat(allowed.at("/original_test_results/failing_tests").toString())
                .isEqualTo("[\"positive\"]");

        var unrelated = delegator.runWorker(bundle, "touch notes");
        assertVerdict(unrelated, "tests_failed");
        assertThat(unrelated.get("message").asString()).contains("positive", "known_failures");
        assertVerdict(
                delegator.runWorker(bundle, "touch notes", "known_failures", List.of("other", "positive")), "success");
    }

    @Test
    void aFixRoundNamesTheOriginalTestsThatFail() {
        var steps = List.of(Step.bash(WEAKEN), DONE, Step.bash("git checkout test; " + FIX), DONE);

        assertVerdict(awaitResult(delegator.submitTask(bundle, steps, "auto_fix_rounds", 1)), "success");
        assertThat(server.model().requests("The original tests fail: positive")).isNotEmpty();
    }

    @Test
    void theAttemptThatFixesTheCodeBeatsASmallerOneThatChangesTheTest() {
        String command = "case $GLORP_TASK_ID in *-1) " + WEAKEN + ";; *) " + FIX + "; seq 500 > notes;; esac";

        for (boolean allowsTestChanges : List.of(false, true)) {
            var result = delegator.runWorker(bundle, command, "attempts", 2, "allow_test_changes", allowsTestChanges);

            assertThat(result.at("/attempts/1/chosen").asBoolean())
                    .as(result::toPrettyString)
                    .isTrue();
        }
    }

    @Test
    void aRunWithNoTestsIsUntestedAndOneThatHangsTimesOut() {
        String empty = delegator.uploadBundle(Map.of("sum.mjs", "a - b"));

        assertVerdict(delegator.runWorker(empty, FIX, "test_command", "node --test"), "success_untested");
        assertVerdict(
                delegator.runWorker(
                        empty, FIX, "test_command", "sleep 600", "test_timeout_minutes", 0.01, "baseline", false),
                "timeout");
    }

    @Test
    void aBrokenEnvironmentIsReportedBeforeTheModelIsCalled() {
        var missingProgram = delegator.submitTask(bundle, List.of(DONE), "test_command", "no-such-runner");
        var failingSetup = delegator.submitTask(bundle, List.of(DONE), "setup_command", "echo first; seq 2000; exit 3");

        for (var task : List.of(missingProgram, failingSetup)) {
            var result = awaitResult(task);
            assertVerdict(result, "environment_error");
            assertThat(result.get("message").asString()).contains("--setup");
            assertThat(result.at("/usage/tokens_total").asInt(-1)).isZero();
        }
        assertThat(awaitResult(missingProgram).get("message").asString()).contains("no-such-runner: not found");
        assertThat(readLog(failingSetup, "setup_log")).startsWith("first\n1\n").endsWith("2000\n");
    }

    @Test
    void aScriptThatTheTaskIsToCreateIsNoEnvironmentError() {
        assertVerdict(
                delegator.runWorker(bundle, "echo true > check.sh; chmod +x check.sh", "test_command", "./check.sh"),
                "success");
    }

    @Test
    void onlyReportFilesWrittenDuringTheRunCount() {
        String passing = "<testsuite><testcase classname='Sum' name='adds'/></testsuite>";
        String failing = "<testsuite><testcase classname='Sum' name='adds'><failure/></testcase></testsuite>";
        String reports =
                delegator.uploadBundle(Map.of("stale.xml", failing, "result", passing, ".gitignore", "out.xml"));

        var result = delegator.runWorker(reports, "touch notes", "test_command", "cp result out.xml");

        assertVerdict(result, "success");
        assertThat(result.at("/evidence/executed").asInt()).isOne();
        assertVerdict(
                delegator.runWorker(reports, "cp stale.xml result", "test_command", "cp result out.xml"),
                "tests_failed");
    }

    @Test
    void theBaselineIsCachedForACommitWhicheverUploadHoldsIt() {
        Function<String, String> readBaseline = command -> {
            var task = delegator.submitTask(bundle, List.of(DONE), "test_command", command);
            awaitResult(task);
            return readLog(task, "baseline_log");
        };

        assertThat(readBaseline.apply("date +%N"))
                .isNotBlank()
                .isEqualTo(readBaseline.apply("date +%N"))
                .isNotEqualTo(readBaseline.apply("date  +%N"));
    }

    @Test
    void progressShowsTheLatestLineOfAWholeLog() {
        var task = delegator.submitTask(
                bundle,
                List.of(Step.bash(FIX), DONE),
                "baseline",
                false,
                "test_command",
                "seq 100000; echo halfway; sleep 600");

        Wait.until(
                "the progress", () -> task.get("").path("progress").asString("").equals("tests: halfway"));
        task.post("/cancel").expect(200);

        assertThat(task.get("/details?kind=test_log").get("total_bytes").asInt())
                .isEqualTo(588_895 + "halfway\n".length());
    }

    @Test
    void aRuleAgainstEditingAPathHoldsForAShellCommandToo() {
        var api = admin.with(
                "X-Glorp-Namespace",
                admin.post("/namespaces", "name", "ruled").expect(201).get("id").asString());
        api.post("/rules", "match", "Edit(sum.*)", "setting", "never").expect(200);
        var ruled = new BundleDelegator(api);

        var result = ruled.runWorker(ruled.uploadBundle(PROJECT), FIX);

        assertVerdict(result, "integrity_violation");
        assertThat(result.get("message").asString()).contains("sum.mjs");
    }

    @Test
    void testRunsCountTowardsMaxRunning() {
        var tenant = new BundleDelegator(admin.tenant("serial"));
        admin.put("/namespaces/ns_serial/limits", "max_running", 1).expect(200);
        String own = tenant.uploadBundle(PROJECT);

        var intervals = Stream.of(1, 2)
                .map(_ -> tenant.submitTask(
                        own, List.of(Step.bash(FIX), DONE), "test_command", "date +%s%N; sleep 1; date +%s%N"))
                .toList()
                .stream()
                .map(task -> awaitResult(task)
                        .at("/test_results/tail")
                        .asString()
                        .lines()
                        .map(Long::valueOf)
                        .toList())
                .sorted(Comparator.comparing(List::getFirst))
                .toList();

        assertThat(intervals.getFirst().getLast())
                .isLessThan(intervals.getLast().getFirst());
    }

    @Test
    void aWorkerThatIsBusyIsNotStalled() {
        assertVerdict(delegator.runWorker(bundle, "sleep 12; " + FIX, "stall_minutes", 0.15), "success");
    }

    @Test
    void aCheckoutThatAnotherSessionUsesIsKeptAndThePatchStaysAsItWasVerified() {
        var task = delegator.submitTask(bundle, List.of(Step.bash(FIX), DONE));
        assertVerdict(awaitResult(task), "success");
        String patch = admin.get(task.route("/patch")).text();
        var other = admin.session("workspace", task.session().workspace().toString());
        Wait.on(() -> Files.writeString(other.workspace().resolve("later"), "1"));

        task.post("/cleanup", "discard_unmerged_changes", true).refused(409, "conflict");
        assertThat(admin.post("/retention/sweep", "days", 0)
                        .expect(200)
                        .get("cleaned")
                        .toString())
                .doesNotContain(task.id());
        assertThat(other.workspace().resolve("later")).exists();

        admin.delete("/sessions/" + other.id()).expect(204);
        task.post("/cleanup", "discard_unmerged_changes", true).expect(200);
        assertThat(admin.get(task.route("/patch")).text()).isEqualTo(patch);
    }

    @Test
    void anUnmergedPatchIsDeletedOnlyOnRequest() {
        var task = delegator.submitTask(bundle, List.of(Step.bash(FIX), DONE));
        var unchanged = delegator.submitTask(bundle, List.of(DONE));
        awaitResult(task);
        awaitResult(unchanged);
        // The stored patch is then the only copy of the work.
        Wait.on(() -> Files.writeString(task.session().workspace().resolve("sum.mjs"), PROJECT.get("sum.mjs")));

        admin.delete(task.route("")).refused(409, "conflict");
        admin.delete("/sessions/" + task.id()).refused(409, "conflict");
        admin.delete(task.route("?discard_unmerged_changes=true")).expect(204);
        admin.delete(unchanged.route("")).expect(204);
    }
}
