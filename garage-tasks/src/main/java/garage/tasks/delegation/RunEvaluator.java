package garage.tasks.delegation;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.permission.Rule;
import garage.core.permission.Rulebook;
import garage.tasks.delegation.verify.EnvironmentException;
import garage.tasks.delegation.verify.RunLogs;
import garage.tasks.delegation.verify.TestRun;
import garage.tasks.delegation.verify.Verdict;
import garage.tasks.delegation.verify.VerificationResult;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates a worker's runs. It takes the patch from the workspace's files, without the worker's git, has it verified,
 * and combines the result with how the run ended. The calling thread must hold no permit.
 *
 * @param rules those that the worker ran under
 */
record RunEvaluator(WorkOrder order, Dossier dossier, Checkouts checkouts, RunLogs logs, Rulebook rules) {
    private static final int MAX_LISTED_CHARS = 300;

    /** @param verdict why the run did not end by itself */
    record Interruption(Verdict verdict, String error) {}

    /** Runs the baseline, and returns findings if it shows that no patch could be verified. */
    Optional<Findings> checkEnvironment() throws InterruptedException {
        String error = dossier.base().environmentError();
        if (error == null && order.runsTests() && order.verificationOptions().runsBaseline()) {
            try (var environment = checkouts.openEnvironment(order, logs, _ -> {})) {
                String command = environment.getTestCommand();
                if (command != null) {
                    checkouts.verifier().runBaseline(environment, command, order.verificationOptions(), logs);
                }
            } catch (EnvironmentException e) {
                error = e.getMessage();
            } catch (GarageException e) {
                return Optional.of(Findings.unjudged(
                        Verdict.WORKER_ERROR, SelfReport.of(""), "The baseline could not be run: " + e.getMessage()));
            }
        }
        return Optional.ofNullable(error)
                .map(message -> Findings.unjudged(Verdict.ENVIRONMENT_ERROR, SelfReport.of(""), message));
    }

    Findings evaluateRun(
            Folder workspace, SelfReport report, @Nullable String model, @Nullable Interruption interruption)
            throws InterruptedException {
        try {
            return buildFindings(workspace, report, model, interruption);
        } catch (EnvironmentException e) {
            return Findings.unjudged(Verdict.ENVIRONMENT_ERROR, report, String.valueOf(e.getMessage()));
        } catch (GarageException e) {
            return Findings.unjudged(Verdict.WORKER_ERROR, report, "The work could not be checked: " + e.getMessage());
        }
    }

    /** Verifies the patch of the last run with another command, and leaves the task's own results as they are. */
    Proof verifyProof(String command, boolean allowsTestChanges) throws InterruptedException {
        var options = order.verificationOptions().withTestChangesAllowed(allowsTestChanges);
        // The set-up is the worker's, whichever command is run.
        try (var environment = checkouts.openEnvironment(order, logs, _ -> {})) {
            String violation =
                    findViolation(BranchState.AT_BASE, dossier.summary().paths());
            if (violation != null) {
                return Proof.ofFailure(Verdict.INTEGRITY_VIOLATION, violation);
            }
            return Proof.of(checkouts.verifier().verifyPatch(environment, getTestedPatch(), command, options, logs));
        } catch (EnvironmentException e) {
            return Proof.ofFailure(Verdict.ENVIRONMENT_ERROR, String.valueOf(e.getMessage()));
        }
    }

