package garage.core.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Seeded;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every editing tool keeps a file's encoding, BOM and line endings, or changes nothing. */
class EncodingTest {
    record Format(String charset, String bom, String ending) {
        String encode(String text) {
            return new String((bom + text.replace("\n", ending)).getBytes(Charset.forName(charset)), ISO_8859_1);
        }
    }

    @TempDir
    Path directory;

    static Stream<Format> listFormats() {
        return Stream.of("\n", "\r\n", "\r")
                .flatMap(ending -> Stream.concat(
                        Stream.of(new Format("UTF-8", "", ending)),
                        Stream.of("UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE")
                                .map(charset -> new Format(charset, "\ufeff", ending))));
    }

    @ParameterizedTest
    @MethodSource("listFormats")
    void everyToolKeepsTheFormat(Format format) throws Exception {
        var bench = FileBench.in(directory);
        for (var tool : createTools("größe\n😀")) {
            bench.put("f", format.encode("first\nold\nlast\n")).output(tool);

            assertThat(bench.get("f")).as("%s", tool).isEqualTo(format.encode("first\ngröße\n😀\nlast\n"));
        }
        assertThat(bench.output(new Read("f", null, 2))).startsWith("1\tfirst\n2\tgröße\n");
        assertThat(bench.output(new Grep("^(first|größe)$", null, null, null, null, null)))
                .isEqualTo("f:1:first\nf:2:größe\n");
    }

    @Test
    void aFileInAnUnknownEncodingTakesOnlyAscii() throws IOException {
        String original = "first\nold\nlast\nna\u00efve\n";
        var bench = FileBench.in(directory).put("f", original);

        for (var tool : createTools("größe")) {
            assertThatThrownBy(() -> bench.output(tool)).hasMessageContaining("must be ASCII");
            assertThat(bench.get("f")).isEqualTo(original);
        }
    }

    @Test
    void readReportsBytesThatAreNotUtf8AndEditKeepsThem() throws Exception {
        var bench = FileBench.in(directory).put("f", "na\u00efve=old\n");

        bench.output(new Edit("f", "old", "new", null));

        assertThat(bench.get("f")).isEqualTo("na\u00efve=new\n");
        assertThat(bench.output(new Read("f", null, null))).contains("not valid UTF-8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\u00ff\u00fe\u0000\u00d8"})
    void utf16WithoutABomOrWithALoneSurrogateIsRefused(String prefix) throws IOException {
        String original = prefix + new String("first\nold\nlast\n".getBytes(UTF_16LE), ISO_8859_1);
        var bench = FileBench.in(directory).put("f", original);

        for (var tool : createTools("new")) {
            assertThatThrownBy(() -> bench.output(tool)).hasMessageContaining("Nothing was changed");
            assertThat(bench.get("f")).isEqualTo(original);
        }
    }

    @Test
    void unchangedLinesKeepTheirOwnEndingsWhereAFileMixesThem() throws IOException {
        var bench = FileBench.in(directory);
        Seeded.forAll(30, random -> {
            String head = "first" + Seeded.pick(random, "\n", "\r\n");
            String tail = "last" + Seeded.pick(random, "\n", "\r\n");
            for (var tool : createTools("new")) {
                bench.put("f", head + "old" + Seeded.pick(random, "\n", "\r\n") + tail)
                        .output(tool);

                assertThat(bench.get("f")).as("%s", tool).matches(head + "new\r?\n" + tail);
            }
        });
    }

    @Test
    void writeStoresANewFileAsGivenAndKeepsLfInAnExistingOne() throws Exception {
        var bench = FileBench.in(directory).put("existing", "a\n");

        bench.output(new Write("new", "a\r\nb\n"));

        assertThat(bench.output(new Write("existing", "b\r\n"))).contains("keeping its encoding and line endings");
        assertThat(bench.get("new")).isEqualTo("a\r\nb\n");
        assertThat(bench.get("existing")).isEqualTo("b\n");
    }

    @Test
    void aPatchRenamesABinaryFileByteForByte() throws Exception {
        var bench = FileBench.in(directory).put("a", "\0\r\u00ff");

        bench.output(new ApplyPatch("diff --git a/a b/b\nrename from a\nrename to b\n"));

        assertThat(bench.get("b")).isEqualTo("\0\r\u00ff");
    }

    /** Each tool replaces the second of the lines first, old and last in the file f. */
    private static List<Tool> createTools(String replacement) {
        return List.of(
                new Write("f", "first\n" + replacement + "\nlast\n"),
                new Edit("f", "first\nold\nlast\n", "first\n" + replacement + "\nlast\n", null),
                new ApplyPatch("--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n first\n-old\n+" + replacement.replace("\n", "\n+")
                        + "\n last\n"));
    }
}
