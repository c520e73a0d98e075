package garage.tasks.delegation.verify;

import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.Threads;
import garage.core.sandbox.CommandResult;
import garage.core.sandbox.Sandbox;
import garage.tasks.delegation.verify.report.TestOutputParser;
import garage.tasks.delegation.verify.report.TestReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Runs a test command in a sandbox, and parses what it reports. */
final class TestRunner {
    private TestRunner() {}

    /** Replaces the log of this kind, and stops the sandbox afterwards. */
    static TestRun runTests(Sandbox sandbox, String command, Duration timeout, RunLogs logs, RunLogs.Kind kind)
            throws InterruptedException {
        var xmlReports = Threads.offload(() -> new JUnitReportCollector(sandbox.files()));
        logs.deleteLog(kind);
        CommandResult result;
        boolean isTruncated;
        long startNanos = System.nanoTime();
        try (var log = logs.openLog(kind)) {
            try {
                result = runCommand(sandbox, command, timeout, log);
            } finally {
                sandbox.stop();
            }
            isTruncated = log.isTruncated();
        }
        var duration = Duration.ofNanos(System.nanoTime() - startNanos);
        var fromOutput = Threads.offload(() -> parseLog(logs.getPath(kind)));
        // Report files name every test. They are incomplete if one runner writes none, or crashes before it does.
        var fromXml = Threads.offload(xmlReports::parseNewReports)
                .filter(xml -> fromOutput.stream()
                        .map(TestReport::counts)
                        .allMatch(counts -> xml.counts().executed() >= counts.executed()
                                && xml.counts().failed() >= counts.failed()));
        return new TestRun(
                result.exitCode(),
                result.stoppedBecause() != null && duration.compareTo(timeout) >= 0,
                isTruncated ? "it printed more than " + LogWriter.MAX_MEGABYTES + " MiB" : result.stoppedBecause(),
                duration.toMillis(),
                getOutputTail(result),
                fromXml.or(() -> fromOutput).orElse(null),
                fromXml.isPresent());
    }

    /** Runs {@code command} with {@code sh}, with its stderr joined to its stdout. */
    static CommandResult runCommand(Sandbox sandbox, String command, Duration timeout, Consumer<byte[]> outputListener)
            throws InterruptedException {
        return sandbox.run(
                "exec sh -c \"$GARAGE_COMMAND\" 2>&1",
                Map.of("GARAGE_COMMAND", command, "CI", "1"),
                timeout,
                outputListener);
    }

    static String getOutputTail(CommandResult result) {
        return Text.tail(result.stdout() + result.stderr(), TestRun.MAX_TAIL_CHARS);
    }

    private static Optional<TestReport> parseLog(Path log) {
        try (var input = Files.newInputStream(log)) {
            return TestOutputParser.parse(input);
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, "Cannot read the test log: " + e.getMessage());
        }
    }
}
