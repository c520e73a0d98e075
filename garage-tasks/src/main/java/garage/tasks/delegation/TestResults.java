package garage.tasks.delegation;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.tasks.delegation.verify.KnownFailures;
import garage.tasks.delegation.verify.TestRun;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** One run of the tests, as it is stored and shown in a task's result. */
@JsonInclude(NON_NULL)
@JsonNaming(SnakeCaseStrategy.class)
record TestResults(
        boolean executed,
        @Nullable String reason,
        @Nullable String command,
        @Nullable String source,
        @Nullable Boolean sandboxed,
        @Nullable Integer exitCode,
        @Nullable Boolean timedOut,
        @Nullable Boolean passed,
        @Nullable Map<String, Integer> counts,
        @Nullable Double durationS,
        @Nullable List<String> failingTests,
        @Nullable String tail) {
    private static final int MAX_FAILING_TESTS = 20;

    static TestResults skipped(String reason) {
        return new TestResults(false, reason, null, null, null, null, null, null, null, null, null, null);
    }

    static TestResults of(TestRun run, @Nullable String command, String source, KnownFailures knownFailures) {
        var report = run.report();
        var counts = report == null ? null : report.counts();
        return new TestResults(
                true,
                run.stopReason(),
                command,
                source,
                true,
                run.exitCode(),
                run.timedOut(),
                run.hasPassed(knownFailures),
                counts == null
                        ? null
                        : new TreeMap<>(Map.of(
                                "passed", counts.passed(), "failed", counts.failed(), "skipped", counts.skipped())),
                run.durationMs() / 1000.0,
                run.listFailedTests().stream().limit(MAX_FAILING_TESTS).toList(),
                run.outputTail());
    }
}
