package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class JsonInputTest {
    record Sample(
            String name,
            @Nullable List<Integer> counts,
            Thread.@Nullable State state,
            @Nullable Sample inner) {}

    @Test
    void anyTextIsBoundOrRefusedWithAReason() {
        Seeded.forAll(5000, random -> {
            String json = "{"
                    + Seeded.text(
                            random,
                            8,
                            "\"name\":",
                            "\"counts\":",
                            "\"state\":",
                            "\"inner\":",
                            "\"x\"",
                            "1",
                            "1e99",
                            "null",
                            "[",
                            "]",
                            "{",
                            "}",
                            ",")
                    + "}";
            try {
                assertThat(JsonInput.bind(JsonInput.object(json.getBytes(UTF_8)), Sample.class)
                                .name())
                        .isEqualTo("x");
            } catch (GarageException e) {
                assertThat(e.getMessage()).matches("Not valid JSON.*|`(name|counts|state|inner)\\S*` .*");
            }
        });
    }

    @Test
    void aTimesOffsetMayBeSpeltInAnyIsoWay() {
        for (String time : List.of("12:00Z", "13:00:00+01:00", "13:00:00+01", "17:30:00.000+0530", "04:00:00-0800")) {
            assertThat(JsonInput.moment("at", Json.tree("2030-01-31T" + time))).isEqualTo("2030-01-31T12:00:00Z");
        }
        for (String time : List.of("2030-01-31T12:00:00", "2030-02-30T12:00:00Z", "2030-01-31T12:00:00+01:")) {
            assertThatThrownBy(() -> JsonInput.moment("at", Json.tree(time))).hasMessageContaining("with its zone");
        }
    }
}
