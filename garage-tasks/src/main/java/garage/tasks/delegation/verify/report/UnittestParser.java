package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.RunnerParser.sumCounts;
import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.HashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the default and verbose output of Python's unittest. Names have the form {@code module.Class.method}. */
final class UnittestParser implements RunnerParser {
    private static final String DESCRIPTION = "([\\w.]++) \\(([\\w.]++)\\)";
    private static final Pattern TEST_START =
            Pattern.compile(DESCRIPTION + "(?:$| \\.\\.\\.)", Pattern.UNICODE_CHARACTER_CLASS);
    private static final Pattern FAILURE_HEADING =
            Pattern.compile("(?:FAIL|ERROR|UNEXPECTED SUCCESS): " + DESCRIPTION, Pattern.UNICODE_CHARACTER_CLASS);
    private static final Pattern SKIP = Pattern.compile("(?:^| \\.\\.\\. )(?:skipped ['\"]|expected failure$)");
    private static final Pattern FIXTURE = Pattern.compile("(?:setUp|tearDown)(?:Class|Module)");
    private static final Pattern PROGRESS = Pattern.compile("[.FEsxu]++");
    private static final Pattern RUN_COUNT = Pattern.compile("Ran (\\d{1,9}) tests? in [\\d.]++s");
    private static final Pattern OUTCOME = Pattern.compile("(OK|FAILED|NO TESTS RAN)(?: \\(([a-z =,\\d]{1,200})\\))?");
    private static final Pattern OUTCOME_COUNT = Pattern.compile("([a-z][a-z ]{0,40}+)=(\\d{1,9})");
    private static final String FAILURE_SEPARATOR = "=".repeat(70);
    private static final String SUMMARY_SEPARATOR = "-".repeat(70);

    private final RunCollector collector;
    private TestRun run;
    private TestRun.@Nullable Result runningTest;
    private String previousLine = "";
    private long runCount = -1;
    private long progressPassCount;

    /** Each failed subtest has a heading, and is counted in the outcome line but not in {@code runCount}. */
    private int repeatedFailureCount;

    /** A failed class or module fixture is not in {@code runCount} either. */
    private int fixtureFailureCount;

    UnittestParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        if (line.isEmpty()) {
            return;
        }
        if (runCount >= 0) {
            parseOutcome(line);
            runCount = -1;
        } else if (line.equals(FAILURE_SEPARATOR) || line.equals(SUMMARY_SEPARATOR)) {
            if (PROGRESS.matcher(previousLine).matches()) {
                progressPassCount =
                        previousLine.chars().filter(symbol -> symbol == '.').count();
            }
            runningTest = null;
        } else if (line.startsWith("Ran ")) {
            var count = RUN_COUNT.matcher(line);
            runCount = count.matches() ? Long.parseLong(count.group(1)) : -1;
        } else if (previousLine.equals(FAILURE_SEPARATOR) || line.startsWith("UNEXPECTED SUCCESS: ")) {
            parseFailureHeading(line);
        } else {
            parseVerboseLine(line);
        }
        previousLine = line;
    }

    /** A test that started has passed, unless it is reported as skipped or has a failure heading. */
    private void parseVerboseLine(String line) {
        var start = TEST_START.matcher(line);
        if (start.lookingAt()) {
            runningTest = FIXTURE.matcher(start.group(1)).matches()
                    ? null
                    : run.addResult(formatName(start.group(1), start.group(2)), PASSED);
        }
        if (runningTest != null && !line.startsWith("  ") && SKIP.matcher(line).find()) {
            runningTest.status = SKIPPED;
        }
    }

    private void parseFailureHeading(String line) {
        var heading = FAILURE_HEADING.matcher(line);
        if (!heading.lookingAt()) {
            return;
        }
        String name = formatName(heading.group(1), heading.group(2));
        boolean isFixture = FIXTURE.matcher(heading.group(1)).matches();
        TestRun.Result existing = run.findResult(name);
        if (existing != null && existing.status == FAILED) {
            repeatedFailureCount++;
        } else {
            fixtureFailureCount += isFixture ? 1 : 0;
            run.putResult(name, FAILED).suite = isFixture || name.startsWith("unittest.loader.");
        }
    }

    /** Python 3.11 and later include the method in the parentheses. */
    private static String formatName(String method, String qualifier) {
        return qualifier.endsWith("." + method) ? qualifier : qualifier + "." + method;
    }

    private void parseOutcome(String line) {
        var outcome = OUTCOME.matcher(line);
        if (!outcome.matches()) {
            return;
        }
        var counts = new HashMap<String, Long>();
        OUTCOME_COUNT
                .matcher(line)
                .results()
                .forEach(count -> counts.put(count.group(1), Long.valueOf(count.group(2))));
        long failedCount = outcome.group(1).equals("FAILED")
                ? Math.max(1, sumCounts(counts, "failures", "errors", "unexpected successes") - repeatedFailureCount)
                : 0;
        long skippedCount = sumCounts(counts, "skipped", "expected failures");
        long passedCount = runCount - Math.max(0, failedCount - fixtureFailureCount) - skippedCount;
        // A skipped fixture or subtest is in skippedCount but not in runCount, so the difference can be too low.
        long observedPassCount = Math.max(progressPassCount, run.countResults().passed());
        if (skippedCount > 0) {
            passedCount = Math.max(passedCount, Math.min(observedPassCount, runCount));
        }
        run.setSummary(TestCounts.of(passedCount, failedCount, skippedCount));
        run = collector.completeRun(run);
        runningTest = null;
        progressPassCount = 0;
        repeatedFailureCount = 0;
        fixtureFailureCount = 0;
    }
}
