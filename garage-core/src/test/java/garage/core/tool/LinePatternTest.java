package garage.core.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Seeded;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinePatternTest {
    private static final String[] SYNTAX =
            "a b ab A s i İ 𐐀 * ? + {0} {2} {0,1} | . .* ^ $ ( ( ) ) (?: (?! (?<= (?i) (?-i) (a|b) [ ] [ab] [^a] []a] [|] [(] } \\b \\s \\. \\( \\\\ \\1 \\Q \\E \\x61 \\p{L}"
                    .split(" ", -1);

    @Test
    void theShortcutsNeverChangeWhatMatches() {
        var valid = new AtomicInteger();
        Seeded.forAll(Integer.getInteger("garage.cases", 30_000), random -> {
            String pattern = Seeded.text(random, 7, SYNTAX);
            boolean ignoreCase = random.nextBoolean();
            Pattern plain;
            try {
                plain = Pattern.compile(pattern, ignoreCase ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0);
            } catch (PatternSyntaxException e) {
                assertThatThrownBy(() -> LinePattern.of(pattern, ignoreCase)).isInstanceOf(GarageException.class);
                return;
            }
            valid.incrementAndGet();
            var quick = LinePattern.of(pattern, ignoreCase);
            for (int round = 0; round < 10; round++) {
                String line = Seeded.text(random, 6, "a", "a", "b", " ", "A", "ſ", "ı", "I", "𐐨", ".", "(", "]", "\\");
                assertThat(quick.matches(line, new Deadline()))
                        .as("%s on %s", pattern, line)
                        .isEqualTo(plain.matcher(line).find());
            }
        });
        assertThat(valid).hasValueGreaterThan(5000);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            TODO|FIXME                      ; [TODO, FIXME]
            (class|interface) \\w+Inflater  ; [Inflater]
            ^\\s*(public|private) .*\\(     ; [public, private]
            .*colou?r\\.red                 ; [r.red]
            (?i)Select[^,]+,                ; [select]
            name|\\d+                       ; []
            """)
    void theTextThatUsualPatternsNeedIsFound(String pattern, String texts) {
        assertThat(LinePattern.of(pattern, false).required()).hasToString(texts);
    }
}
