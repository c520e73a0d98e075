package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.RunnerParser.sumCounts;
import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses Vitest's default and verbose reporters. Names have the form {@code file > suite > test}. */
final class VitestParser implements RunnerParser {
    private static final String SYMBOLS = "✓×❯↓□";
    private static final String FAILURE_HEADING = " FAIL  ";
    private static final Pattern FILE_STATISTICS =
            Pattern.compile(" \\(\\d++(?: tests?[^()]{0,80})?\\)(?: \\d.{0,40})?$");
    private static final Pattern TEST_STATISTICS =
            Pattern.compile("(?: \\d++ms)?(?: \\((?:retry|repeat) x\\d++\\)){0,2}(?: \\d++ MB heap used)?$");
    private static final Pattern SUMMARY = Pattern.compile(" *+(Test Files|Tests|Errors) {2}(\\d.*+|no tests)");

    /** A line of the listing. It is a suite if the next one is indented further. */
    private record ListingLine(int indent, char symbol, String text) {}

    private final RunCollector collector;
    private final SuitePath path = new SuitePath();
    private TestRun run;
    private @Nullable ListingLine pending;
    private boolean inFailures;
    private boolean inFailedSuites;
    private int suiteFailureCount;
    private long failedFileCount = -1;

    VitestParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        int indent = RunnerParser.measureIndent(line);
        boolean isListing =
                indent % 2 == 1 && line.startsWith(" ", indent + 1) && SYMBOLS.indexOf(line.charAt(indent)) >= 0;
        if (pending != null) {
            addListingLine(pending, isListing && indent > pending.indent());
            pending = null;
        }
        if (line.startsWith(" RUN  v")) {
            finish();
            run.markHeader();
        } else if (line.startsWith("No test files found, exiting with code ")) {
            collector.addEmptyRun();
        } else if (line.startsWith("⎯")) {
            inFailures = true;
            inFailedSuites = line.contains(" Failed Suites ") || (inFailedSuites && !line.contains(" Failed Tests "));
        } else if (inFailures && line.startsWith(FAILURE_HEADING)) {
            parseFailureHeading(line.substring(FAILURE_HEADING.length()));
        } else if (isListing && !inFailures && run.hasHeader() && !run.hasSummary()) {
            pending = new ListingLine(indent, line.charAt(indent), line.substring(indent + 2));
        } else {
            parseSummary(line);
        }
    }

    private void addListingLine(ListingLine line, boolean hasChildren) {
        String text = line.text().strip();
        boolean isFile = line.indent() == 1 && !text.contains(SuitePath.SEPARATOR);
        if (hasChildren || isFile) {
            path.openSuite(
                    line.indent(),
                    FILE_STATISTICS.matcher(text).replaceFirst("").strip());
        } else if (line.symbol() != '×' && line.symbol() != '❯') { // Failures are named by their headings.
            String name = TEST_STATISTICS.matcher(text).replaceFirst("");
            run.addResult(path.qualifyName(line.indent(), name), line.symbol() == '✓' ? PASSED : SKIPPED);
        }
    }

    private void parseFailureHeading(String title) {
        int pathIndex = inFailedSuites ? title.lastIndexOf(" [ ") : -1;
        String name = (pathIndex < 0 ? title : title.substring(0, pathIndex)).strip();
        TestRun.Result existing = run.findResult(name);
        if (existing == null || existing.status != FAILED) {
            run.addResult(name, FAILED).suite = inFailedSuites;
            suiteFailureCount += inFailedSuites ? 1 : 0;
        }
    }

    private void parseSummary(String line) {
        var summary = SUMMARY.matcher(line);
        if (!summary.matches()) {
            return;
        }
        var counts = RunnerParser.parseCounts(summary.group(2));
        if (summary.group(1).equals("Test Files")) {
            if (run.hasSummary()) {
                finish();
            }
            failedFileCount = sumCounts(counts, "failed");
        } else if (summary.group(1).equals("Tests") && failedFileCount >= 0) {
            long failedCount = sumCounts(counts, "failed") + (failedFileCount > 0 ? suiteFailureCount : 0);
            run.setSummary(TestCounts.of(
                    sumCounts(counts, "passed"),
                    Math.max(failedCount, failedFileCount),
                    sumCounts(counts, "skipped", "todo", "expected fail")));
            failedFileCount = -1;
        } else if (summary.group(1).equals("Errors") && run.hasSummary()) {
            run.putSuiteFailure("unhandled errors");
            run.addToSummary(FAILED, 1);
        }
    }

    @Override
    public void finish() {
        run = collector.completeRun(run);
        inFailures = false;
        inFailedSuites = false;
        suiteFailureCount = 0;
    }
}
