package garage.tasks.seat;

import garage.core.store.Documents;
import java.time.Instant;
import java.util.Set;

/**
 * Who sits in a project's seat. Its JSON is stored.
 *
 * @param adopted whether the session was there before, and so outlives the seating
 * @param seen the findings that it has been told of
 */
public record Seat(
        String project,
        String sessionId,
        Power powers,
        boolean adopted,
        Instant since,
        Instant wokenAt,
        Set<String> seen) {
    static final Documents.Kind<Seat> KIND = new Documents.Kind<>("seat", Seat.class);

    /** Each has those before it too. */
    public enum Power {
        SPEAK,
        NUDGE,
        ASSIGN
    }

    Seat with(Power next) {
        return new Seat(project, sessionId, next, adopted, since, wokenAt, seen);
    }

    Seat told(Instant at, Set<String> findings) {
        return new Seat(project, sessionId, powers, adopted, since, at, findings);
    }
}
