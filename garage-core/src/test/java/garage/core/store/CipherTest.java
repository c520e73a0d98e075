package garage.core.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Json;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class CipherTest {
    @Test
    void underAnotherKeyAValueOpensWithoutItsSecrets(@TempDir Path folder) {
        var value = Json.MAPPER.readTree("""
                {"url": "https://u:a@host/p?k=b", "note": "clone https://c@host/x, not https://{param:T}@host", "limit": 1.5,
                 "env": {"A": "d", "B": "{param:B}"}, "params": [{"name": "p", "default": "open"}, {"name": "q", "secret": true, "default": "e"}]}""");
        try (var first = new DataDirectory(folder.resolve("first"));
                var second = new DataDirectory(folder.resolve("second"))) {
            String stored = new Cipher(first).seal(value, SecretParts.at("env.*", "params.*.?secret.default"));
            var other = new Cipher(second);
            String its = other.seal("its own");

            var rest = other.open(stored, JsonNode.class);

            assertThat(new Cipher(first).open(stored, JsonNode.class)).isEqualTo(value);
            assertThat(new Cipher(first).tryOpen(its, String.class)).isEmpty();
            assertThat(rest).isEqualTo(Json.MAPPER.readTree("""
                    {"url": "https://#@host/p?#", "note": "clone https://#@host/x, not https://{param:T}@host", "limit": 1.5,
                     "env": {"A": "#", "B": "{param:B}"}, "params": [{"name": "p", "default": "open"}, {"name": "q", "secret": true, "default": "#"}]}""".replace("#", SecretParts.LOST)));
            assertThatThrownBy(() -> SecretParts.requireWhole(rest, "It"))
                    .hasMessageEndingWith("url, note, env.A, params[q].default");
        }
    }
}
