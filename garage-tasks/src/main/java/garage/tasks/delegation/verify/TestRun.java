package garage.tasks.delegation.verify;

import garage.tasks.delegation.verify.report.TestReport;
import garage.tasks.delegation.verify.report.TestStatus;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One run of the test command. A baseline's is cached as JSON.
 *
 * @param stopReason why the command did not exit by itself, or could not be started; otherwise null
 * @param outputTail the end of the output
 * @param report null if neither the output nor a report file was recognised
 * @param isXmlReport whether {@code report} is from JUnit XML files, whose names differ from those in the output
 */
public record TestRun(
        int exitCode,
        boolean timedOut,
        @Nullable String stopReason,
        long durationMs,
        String outputTail,
        @Nullable TestReport report,
        boolean isXmlReport) {
    static final int MAX_TAIL_CHARS = 1500;

    static TestRun ofSetupFailure(String message) {
        return new TestRun(-1, false, "the set-up failed on the patched tree", 0, message, null, false);
    }

    /** In order of name. */
    public List<String> listFailedTests() {
        return report == null
                ? List.of()
                : report.tests().entrySet().stream()
                        .filter(test -> test.getValue() == TestStatus.FAILED)
                        .map(Map.Entry::getKey)
                        .sorted()
                        .toList();
    }

    /** A non-zero exit code is disregarded only if the run names all of its failures, and all are known. */
    public boolean hasPassed(KnownFailures knownFailures) {
        if (stopReason != null) {
            return false;
        }
        var failedTests = listFailedTests();
        int failedCount = report == null ? 0 : report.counts().failed();
        return failedTests.isEmpty()
                ? exitCode == 0 && failedCount == 0
                : failedTests.size() >= failedCount && failedTests.stream().allMatch(knownFailures::contains);
    }

    /** Whether the runner reports that it executed no test. */
    boolean executedNothing() {
        return report != null && report.counts().executed() == 0;
    }
}
