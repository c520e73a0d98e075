package garage.auth;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class NamespacesTest {
    @Test
    void anyNameGivesASlugThatIsSafeAsAFolderAndIsItsOwnSlug() {
        var random = new Random(1);
        for (int n = 0; n < 2000; n++) {
            String name = random.ints(random.nextInt(100), 0, 9)
                    .mapToObj(at -> "aZ9 -./İé".substring(at, at + 1))
                    .collect(joining());
            String slug = Namespaces.slug(name);
            assertThat(slug)
                    .as(name)
                    .matches("([a-z0-9]+(-[a-z0-9]+)*)?")
                    .hasSizeLessThan(60)
                    .isEqualTo(Namespaces.slug(slug));
        }
        assertThat(Namespaces.slug("  Acme, Corp. ")).isEqualTo("acme-corp");
    }
}
