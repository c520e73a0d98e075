package garage.core;

import java.time.Duration;

/** A span of time that began when this was made, and that no change of the wall clock disturbs. */
public final class Countdown {
    private final long startNanos = System.nanoTime();
    private final Duration limit;

    public Countdown(Duration limit) {
        this.limit = limit;
    }

    public Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - startNanos);
    }

    /** Zero once it is over. */
    public Duration left() {
        var left = limit.minus(elapsed());
        return left.isNegative() ? Duration.ZERO : left;
    }

    public boolean isOver() {
        return left().isZero();
    }
}
