package garage.server.box;

import static garage.core.ErrorCode.TOO_LARGE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FrameReaderTest {
    @TempDir
    Path scratch;

    @Test
    void filesComeBackWhateverTheFramesOrderSpacingAndSize() throws IOException {
        var random = new Random(1);
        for (int round = 0; round < 300; round++) {
            var files = new HashMap<String, byte[]>();
            var inputs = new ArrayList<String>();
            for (int count = random.nextInt(4); count > 0; count--) {
                String name = List.of("data", "é😀", "id", "a\"b").get(count);
                var bytes = new byte[random.nextInt(random.nextInt(20) == 0 ? 400_000 : 50)];
                random.nextBytes(bytes);
                files.put(name, bytes);
                String data = Json.text(
                        List.of(Base64.getEncoder(), Base64.getEncoder().withoutPadding(), Base64.getMimeEncoder())
                                .get(random.nextInt(3))
                                .encodeToString(bytes));
                inputs.add(Json.text(name) + ":"
                        + object(
                                random,
                                List.of(
                                        "\"kind\":\"inline\"",
                                        "\"name\":\"ü\"",
                                        "\"data\":" + " ".repeat(random.nextInt(3))
                                                + (random.nextBoolean() ? data : data.replace("/", "\\/")))));
            }
            String frame = object(
                    random,
                    List.of(
                            "\"type\":\"prompt\"",
                            "\"id\":\"p\"",
                            "\"text\":\"日本\"",
                            "\"inputs\":" + object(random, inputs)));
            try (var spool = spool(frame)) {
                var prompt = (ClientFrame.Prompt) new FrameReader(spool).read();
                assertThat(prompt.id() + prompt.text()).isEqualTo("p日本");
                assertThat(prompt.inputs()).containsOnlyKeys(files.keySet());
                for (var file : requireNonNull(prompt.inputs()).entrySet()) {
                    var decoded = new ByteArrayOutputStream();
                    FrameReader.decode(spool, (FileRef.Inline) file.getValue(), decoded);
                    assertThat(decoded.toByteArray()).as("round %d", round).isEqualTo(files.get(file.getKey()));
                }
            }
        }
    }

    @Test
    void aDamagedFrameIsReadIgnoredOrRefused() throws IOException {
        var random = new Random(2);
        var pieces =
                List.of("", "{", "}", "[", "]", "\"", "\\", ":", ",", "0", "null", "\0", "\"data\":7,", "\"id\":{},");
        for (int round = 0; round < 5000; round++) {
            var frame = new StringBuilder("""
                    {"type":"prompt","id":"p","text":"t","inputs":{"a":{"kind":"inline","data":"YWJj"}},"outputs_policy":{"inline_below":"1KB"}}""");
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                int at = random.nextInt(frame.length());
                frame.replace(at, at + random.nextInt(8), pieces.get(random.nextInt(pieces.size())));
            }
            try (var spool = spool(frame.toString())) {
                if (new FrameReader(spool).read() instanceof ClientFrame.Prompt prompt) {
                    for (var file : requireNonNullElse(prompt.inputs(), Map.<String, FileRef>of())
                            .values()) {
                        if (file instanceof FileRef.Inline inline) {
                            FrameReader.decode(spool, inline, OutputStream.nullOutputStream());
                        }
                    }
                }
            } catch (GarageException e) {
                assertThat(e.code().status()).as("%s", frame).isEqualTo(400);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "[]",
                "7",
                "{",
                "{}",
                "{'type':7}",
                "{'type':'new'}",
                "{'type':'abort'}",
                "{'type':'ping'} {}"
            })
    void whatNobodyWaitsForIsIgnored(String frame) throws IOException {
        assertThat(new FrameReader(spool(frame.replace('\'', '"'))).read()).isEqualTo(new ClientFrame.Ignored());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            'text':7                                                    | `text` must be a string
            'text':'t','inputs':[]                                      | `inputs` must be an object
            'text':'t','inputs':{'a':{'kind':'url'}}                    | `inputs.a.url` is required
            'text':'t','inputs':{'a':{'kind':'inline','data':0}}        | `inputs.a.data`
            'text':'t','inputs':{'a':{'kind':'inline','data':{'a':1}}}  | `inputs.a.data`
            'text':'t','outputs_policy':{'inline_below':'1MiB'}         | `inline_below` must be
            """)
    void aMalformedPromptIsRefusedUnderItsId(String fields, String cause) throws IOException {
        var reader = new FrameReader(spool(("{" + fields + ",'type':'prompt','id':'p'}").replace('\'', '"')));
        assertThatThrownBy(reader::read).hasMessageContaining(cause);
        assertThat(reader.id()).isEqualTo("p");
    }

    @Test
    void whatIsNotAFileIsBounded() throws IOException {
        for (String rest : List.of(
                Json.text("x".repeat(2_100_000)),
                "[".repeat(100),
                Json.text(Collections.nCopies(9, "x".repeat(1 << 20))))) {
            try (var spool = spool("{\"type\":\"prompt\",\"id\":\"p\",\"text\":" + rest + "}")) {
                var reader = new FrameReader(spool);
                assertThatThrownBy(reader::read).hasFieldOrPropertyWithValue("code", TOO_LARGE);
                assertThat(reader.id()).isEqualTo("p");
            }
        }
    }

    private Spool spool(String frame) throws IOException {
        var spool = new Spool(scratch);
        spool.write(frame.getBytes(UTF_8));
        return spool;
    }

    private static String object(Random random, List<String> fields) {
        var shuffled = new ArrayList<>(fields);
        Collections.shuffle(shuffled, random);
        return "{" + String.join(random.nextBoolean() ? "," : " ,\n", shuffled) + "}";
    }
}
