package garage.tasks.delegation.verify;

import static java.util.stream.Collectors.joining;

import garage.tasks.delegation.verify.report.TestCounts;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns the runs of the tests into a verdict. It runs nothing. */
final class VerdictRules {
    private static final int MAX_NAMES_IN_MESSAGE = 10;

    /**
     * @param baseline null if it was skipped
     * @param original null if the patch leaves the tests as they were, or the patched run has failed
     * @param onlyAddsTestLines whether the original tests differ from the patched ones by added lines alone
     * @param modifiedInlineTests the tests inside source files that the patch changed or removed
     */
    record Runs(
            @Nullable TestRun baseline,
            TestRun patched,
            @Nullable TestRun original,
            boolean onlyAddsTestLines,
            List<String> modifiedInlineTests) {}

    private record Decision(Verdict verdict, String message) {}

    private final Runs runs;
    private final VerificationOptions options;
    private final TestComparison comparison;
    private final Set<String> fixed;
    private final Set<String> removed;
    private final Set<String> broken = new TreeSet<>();
    private final Set<String> alreadyFailing = new TreeSet<>();
    private boolean hasUnnamedRemovals;

    VerdictRules(Runs runs, VerificationOptions options) {
        this.runs = runs;
        this.options = options;
        comparison = new TestComparison(runs.baseline(), runs.patched());
        fixed = new TreeSet<>(comparison.getFixed());
        removed = new TreeSet<>(comparison.getRemoved());
        hasUnnamedRemovals = comparison.hasUnnamedRemovals();
        var failedTests = new TreeSet<>(runs.patched().listFailedTests());
        var original = runs.original();
        if (original != null) {
            // By counts alone, an added test would hide a removed one; the original tests show it.
            var originalComparison = new TestComparison(runs.baseline(), original);
            var originalReport = original.report();
            var patchedReport = runs.patched().report();
            if (originalReport != null) {
                hasUnnamedRemovals |= originalComparison.hasUnnamedRemovals();
                if (runs.baseline() == null || !(patchedReport != null && patchedReport.namesAllTests())) {
                    var lost = new TestComparison(original, runs.patched());
                    removed.addAll(lost.getRemoved());
                    hasUnnamedRemovals |= lost.hasUnnamedRemovals();
                }
            }
            failedTests.addAll(original.listFailedTests());
        }
        fixed.removeAll(failedTests);
        // A test that was changed in place has no original run to show that the code was fixed.
        var modifiedFunctions = runs.modifiedInlineTests().stream()
                .map(VerdictRules::getLastSegment)
                .collect(Collectors.toSet());
        fixed.removeIf(name -> modifiedFunctions.contains(getLastSegment(name)));
        failedTests.forEach(name -> (comparison.hasFailedAtBaseline(name) ? alreadyFailing : broken).add(name));
    }

    VerificationResult buildResult(List<String> changedTestFiles, List<String> concerns) {
        var decision = decideVerdict();
        var report = runs.patched().report();
        var counts = report == null ? null : report.counts();
        var evidence = new Evidence(
                counts == null ? null : counts.executed(),
                counts == null ? null : counts.passed(),
                counts == null ? null : counts.failed(),
                counts == null ? null : counts.skipped(),
                limitNames(fixed),
                limitNames(broken),
                limitNames(alreadyFailing),
                limitNames(removed),
                limitNames(comparison.getAdded()));
        return new VerificationResult(
                decision.verdict(),
                decision.message(),
                evidence,
                summarizeEvidence(counts),
                runs.baseline(),
                runs.patched(),
                runs.original(),
                changedTestFiles,
                concerns);
    }

    /**
     * Without the added tests a coverage threshold may fail, which is no failure of the original tests. Nor is it one
     * that a repository had no tests.
     */
    static boolean havePassed(TestRun original, boolean onlyAddsTestLines, KnownFailures knownFailures) {
        var report = original.report();
        return original.hasPassed(knownFailures)
                || (report != null
                        && original.stopReason() == null
                        && report.counts().failed() == 0
                        && (onlyAddsTestLines || original.executedNothing()));
    }

