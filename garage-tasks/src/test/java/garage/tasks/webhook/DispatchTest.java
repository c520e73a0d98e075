package garage.tasks.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DispatchTest {
    @Test
    void aRefusedWebhookBacksOffFromASecondAndIsGivenUpAfterADay() {
        var random = new Random(1);
        for (int round = 0; round < 100; round++) {
            var dispatch =
                    new Dispatch("id", "completed", Dispatch.State.PENDING, Instant.EPOCH, Instant.EPOCH, List.of());
            while (dispatch.state() == Dispatch.State.PENDING) {
                var now = dispatch.nextAttemptAt();
                dispatch = dispatch.after(
                        new Dispatch.Attempt(
                                now, Arrays.asList(null, 302, 404, 500).get(random.nextInt(4)), null),
                        now,
                        random.nextDouble());
            }
            assertThat(dispatch.state()).isEqualTo(Dispatch.State.FAILED);
            assertThat(dispatch.attempts()).hasSizeBetween(30, 40);
            assertThat(dispatch.attempts().get(1).at())
                    .isBetween(Instant.ofEpochMilli(1000), Instant.ofEpochMilli(1100));
            assertThat(dispatch.attempts().getLast().at())
                    .isBetween(Instant.EPOCH.plus(Duration.ofDays(1)), Instant.EPOCH.plus(Duration.ofHours(26)));
        }
    }
}
