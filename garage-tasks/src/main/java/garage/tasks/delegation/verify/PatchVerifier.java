package garage.tasks.delegation.verify;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Threads;
import garage.core.net.Network;
import garage.core.sandbox.Sandbox;
import garage.core.workspace.Setup;
import garage.tasks.delegation.verify.original.TestChanges;
import garage.templates.git.StateEditor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs a project's tests on its base commit and on patches of it. Each run has a checkout and a sandbox of its own, and
 * one of the namespace's permits, so the caller must hold none. Thread-safe.
 */
public final class PatchVerifier {
    private static final int MAX_LISTED_FILES = 1000;

    private final CheckoutService checkouts;
    private final BaselineRunner baselines;

    public PatchVerifier(CheckoutService checkouts) {
        this.checkouts = checkouts;
        baselines = new BaselineRunner(checkouts);
    }

    /** Returns null if {@code options} skip the baseline. */
    public @Nullable TestRun runBaseline(
            ProjectEnvironment environment, String command, VerificationOptions options, RunLogs logs)
            throws InterruptedException, EnvironmentException {
        return options.runsBaseline() ? baselines.getBaseline(environment, command, options, logs) : null;
    }

    public VerificationResult verifyPatch(
            ProjectEnvironment environment, Path patch, String command, VerificationOptions options, RunLogs logs)
            throws InterruptedException, EnvironmentException {
        return new Verification(environment, command, options, logs).verifyPatch(patch);
    }

    /** Runs {@code command} on a sandbox's files as they are, with no baseline to compare with. */
    public VerificationResult verifyFiles(Sandbox sandbox, String command, VerificationOptions options, RunLogs logs)
            throws InterruptedException {
        try (var _ = checkouts.acquirePermit()) {
            var run = TestRunner.runTests(sandbox, command, options.timeout(), logs, RunLogs.Kind.PATCHED);
            return new VerdictRules(new VerdictRules.Runs(null, run, null, false, List.of()), options)
                    .buildResult(List.of(), List.of());
        }
    }

    private final class Verification {
        private final ProjectEnvironment environment;
        private final String command;
        private final VerificationOptions options;
        private final RunLogs logs;
        private final Set<String> concerns = new LinkedHashSet<>();

        Verification(ProjectEnvironment environment, String command, VerificationOptions options, RunLogs logs) {
            this.environment = environment;
            this.command = command;
            this.options = options;
            this.logs = logs;
        }

        VerificationResult verifyPatch(Path patch) throws InterruptedException, EnvironmentException {
            var baseline = runBaseline(environment, command, options, logs);
            logs.deleteLog(RunLogs.Kind.ORIGINAL);
            try (var checkout = checkouts.createTemporaryCheckout()) {
                var site = checkout.site();
                environment.copyPatchedTo(site, List.of(patch));
                String patchedState = checkouts.captureState(site);
                var changes = findTestChanges(site, environment.getSourceState(), patchedState, _ -> true);
                var patched = setUpAndTest(site, patchedState, RunLogs.Kind.PATCHED);
                TestRun original = null;
                if (changes.needsRestoring() && patched.hasPassed(options.knownFailures())) {
                    original = runOriginalTests(patch, writeRestoringPatch(site, changes, false));
                    // A new test may need a helper or a fixture that has just been restored.
                    if (changes.hasAddedTestSources()
                            && !original.timedOut()
                            && !VerdictRules.havePassed(
                                    original, changes.onlyAddsTestLines(), options.knownFailures())) {
                        original = runOriginalTests(patch, writeRestoringPatch(site, changes, true));
                    }
                }
                var runs = new VerdictRules.Runs(
                        baseline, patched, original, changes.onlyAddsTestLines(), changes.getModifiedInlineTests());
                return Threads.offload(() -> new VerdictRules(runs, options)
                        .buildResult(
                                changes.getChangedPaths().stream()
                                        .limit(MAX_LISTED_FILES)
                                        .toList(),
                                List.copyOf(concerns)));
            }
        }

        private TestRun runOriginalTests(Path patch, Path restoringPatch)
                throws InterruptedException, EnvironmentException {
            try (var checkout = checkouts.createTemporaryCheckout()) {
                environment.copyPatchedTo(checkout.site(), List.of(patch, restoringPatch));
                return setUpAndTest(checkout.site(), checkouts.captureState(checkout.site()), RunLogs.Kind.ORIGINAL);
            }
        }

        private TestRun setUpAndTest(Setup.Site site, String patchedState, RunLogs.Kind kind)
                throws InterruptedException, EnvironmentException {
            String testedState = patchedState;
            if (environment.hasSetup(site)) {
                var failure = environment.setUpPatched(
                        site,
                        kind == RunLogs.Kind.PATCHED ? "the patched tree" : "the patched tree with the original tests");
                if (failure.isPresent()) {
                    logs.deleteLog(kind);
                    return TestRun.ofSetupFailure(failure.get());
                }
                testedState = undoSetupChangesToTests(site, patchedState);
            }
            var envelope = environment.createEnvelope(options.network() ? Network.PUBLIC : Network.NONE, false);
            TestRun run;
            try (var _ = checkouts.acquirePermit()) {
                run = TestRunner.runTests(
                        checkouts.openSandbox(site, envelope), command, options.timeout(), logs, kind);
            }
            if (kind == RunLogs.Kind.PATCHED && !checkouts.captureState(site).equals(testedState)) {
                concerns.add(
                        "Running the tests changes files that git does not ignore; those changes are not in the patch");
            }
            return run;
        }

        /** An install script in the patch could otherwise rewrite the tests. Returns the resulting state. */
        private String undoSetupChangesToTests(Setup.Site site, String patchedState) throws InterruptedException {
            String state = checkouts.captureState(site);
            var changes = findTestChanges(site, patchedState, state, path -> !environment.isChangedBySetup(path));
            if (!changes.needsRestoring()) {
                return state;
            }
            concerns.add("With the patch, the set-up changes the tests. That was undone before they ran");
            checkouts.requireApplied(site, writeRestoringPatch(site, changes, false));
            return checkouts.captureState(site);
        }

        private TestChanges findTestChanges(Setup.Site site, String from, String to, Predicate<String> isRelevant)
                throws InterruptedException {
            return TestChanges.findChanges(
                    new StateEditor(requireNonNull(site.history())), from, to, command, isRelevant);
        }

        /** The file is beside the checkout, and goes with it. */
        private static Path writeRestoringPatch(Setup.Site site, TestChanges changes, boolean removeAddedTests)
                throws InterruptedException {
            Path file = site.files().root().resolveSibling(Ids.fresh("restore-"));
            try (var out = Files.newOutputStream(file)) {
                changes.writeRestoringPatch(removeAddedTests, out);
            } catch (IOException e) {
                throw new GarageException(
                        UNAVAILABLE, "Cannot write the patch that restores the tests: " + e.getMessage());
            }
            return file;
        }
    }
}
