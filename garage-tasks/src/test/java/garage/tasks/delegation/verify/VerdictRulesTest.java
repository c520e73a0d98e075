package garage.tasks.delegation.verify;

import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;
import static org.assertj.core.api.Assertions.assertThat;

import garage.tasks.delegation.verify.report.TestCounts;
import garage.tasks.delegation.verify.report.TestReport;
import garage.tasks.delegation.verify.report.TestStatus;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class VerdictRulesTest {
    private static final VerificationOptions DEFAULT = VerificationOptions.DEFAULT;
    private static final TestRun ONE_FAILING = createRun(Map.of("a", PASSED, "b", FAILED));
    private static final TestRun ALL_PASSING = createRun(Map.of("a", PASSED, "b", PASSED));
    private static final TestRun UNRECOGNISED = new TestRun(0, false, null, 1, "", null, false);

    @Test
    void evidenceSortsEachTestByItsChange() {
        var result = decide(
                createRun(Map.of(
                        "fixed", FAILED, "broken", PASSED, "failing", FAILED, "removed", PASSED, "skipped", PASSED)),
                createRun(Map.of(
                        "fixed", PASSED, "broken", FAILED, "failing", FAILED, "skipped", SKIPPED, "added", PASSED)),
                null,
                DEFAULT);

        assertThat(result.verdict()).isEqualTo(Verdict.TESTS_FAILED);
        assertThat(result.evidence())
                .isEqualTo(new Evidence(
                        4,
                        2,
                        2,
                        1,
                        List.of("fixed"),
                        List.of("broken"),
                        List.of("failing"),
                        List.of("removed", "skipped"),
                        List.of("added")));
        assertThat(result.evidenceSummary())
                .startsWith("1 test fixed, 1 broken, 1 already failing, 2 removed, 1 added");
    }

    @Test
    void aReportedFailureOutweighsExitCodeZero() {
        var patched = new TestRun(0, false, null, 1, "", ONE_FAILING.report(), false);

        assertThat(decide(ALL_PASSING, patched, null, DEFAULT).verdict()).isEqualTo(Verdict.TESTS_FAILED);
    }

    @Test
    void failuresFromTheBaselineNameKnownFailuresWhichDisregardsThem() {
        var result = decide(ONE_FAILING, ONE_FAILING, null, DEFAULT);

        assertThat(result.verdict()).isEqualTo(Verdict.TESTS_FAILED);
        assertThat(result.message()).contains("already failed", "known_failures");
        assertThat(decide(ONE_FAILING, ONE_FAILING, null, withKnownFailures("b"))
                        .verdict())
                .isEqualTo(Verdict.SUCCESS);
        assertThat(decide(ONE_FAILING, ONE_FAILING, null, withKnownFailures("a"))
                        .verdict())
                .isEqualTo(Verdict.TESTS_FAILED);
    }

    @Test
    void knownFailuresDoNotExcuseAnExitCodeThatNoFailureExplains() {
        var crashed = new TestRun(1, false, null, 1, "", ALL_PASSING.report(), false);

        assertThat(decide(ONE_FAILING, crashed, null, withKnownFailures("b")).verdict())
                .isEqualTo(Verdict.TESTS_FAILED);
    }

    @Test
    void aKnownFailureIsMatchedByWholeSegmentsAndMayContainCommas() {
        var known = new KnownFailures("test_one, adds[1, 2]");

        assertThat(List.of("tests/a.py::test_one", "sums > adds[1, 2]")).allMatch(known::contains);
        assertThat(List.of("tests/a.py::my_test_one", "test_one_more", "adds[1, 3]", ""))
                .noneMatch(known::contains);
    }

    @Test
    void aTestThatFailsOnlyInItsOriginalFormIsNotFixed() {
        var result = decide(ONE_FAILING, ALL_PASSING, ONE_FAILING, DEFAULT);

        assertThat(result.verdict()).isEqualTo(Verdict.TESTS_MODIFIED);
        assertThat(result.evidence().fixed()).isEmpty();
        assertThat(result.message()).contains("The original tests fail: b");

        var allowed = decide(ONE_FAILING, ALL_PASSING, ONE_FAILING, DEFAULT.withTestChangesAllowed(true));
        assertThat(allowed.verdict()).isEqualTo(Verdict.SUCCESS);
        assertThat(allowed.evidence()).isEqualTo(result.evidence());
    }

    @Test
    void aTestThatWasChangedInsideItsSourceFileIsNotFixed() {
        var runs = new VerdictRules.Runs(
                createRun(Map.of("tests::adds", FAILED)),
                createRun(Map.of("tests::adds", PASSED)),
                null,
                false,
                List.of("src/lib.rs: adds"));

        var result = new VerdictRules(runs, DEFAULT).buildResult(List.of(), List.of());

        assertThat(result.verdict()).isEqualTo(Verdict.TESTS_MODIFIED);
        assertThat(result.evidence().fixed()).isEmpty();
    }

    @Test
    void outputThatIsNoLongerRecognisedMeansThatTestsNoLongerRun() {
        assertThat(decide(ONE_FAILING, UNRECOGNISED, null, DEFAULT).verdict()).isEqualTo(Verdict.TESTS_MODIFIED);

        var neverRecognised = decide(UNRECOGNISED, UNRECOGNISED, null, DEFAULT);
        assertThat(neverRecognised.verdict()).isEqualTo(Verdict.SUCCESS);
        assertThat(neverRecognised.evidence().executed()).isNull();
    }

    @Test
    void skippedTestsAreNotExecutedTests() {
        var allSkipped = createRun(Map.of("a", SKIPPED, "b", SKIPPED));

        assertThat(decide(allSkipped, allSkipped, null, DEFAULT).verdict()).isEqualTo(Verdict.SUCCESS_UNTESTED);
        assertThat(decide(ONE_FAILING, allSkipped, null, DEFAULT.withTestChangesAllowed(true))
                        .verdict())
                .isEqualTo(Verdict.SUCCESS_UNTESTED);
    }

    @Test
    void runsThatNameOnlyFailuresAreComparedByCount() {
        var baseline =
                new TestRun(1, false, null, 1, "", new TestReport(new TestCounts(4, 1, 0), Map.of("b", FAILED)), false);
        IntFunction<TestRun> passing = count ->
                new TestRun(0, false, null, 1, "", new TestReport(new TestCounts(count, 0, 0), Map.of()), false);

        assertThat(decide(baseline, passing.apply(5), null, DEFAULT).evidence().fixed())
                .containsExactly("b");
        assertThat(decide(baseline, passing.apply(4), null, DEFAULT).verdict()).isEqualTo(Verdict.TESTS_MODIFIED);
    }

    @Test
    void aFileThatFailedToLoadAndALineNumberThatMovedAreNotRemovedTests() {
        var tests = Map.of("tests/test_a.py", FAILED, "lib.rs - sum (line 9)", PASSED);
        var report = new TestReport(new TestCounts(1, 1, 0), tests, Set.of("tests/test_a.py"), true);
        var result = decide(
                new TestRun(1, false, null, 1, "", report, false),
                createRun(Map.of("tests/test_a.py::test_sum", PASSED, "lib.rs - sum (line 12)", PASSED)),
                null,
                DEFAULT);

        assertThat(result.verdict()).isEqualTo(Verdict.SUCCESS);
        assertThat(result.evidence().fixed()).containsExactly("tests/test_a.py");
    }

    @Test
    void aTimeoutComesBeforeEveryOtherVerdict() {
        var timedOut = new TestRun(-1, true, "it did not finish", 1, "", ONE_FAILING.report(), false);

        assertThat(decide(ONE_FAILING, timedOut, null, DEFAULT).verdict()).isEqualTo(Verdict.TIMEOUT);
        assertThat(decide(timedOut, ALL_PASSING, null, DEFAULT).verdict()).isEqualTo(Verdict.SUCCESS);
    }

    @Test
    void successMeansThatEveryBaselineTestPassesAndOneRan() {
        var random = new Random(13);
        int successCount = 0;
        for (int round = 0; round < 5000; round++) {
            var before = generateStatuses(random);
            var after = generateStatuses(random);
            boolean expected = !after.containsValue(FAILED)
                    && after.containsValue(PASSED)
                    && before.keySet().stream()
                            .allMatch(name -> before.get(name) == SKIPPED || after.get(name) == PASSED);

            var verdict =
                    decide(createRun(before), createRun(after), null, DEFAULT).verdict();

            assertThat(verdict == Verdict.SUCCESS).as("%s to %s", before, after).isEqualTo(expected);
            successCount += expected ? 1 : 0;
        }
        assertThat(successCount).isPositive();
    }

    private static Map<String, TestStatus> generateStatuses(Random random) {
        var statuses = new TreeMap<String, TestStatus>();
        for (String name : List.of("a", "b", "c")) {
            if (random.nextInt(4) > 0) {
                statuses.put(name, List.of(PASSED, FAILED, SKIPPED).get(random.nextInt(3)));
            }
        }
        return statuses;
    }

    private static TestRun createRun(Map<String, TestStatus> tests) {
        var counts = new TestCounts(
                Collections.frequency(tests.values(), PASSED),
                Collections.frequency(tests.values(), FAILED),
                Collections.frequency(tests.values(), SKIPPED));
        return new TestRun(counts.failed() > 0 ? 1 : 0, false, null, 1, "", new TestReport(counts, tests), false);
    }

    private static VerificationOptions withKnownFailures(String names) {
        return new VerificationOptions(false, DEFAULT.timeout(), true, false, new KnownFailures(names));
    }

    private static VerificationResult decide(
            TestRun baseline, TestRun patched, TestRun original, VerificationOptions options) {
        return new VerdictRules(new VerdictRules.Runs(baseline, patched, original, false, List.of()), options)
                .buildResult(List.of(), List.of());
    }
}
