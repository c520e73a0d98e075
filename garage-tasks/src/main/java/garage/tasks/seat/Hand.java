package garage.tasks.seat;

import org.jspecify.annotations.Nullable;

/**
 * A worker, or a session that the seat has enlisted.
 *
 * @param id of its task and session
 * @param role null for a session
 * @param owned whether the seat may act on it
 * @param profile the one that it started on
 * @param reported how many of its messages have had their ending reported
 */
public record Hand(
        String name,
        String id,
        @Nullable Role role,
        @Nullable Leeway envelope,
        @Nullable String profile,
        String because,
        boolean owned,
        int reported,
        int failures) {
    Hand enlisted() {
        return new Hand(name, id, role, envelope, profile, because, true, reported, failures);
    }

    Hand heard(int messages, boolean failed) {
        return new Hand(name, id, role, envelope, profile, because, owned, messages, failures + (failed ? 1 : 0));
    }
}