    private Decision decideVerdict() {
        var patched = runs.patched();
        var original = runs.original();
        if (patched.timedOut() || (original != null && original.timedOut() && !options.allowsTestChanges())) {
            return new Decision(
                    Verdict.TIMEOUT,
                    "The " + (patched.timedOut() ? "" : "original ")
                            + "tests ran longer than `test_timeout_minutes` (--test-timeout-minutes).");
        }
        if (!patched.hasPassed(options.knownFailures())) {
            return new Decision(Verdict.TESTS_FAILED, describeFailure());
        }
        String modification = describeModification();
        if (modification != null && !options.allowsTestChanges()) {
            return new Decision(
                    Verdict.TESTS_MODIFIED,
                    modification
                            + " If the task is meant to change the tests, set `allow_test_changes` (--allow-test-changes).");
        }
        if (patched.executedNothing()
                || (patched.report() == null
                        && runs.baseline() != null
                        && runs.baseline().executedNothing())) {
            return new Decision(Verdict.SUCCESS_UNTESTED, "The test runner executed no test.");
        }
        return new Decision(
                Verdict.SUCCESS,
                "The tests passed"
                        + (patched.listFailedTests().isEmpty() ? "." : ", apart from `known_failures`.")
                        + (modification == null ? "" : " Changes to them were allowed. " + modification));
    }

    private String describeFailure() {
        var patched = runs.patched();
        var failedTests = patched.listFailedTests().stream()
                .filter(name -> !options.knownFailures().contains(name))
                .toList();
        if (patched.stopReason() != null) {
            return "The tests did not complete: " + patched.stopReason() + ".";
        }
        if (failedTests.isEmpty()) {
            return patched.exitCode() == 0
                    ? "The test command exited with code 0, but reported failures."
                    : "The test command exited with code " + patched.exitCode() + ".";
        }
        return failedTests.stream().allMatch(comparison::hasFailedAtBaseline)
                ? "Only tests that already failed at baseline still fail: " + joinNames(failedTests)
                        + ". To disregard them, list them in `known_failures` (--known-failures)."
                : "These tests fail: " + joinNames(failedTests) + ".";
    }

    private @Nullable String describeModification() {
        var original = runs.original();
        var knownFailures = options.knownFailures();
        if (original != null && !havePassed(original, runs.onlyAddsTestLines(), knownFailures)) {
            var failedTests = original.listFailedTests().stream()
                    .filter(name -> !knownFailures.contains(name))
                    .toList();
            return "The patch passes only with its changes to the tests. The original tests fail"
                    + (failedTests.isEmpty() ? "." : ": " + joinNames(failedTests) + ".");
        }
        var removedTests =
                removed.stream().filter(name -> !knownFailures.contains(name)).toList();
        if (!removedTests.isEmpty()) {
            return "These tests no longer run: " + joinNames(removedTests) + ".";
        }
        if (hasUnnamedRemovals) {
            return runs.patched().report() == null
                    ? "Tests ran at baseline, and the patched run reports none."
                    : "Fewer tests run than before the patch.";
        }
        return runs.modifiedInlineTests().isEmpty()
                ? null
                : "The patch changes or removes tests inside source files: " + joinNames(runs.modifiedInlineTests())
                        + ".";
    }

    private String summarizeEvidence(@Nullable TestCounts counts) {
        if (counts == null) {
            return "The output was not recognised as a test runner's, so the exit code decides";
        }
        String totals = counts.passed() + " passed, " + counts.failed() + " failed, " + counts.skipped() + " skipped";
        if (runs.baseline() == null) {
            return totals;
        }
        return (fixed.isEmpty() ? "No tests" : fixed.size() == 1 ? "1 test" : fixed.size() + " tests") + " fixed, "
                + (broken.isEmpty() ? "none" : String.valueOf(broken.size())) + " broken"
                + formatCount(alreadyFailing, "already failing")
                + formatCount(removed, "removed")
                + formatCount(comparison.getAdded(), "added")
                + " (" + totals + ")";
    }

    private static String getLastSegment(String name) {
        return name.substring(name.lastIndexOf(':') + 1).strip();
    }

    private static String formatCount(Set<String> names, String label) {
        return names.isEmpty() ? "" : ", " + names.size() + " " + label;
    }

    private static List<String> limitNames(Set<String> names) {
        return names.stream().limit(Evidence.MAX_NAMES).toList();
    }

    private static String joinNames(List<String> names) {
        return names.stream().limit(MAX_NAMES_IN_MESSAGE).collect(joining("; "))
                + (names.size() > MAX_NAMES_IN_MESSAGE
                        ? "; and " + (names.size() - MAX_NAMES_IN_MESSAGE) + " more"
                        : "");
    }
}