    private Findings buildFindings(
            Folder workspace, SelfReport report, @Nullable String model, @Nullable Interruption interruption)
            throws InterruptedException, EnvironmentException {
        var branchState = BranchState.read(workspace, dossier);
        var omittedPaths = dossier.writePatch(checkouts.history(), workspace, Dossier.PATCH);
        var patch = dossier.summary();
        boolean isReview = order.mode() == WorkOrder.Mode.REVIEW;
        boolean isEmpty = !isReview && patch.fileCount() == 0;
        Stream.of(RunLogs.Kind.PATCHED, RunLogs.Kind.ORIGINAL)
                .forEach(kind -> dossier.folder().delete(kind.getFileName()));

        String command = null;
        VerificationResult verification = null;
        if (!isEmpty) {
            try (var environment = checkouts.openEnvironment(order, logs, _ -> {})) {
                command = environment.getTestCommand();
                if (command != null) {
                    verification = checkouts
                            .verifier()
                            .verifyPatch(environment, getTestedPatch(), command, order.verificationOptions(), logs);
                }
            }
        }
        String untestedReason = isEmpty ? "Nothing was changed" : "No test command was given, and none was detected";

        var concerns = new ArrayList<>(report.concerns());
        if (interruption == null && !report.status().equals("done") && !report.isBlocked()) {
            concerns.add(
                    report.status().equals(SelfReport.MISSING)
                            ? "The worker gave no RESULT block"
                            : "The worker reports the work as " + report.status());
        }
        var testFiles = verification == null ? List.<String>of() : verification.changedTestFiles();
        if (isReview && patch.fileCount() > 0) {
            concerns.add("The reviewer changed files");
        } else if (!testFiles.isEmpty()) {
            concerns.add("The patch changes test files: " + joinPaths(testFiles));
        }
        if (verification != null) {
            concerns.addAll(verification.concerns());
        }

        // What the worker reports can lower a verdict, and never raises it.
        String violation = findViolation(branchState, patch.paths());
        Verdict verdict;
        String message;
        if (violation != null) {
            verdict = Verdict.INTEGRITY_VIOLATION;
            message = violation;
        } else if (interruption != null) {
            verdict = interruption.verdict();
            message = interruption.error();
        } else if (report.isBlocked()) {
            verdict = Verdict.BLOCKED;
            message = "The worker reports that it cannot go on.";
        } else if (verification == null) {
            verdict = isEmpty && !order.terms().readOnly() ? Verdict.NO_CHANGES : Verdict.SUCCESS_UNTESTED;
            message = untestedReason + ".";
        } else {
            verdict = verification.verdict();
            message = verification.message();
        }
        return new Findings(
                verdict,
                message,
                report.summary(),
                model,
                report,
                concerns,
                interruption == null ? List.of() : List.of(interruption.error()),
                patch.files(),
                testFiles,
                omittedPaths,
                patch.diffstat(),
                dossier.folder().stat(Dossier.PATCH).orElseThrow().size(),
                verification == null
                        ? TestResults.skipped(untestedReason)
                        : toResults(verification.patchedRun(), command),
                verification == null ? null : toOptionalResults(verification.baselineRun(), command),
                verification == null ? null : toOptionalResults(verification.originalRun(), command),
                verification == null ? null : verification.evidence(),
                verification == null ? null : verification.evidenceSummary(),
                new Findings.Integrity(branchState != BranchState.AT_BASE),
                null,
                null);
    }

    /** A commit is folded into the patch, unless a project's policy forbids it. */
    private @Nullable String findViolation(BranchState branchState, List<String> changedPaths) {
        if (branchState == BranchState.LEFT) {
            return "The worker left the task's branch, or its git state cannot be read.";
        }
        if (branchState == BranchState.COMMITTED && !order.terms().allowsCommits()) {
            return "The worker committed, which the project's policy does not allow.";
        }
        var forbiddenPaths = changedPaths.stream()
                .filter(path -> rules.judge("edit", List.of(path)).equals(Optional.of(Rule.Setting.NEVER)))
                .toList();
        return forbiddenPaths.isEmpty()
                ? null
                : "The patch changes files that a rule forbids editing: " + joinPaths(forbiddenPaths);
    }

    private Path getTestedPatch() {
        return dossier.getPath(order.mode() == WorkOrder.Mode.REVIEW ? Dossier.REVIEWED : Dossier.PATCH);
    }

    private @Nullable TestResults toOptionalResults(@Nullable TestRun run, @Nullable String command) {
        return run == null ? null : toResults(run, command);
    }

    private TestResults toResults(TestRun run, @Nullable String command) {
        return TestResults.of(
                run,
                command,
                order.tests().source(),
                order.verificationOptions().knownFailures());
    }

    private static String joinPaths(List<String> paths) {
        return Text.head(String.join(", ", paths), MAX_LISTED_CHARS);
    }
}
