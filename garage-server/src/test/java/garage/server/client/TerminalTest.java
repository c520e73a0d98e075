package garage.server.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TerminalTest {
    private static final List<String> PIECES =
            List.of(":", "::", "#", "##", "[", " ", "\t", "\n", "\r", "\033", "\u009b", "\u00a0", "a", "\\", "😀");

    @Test
    void noTextCommandsATerminalOrARunnerAndJsonLosesNothing() {
        var random = new Random(1);
        for (int round = 0; round < 3000; round++) {
            String text = random.ints(8, 0, PIECES.size()).mapToObj(PIECES::get).collect(joining());
            var out = new ByteArrayOutputStream();
            var terminal = new Terminal(out, out, false, false);

            terminal.json(text);
            assertThat(Json.read(out.toString(UTF_8), String.class)).isEqualTo(text);
            terminal.result(text);
            assertThat(out.toString(UTF_8))
                    .doesNotContain("\r", "\033", "\u009b", "##[")
                    .doesNotContainPattern("(?m)^\\h*::");
        }
    }
}
