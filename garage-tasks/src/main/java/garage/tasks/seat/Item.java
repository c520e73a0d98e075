package garage.tasks.seat;

import static garage.core.ErrorCode.CONFLICT;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Text;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A piece of work in a project's queue.
 *
 * @param proof in words, what would show that it is done
 * @param allowTestChanges whether its proof may pass with tests that the worker changed or removed
 * @param verified whether it was finished by its proof command passing
 */
public record Item(
        String id,
        String title,
        @Nullable String detail,
        @Nullable String proof,
        @Nullable String proofCommand,
        @Nullable Boolean allowTestChanges,
        int weight,
        Instant created,
        State state,
        int attempts,
        @Nullable String takenBy,
        @Nullable Instant takenAt,
        @Nullable Instant doneAt,
        @Nullable String outcome,
        boolean verified) {
    private static final int STRIKES = 2;

    public enum State {
        OPEN,
        CLAIMED,
        /** It has had two attempts, and waits for the person. */
        FLAGGED,
        DONE
    }

    public record Fields(
            String title,
            @Nullable String detail,
            @Nullable String proof,
            @Nullable String proofCommand,
            @Nullable Boolean allowTestChanges,
            @Nullable Integer weight) {}

    static Item of(Fields fields, Instant now) {
        int weight = requireNonNullElse(fields.weight(), 0);
        if (weight < 0 || weight > 10) {
            throw GarageException.invalid("`weight` must be from 0 to 10");
        }
        return new Item(
                Ids.fresh("item_"),
                Text.oneLine(Text.required("title", fields.title(), 200)),
                Text.optional("detail", fields.detail(), 4000),
                Text.optional("proof", fields.proof(), 400),
                Text.optional("proofCommand", fields.proofCommand(), 500),
                Boolean.TRUE.equals(fields.allowTestChanges()),
                weight,
                now,
                State.OPEN,
                0,
                null,
                null,
                null,
                null,
                false);
    }

    boolean isHeldBy(String name) {
        return state == State.CLAIMED && name.equals(takenBy);
    }

    Item claimed(String by, Instant now) {
        if (state != State.OPEN) {
            throw new GarageException(
                    CONFLICT,
                    switch (state) {
                        case FLAGGED -> "The item has had " + STRIKES + " attempts; only the person can reset it";
                        case CLAIMED -> "The item is claimed by " + takenBy;
                        default -> "The item is done";
                    });
        }
        return moved(State.CLAIMED, attempts + 1, by, now, null, outcome, false);
    }

    Item released(String why) {
        return moved(attempts >= STRIKES ? State.FLAGGED : State.OPEN, attempts, null, null, null, why, false);
    }

    Item reset() {
        return moved(State.OPEN, 0, null, null, null, null, false);
    }

    Item done(@Nullable String result, boolean proven, Instant now) {
        return moved(State.DONE, attempts, takenBy, takenAt, now, result, proven);
    }

    private Item moved(
            State next,
            int tries,
            @Nullable String by,
            @Nullable Instant since,
            @Nullable Instant ended,
            @Nullable String result,
            boolean proven) {
        return new Item(
                id,
                title,
                detail,
                proof,
                proofCommand,
                allowTestChanges,
                weight,
                created,
                next,
                tries,
                by,
                since,
                ended,
                result,
                proven);
    }
}
