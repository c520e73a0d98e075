package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.RunnerParser.sumCounts;
import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Parses Gradle's plain console. Names have the form {@code Class > method()}. By default Gradle prints nothing for a test
 * task that passes: that counts as one passed test, and makes the counts inexact.
 */
final class GradleParser implements RunnerParser {
    private static final Pattern TASK = Pattern.compile("> Task (\\S++)(?: (\\S++))?");
    private static final Pattern TEST_TASK_NAME = Pattern.compile(
            "test|(?!clean|compile|generate|process|assemble|package|lint|javaPre|ktlint|checkstyle|pmd|spotbugs|detekt)\\w+Test");
    private static final Pattern SUMMARY =
            Pattern.compile("(\\d{1,9}) tests? completed(, \\d{1,9} failed(?:, \\d{1,9} skipped)?)");

    private static final class Task {
        final TestRun run;
        boolean isTestTask;
        String outcome = "";

        Task(TestRun run) {
            this.run = run;
        }
    }

    private final RunCollector collector;

    /** Gradle repeats a task's header when its output resumes. With {@code --quiet} there is none, and the path is empty. */
    private Map<String, Task> tasksByPath = new LinkedHashMap<>();

    private String taskPath = "";

    GradleParser(RunCollector collector) {
        this.collector = collector;
    }

    @Override
    public void parseLine(String line) {
        if (line.startsWith("> Task ")) {
            parseTaskHeader(line);
        } else if (line.startsWith("BUILD SUCCESSFUL") || line.startsWith("BUILD FAILED")) {
            finish();
        } else if (line.contains(" completed")) {
            parseSummary(line);
        }
        if (!line.startsWith(" ") && !line.startsWith(">") && line.contains(SuitePath.SEPARATOR)) {
            for (TestStatus status : TestStatus.values()) {
                if (line.endsWith(" " + status)) {
                    getCurrentTask().run.addResult(line.substring(0, line.lastIndexOf(' ')), status).suite =
                            SurefireParser.isClassLevelFailure(line.substring(0, line.lastIndexOf(' ')));
                }
            }
        }
    }

    private void parseTaskHeader(String line) {
        var header = TASK.matcher(line);
        if (!header.matches()) {
            return;
        }
        taskPath = NameBudget.truncateName(header.group(1));
        if (TEST_TASK_NAME
                .matcher(taskPath.substring(taskPath.lastIndexOf(':') + 1))
                .matches()) {
            Task task = getCurrentTask();
            task.isTestTask = true;
            task.outcome = header.group(2) == null ? task.outcome : header.group(2);
        }
    }

    private void parseSummary(String line) {
        var summary = SUMMARY.matcher(line);
        if (summary.matches()) {
            var counts = RunnerParser.parseCounts(summary.group(2));
            long passedCount = Long.parseLong(summary.group(1)) - sumCounts(counts, "failed", "skipped");
            TestRun run = getCurrentTask().run;
            run.setSummary(run.getSummary()
                    .plus(TestCounts.of(passedCount, sumCounts(counts, "failed"), sumCounts(counts, "skipped"))));
        }
    }

    private Task getCurrentTask() {
        String key = tasksByPath.containsKey(taskPath) || collector.getBudget().tryReserve(taskPath) ? taskPath : "";
        return tasksByPath.computeIfAbsent(key, _ -> new Task(new TestRun(collector)));
    }

    @Override
    public void finish() {
        tasksByPath.forEach(this::completeTask);
        tasksByPath = new LinkedHashMap<>();
        taskPath = "";
    }

    private void completeTask(String path, Task task) {
        TestRun run = task.run;
        if (path.isEmpty()) {
            run.markCountsInexact();
        } else if (!run.hasSummary() && (task.isTestTask || !run.getResults().isEmpty())) {
            // Gradle prints a summary whenever a test fails.
            run.removeResults(result -> result.status == FAILED);
            if (task.outcome.equals("FAILED")) {
                run.putSuiteFailure(path);
            }
            run.setSummary(run.countResults());
            if (run.getSummary().executed() == 0 && !task.outcome.matches("NO-SOURCE|SKIPPED")) {
                run.addToSummary(PASSED, 1);
                run.markCountsInexact();
            }
        }
        run.markInterleaved();
        collector.completeRun(run);
    }
}
