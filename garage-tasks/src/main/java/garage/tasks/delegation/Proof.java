package garage.tasks.delegation;

import garage.tasks.delegation.verify.Evidence;
import garage.tasks.delegation.verify.Verdict;
import garage.tasks.delegation.verify.VerificationResult;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of a command that Garage ran to check an item of a project's queue.
 *
 * @param passed whether {@code verdict} is {@code success}
 * @param changedTestFiles those in the patch that it ran on
 * @param evidence null if the command did not run
 */
public record Proof(
        boolean passed,
        Verdict verdict,
        String message,
        String output,
        List<String> changedTestFiles,
        @Nullable Evidence evidence) {
    static Proof of(VerificationResult result) {
        return new Proof(
                result.verdict() == Verdict.SUCCESS,
                result.verdict(),
                result.message(),
                result.patchedRun().outputTail(),
                result.changedTestFiles(),
                result.evidence());
    }

    static Proof ofFailure(Verdict verdict, String message) {
        return new Proof(false, verdict, message, "", List.of(), null);
    }
}
