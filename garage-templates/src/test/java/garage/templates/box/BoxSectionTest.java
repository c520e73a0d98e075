package garage.templates.box;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import java.net.URL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class BoxSectionTest {
    private static final String TIERS = """
            {'storage': {'outputs': {'rules': [
              {'use': {'adapter': 'localServer', 'options': {'ttl': '2d'}}},
              {'use': {'adapter': 'inline'}, 'when': {'sizeBelow': '1KB'}},
              {'use': {'adapter': 's3', 'options': {'bucket': 'b', 'prefix': '/out/'}}, 'when': {'sizeAbove': '1MB'}}]}}}""";

    @Test
    void theDefaultsAreGloveboxs() {
        var manifest = manifest("{}");
        assertThat(Json.tree(manifest)).isEqualTo(json("""
                {'name': 'glovebox-app', 'version': '0.1.0', 'base': 'glovebox/base',
                 'fs': {'work': {'path': '/work', 'writable': true}, 'input': {'path': '/input', 'writable': false},
                        'output': {'path': '/output', 'writable': true}},
                 'env': {}, 'packages': {}, 'limits': {}, 'key_fingerprint': '9f86d081...0a08', 'protocol_version': 1,
                 'storage_policy': {
                   'inputs': {'rules': [{'use': {'adapter': 'url'}, 'when': {'always': true}},
                                        {'use': {'adapter': 'inline'}, 'when': {'default': true}}]},
                   'outputs': {'rules': [{'use': {'adapter': 'inline'}, 'when': {'sizeBelow': '1MB'}},
                                         {'use': {'adapter': 'localServer', 'options': {'ttl': '1h'}}, 'when': {'default': true}}]}}}"""));
        assertThat(JsonInput.bindExactly(Json.tree(manifest), Manifest.class)).isEqualTo(manifest);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            0       | {}                                        | inline
            1023    | {}                                        | inline
            1024    | {}                                        | localServer 48h
            1048576 | {}                                        | localServer 48h
            1048577 | {}                                        | s3 out/
            2000    | {'inline_below': '2KB'}                   | inline
            1000    | {'inline_below': '0'}                     | inline
            1000    | {'server_ttl': '1h'}                      | inline
            2000    | {'server_ttl': '1h'}                      | localServer 1h
            1       | {'s3': {'bucket': 'b'}}                   | s3 out/
            1       | {'s3': {'bucket': 'b', 'prefix': 'out/x'}} | s3 out/x/
            """)
    void theFirstRuleThatTakesTheSizeWinsAndADefaultComesLast(long size, String wish, String expected) {
        var use = wished(wish).choose(size, _ -> true).orElseThrow();
        assertThat(use.adapter()
                        + switch (use.adapter()) {
                            case LOCAL_SERVER -> " " + use.ttl().toHours() + "h";
                            case S3 -> " " + requireNonNull(use.options()).root();
                            case INLINE, URL -> "";
                        })
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            {'s3': {'bucket': 'other'}}                      | must name the bucket
            {'s3': {'bucket': 'b', 'prefix': 'outside'}}     | beneath its prefix
            {'s3': {'bucket': 'b', 'prefix': 'out/../x'}}    | no empty, . or .. part
            {'inline_below': '1MiB'}                         | `inline_below` must be
            {'server_ttl': '90'}                             | `server_ttl` must be
            """)
    void aWishStaysWithinTheManifest(String wish, String cause) {
        assertThatThrownBy(() -> wished(wish)).hasMessageContaining(cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            {'name': '../x'}                                                        | `name` must be
            {'base': 'glovebox/video'}                                              | one of base, browser
            {'base': 'ubuntu'}                                                      | an image with a tag
            {'packages': {'apt': ['a; reboot']}}                                    | `apt` must hold one package
            {'packages': {'pip': ['--user']}}                                       | `pip` must hold one package
            {'limits': {'timeout': '5 minutes'}}                                    | `timeout` must be
            {'env': {'A': {'secret': true, 'default': 'x'}}}                        | would put a secret
            {'fs': {'input': {'path': '/in', 'writable': false}}}                   | a writable mount named work
            {'fs': {'work': {'path': '/usr/work', 'writable': true}}}               | must not be /usr/work
            {'fs': {'work': {'path': '/a/../etc', 'writable': true}}}               | must be absolute
            {'fs': {'work': {'path': '/a', 'writable': true}, 'b': {'path': '/a/b', 'writable': true}}} | must not lie in
            {'storage': {'outputs': {'rules': []}}}                                 | `always` or `default`
            {'storage': {'outputs': {'rules': [{'use': {'adapter': 'url'}}]}}}      | only fetches
            {'storage': {'outputs': {'rules': [{'use': {'adapter': 'gcs'}}]}}}      | The adapters are
            {'storage': {'outputs': {'rules': [{'use': {'adapter': 's3'}}]}}}       | `options.bucket` is required
            {'storage': {'inputs': {'rules': [{'use': {'adapter': 'inline'}, 'when': {'sizeBelow': '1MiB'}}]}}} | not "1MiB"
            {'storage': {'inputs': {'rules': [{'use': {'adapter': 'inline'}, 'when': {'size_below': '1MB'}}]}}} | is not known
            {'storage': {'inputs': {'rules': [{'use': {'adapter': 'inline'}, 'when': {'sizeAbove': '2', 'sizeBelow': '1'}}]}}} | No size is
            """)
    void aFaultIsNamed(String section, String cause) {
        assertThatThrownBy(() -> manifest(section))
                .isInstanceOf(GarageException.class)
                .hasMessageContaining(cause);
    }

    private static Policy wished(String wish) {
        return manifest(TIERS).storagePolicy().outputs().with(JsonInput.bind(json(wish), Policy.Wish.class));
    }

    private static Manifest manifest(String section) {
        return JsonInput.bindExactly(json(section), BoxSection.class).manifest(null, "test");
    }

    private static JsonNode json(String text) {
        return JsonInput.object(text.replace('\'', '"').getBytes(UTF_8));
    }
}
