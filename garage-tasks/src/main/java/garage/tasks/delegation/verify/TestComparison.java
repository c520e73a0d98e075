package garage.tasks.delegation.verify;

import static java.util.Objects.requireNonNullElse;

import garage.tasks.delegation.verify.report.TestStatus;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Compares a run of the tests with the baseline, by name where both runs name every test, and otherwise by count. */
final class TestComparison {
    private final Map<String, TestStatus> before;
    private final Map<String, TestStatus> after;
    private final Set<String> removed = new TreeSet<>();
    private final Set<String> added = new TreeSet<>();
    private final Set<String> fixed = new TreeSet<>();
    private boolean hasUnnamedRemovals;

    /** @param baseline null if there is none */
    TestComparison(@Nullable TestRun baseline, TestRun run) {
        // A baseline that was cut short shows nothing about the tests that it did not reach.
        var baselineReport = baseline == null || baseline.stopReason() != null ? null : baseline.report();
        var report = run.report();
        before = baselineReport == null ? Map.of() : baselineReport.tests();
        after = report == null ? Map.of() : report.tests();
        if (baseline == null || baselineReport == null) {
            return;
        }
        if (report == null) {
            hasUnnamedRemovals = baselineReport.counts().executed() > 0;
        } else if (baseline.isXmlReport() == run.isXmlReport()
                && baselineReport.namesAllTests()
                && report.namesAllTests()) {
            compareNames(baselineReport.suiteNames());
        } else {
            int baselineCount = baselineReport.counts().executed()
                    - baselineReport.suiteNames().size();
            hasUnnamedRemovals = (baselineReport.exactCounts() && report.exactCounts())
                    ? report.counts().executed() < baselineCount
                    : run.executedNothing() && baselineCount > 0;
            compareFailures(baseline.isXmlReport() == run.isXmlReport()
                    || report.counts().failed() == 0);
        }
    }

    Set<String> getFixed() {
        return fixed;
    }

    Set<String> getAdded() {
        return added;
    }

    Set<String> getRemoved() {
        return removed;
    }

    /** Whether tests no longer run, though the output does not say which. */
    boolean hasUnnamedRemovals() {
        return hasUnnamedRemovals;
    }

    boolean hasFailedAtBaseline(String testName) {
        return before.get(testName) == TestStatus.FAILED;
    }

    private void compareNames(Set<String> suiteNames) {
        after.keySet().stream().filter(name -> !before.containsKey(name)).forEach(added::add);
        // Some names hold a line number or a generated value, so a new name may be an old test's.
        var addedByShape = new HashMap<String, Deque<String>>();
        added.forEach(name -> addedByShape
                .computeIfAbsent(maskNumbers(name), _ -> new ArrayDeque<>())
                .add(name));
        new TreeMap<>(before).forEach((name, statusBefore) -> {
            var status = after.get(name);
            var candidates = status != null ? null : addedByShape.get(maskNumbers(name));
            if (candidates != null && !candidates.isEmpty()) {
                String newName = candidates.removeFirst();
                added.remove(newName);
                status = after.get(newName);
            }
            if (status == null && suiteNames.contains(name)) {
                status = TestStatus.PASSED; // The file that failed to load is now reported by its tests.
            }
            recordChange(name, statusBefore, status == null ? TestStatus.SKIPPED : status);
        });
    }

    /** A run that names only its failures has passed the others, unless it has lost tests. */
    private void compareFailures(boolean absentMeansPassed) {
        before.forEach((name, statusBefore) -> {
            var status = after.get(name);
            if (status != null || (absentMeansPassed && !hasUnnamedRemovals)) {
                recordChange(name, statusBefore, requireNonNullElse(status, TestStatus.PASSED));
            }
        });
    }

    private void recordChange(String name, TestStatus statusBefore, TestStatus status) {
        if (statusBefore != TestStatus.SKIPPED && status == TestStatus.SKIPPED) {
            removed.add(name);
        } else if (statusBefore == TestStatus.FAILED && status == TestStatus.PASSED) {
            fixed.add(name);
        }
    }

    private static String maskNumbers(String name) {
        return name.replaceAll("\\d++", "0");
    }
}
