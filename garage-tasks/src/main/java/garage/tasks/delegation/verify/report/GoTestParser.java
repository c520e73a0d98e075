package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Parses {@code go test}, plain or with {@code -v} or {@code -json}. Names have the form {@code package.Test/subtest}. Plain
 * output does not list passed tests: a package that passes counts as one, and makes the counts inexact.
 */
final class GoTestParser implements RunnerParser {
    private static final String TEST_START = "=== RUN   ";
    private static final Pattern RESULT = Pattern.compile("--- (PASS|FAIL|SKIP): (\\S++) \\([\\d.]++s\\)$");
    private static final Pattern PACKAGE_RESULT = Pattern.compile(
            "(ok|FAIL|\\?)\\s++(\\S++)\\s++(?:\\d++\\.\\d++s|\\(cached\\)|\\[(?:no test files|build failed|setup failed)])");

    private final RunCollector collector;
    private final Map<String, TestRun> jsonRunsByPackage = new HashMap<>();
    private TestRun run;

    GoTestParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        if (line.startsWith("{\"Time\":") || line.startsWith("{\"Action\":")) {
            parseJsonEvent(line);
        } else if (line.startsWith(TEST_START)) {
            run.markHeader();
            // A test that never reports a result was running when the process exited.
            run.putResult(line.substring(TEST_START.length()), FAILED);
        } else if (line.contains("--- ")) {
            parseResult(line);
        } else {
            parsePackageResult(line);
        }
    }

    private void parseResult(String line) {
        // The result follows a test's output on the same line if that has no final newline.
        var result = RESULT.matcher(line);
        if (result.find() && (!run.hasHeader() || run.findResult(result.group(2)) != null)) {
            run.putResult(result.group(2), parseStatus(result.group(1).toLowerCase(Locale.ROOT)));
        }
    }

    private void parsePackageResult(String line) {
        var result = PACKAGE_RESULT.matcher(line);
        if (!result.lookingAt()) {
            return;
        }
        boolean failed = result.group(1).equals("FAIL");
        boolean hasUnlistedTests = !run.hasHeader() && !line.contains("[no test") && !line.endsWith(" failed]");
        summarizePackage(run, result.group(2), failed);
        if (hasUnlistedTests) {
            run.markCountsInexact();
            run.addToSummary(PASSED, failed || run.getSummary().passed() > 0 ? 0 : 1);
        }
        run = collector.completeRun(run);
    }

    private void parseJsonEvent(String line) {
        if (line.contains("\"Action\":\"output\"")) {
            return;
        }
        JsonNode event;
        try {
            event = JsonMapper.shared().readTree(line);
        } catch (JacksonException _) {
            return; // Another program's output, or a truncated line.
        }
        String action = event.path("Action").asString("");
        String packageName = event.path("Package").asString("");
        String test = event.path("Test").asString("");
        if (packageName.isEmpty() || !action.matches("run|pass|fail|skip")) {
            return;
        }
        TestRun packageRun = jsonRunsByPackage.get(packageName);
        if (packageRun == null) {
            packageRun = new TestRun(collector);
            if (collector.getBudget().tryReserve(packageName)) {
                jsonRunsByPackage.put(packageName, packageRun);
            }
        }
        if (!test.isEmpty()) {
            packageRun.putResult(test, parseStatus(action));
        } else if (!action.equals("run")) {
            jsonRunsByPackage.remove(packageName);
            summarizePackage(packageRun, packageName, action.equals("fail"));
            packageRun.markInterleaved();
            collector.completeRun(packageRun);
        }
    }

    private void summarizePackage(TestRun packageRun, String packageName, boolean failed) {
        if (!failed) {
            packageRun.removeResults(result -> result.status == FAILED);
        }
        packageRun.setNamePrefix(packageName + ".");
        if (failed && packageRun.countResults().failed() == 0) {
            packageRun.putSuiteFailure("(package)");
        }
        TestCounts counts = packageRun.countResults();
        // go prints no counts, so they are incomplete once names are no longer stored.
        if (collector.getBudget().isExhausted()) {
            packageRun.markCountsInexact();
            counts = TestCounts.of(
                    Math.max(counts.passed(), failed ? 0 : 1),
                    Math.max(counts.failed(), failed ? 1 : 0),
                    counts.skipped());
        }
        packageRun.setSummary(counts);
    }

    private static TestStatus parseStatus(String action) {
        return switch (action) {
            case "pass" -> PASSED;
            case "skip" -> SKIPPED;
            default -> FAILED;
        };
    }
}
