package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;

/** Parses the spec reporter of node:test. Names have the form {@code suite > test}; the reporter does not print the file. */
final class NodeSpecParser implements RunnerParser {
    private static final String SYMBOLS = "▶✔✖﹣⚠";
    private static final Pattern NAME_SUFFIX =
            RunnerParser.compilePattern(" \\([\\d.]++ms\\)(?: \\([^()]{1,40}\\))?(?: # (.*+))?$| # (SKIP|TODO)$");

    private final RunCollector collector;
    private final NodeSummary summary = new NodeSummary("ℹ");
    private final SuitePath path = new SuitePath();
    private TestRun run;

    /** The unqualified names under "failing tests", which follows the summary. */
    private Set<String> confirmedFailures = new HashSet<>();

    /** Bit n is set if a result indented by n levels failed since its parent was opened. */
    private long failedLevels;

    private boolean afterLocation;

    NodeSpecParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        if (run.hasSummary() && line.startsWith("ℹ tests ")) {
            finish();
        }
        int indent = RunnerParser.measureIndent(line);
        if (!summary.parseCounter(line, run)
                && line.startsWith(" ", indent + 1)
                && SYMBOLS.indexOf(line.charAt(indent)) >= 0
                && !line.equals("✖ failing tests:")) {
            parseResult(indent, line.charAt(indent), line.substring(indent + 2));
        }
        afterLocation = line.startsWith("test at ");
    }

    private void parseResult(int indent, char symbol, String text) {
        var suffix = NAME_SUFFIX.matcher(text);
        boolean hasSuffix = suffix.find();
        String name = hasSuffix ? text.substring(0, suffix.start()) : text;
        if (run.hasSummary()) {
            if (afterLocation && collector.getBudget().tryReserve(name)) {
                confirmedFailures.add(name);
            }
            if (afterLocation || indent > 0) {
                return;
            }
            finish();
        }
        long childLevel = 1L << Math.min(indent / 2 + 1, Long.SIZE - 1);
        if (symbol == '▶') {
            // Node 20 also closes a suite with this symbol, and adds the duration.
            if (hasSuffix && path.isOpen(indent, name)) {
                path.closeSuites(indent);
            } else {
                path.openSuite(indent, text);
            }
            failedLevels &= childLevel - 1;
            return;
        }
        boolean hasDirective = hasSuffix
                && (suffix.group(1) != null || suffix.group(2) != null)
                && !"EXPECTED FAILURE".equals(suffix.group(1));
        TestStatus status = hasDirective ? SKIPPED : symbol == '✔' ? PASSED : symbol == '✖' ? FAILED : SKIPPED;
        TestRun.Result result = run.addResult(path.qualifyName(indent, name), status);
        if (path.isOpen(indent, name)) {
            path.closeSuites(indent);
            result.hasChildren = true;
            // A parent that fails although no child did has a hook that throws.
            result.suite = status == FAILED && (failedLevels & childLevel) == 0;
        } else {
            result.suite = indent == 0 && NodeSummary.isTestFile(name);
        }
        if (status == FAILED) {
            failedLevels |= childLevel >>> 1;
        }
    }

    @Override
    public void finish() {
        if (!confirmedFailures.isEmpty()) {
            run.removeResults(result -> result.status == FAILED && !result.hasChildren && !isConfirmed(result.name));
        }
        run.setReconciler(NodeSpecParser::removeSuites);
        run = collector.completeRun(run);
        confirmedFailures = new HashSet<>();
        path.closeSuites(0);
    }

    /** The summary counts tests with subtests, and no suites: if it counts every parent of a status, they are all tests. */
    private static void removeSuites(TestRun run) {
        TestCounts listed = run.countResults();
        TestCounts counted = run.getSummary();
        run.removeResults(result -> result.hasChildren
                && !result.suite
                && listed.getCount(result.status) > counted.getCount(result.status));
        long hookFailureCount = run.getResults().stream()
                .filter(result -> result.hasChildren && result.suite)
                .count();
        TestCounts remaining = run.countResults();
        run.addToSummary(FAILED, Math.clamp((long) remaining.failed() - counted.failed(), 0, (int) hookFailureCount));
        // A skipped suite is printed as a skipped test is.
        run.addToSummary(SKIPPED, Math.max(0, remaining.skipped() - counted.skipped()));
    }

    private boolean isConfirmed(String qualifiedName) {
        if (qualifiedName.length() >= NameBudget.MAX_NAME_LENGTH - 1 || confirmedFailures.contains(qualifiedName)) {
            return true;
        }
        for (int index = qualifiedName.indexOf(SuitePath.SEPARATOR);
                index >= 0;
                index = qualifiedName.indexOf(SuitePath.SEPARATOR, index + 1)) {
            if (confirmedFailures.contains(qualifiedName.substring(index + SuitePath.SEPARATOR.length()))) {
                return true;
            }
        }
        return false;
    }
}
