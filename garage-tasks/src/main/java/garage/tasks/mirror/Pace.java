package garage.tasks.mirror;

import java.time.Duration;

/**
 * How long the mirror waits.
 *
 * @param delay from a change to its push, and from a failure to the first retry
 * @param listing how long a listing waits for a pull
 * @param farewell how long the deletion of a session waits for its last push
 */
record Pace(Duration delay, Duration listing, Duration farewell) {
    static final Pace USUAL = new Pace(Duration.ofMillis(1500), Duration.ofSeconds(4), Duration.ofSeconds(10));

    private static final Duration MAX_BACKOFF = Duration.ofMinutes(5);

    Duration backoff(int earlierFailures) {
        var doubled = delay.multipliedBy(1L << Math.min(earlierFailures, 20));
        return doubled.compareTo(MAX_BACKOFF) < 0 ? doubled : MAX_BACKOFF;
    }
}
