package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Base64;
import org.junit.jupiter.api.Test;

class RedactorTest {
    private static final String LONG_SECRET = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-pässwörd";

    @Test
    void masksASecretAndItsEncodings() {
        var redactor = new Redactor().add("p@ss \"word\"/1").add(LONG_SECRET);
        String base64 = Base64.getEncoder().encodeToString((LONG_SECRET + "\n").getBytes(UTF_8));

        assertThat(redactor.scrub(
                        "é p@ss \"word\"/1, p%40ss+%22word%22%2F1, p@ss \\\"word\\\"/1, " + LONG_SECRET + "."))
                .isEqualTo("é ***, ***, ***, ***.");
        assertThat(redactor.scrub(base64)).matches("\\*\\*\\*.{0,4}");
    }

    @Test
    void leavesShortPlaceholdersInText() {
        var redactor = Redactor.withMinimumLength()
                .add("none")
                .add("ollama")
                .add("1234")
                .add("hunter2");

        assertThat(redactor.scrub("none of ollama's 1234 hunter2")).isEqualTo("none of ollama's 1234 ***");
        assertThat(new Redactor().add("937").scrub("pin 937")).isEqualTo("pin ***");
    }

    @Test
    void masksOverlappingSecretsWhole() {
        var redactor = new Redactor().add("first-shared").add("shared-second").add("first-shared-longer");

        assertThat(redactor.scrub("<first-shared-second> <first-shared-longer> <first-shared-long>"))
                .isEqualTo("<***> <***> <***-long>");
    }

    @Test
    void aStreamGivesTheSameResultWhereverItIsSplit() {
        var redactor = new Redactor().add("abab-abab").add("abab-abab-c").add(LONG_SECRET);
        Seeded.forAll(2000, random -> {
            String text = Seeded.text(random, 12, "abab-", "abab", "ab", "-c", "é", "\n", LONG_SECRET, "0123456789");
            byte[] bytes = text.getBytes(UTF_8);
            var stream = redactor.openStream();
            var output = new ByteArrayOutputStream();

            for (int start = 0, end; start < bytes.length; start = end) {
                end = Math.min(bytes.length, start + 1 + random.nextInt(40));
                output.writeBytes(stream.mask(Arrays.copyOfRange(bytes, start, end)));
            }
            output.writeBytes(stream.flush());

            assertThat(output.toString(UTF_8)).isEqualTo(redactor.scrub(text)).doesNotContain("abab-abab", "XYZ");
        });
    }

    @Test
    void aMessageKeepsItsEncodedData() {
        var redactor = new Redactor().add("from-operator");
        String encoded = "ZnJvbS1vcGVyYXRvcg";

        assertThat(redactor.scrub(encoded)).isEqualTo("***");
        assertThat(redactor.scrubPlaintext("from-operator " + encoded)).isEqualTo("*** " + encoded);
    }
}
