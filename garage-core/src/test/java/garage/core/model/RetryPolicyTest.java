package garage.core.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class RetryPolicyTest {
    @Test
    void backsOffForMinutesWithoutFallback() {
        assertThat(collectDelays(false, null, false).stream().reduce(Duration.ZERO, Duration::plus))
                .isBetween(Duration.ofMinutes(4), Duration.ofMinutes(6));
    }

    @Test
    void treatsStatedDelayAsMinimum() {
        var delays = collectDelays(false, Duration.ofSeconds(4), false);

        assertThat(delays.getFirst()).isEqualTo(Duration.ofSeconds(4));
        assertThat(delays.getLast()).isGreaterThanOrEqualTo(Duration.ofSeconds(30));
    }

    @Test
    void boundsStatedDelays() {
        assertThat(collectDelays(false, Duration.ofMinutes(4), false)).hasSize(2);
        assertThat(collectDelays(false, Duration.ofMinutes(6), false)).isEmpty();
        assertThat(collectDelays(true, Duration.ofSeconds(6), false)).isEmpty();
    }

    @Test
    void stopsEarlyForBilledAttemptsAndBeforeFallback() {
        assertThat(collectDelays(false, null, true)).hasSize(RetryPolicy.MAX_LIMITED_ATTEMPTS - 1);
        assertThat(collectDelays(true, null, false)).hasSize(1);
    }

    private static List<Duration> collectDelays(
            boolean hasFallback, @Nullable Duration statedDelay, boolean isLimited) {
        var policy = new RetryPolicy(hasFallback);
        var failure = ErrorClassifier.classifyResponse(529, "", statedDelay);
        return Stream.generate(() -> policy.recordFailure(failure, isLimited))
                .takeWhile(Objects::nonNull)
                .toList();
    }
}
