package garage.tasks.delegation;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.Json;
import garage.tasks.TaskRecord;
import garage.tasks.delegation.verify.KnownFailures;
import garage.tasks.delegation.verify.VerificationOptions;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A delegation as it was admitted, and what has been done to it by hand since. Its JSON is stored.
 *
 * @param profiles one for each attempt in turn; empty for the namespace's default
 */
@JsonInclude(NON_NULL)
record WorkOrder(
        Source source,
        Tests tests,
        Mode mode,
        @Nullable String reviewOf,
        List<String> profiles,
        int attempts,
        Persistence persistence,
        Terms terms,
        @Nullable Amendment amendment,
        boolean cleanedUp) {
    enum Mode {
        IMPLEMENT,
        REVIEW
    }

    /**
     * A registered repo or a bundle, at a commit, and what installs its dependencies.
     *
     * @param detectSetup whether the set-up is detected, since neither a template nor a command was given
     * @param allowInstalls whether the worker may reach the hosts that the set-up reached
     */
    @JsonInclude(NON_NULL)
    record Source(
            @Nullable String repo,
            @Nullable String bundle,
            String baseRef,
            String commit,
            @Nullable String template,
            @Nullable String setupCommand,
            @Nullable Boolean detectSetup,
            @Nullable Boolean allowInstalls) {
        static final String NO_SETUP = "none";

        boolean detectsSetup() {
            return Boolean.TRUE.equals(detectSetup);
        }

        boolean allowsInstalls() {
            return Boolean.TRUE.equals(allowInstalls);
        }
    }

    /**
     * @param command null to detect one
     * @param knownFailures test names, separated by commas
     */
    @JsonInclude(NON_NULL)
    record Tests(
            @Nullable String command,
            String source,
            boolean network,
            @Nullable Long timeoutMs,
            @Nullable Boolean baseline,
            @Nullable Boolean allowTestChanges,
            @Nullable String knownFailures) {}

    /** How long a run may take, and what follows one whose tests fail. */
    @JsonInclude(NON_NULL)
    record Persistence(
            long timeoutMs,
            long stallMs,
            int fixRounds,
            @Nullable String escalateTo,
            boolean autoReview) {}

    /** A handoff set by hand. It holds until the task's next message. */
    record Amendment(Handoff handoff, int messages) {}

    static WorkOrder of(TaskRecord task) {
        return Json.MAPPER.treeToValue(requireNonNull(task.spec()), WorkOrder.class);
    }

    @Nullable
    String profile() {
        return profiles.isEmpty() ? null : profiles.getFirst();
    }

    /** A worker that cannot write, and reviews nothing, leaves nothing to test. */
    boolean runsTests() {
        return mode == Mode.REVIEW || !terms.readOnly();
    }

    VerificationOptions verificationOptions() {
        return new VerificationOptions(
                tests.network(),
                tests.timeoutMs() == null
                        ? VerificationOptions.DEFAULT.timeout()
                        : Duration.ofMillis(tests.timeoutMs()),
                !Boolean.FALSE.equals(tests.baseline()),
                Boolean.TRUE.equals(tests.allowTestChanges()),
                new KnownFailures(requireNonNullElse(tests.knownFailures(), "")));
    }

    WorkOrder attempt(int index) {
        return new WorkOrder(
                source,
                tests,
                mode,
                reviewOf,
                profiles.isEmpty() ? profiles : List.of(profiles.get(index % profiles.size())),
                1,
                persistence,
                terms,
                null,
                false);
    }

    WorkOrder review(String taskId) {
        return new WorkOrder(
                source,
                tests,
                Mode.REVIEW,
                taskId,
                profiles,
                1,
                new Persistence(persistence.timeoutMs(), persistence.stallMs(), 0, null, false),
                terms,
                null,
                false);
    }

    WorkOrder amended(@Nullable Amendment next, boolean nowCleanedUp) {
        return new WorkOrder(source, tests, mode, reviewOf, profiles, attempts, persistence, terms, next, nowCleanedUp);
    }
}
