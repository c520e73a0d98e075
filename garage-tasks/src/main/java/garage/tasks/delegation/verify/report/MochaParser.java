package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Parses Mocha's spec reporter, and the epilogue that its other reporters share. Names have the form {@code suite > test}. */
final class MochaParser implements RunnerParser {
    private static final Pattern PASSING = Pattern.compile(" *+(\\d{1,9}) passing(?: \\(\\d++[a-z]{1,2}\\))?");
    private static final Pattern OTHER_COUNT = Pattern.compile(" *+(\\d{1,9}) (pending|failing)");
    private static final Pattern RESULT = RunnerParser.compilePattern("([✔✓-]|\\d++\\)) (.*+)");
    private static final Pattern DURATION = Pattern.compile(" \\(\\d++ms\\)$");
    private static final Pattern HOOK =
            Pattern.compile("\"(?:before|after) (?:all|each)\" hook|Uncaught error outside test");
    private static final int MAX_TITLE_PARTS = 32;

    private final RunCollector collector;
    private final SuitePath path = new SuitePath();
    private TestRun run;
    private boolean inCounts;
    private boolean inPrintedObject;

    /** The lines of the failure title that the epilogue is printing: one for each suite, then the test. */
    private final List<String> titleParts = new ArrayList<>();

    private int namedFailureCount;

    MochaParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        if (inCounts) {
            var count = OTHER_COUNT.matcher(line);
            if (count.matches()) {
                run.addToSummary(count.group(2).equals("pending") ? SKIPPED : FAILED, Integer.parseInt(count.group(1)));
                return;
            }
            inCounts = false;
        }
        var passing = PASSING.matcher(line);
        if (passing.matches()) {
            if (run.hasSummary()) {
                finish();
            }
            run.setSummary(new TestCounts(Integer.parseInt(passing.group(1)), 0, 0));
            inCounts = true;
        } else if (run.hasSummary()) {
            parseEpilogueLine(line);
        } else {
            parseListingLine(line);
        }
    }

    private void parseListingLine(String line) {
        int indent = RunnerParser.measureIndent(line);
        if (indent == 0) {
            inPrintedObject = line.endsWith("{") || line.endsWith("[");
            return;
        }
        if (indent % 2 == 1) {
            return;
        }
        String text = line.substring(indent);
        var result = RESULT.matcher(text);
        if (result.matches()) {
            inPrintedObject = false;
            // Failures are named by the epilogue. A line of a diff also starts with "-".
            boolean isDiffLine = result.group(1).equals("-") && indent > 2 && !path.hasSuiteAt(indent - 2);
            if (!result.group(1).endsWith(")") && !isDiffLine) {
                String name = DURATION.matcher(result.group(2)).replaceFirst("");
                run.addResult(path.qualifyName(indent, name), result.group(1).equals("-") ? SKIPPED : PASSED);
            }
        } else if (text.startsWith("at ") && (text.contains(":") || text.endsWith(")") || text.endsWith("{"))) {
            inPrintedObject = text.endsWith("{"); // A stack frame, which the error's properties may follow.
        } else if (!inPrintedObject) {
            path.openSuite(indent, text);
        }
    }

    private void parseEpilogueLine(String line) {
        if (!titleParts.isEmpty()) {
            if (RunnerParser.measureIndent(line) == 5 + 2 * titleParts.size() && titleParts.size() < MAX_TITLE_PARTS) {
                titleParts.add(line.strip());
                return;
            }
            addFailure();
        }
        String number = "  " + (namedFailureCount + 1) + ") ";
        if (namedFailureCount >= run.getSummary().failed()) {
            finish();
        } else if (line.startsWith(number)) {
            titleParts.add(line.substring(number.length()));
        }
    }

    private void addFailure() {
        String title = String.join(SuitePath.SEPARATOR, titleParts).replaceFirst(":$", "");
        run.addResult(title, FAILED).suite = HOOK.matcher(title).find();
        namedFailureCount++;
        titleParts.clear();
    }

    @Override
    public void finish() {
        if (!titleParts.isEmpty()) {
            addFailure();
        }
        run = collector.completeRun(run);
        namedFailureCount = 0;
        path.closeSuites(0);
    }
}
