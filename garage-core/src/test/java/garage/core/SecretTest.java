package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

class SecretTest {
    private static final String JSON = "{\"token\":\"first-value\",\"env\":{\"NAME\":\"second-value\"}}";

    record Login(Secret token, Map<String, Secret> env) {}

    @Test
    void masksEveryImplicitConversion() {
        var login = Json.read(JSON, Login.class);

        assertThat(login.token().reveal()).isEqualTo("first-value");
        assertThat(Json.text(login)).isEqualTo("{\"token\":\"***\",\"env\":{\"NAME\":\"***\"}}");
        assertThat(Json.tree(login).toString()).doesNotContain("-value");
        assertThat(login.toString()).doesNotContain("-value");
    }

    @Test
    void revealsJsonForOneCallOnly() {
        var login = Json.read(JSON, Login.class);

        assertThat(Secret.revealJson(login)).hasToString(JSON);
        assertThat(Json.text(login)).doesNotContain("-value");
    }

    @Test
    void resolvesTheMaskToTheStoredValue() {
        var stored = Secret.of("stored");

        assertThat(Secret.of("***").resolveMask("token", stored)).isEqualTo(stored);
        assertThat(Secret.of("new").resolveMask("token", stored).reveal()).isEqualTo("new");
        assertThatThrownBy(() -> Secret.of("***").resolveMask("token", null)).hasMessageContaining("`token` is ***");
    }

    @Test
    void rejectsValuesThatAreNotStrings() {
        for (String value : new String[] {"123456", "true", "[\"a\"]", "{\"a\":1}"}) {
            byte[] json = ("{\"env\":{},\"token\":" + value + "}").getBytes(UTF_8);

            assertThatThrownBy(() -> JsonInput.read(json, Login.class)).hasMessage("`token` must be a string");
        }
    }
}
