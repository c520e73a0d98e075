package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class TextTest {
    @Test
    void noCutLeavesHalfACharacter() {
        Seeded.forAll(2000, random -> {
            String text = Seeded.text(random, 30, "a", "😀", "é");
            int limit = 1 + random.nextInt(40);
            for (String cut : List.of(Text.head(text, limit), Text.ends(text, limit))) {
                assertThat(UTF_8.newEncoder().canEncode(cut)).isTrue();
                assertThat(cut.equals(text)).isEqualTo(text.length() <= limit);
            }
        });
    }
}
