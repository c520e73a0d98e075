package garage.core.model;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Decides whether and when one call to one endpoint is retried. Not thread-safe. */
final class RetryPolicy {
    /** Without stated delays, this many attempts span about five minutes. */
    static final int MAX_ATTEMPTS = 16;

    /** For failures that cost tokens, or that a longer wait is unlikely to resolve. */
    static final int MAX_LIMITED_ATTEMPTS = 6;

    private static final Duration INITIAL_BACKOFF = Duration.ofMillis(250);
    private static final Duration MAX_BACKOFF = Duration.ofSeconds(30);

    private final int maxAttempts;
    private final Duration maxDelay;
    private Duration remainingDelay = Duration.ofMinutes(10);
    private int failureCount;
    private int limitedFailureCount;

    RetryPolicy(boolean hasFallback) {
        maxAttempts = hasFallback ? 2 : MAX_ATTEMPTS;
        maxDelay = hasFallback ? Duration.ofSeconds(5) : Duration.ofMinutes(5);
    }

    /**
     * Records a failed attempt, and returns the delay before the next one, or null if there is to be none.
     *
     * @param isLimited whether the attempt counts against {@link #MAX_LIMITED_ATTEMPTS}
     */
    @Nullable
    Duration recordFailure(ModelException failure, boolean isLimited) {
        failureCount++;
        limitedFailureCount += isLimited ? 1 : 0;
        if (!failure.isRetryable() || failureCount >= maxAttempts || limitedFailureCount >= MAX_LIMITED_ATTEMPTS) {
            return null;
        }
        var delay = computeDelay(failure.retryAfter());
        if (delay.compareTo(maxDelay) > 0 || delay.compareTo(remainingDelay) > 0) {
            return null;
        }
        remainingDelay = remainingDelay.minus(delay);
        return delay;
    }

    /**
     * A positive {@code statedDelay} is a minimum: under a shared rate limit, providers state a few milliseconds
     * repeatedly. Jitter keeps sessions that failed together from retrying together.
     */
    private Duration computeDelay(@Nullable Duration statedDelay) {
        if (statedDelay != null && statedDelay.isZero()) {
            return statedDelay;
        }
        long millis = Math.min(INITIAL_BACKOFF.toMillis() << (failureCount - 1), MAX_BACKOFF.toMillis());
        var backoff = Duration.ofMillis(millis + ThreadLocalRandom.current().nextLong(millis / 4));
        return statedDelay != null && statedDelay.compareTo(backoff) > 0 ? statedDelay : backoff;
    }
}
