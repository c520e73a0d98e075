package garage.tasks.delegation.verify;

import garage.core.Ids;
import garage.core.Json;
import garage.core.Secret;
import garage.core.Threads;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Runs the tests on base commits, and caches each result with its snapshot. One for each namespace. Thread-safe. */
final class BaselineRunner {
    private final CheckoutService checkouts;
    /** The cache files that are being written. Guarded by itself. */
    private final Set<Path> running = new HashSet<>();

    BaselineRunner(CheckoutService checkouts) {
        this.checkouts = checkouts;
    }

    /** Concurrent callers with the same commit, environment and command share one run. */
    TestRun getBaseline(ProjectEnvironment environment, String command, VerificationOptions options, RunLogs logs)
            throws InterruptedException, EnvironmentException {
        var cache = environment.getPrepared(_ -> {}).getMetadata();
        var envelope = environment.createEnvelope(options.network() ? Network.PUBLIC : Network.NONE, false);
        String name = "baseline-"
                + Ids.sha256(
                        Secret.revealJson(List.of(command, options.timeout().toMillis(), envelope))
                                .toString());
        Path resultFile = cache.root().resolve(name + ".json");
        synchronized (running) {
            while (!running.add(resultFile)) {
                running.wait();
            }
        }
        try {
            var cached = readResult(resultFile);
            if (cached != null) {
                logs.restoreLog(RunLogs.Kind.BASELINE, cache, name + ".log");
                return cached;
            }
            var baseline = runBaseline(environment, envelope, command, options, logs);
            if (baseline.stopReason() == null || baseline.timedOut()) {
                logs.saveLog(RunLogs.Kind.BASELINE, cache, name + ".log");
                cache.write(name + ".json", Json.bytes(baseline), null);
            }
            return baseline;
        } finally {
            synchronized (running) {
                running.remove(resultFile);
                running.notifyAll();
            }
        }
    }

    private TestRun runBaseline(
            ProjectEnvironment environment,
            Envelope envelope,
            String command,
            VerificationOptions options,
            RunLogs logs)
            throws InterruptedException, EnvironmentException {
        try (var checkout = checkouts.createTemporaryCheckout()) {
            var site = checkout.site();
            environment.copyPreparedTo(site);
            TestRun baseline;
            try (var _ = checkouts.acquirePermit()) {
                baseline = TestRunner.runTests(
                        checkouts.openSandbox(site, envelope), command, options.timeout(), logs, RunLogs.Kind.BASELINE);
            }
            var cause = Threads.offload(() ->
                    EnvironmentErrorDetector.findCause(baseline, logs.getPath(RunLogs.Kind.BASELINE), site.files()));
            if (cause.isPresent()) {
                throw new EnvironmentException("`" + command + "` cannot start on the base commit: " + cause.get()
                        + "\nThe tests run offline. Install what is missing with `setup_command` (--setup), give"
                        + " another `test_command` (--test), or set `baseline: false` (--no-baseline) if providing"
                        + " it is the task.");
            }
            return baseline;
        }
    }

    /** Returns null if there is no such file, or a power cut left it incomplete. */
    private static @Nullable TestRun readResult(Path file) {
        try {
            return Threads.offload(() -> Json.MAPPER.readValue(file, TestRun.class));
        } catch (JacksonException _) {
            return null;
        }
    }
}
