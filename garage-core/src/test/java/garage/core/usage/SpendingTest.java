package garage.core.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.model.ModelInfo;
import garage.core.model.Usage;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpendingTest {
    private static final ModelInfo MODEL = new ModelInfo("test", "model", 1000);

    private Instant now = Instant.parse("2030-01-30T23:00:00Z");
    private final Clock clock = ((InstantSource) () -> now).withZone(ZoneOffset.UTC);

    @ParameterizedTest
    @CsvSource({"DAY,PT1H", "MONTH,PT25H"})
    void aCapLiftsWhenItsPeriodEnds(Limits.Period period, Duration wait) throws InterruptedException {
        var spending = new Spending(
                new TreeMap<>(), () -> new Limits(100L, null, period, null, null, null, null, null), clock);
        spending.reserve(MODEL, new Usage(500, 500, 0, 0), null).accept(new Totals(90, 10, 0, false));

        assertThatThrownBy(spending::requireLeft)
                .isInstanceOfSatisfying(
                        GarageException.class,
                        refusal -> assertThat(refusal.retryAfter()).isEqualTo(wait));
        now = now.plus(wait).minusMillis(1);
        assertThatThrownBy(() -> spending.reserve(MODEL, new Usage(1, 1, 0, 0), null))
                .hasMessageContaining("max_tokens");
        now = now.plusMillis(1);
        spending.requireLeft();
        assertThat(spending.total().tokens()).isEqualTo(100);
    }

    @Test
    void aLongRequestIsPricedByItsTier() {
        var rates = Json.read("""
        {"input": 1, "output": 2, "context_over_200k": {"input": 9, "output": 9},
         "tiers": [{"tier": {"type": "context", "size": 100}, "input": 3, "output": 4, "cache_read": 0.5}]}""", Rates.class);
        assertThat(rates.forInput(100)).isEqualTo(new Price(1, 2, 1, 1));
        assertThat(rates.forInput(300_000)).isEqualTo(new Price(3, 4, 0.5, 3));
    }
}
