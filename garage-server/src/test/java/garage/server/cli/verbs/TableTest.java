package garage.server.cli.verbs;

import static garage.core.Json.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import garage.server.client.Terminal;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class TableTest {
    private static final List<String> PIECES =
            List.of("a", " ", "\n", "\r", "\t", "\033", "\u009b", "\u2028", "\u202e", "::", "##[", "é");

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final Table table = new Table(
            List.of(Column.prose("Name", "/name"), Column.size("Size", "/size")), new Terminal(out, out, false, false));

    @Test
    void columnsLineUpOnAScreen() {
        table.print(List.of(object().put("name", "日本語").put("size", 999_990), object().put("size", 5)));

        assertThat(out.toString(UTF_8)).isEqualTo("""
                NAME      SIZE
                日本語  1.0 MB
                -          5 B
                """);
    }

    @Test
    void anItemIsOneHarmlessLineWhateverItHolds() {
        var random = new Random(1);
        table.print(Stream.<JsonNode>generate(() -> object().put(
                                "name",
                                random.ints(6, 0, PIECES.size())
                                        .mapToObj(PIECES::get)
                                        .collect(joining())))
                .limit(2000)
                .toList());

        assertThat(out.toString(UTF_8))
                .hasLineCount(2001)
                .doesNotContain("\r", "\t", "\033", "\u009b", "\u2028", "\u202e", "##[")
                .doesNotContainPattern("(?m)^ *::");
    }
}
