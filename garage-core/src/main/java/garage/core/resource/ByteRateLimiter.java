package garage.core.resource;

import java.time.Duration;
import java.util.Optional;
import java.util.function.LongSupplier;

/** A token bucket that may go into debt, so that one request can be larger than the burst. Thread-safe. */
final class ByteRateLimiter {
    private final double nanosPerByte;
    private final long burstNanos;
    private final LongSupplier nanoClock;

    /** When the bucket will be full again. */
    private long refilledAtNanos;

    ByteRateLimiter(long bytesPerSecond, long burstBytes, LongSupplier nanoClock) {
        this.nanoClock = nanoClock;
        nanosPerByte = 1e9 / bytesPerSecond;
        burstNanos = (long) (burstBytes * nanosPerByte);
        refilledAtNanos = nanoClock.getAsLong();
    }

    /** Returns how long the caller must wait, or nothing, without taking tokens, if that exceeds {@code maxDelay}. */
    synchronized Optional<Duration> acquire(long byteCount, Duration maxDelay) {
        long nowNanos = nanoClock.getAsLong();
        long usedNanos = Math.max(0, refilledAtNanos - nowNanos);
        var delay = Duration.ofNanos(Math.max(0, usedNanos - burstNanos));
        if (delay.compareTo(maxDelay) > 0) {
            return Optional.empty();
        }
        refilledAtNanos = nowNanos + usedNanos + (long) (byteCount * nanosPerByte);
        return Optional.of(delay);
    }
}
