package garage.tasks.delegation;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.Json;
import garage.core.session.Delivery;
import garage.core.session.SessionEvent;
import garage.core.session.Standing;
import garage.tasks.delegation.verify.Evidence;
import garage.tasks.delegation.verify.Verdict;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What the server found when a run ended. Its JSON is stored in the session's log, and is part of the task's result. */
@JsonInclude(NON_NULL)
@JsonNaming(SnakeCaseStrategy.class)
record Findings(
        Verdict verdict,
        @Nullable String message,
        String summary,
        @Nullable String workerModel,
        SelfReport workerReported,
        List<String> remainingConcerns,
        List<String> errors,
        List<PatchSummary.Change> filesChanged,
        List<String> changedTestFiles,
        @Nullable List<String> omittedFiles,
        String diffstat,
        long diffBytes,
        TestResults testResults,
        @Nullable TestResults baselineResults,
        @Nullable TestResults originalTestResults,
        @Nullable Evidence evidence,
        @Nullable String evidenceSummary,
        Integrity integrity,
        @Nullable Review review,
        @Nullable List<Attempt> attempts) {
    @JsonNaming(SnakeCaseStrategy.class)
    record Integrity(boolean commitsMade) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Review(String taskId, String summary, List<String> concerns) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Attempt(String taskId, @Nullable String profile, Verdict verdict, long diffBytes, boolean chosen) {}

    /** For a run whose work could not be looked at. It is never taken for "no changes". */
    static Findings unjudged(Verdict verdict, SelfReport said, String error) {
        return new Findings(
                verdict,
                error,
                said.summary(),
                null,
                said,
                List.of(),
                List.of(error),
                List.of(),
                List.of(),
                List.of(),
                "unknown",
                0,
                TestResults.skipped("The work was not checked"),
                null,
                null,
                null,
                null,
                new Integrity(false),
                null,
                null);
    }

    static Optional<Findings> of(Standing standing) {
        return standing.delivery().map(Delivery::data).map(data -> Json.MAPPER.treeToValue(data, Findings.class));
    }

    SessionEvent delivered() {
        return new SessionEvent.Delivered(new Delivery(summary, List.of(), Json.tree(this)));
    }

    Findings with(@Nullable Review nextReview, @Nullable List<Attempt> nextAttempts) {
        return new Findings(
                verdict,
                message,
                summary,
                workerModel,
                workerReported,
                remainingConcerns,
                errors,
                filesChanged,
                changedTestFiles,
                omittedFiles,
                diffstat,
                diffBytes,
                testResults,
                baselineResults,
                originalTestResults,
                evidence,
                evidenceSummary,
                integrity,
                nextReview,
                nextAttempts);
    }

    /** Whether the patch passes only because changes to the tests were allowed. */
    boolean dependsOnTestChanges() {
        return (originalTestResults != null && !Boolean.TRUE.equals(originalTestResults.passed()))
                || (evidence != null && !evidence.removed().isEmpty());
    }

    Optional<String> chosenTask() {
        return Json.orNone(attempts).stream()
                .filter(Attempt::chosen)
                .map(Attempt::taskId)
                .findFirst();
    }
}
