package garage.core.resource;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ByteRateLimiterTest {
    private static final Duration MAX_DELAY = Duration.ofSeconds(5);

    @Test
    void requestsPastTheBurstAreDelayedAndThenRefused() {
        var nowNanos = new AtomicLong();
        var limiter = new ByteRateLimiter(100, 200, nowNanos::get);

        assertThat(limiter.acquire(500, MAX_DELAY)).contains(Duration.ZERO);
        assertThat(limiter.acquire(300, MAX_DELAY)).contains(Duration.ofSeconds(3));
        assertThat(limiter.acquire(1, MAX_DELAY)).isEmpty();
        nowNanos.set(Duration.ofSeconds(6).toNanos());
        assertThat(limiter.acquire(1, MAX_DELAY)).contains(Duration.ZERO);
    }
}
