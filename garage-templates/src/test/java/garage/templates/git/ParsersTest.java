package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.ErrorCode;
import garage.core.GarageException;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing here connects anywhere. */
class ParsersTest {
    private static final List<String> PIECES = List.of(
            "http://",
            "https://",
            "ssh://",
            "file://",
            "ext::",
            "git@",
            "host",
            "example.com",
            "[::1]",
            ":",
            ":22",
            "/",
            "../",
            "./",
            "@",
            "%",
            "%2F",
            "?",
            "#",
            " ",
            "\n",
            "\0",
            "-",
            "a.git",
            "é");

    private final Random random = new Random(20_260_104);

    @ParameterizedTest
    @CsvSource({
        "https://host/org/app.git/, ../lib.git, https://host/org/lib.git",
        "https://u:p@host:8443/org/app, git@HOST:other/lib.git, https://host:8443/other/lib.git",
        "https://host/org/app, ssh://git@host:2222/org/lib, https://host/org/lib",
        "git@host:org/app.git, ../../other/lib.git, git@host:other/lib.git",
        "git@host:/srv/app.git, ../lib.git, git@host:/srv/lib.git",
        "git@host:app.git, ssh://git@host/lib.git, ssh://git@host/lib.git",
        "git@host:app.git, https://elsewhere/lib.git, https://elsewhere/lib.git"
    })
    void findsASubmodule(String parent, String written, String expected) throws IOException {
        assertThat(Location.of(parent, true).submodule(written).url()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "https://host/app, git@elsewhere:lib",
        "git@host:app, git@elsewhere:lib",
        "git@host:app, ssh://host:2222/lib",
        "git@host:app, /srv/lib",
        "/srv/app, git@host:lib",
        "https://host/app, git://host/lib",
        "https://host/app, ext::command"
    })
    void refusesASubmodule(String parent, String written) {
        assertThatThrownBy(() -> Location.of(parent, true).submodule(written)).hasMessageContaining("refused");
    }

    @Test
    void anyTextIsALocationOrIsRefused() throws IOException {
        var parent = Location.of("https://host/org/app.git", false);
        for (int i = 0; i < 10_000; i++) {
            String text = noise();
            boolean trusted = random.nextBoolean();
            try {
                var location = Location.of(text, trusted);
                assertThat(trusted || location instanceof Location.Web).as(text).isTrue();
                assertThat(Location.of(location.url(), true).url())
                        .as(text)
                        .isEqualTo(location.url().strip());
            } catch (GarageException e) {
                assertThat(e.code()).isEqualTo(ErrorCode.WORKSPACE_ERROR);
            }
            try {
                var submodule = (Location.Web) parent.submodule(text);
                assertThat(text.startsWith("http") || submodule.uri().getHost().equals("host"))
                        .as(text)
                        .isTrue();
            } catch (GarageException e) {
                assertThat(e.code()).isEqualTo(ErrorCode.WORKSPACE_ERROR);
            }
        }
    }

    @Test
    void anyPasswordComesOutOfAUrlWhole() {
        for (int i = 0; i < 2000; i++) {
            String password = noise();
            String url = "https://me:" + URLEncoder.encode(password, UTF_8).replace("+", "%20") + "@host/app.git";

            assertThat(Location.of(url, false))
                    .isEqualTo(new Location.Web(URI.create("https://host/app.git"), "me:" + password));
        }
    }

    @Test
    void aDamagedPointerIsContentOrIsRefusedOrIsStillWellFormed() {
        for (int i = 0; i < 2000; i++) {
            var hash = new byte[32];
            random.nextBytes(hash);
            var pointer = new LfsPointer(HexFormat.of().formatHex(hash), random.nextLong(1L << 50));
            var text = new StringBuilder("version https://git-lfs.github.com/spec/v1\noid sha256:" + pointer.oid()
                    + "\nsize " + pointer.size() + "\n");
            assertThat(LfsPointer.parse(text.toString().getBytes(UTF_8), "f")).isEqualTo(pointer);

            text.insert(random.nextInt(text.length()), noise());
            try {
                assertThat(LfsPointer.parse(text.toString().getBytes(UTF_8), "f"))
                        .isIn(null, pointer);
            } catch (GarageException e) {
                assertThat(e).hasMessageContaining("malformed");
            }
        }
    }

    private String noise() {
        return random.ints(1 + random.nextInt(7), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(joining());
    }
}
