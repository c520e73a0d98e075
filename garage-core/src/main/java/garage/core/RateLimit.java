package garage.core;

import java.time.Clock;
import java.time.Duration;

/** A bucket that holds a minute's worth, and refills evenly. Thread-safe. */
public final class RateLimit {
    private final Clock clock;
    private double used;
    private long at;

    public RateLimit(Clock clock) {
        this.clock = clock;
    }

    /** Takes one and returns zero, or returns how long it is until there is one. */
    public synchronized Duration take(long perMinute) {
        long now = clock.millis();
        used = Math.clamp(used - Math.max(0, now - at) * (double) perMinute / 60_000, 0, (double) perMinute);
        at = now;
        if (used + 1 > perMinute) {
            return Duration.ofMillis((long) Math.ceil((used + 1 - perMinute) * 60_000 / perMinute));
        }
        used++;
        return Duration.ZERO;
    }
}
