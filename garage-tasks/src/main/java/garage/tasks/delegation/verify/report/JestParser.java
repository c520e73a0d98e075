package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.RunnerParser.sumCounts;
import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.Map;
import java.util.regex.Pattern;

/** Parses Jest's default and verbose output. Names have the form {@code file > suite > test}. */
final class JestParser implements RunnerParser {
    private static final Pattern FILE_HEADER = RunnerParser.compilePattern(" ?(PASS|FAIL) ++(\\S.*+)");
    private static final Pattern FILE_STATISTICS = Pattern.compile(" \\(\\d[\\w ,.]{1,60}\\)$");
    private static final Pattern RESULT = RunnerParser.compilePattern("(✓|✕|○ skipped|✎ todo) (.*+)");
    private static final Pattern DURATION = Pattern.compile(" \\([\\d.]++ ?m?s\\)$");
    private static final Pattern TEST_SUMMARY = Pattern.compile("Tests: ++(?:\\d++ [a-z]++, ){0,5}\\d++ total");
    private static final String FAILURE_HEADING = "  ● ";

    private final RunCollector collector;
    private final SuitePath path = new SuitePath();
    private TestRun run;
    private Map<String, Long> fileCounts = Map.of();
    private String file = "";
    private int fileHeaderCount;
    private int suiteFailureCount;
    private boolean fileFailed;
    private boolean inListing;
    private boolean inRepeatedFailures;

    JestParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        if (line.startsWith("No tests found, exiting with code ")) {
            collector.addEmptyRun();
        } else if (line.startsWith("Test Suites: ")) {
            fileCounts = RunnerParser.parseCounts(line);
        } else if (line.startsWith("Tests: ") && TEST_SUMMARY.matcher(line).matches()) {
            completeRun(RunnerParser.parseCounts(line));
        } else if (line.equals("Summary of all failing tests")) {
            inRepeatedFailures = true;
        } else if (!inRepeatedFailures) {
            parseFileOutput(line);
        }
    }

    private void parseFileOutput(String line) {
        var header = FILE_HEADER.matcher(line);
        if (header.matches()) {
            run.markHeader();
            fileHeaderCount++;
            file = FILE_STATISTICS.matcher(header.group(2)).replaceFirst("").replaceFirst("^\\./", "");
            fileFailed = header.group(1).equals("FAIL");
            path.openSuite(0, file);
            inListing = true;
        } else if (line.startsWith(FAILURE_HEADING)) {
            inListing = false;
            parseFailureHeading(line.substring(FAILURE_HEADING.length()));
        } else if (inListing && line.startsWith("  ")) {
            parseListingLine(RunnerParser.measureIndent(line), line.stripLeading());
        } else {
            inListing = false;
        }
    }

    private void parseFailureHeading(String title) {
        if (!fileFailed || title.equals("Console") || title.startsWith("Cannot log after tests are done")) {
            return;
        }
        if (!title.equals("Test suite failed to run")) {
            run.putResult(file + SuitePath.SEPARATOR + title.replace(" › ", SuitePath.SEPARATOR), FAILED);
        } else if (run.findResult(file) == null) {
            run.putSuiteFailure(file);
            suiteFailureCount++;
        }
    }

    private void parseListingLine(int indent, String text) {
        var result = RESULT.matcher(text);
        if (!result.matches()) {
            path.openSuite(indent, text);
            return;
        }
        TestStatus status = switch (result.group(1)) {
            case "✓" -> PASSED;
            case "✕" -> FAILED;
            default -> SKIPPED;
        };
        run.addResult(path.qualifyName(indent, DURATION.matcher(result.group(2)).replaceFirst("")), status);
    }

    private void completeRun(Map<String, Long> counts) {
        // A file that fails to load is counted under "Test Suites" only.
        long failedFileCount = sumCounts(fileCounts, "failed");
        long failedCount = sumCounts(counts, "failed") + Math.min(suiteFailureCount, failedFileCount);
        run.setSummary(TestCounts.of(
                sumCounts(counts, "passed"),
                Math.max(failedCount, failedFileCount),
                sumCounts(counts, "skipped", "todo")));
        if (fileHeaderCount > sumCounts(fileCounts, "total")) {
            run.clearHeader();
        }
        run = collector.completeRun(run);
        fileCounts = Map.of();
        fileHeaderCount = 0;
        suiteFailureCount = 0;
        fileFailed = false;
        inRepeatedFailures = false;
    }
}
