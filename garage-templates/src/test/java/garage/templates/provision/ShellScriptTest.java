package garage.templates.provision;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The real shells are the judges. */
class ShellScriptTest {
    /** Each prints the value at @ between brackets. */
    private static final List<String> PLACES = List.of(
            "printf '[%s]' @",
            "printf %s '[@]'",
            "printf %s \"[@]\"",
            "printf %s [@]",
            "printf '[%s]' \\@",
            "x=@; printf %s \"[$x]\"",
            "printf %s \"$(printf '[%s]' @)\"",
            "printf %s \"`printf '[%s]' @`\"",
            "(printf %s \"$(printf %s \"[@]\")\")",
            ": it\\'s \"a 'b\" # don't @\nprintf '[%s]' @",
            ": $((1 << (2))); printf '[%s]' @",
            "printf %s \"${unset:-[@]}\"",
            "head -c -1 <<EOF\n[@]\nEOF",
            "head -c -1 <<-'END' # it's\n\t[@]\n\tEND",
            ": <<'A'; head -c -1 <<\"B\"\n'$(\nA\n[@]\nB",
            "sh -c 'printf %s [@]'",
            "bash -e -c 'printf %s \"[@]\"'",
            "sh -c \"printf %s '[@]'\"",
            "sh -ec \"printf %s \\\"[@]\\\"\"",
            "eval 'printf %s [@]'",
            "sh -c 'printf %s \"[$1]\"' _ @",
            "bash -e -o errexit -c 'printf %s [@]'",
            "sh <<EOF\nprintf %s '[@]'\nEOF",
            "bash -s <<'EOF'\nprintf %s [@]\nEOF");

    private static final List<String> PIECES = List.of(
            "'",
            "\"",
            "`touch ran`",
            "$(touch ran)",
            "; touch ran",
            "\n",
            "\nEOF\n",
            "\\",
            " ",
            "*",
            "$HOME",
            "${",
            "#",
            ")",
            "-n",
            "é",
            "a",
            "{param:X}");

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"sh", "bash"})
    void aValueArrivesAsItIsWhereverItStands(String shell) throws IOException {
        var random = new Random(1);
        for (int round = 0; round < 60; round++) {
            String value = random.ints(random.nextInt(6), 0, PIECES.size())
                    .mapToObj(PIECES::get)
                    .collect(joining());
            var places = random.ints(5, 0, PLACES.size()).mapToObj(PLACES::get).toList();
            assertThat(run(shell, String.join("\n", places), value))
                    .as("%s in %s", value, places)
                    .isEqualTo(("[" + value + "]").repeat(places.size()));
        }
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void howeverMalformedTheCommandNoValueIsInItsText() {
        var random = new Random(2);
        var pieces = List.of(
                "@", "'", "\"", "`", "$(", ")", "\\", "\n", "<<E", "<<'E'", "E", "#", " ", "$", "sh -c ", "sh ", "<<<",
                "$((");
        for (int round = 0; round < 20_000; round++) {
            String command = random.ints(random.nextInt(14), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(joining());
            assertThat(script(command, "987654").text()).as(command).doesNotContain("987654", "\0");
        }
    }

    @Test
    void aQuotedHereDocumentKeepsItsOwnText() throws IOException {
        assertThat(run("sh", "cat <<'EOF'\n$HOME `x` \\n @ \\\nEOF\necho $@", "v"))
                .isEqualTo("$HOME `x` \\n v \\\n$v\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "eval echo @",
                "bash -c 'echo '@",
                "sh -c \\\n 'echo @'",
                "trap 'echo @' EXIT",
                "echo 'echo @' | sh",
                "true; [[ @ -gt 1 ]] && echo 7"
            })
    void whereAStepEvaluatesItsWordsOnlyAPlainValueIsLetIn(String command) throws IOException {
        assertThat(run("bash", command, "7")).isEqualTo("7\n");
        assertThatThrownBy(() -> script(command, "a; touch ran")).hasMessageContaining("read as code");
    }

    @Test
    void arithmeticTakesOnlyNumbers() throws IOException {
        assertThat(run("sh", "echo $(($(printf %s @ | wc -c) + 1))", "a b")).isEqualTo("4\n");
        assertThat(run("bash", "echo $(((@ + 1) * 2))", "20")).isEqualTo("42\n");
        assertThatThrownBy(() -> script("echo $((@))", "a[$(touch ran)]")).hasMessageContaining("whole number");
    }

    private static ShellScript script(String command, String value) {
        var parts = List.of(command.split("@", -1));
        return ShellScript.of(parts, Collections.nCopies(parts.size() - 1, value));
    }

    private String run(String shell, String command, String value) throws IOException {
        // In base64 and back, so that the test does not depend on the JVM's locale.
        var script = script(command, value);
        String exports = script.variables().keySet().stream()
                .map(name -> "export " + name + "=\"${v%.}\"; ")
                .collect(joining());
        var builder = new ProcessBuilder(
                "sh",
                "-c",
                "v=$(echo \"$1\" | base64 -d); " + exports + "exec $0 -c \"$2\"",
                shell,
                Base64.getEncoder().encodeToString((value + ".").getBytes(UTF_8)),
                script.text());
        try (var out = builder.directory(folder.toFile())
                .redirectErrorStream(true)
                .start()
                .getInputStream()) {
            return new String(out.readAllBytes(), UTF_8);
        }
    }
}
