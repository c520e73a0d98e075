package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.RunnerParser.sumCounts;
import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses pytest's output at any verbosity, with or without xdist. Names are node IDs. */
final class PytestParser implements RunnerParser {
    private static final String OUTCOME = "(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)";
    private static final Pattern SECTION = Pattern.compile("=++ (.+) =++");
    private static final Pattern SUMMARY = Pattern.compile(
            "(no tests ran|\\d++ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)[\\w ,]{0,200})"
                    + " in [\\d.]++(?:s| seconds)(?: \\([\\w:, ]++\\))?");
    private static final Pattern PROGRESS = Pattern.compile("([.FEsxX]++) ++\\[ *+(\\d++)%]");
    private static final Pattern NODE_ID_START = Pattern.compile("[^\\s:]++::");
    private static final Pattern TRAILING_OUTCOME = Pattern.compile("(?:^| )" + OUTCOME + "(?:$| \\(| ++\\[)");
    private static final Pattern LEADING_OUTCOME =
            RunnerParser.compilePattern("(?:\\[gw\\d++] (?:\\[[ \\d%/]++] )?)?" + OUTCOME + " ([^\\[].*+)");

    private enum Section {
        PROGRESS,
        DETAILS,
        SHORT_SUMMARY
    }

    private final RunCollector collector;
    private TestRun run;
    private Section section = Section.PROGRESS;
    private boolean summaryFramed;

    /** The test whose outcome follows its own output, with {@code -s} or live logging. */
    private @Nullable String runningTest;

    /** Sessions that a test started and that have not ended. */
    private int nestedSessionCount;

    /** Used if no summary follows, as with {@code -qq}. */
    private TestCounts progressCounts = TestCounts.ZERO;

    private boolean progressComplete;

    /** The summary counts a test twice if its teardown fails. */
    private int teardownErrorCount;

    private int repeatedFailureCount;
    private Set<String> failedTests = new HashSet<>();

    PytestParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        var heading = line.startsWith("=") ? SECTION.matcher(line) : null;
        String title = heading != null && heading.matches() ? heading.group(1) : null;
        var summary = SUMMARY.matcher(title == null ? line : title);
        if (summary.matches()) {
            parseSummary(RunnerParser.parseCounts(summary.group(1)), title != null);
        } else if ("test session starts".equals(title)) {
            startSession();
        } else if (nestedSessionCount > 0) {
            return;
        } else if (title != null) {
            parseSectionTitle(title);
        } else if (!parseProgress(line)) {
            parseSectionLine(line);
        }
    }

    private void startSession() {
        if (!run.hasSummary() && (run.hasHeader() || section == Section.DETAILS)) {
            nestedSessionCount++;
        } else {
            finish();
            run.markHeader();
        }
    }

    private void parseSectionTitle(String title) {
        if (title.equals("short test summary info")) {
            section = Section.SHORT_SUMMARY;
        } else if (title.matches("ERRORS|FAILURES|PASSES|XFAILURES|XPASSES|warnings summary")) {
            section = Section.DETAILS;
        }
    }

    private boolean parseProgress(String line) {
        var progress = PROGRESS.matcher(line);
        if (!progress.matches()) {
            return false;
        }
        if (run.hasSummary() || (progressComplete && section != Section.DETAILS)) {
            finish();
        }
        for (char symbol : progress.group(1).toCharArray()) {
            progressCounts = progressCounts.plus(
                    switch (symbol) {
                        case '.', 'X' -> PASSED;
                        case 'F', 'E' -> FAILED;
                        default -> SKIPPED;
                    },
                    1);
        }
        progressComplete = progress.group(2).equals("100");
        return true;
    }

    private void parseSectionLine(String line) {
        if (section == Section.DETAILS) {
            teardownErrorCount += line.startsWith("_") && line.contains("_ ERROR at teardown of ") ? 1 : 0;
        } else if (section == Section.SHORT_SUMMARY || line.startsWith("[gw")) {
            if (line.startsWith("SUBFAIL")) {
                run.markCountsInexact(); // The summary counts each failed subtest as a test.
            }
            var result = LEADING_OUTCOME.matcher(line);
            if (result.matches()) {
                addResult(removeMessage(result.group(2)), result.group(1));
            }
        } else if (run.hasHeader()) {
            parseVerboseLine(line);
        }
    }

    private void parseVerboseLine(String line) {
        if (NODE_ID_START.matcher(line).lookingAt()) {
            int end = findNodeIdEnd(line, " ");
            runningTest = line.substring(0, end);
            line = line.substring(end);
        }
        if (runningTest != null) {
            var outcome = TRAILING_OUTCOME.matcher(line);
            // "<- file" follows the ID of an inherited test.
            if (line.startsWith(" <- ") ? outcome.find() : outcome.lookingAt()) {
                addResult(runningTest, outcome.group(1));
                runningTest = null;
            }
        }
    }

    private void addResult(String nodeId, String outcome) {
        TestStatus status = switch (outcome) {
            case "PASSED", "XPASS" -> PASSED;
            case "FAILED", "ERROR" -> FAILED;
            default -> SKIPPED;
        };
        if (status == FAILED
                && section == Section.SHORT_SUMMARY
                && collector.getBudget().tryReserve(nodeId)) {
            repeatedFailureCount += failedTests.add(nodeId) ? 0 : 1;
        }
        TestRun.Result existing = run.findResult(nodeId);
        if (existing == null || existing.status != FAILED) {
            run.putResult(nodeId, status).suite = !nodeId.contains("::");
        }
    }

    private static String removeMessage(String text) {
        return text.substring(0, findNodeIdEnd(text, " - "));
    }

    /** Returns the index of the first {@code delimiter} outside the parameters, which are in square brackets. */
    private static int findNodeIdEnd(String text, String delimiter) {
        int end = text.indexOf(delimiter);
        int parametersStart = text.indexOf('[');
        if (parametersStart >= 0 && parametersStart < end) {
            int parametersEnd = text.indexOf("]" + delimiter, parametersStart);
            if (delimiter.equals(" ")) {
                var outcome = TRAILING_OUTCOME.matcher(text);
                if (outcome.find(parametersStart) && text.charAt(outcome.start() - 1) == ']') {
                    return outcome.start();
                }
            }
            end = parametersEnd < 0 ? -1 : parametersEnd + 1;
        }
        return end < 0 ? text.length() : end;
    }

    /** pytest frames its summary with "=" exactly if it printed a header. A test may print a summary before the real one. */
    private void parseSummary(Map<String, Long> counts, boolean framed) {
        if (nestedSessionCount > 0) {
            nestedSessionCount -= framed ? 1 : 0;
            return;
        }
        if (run.hasSummary() && !(summaryFramed && (framed || !run.hasHeader()))) {
            finish();
        } else if (!run.hasSummary() && run.hasHeader() && !framed) {
            return;
        }
        summaryFramed = framed;
        if (section == Section.SHORT_SUMMARY) {
            section = Section.DETAILS;
        }
        run.setSummary(removeDoubleCounts(TestCounts.of(
                sumCounts(counts, "passed", "xpassed"),
                sumCounts(counts, "failed", "error", "errors"),
                sumCounts(counts, "skipped", "xfailed"))));
    }

    private TestCounts removeDoubleCounts(TestCounts counts) {
        if (counts.failed() == 0) {
            return counts;
        }
        int failedTwice = Math.min(repeatedFailureCount, teardownErrorCount);
        return TestCounts.of(
                (long) counts.passed() - (teardownErrorCount - failedTwice),
                Math.max(1, counts.failed() - failedTwice),
                counts.skipped());
    }

    @Override
    public void finish() {
        if (!run.hasSummary() && progressComplete && !run.hasHeader()) {
            run.setSummary(removeDoubleCounts(progressCounts));
        }
        if (!failedTests.isEmpty()) {
            run.removeResults(result -> result.status == FAILED
                    && result.name.length() < NameBudget.MAX_NAME_LENGTH - 1
                    && !failedTests.contains(result.name));
        }
        run = collector.completeRun(run);
        section = Section.PROGRESS;
        runningTest = null;
        progressCounts = TestCounts.ZERO;
        progressComplete = false;
        teardownErrorCount = 0;
        repeatedFailureCount = 0;
        failedTests = new HashSet<>();
    }
}
