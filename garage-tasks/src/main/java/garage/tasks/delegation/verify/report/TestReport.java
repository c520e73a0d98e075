package garage.tasks.delegation.verify.report;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The results of one or more test runs.
 *
 * @param tests the status of each test that the output names, which may be fewer than {@code counts} has. Tests that share
 *     a name are numbered ({@code name}, {@code name #2}): failed ones first, then passed, then skipped
 * @param suiteNames the keys of {@code tests} that identify a file, a hook or a package instead of one test. Such an entry
 *     disappears when the file loads or the hook passes, although no test was removed
 * @param exactCounts false if the runner does not print how many tests passed, so that {@code counts} cannot be compared
 *     with those of another run
 */
public record TestReport(
        TestCounts counts, Map<String, TestStatus> tests, Set<String> suiteNames, boolean exactCounts) {
    public TestReport {
        tests = Collections.unmodifiableMap(new LinkedHashMap<>(tests));
        suiteNames = Set.copyOf(suiteNames);
    }

    public TestReport(TestCounts counts, Map<String, TestStatus> tests) {
        this(counts, tests, Set.of(), true);
    }

    /** Sums {@code reports}. The names in the result do not depend on their order. */
    public static TestReport merge(List<TestReport> reports) {
        var builder = new TestReportBuilder();
        var budget = new NameBudget();
        for (TestReport report : reports) {
            builder.addCounts(report.counts, report.exactCounts);
            report.tests.forEach((name, status) -> {
                if (budget.tryReserve(name)) {
                    builder.addTest(report.removeDuplicateSuffix(name), status, report.suiteNames.contains(name));
                }
            });
        }
        return builder.build();
    }

    /** Whether {@code tests} has an entry for every test of the run. */
    public boolean namesAllTests() {
        return exactCounts && tests.size() == (long) counts.executed() + counts.skipped();
    }

    private String removeDuplicateSuffix(String name) {
        String baseName = TestReportBuilder.DUPLICATE_SUFFIX.matcher(name).replaceFirst("");
        return tests.containsKey(baseName) ? baseName : name;
    }
}
