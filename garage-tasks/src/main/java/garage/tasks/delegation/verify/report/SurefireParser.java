package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;

import java.util.regex.Pattern;

/** Parses the output of Surefire and Failsafe, which names only failures. Names have the form {@code package.Class.method}. */
final class SurefireParser implements RunnerParser {
    /** A time stamp or a thread name may precede the level. */
    private static final Pattern LOG_LEVEL =
            Pattern.compile("(?:[\\d\\[][^ ]{0,40} ){0,3}?\\[(?:INFO|WARNING|WARN|ERROR)] ?");

    private static final Pattern SUMMARY = Pattern.compile(
            "Tests run: (\\d{1,9}), Failures: (\\d{1,9}), Errors: (\\d{1,9}), Skipped: (\\d{1,9})(?:, Flakes: \\d++)?");
    private static final Pattern JUNIT4_NAME = Pattern.compile("([^(]++)\\(([\\w.$]++)\\)");

    private final RunCollector collector;
    private TestRun run;
    private String testClass = "";
    private boolean inResults;
    private boolean inFlakes;

    SurefireParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    /** Whether the JUnit Platform reports a failure outside any test method under {@code name}. */
    static boolean isClassLevelFailure(String name) {
        return name.endsWith("initializationError") || name.endsWith("executionError") || name.endsWith("All>");
    }

    @Override
    public void parseLine(String line) {
        var level = LOG_LEVEL.matcher(line);
        boolean hasLevel = level.lookingAt();
        String message = hasLevel ? line.substring(level.end()) : line;
        if (message.equals(" T E S T S")) {
            run.markHeader();
        } else if (message.equals("Results:") || message.equals("Results :")) {
            inResults = true;
        } else if (hasLevel && (message.equals("No tests to run.") || message.equals("Tests are skipped."))) {
            collector.addEmptyRun();
        } else if (message.startsWith("Tests run: ")) {
            parseCounts(message, hasLevel);
        } else if (message.endsWith("<<< FAILURE!") || message.endsWith("<<< ERROR!")) {
            parseFailure(message);
        } else if (message.equals("Flakes:")) {
            inFlakes = true;
        } else if (inFlakes && run.findResult(qualifyName(message)) != null) {
            run.putResult(qualifyName(message), PASSED);
        }
    }

    private void parseFailure(String message) {
        int end = message.indexOf(" Time elapsed");
        if (end > 0) {
            String name = qualifyName(
                    message.substring(0, end).replaceFirst(" --$", "").strip());
            run.putResult(name, FAILED).suite = name.equals(testClass) || isClassLevelFailure(name);
        }
    }

    /** Surefire 2 prints {@code method(Class)} for JUnit 4, and only the method for the JUnit Platform. */
    private String qualifyName(String name) {
        if (inFlakes ? run.findResult(name) != null : name.startsWith(testClass) && !testClass.isEmpty()) {
            return name;
        }
        var junit4 = JUNIT4_NAME.matcher(name);
        if (junit4.matches() && (junit4.group(2).equals(testClass) || name.startsWith(junit4.group(2)))) {
            return name.startsWith(junit4.group(2)) ? junit4.group(1) : junit4.group(2) + "." + junit4.group(1);
        }
        return testClass.isEmpty() || name.split("[({\\[]", 2)[0].contains(".") ? name : testClass + "." + name;
    }

    private void parseCounts(String message, boolean hasLevel) {
        var summary = SUMMARY.matcher(message);
        if (!summary.matches()) {
            int classIndex = message.lastIndexOf("- in ");
            testClass = classIndex < 0 ? "" : message.substring(classIndex + "- in ".length());
        } else if (inResults || hasLevel) {
            long failedCount = Long.parseLong(summary.group(2)) + Long.parseLong(summary.group(3));
            long skippedCount = Long.parseLong(summary.group(4));
            run.setSummary(TestCounts.of(
                    Long.parseLong(summary.group(1)) - failedCount - skippedCount, failedCount, skippedCount));
            if (!inResults && !run.hasHeader() && failedCount > 0) {
                run.markCountsInexact(); // With --quiet, the modules that pass print nothing.
            }
            run = collector.completeRun(run);
            inResults = false;
            inFlakes = false;
        }
    }
}
