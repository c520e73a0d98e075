package garage.tasks.webhook;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** One webhook, and what has come of it so far. {@code status} is the task's, and {@code id} its {@code webhook-id}. */
@JsonNaming(SnakeCaseStrategy.class)
public record Dispatch(
        String id,
        String status,
        State state,
        Instant createdAt,
        @Nullable Instant nextAttemptAt,
        List<Attempt> attempts) {
    private static final Duration FIRST_WAIT = Duration.ofSeconds(1);
    private static final Duration LONGEST_WAIT = Duration.ofHours(1);
    private static final Duration TRIED_FOR = Duration.ofDays(1);
    private static final int GONE = 410;

    public enum State {
        PENDING,
        DELIVERED,
        FAILED
    }

    /** It has the receiver's status code, or why there was none. */
    @JsonNaming(SnakeCaseStrategy.class)
    public record Attempt(
            Instant at,
            @Nullable Integer statusCode,
            @Nullable String error) {}

    Dispatch givenUp(Instant now, String why) {
        return new Dispatch(
                id,
                status,
                State.FAILED,
                createdAt,
                null,
                Stream.concat(attempts.stream(), Stream.of(new Attempt(now, null, why)))
                        .toList());
    }

    /** @param jitter from 0 to 1, so that hooks which failed together do not return together */
    Dispatch after(Attempt attempt, Instant now, double jitter) {
        var all = Stream.concat(attempts.stream(), Stream.of(attempt)).toList();
        int code = requireNonNullElse(attempt.statusCode(), 0);
        if (code / 100 == 2 || code == GONE || !now.isBefore(createdAt.plus(TRIED_FOR))) {
            return new Dispatch(id, status, code / 100 == 2 ? State.DELIVERED : State.FAILED, createdAt, null, all);
        }
        long wait = Math.min(FIRST_WAIT.toMillis() << Math.min(attempts.size(), 20), LONGEST_WAIT.toMillis());
        return new Dispatch(
                id, status, State.PENDING, createdAt, now.plusMillis((long) (wait * (1 + jitter / 10))), all);
    }
}
