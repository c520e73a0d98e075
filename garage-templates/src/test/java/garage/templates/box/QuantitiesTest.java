package garage.templates.box;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Json;
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantitiesTest {
    @ParameterizedTest
    @CsvSource({"0,0", "12,12", "12b,12", "1KB,1024", "1.5 mb,1572864", "' 2Gb ',2147483648", "0.1KB,102"})
    void readsSizes(String text, long bytes) {
        assertThat(Quantities.size(text, "size")).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "1MiB", "1M", "MB", "-1", "1,5MB", "1e3", "1TB", "1 000", "1.", "١MB", "1MB 2KB"})
    void refusesOtherSizesByName(String text) {
        assertThatThrownBy(() -> Quantities.size(text, "sizeBelow"))
                .isInstanceOf(GarageException.class)
                .hasMessageContainingAll("`sizeBelow`", Json.text(text));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "5", "5ms", "1.5h", "1h30m", "0s", "-1s", "5min", "999999999999d"})
    void refusesOtherDurations(String text) {
        assertThatThrownBy(() -> Quantities.duration(text, "ttl"))
                .isInstanceOf(GarageException.class)
                .hasMessageContaining("`ttl`");
    }

    @Test
    void anySpellingHasTheSameValue() {
        var random = new Random(1);
        long[] seconds = {1, 60, 3600, 86_400};
        for (int round = 0; round < 2000; round++) {
            int count = 1 + random.nextInt(3000);
            int unit = random.nextInt(4);
            String number = "0".repeat(random.nextInt(2)) + count + " ".repeat(random.nextInt(3));
            assertThat(Quantities.size(
                            number
                                    + anyCase(
                                            random,
                                            List.of("b", "kb", "mb", "gb").get(unit)),
                            ""))
                    .isEqualTo((long) count << (10 * unit));
            assertThat(Quantities.duration(number + anyCase(random, "smhd".substring(unit, unit + 1)), ""))
                    .hasSeconds(count * seconds[unit]);
        }
    }

    @Test
    void anyTextIsReadOrRefused() {
        var random = new Random(2);
        var pieces = List.of("0", "7", "999999999", ".", " ", "-", "K", "G", "b", "i", "d", "s", "\n");
        for (int round = 0; round < 20_000; round++) {
            String text = random.ints(random.nextInt(6), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(joining());
            for (var read : List.<LongSupplier>of(
                    () -> Quantities.size(text, ""),
                    () -> Quantities.duration(text, "").toNanos() - 1)) {
                try {
                    assertThat(read.getAsLong()).as(text).isNotNegative();
                    assertThat(text).doesNotContain("i", "-");
                } catch (GarageException e) {
                    assertThat(e).hasMessageContaining("must be");
                }
            }
        }
    }

    private static String anyCase(Random random, String text) {
        return text.chars()
                .mapToObj(letter -> Character.toString(random.nextBoolean() ? Character.toUpperCase(letter) : letter))
                .collect(joining());
    }
}
