package garage.tasks.delegation.verify.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Sums counts, and gives each test a unique name that is the same in every run. */
final class TestReportBuilder {
    static final Pattern DUPLICATE_SUFFIX = Pattern.compile(" #\\d{1,9}$");

    private static final Pattern LOOPBACK_PORT = Pattern.compile("(localhost|127\\.0\\.0\\.1|\\[::1]):\\d{5}\\b");
    private static final Pattern TEMP_DIRECTORY = Pattern.compile("(?<![\\w.])/tmp/[\\w.-]++");

    /** Parallel runners report in any order, so duplicates are numbered by status. Some runners name only failures. */
    private static final List<TestStatus> NUMBERING_ORDER =
            List.of(TestStatus.FAILED, TestStatus.PASSED, TestStatus.SKIPPED);

    private record NamedResult(String name, TestStatus status, boolean suite) {}

    private final List<NamedResult> results = new ArrayList<>();
    private TestCounts counts = TestCounts.ZERO;
    private boolean exactCounts = true;

    void addCounts(TestCounts added, boolean exact) {
        counts = counts.plus(added);
        exactCounts &= exact;
    }

    void addTest(String name, TestStatus status, boolean suite) {
        String stableName = LOOPBACK_PORT.matcher(name.strip()).replaceAll("$1:PORT");
        results.add(new NamedResult(TEMP_DIRECTORY.matcher(stableName).replaceAll("/tmp/DIR"), status, suite));
    }

    TestReport build() {
        results.sort(Comparator.comparing(NamedResult::name)
                .thenComparing(NamedResult::suite)
                .thenComparingInt(result -> NUMBERING_ORDER.indexOf(result.status())));
        var tests = new TreeMap<String, TestStatus>();
        Set<String> suiteNames = new HashSet<>();
        var occurrences = new HashMap<String, Integer>();
        for (NamedResult result : results) {
            String name = result.name();
            while (tests.putIfAbsent(name, result.status()) != null) {
                name = result.name() + " #" + (occurrences.merge(result.name(), 1, Integer::sum) + 1);
            }
            if (result.suite()) {
                suiteNames.add(name);
            }
        }
        return new TestReport(counts, tests, suiteNames, exactCounts);
    }
}
