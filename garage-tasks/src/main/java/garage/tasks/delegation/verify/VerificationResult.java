package garage.tasks.delegation.verify;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * @param message why the verdict is what it is, for a person and for a fix round
 * @param evidenceSummary the evidence as a sentence, such as "3 tests fixed, none broken, 2 already failing"
 * @param originalRun null unless the original tests were run
 */
public record VerificationResult(
        Verdict verdict,
        String message,
        Evidence evidence,
        String evidenceSummary,
        @Nullable TestRun baselineRun,
        TestRun patchedRun,
        @Nullable TestRun originalRun,
        List<String> changedTestFiles,
        List<String> concerns) {}
