package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.RunnerParser.sumCounts;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Parses the consecutive counter lines that end both the spec and the TAP output of node:test. */
final class NodeSummary {
    private static final Pattern TEST_FILE = Pattern.compile("\\S+\\.[cm]?[jt]sx?");

    private final String marker;
    private final Pattern counter;
    private final Map<String, Long> counts = new HashMap<>();

    /** {@code marker} is the symbol before each counter. */
    NodeSummary(String marker) {
        this.marker = marker;
        counter = Pattern.compile(marker + " (tests|suites|pass|fail|cancelled|skipped|skip|todo) ++(\\d{1,9})");
    }

    /** node:test reports a file as one test if the file fails outside its tests, or declares none. */
    static boolean isTestFile(String name) {
        return TEST_FILE.matcher(name).matches();
    }

    /** Returns true if {@code line} is a counter, and updates the summary of {@code run} once it has enough of them. */
    boolean parseCounter(String line, TestRun run) {
        var match = line.startsWith(marker) ? counter.matcher(line) : null;
        if (match == null || !match.matches()) {
            counts.clear();
            return false;
        }
        counts.put(match.group(1), Long.valueOf(match.group(2)));
        if (counts.containsKey("tests") && counts.containsKey("pass")) {
            run.setSummary(TestCounts.of(
                    sumCounts(counts, "pass"),
                    sumCounts(counts, "fail", "cancelled"),
                    sumCounts(counts, "skipped", "skip", "todo")));
        }
        return true;
    }
}
