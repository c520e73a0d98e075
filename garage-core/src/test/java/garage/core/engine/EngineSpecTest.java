package garage.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Json;
import garage.core.Seeded;
import garage.core.model.Model;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EngineSpecTest {
    @Test
    void anyModelNameArrivesAsItIs() {
        var spec = new EngineSpec("x", Map.of("PLAIN", "{model} {other}", "JSON", "{\"m\": \"{model}\"}"), null);
        Seeded.forAll(200, random -> {
            String model = Seeded.text(random, 6, "\"", "\\", "$1", "{token}", "\n", "é", "a/b");
            var env = spec.environment(access(model, Model.Format.CHAT), Path.of("/w"));
            assertThat(env).containsEntry("PLAIN", model + " {other}");
            assertThat(Json.MAPPER.readTree(env.get("JSON")).path("m").asString())
                    .isEqualTo(model);
        });
    }

    @Test
    void theBuiltInSettingsAreJsonOnceFilled() {
        EngineSpec.builtIn().values().stream()
                .map(spec -> spec.environment(
                        access(
                                "\"",
                                spec.apis() == null
                                        ? Model.Format.CHAT
                                        : spec.apis().getFirst()),
                        Path.of("/w")))
                .flatMap(env -> env.values().stream())
                .filter(value -> value.startsWith("{"))
                .forEach(value ->
                        assertThat(Json.MAPPER.readTree(value).isObject()).isTrue());
    }

    @Test
    void refusesAnApiThatTheEngineLacks() {
        assertThatThrownBy(() ->
                        EngineSpec.builtIn().get("claude").environment(access("m", Model.Format.CHAT), Path.of("/w")))
                .hasMessageContainingAll("over the chat API", "speaks messages");
    }

    private static ModelAccess access(String model, Model.Format api) {
        return new ModelAccess(URI.create("http://127.0.0.1:1/model"), "secret", model, api, 1000);
    }
}
