package garage.core.tool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobTest {
    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource({"*a, a", "**/a/, a/"})
    void manyWildcardsDoNotExceedTheSearchTimeout(String globPart, String pathPart) {
        IgnoreRules rules = IgnoreRules.NONE.with("", globPart.repeat(30) + "*[b]");

        assertThat(rules.ignores(pathPart.repeat(100) + "b", false)).isTrue();
        assertThat(rules.ignores(pathPart.repeat(100) + "c", false)).isFalse();
    }

    @Test
    void atomicGroupsDoNotChangeWhatMatches() {
        for (int iteration = 0; iteration < 3000; iteration++) {
            String glob = joinRandomParts(List.of("a", "b", "*", "*", "?", "/", "/**/", "**/", "[a]", "{a,*b}"));
            Pattern pattern = Glob.compile(glob, random.nextBoolean(), random.nextBoolean());
            Pattern backtracking = Pattern.compile(pattern.pattern().replace("(?>", "(?:"), Pattern.DOTALL);
            for (int index = 0; index < 30; index++) {
                String path = joinRandomParts(List.of("a", "a", "b", "/", "[a]"));

                assertThat(pattern.matcher(path).find())
                        .as("%s on %s", glob, path)
                        .isEqualTo(backtracking.matcher(path).find());
            }
        }
    }

    private String joinRandomParts(List<String> parts) {
        return Stream.generate(() -> parts.get(random.nextInt(parts.size())))
                .limit(random.nextInt(1, 8))
                .collect(Collectors.joining());
    }
}
