package garage.tasks.delegation;

import com.fasterxml.jackson.annotation.JsonAlias;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A delegation's params, as the caller gave them. Numbers and flags arrive as text, like any task's params. */
@JsonNaming(SnakeCaseStrategy.class)
record DelegationParams(
        @Nullable String repo,
        @Nullable String bundle,
        @Nullable String baseRef,
        @Nullable String testCommand,
        @JsonAlias("preset") @Nullable String template,
        @Nullable String setupCommand,
        @Nullable String profile,
        @Nullable String profiles,
        @Nullable String size,
        @Nullable String attempts,
        @Nullable String timeoutMinutes,
        @Nullable String stallMinutes,
        WorkOrder.@Nullable Mode mode,
        @Nullable String reviewTaskId,
        @Nullable String autoFixRounds,
        @Nullable String escalate,
        @Nullable String escalateTo,
        @Nullable String autoReview,
        @Nullable String testTimeoutMinutes,
        @Nullable String baseline,
        @Nullable String allowTestChanges,
        @Nullable String allowInstalls,
        @Nullable String knownFailures) {
    private static final int MAX_KNOWN_FAILURES_CHARS = 100_000;

    DelegationParams {
        if (Stream.of(repo, bundle).filter(Objects::nonNull).count() > 1) {
            throw GarageException.invalid("Give `repo` or `bundle`, not both");
        }
        if (testCommand != null && !testCommand.matches("[^\\p{Cntrl}]{1,500}")) {
            throw GarageException.invalid("`test_command` must be one line of at most 500 characters");
        }
        if (knownFailures != null && knownFailures.length() > MAX_KNOWN_FAILURES_CHARS) {
            throw GarageException.invalid(
                    "`known_failures` may have at most " + MAX_KNOWN_FAILURES_CHARS + " characters");
        }
        if ((mode == WorkOrder.Mode.REVIEW) != (reviewTaskId != null)) {
            throw GarageException.invalid("`mode: review` and `review_task_id` go together");
        }
    }

    static DelegationParams of(Map<String, String> params) {
        return JsonInput.bindExactly(Json.tree(params), DelegationParams.class);
    }
}
