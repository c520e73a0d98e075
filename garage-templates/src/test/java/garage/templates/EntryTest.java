package garage.templates;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EntryTest {
    private static final String SAMPLE = """
      {"description": "All of it", "params": [{"name": "A", "default": "1", "secret": true}],
       "repos": [{"url": "https://host.example/a/b", "depth": 1, "auth": "none"}], "env": {"A": "{param:A}"},
       "steps": [{"type": "shell", "command": "true"}, {"type": "copy", "from": "a", "to": "b"}],
       "skills": [{"name": "s", "files": [{"path": "SKILL.md", "content": "x"}]}], "network": ["a.example"], "cache": true,
       "deliverable": {"required": true, "extensions": [".PDF"], "verify": {"command": "true", "timeoutMs": 5}}}""";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
      "cache": true       | "cahce": true        | Line 4: `cahce` is not known
      "network"           | "Network"            | Line 4: `Network` is not known
      "a.example"         | "https://a.example"  | Line 4: In `network`: A network must be
      "shell"             | "shel"               | Line 3: `steps[0]` needs a `type` that is one of git-clone, shell, copy
      "to": "b"           | "x": 1               | Line 3: `steps[1].to` is required
      "depth": 1          | "depth": 0           | Line 2: In `repos[0]`: `depth` must be 1 or more
      "default": "1"      | "default": 1         | Line 1: `params[0].default` must be a string
      "env": {"A"         | "env": {"1A"         | Line 2: `env` names must be
      "SKILL.md"          | "skill.txt"          | Line 4: In `skills[0]`: one of a skill's `files` must be SKILL.md
      "cache": true       | "env": {}            | line 4, column
      "auth": "none"      | "auth": "none",      | expected double-quote
      "required": true    | "required": "yes"    | Line 5: `deliverable.required` must be true or false
      """)
    void aFaultIsNamedWithItsLine(String good, String bad, String message) {
        assertThat(read(SAMPLE.replace(good, bad), false).problems())
                .singleElement()
                .extracting(Entry.Problem::message)
                .asString()
                .contains(message);
    }

    @Test
    void anUnknownFieldAtAnyDepthBreaksTheTemplate() {
        Map.of(
                        "\"network\"", "network_access",
                        "\"depth\"", "deep",
                        "\"required\"", "mandatory",
                        "\"timeoutMs\"", "timeout")
                .forEach((known, unknown) -> {
                    var entry = read(SAMPLE.replace(known, '"' + unknown + '"'), false);

                    assertThat(entry).isInstanceOf(Entry.Broken.class);
                    assertThat(entry.problems().getFirst().message()).contains(unknown + "` is not known");
                });
    }

    @Test
    void aByteOrderMarkAndCrlfChangeNothing() {
        assertThat(((Entry.Usable) read("\ufeff" + SAMPLE.replace("\n", "\r\n"), true)).template())
                .isEqualTo(((Entry.Usable) read(SAMPLE, false)).template());
    }

    @Test
    void aMalformedFieldOfAContractIsDroppedOnItsOwn() {
        assertThat(((Entry.Usable) read(SAMPLE.replace("\"timeoutMs\": 5", "\"timeoutMs\": \"5\""), false)).contract())
                .isEqualTo(new Contract(true, List.of("pdf"), 1, new Contract.Verify("true", 30_000), null));
    }

    @Test
    void whateverIsDoneToADocumentItIsUsableOrItsFaultIsNamed() {
        var token = Pattern.compile("\"[^\"]*\"|\\w+|\\[[^\\[\\]]*]|\\{[^{}\"]*}|[^\\s]");
        var places = token.matcher(SAMPLE).results().toList();
        var swaps = List.of(
                "null",
                "[]",
                "{}",
                "[null]",
                "[[]]",
                "-1",
                "1e99",
                "99999999999999999999",
                "true",
                "\"\"",
                "\"\\u0000\"",
                "\"a.b[0]`\"",
                "",
                ",");
        var random = new Random(1);
        for (int round = 0; round < 3000; round++) {
            var place = places.get(random.nextInt(places.size()));
            String text = SAMPLE.substring(0, place.start())
                    + swaps.get(random.nextInt(swaps.size()))
                    + SAMPLE.substring(place.end());
            assertThat(read(text, random.nextBoolean()).problems())
                    .as(text)
                    .noneMatch(problem -> problem.message().matches(".*`` (must|is required|is not valid).*"));
        }
    }

    @Test
    void theBuiltInTemplatesAreSound() {
        assertThat(new BuiltInLibrary().list())
                .isNotEmpty()
                .allMatch(entry -> entry.problems().isEmpty());
    }

    private static Entry read(String json, boolean strict) {
        return Entry.read(json.getBytes(UTF_8), "sample", new Entry.Origin("test", true, null), strict);
    }
}
