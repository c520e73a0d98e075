package garage.core.mcp;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ParameterNamesTest {
    @Test
    void renamesWithoutCollisionsAndRestoresOriginals() {
        var originalNames = List.of("$top", "@top", "_top", "a.b-c", "", "größe", "x".repeat(65), "x".repeat(66));
        var schema = Json.object();
        var arguments = Json.object();
        for (String name : originalNames) {
            schema.withObjectProperty("properties").putObject(name).put("const", name);
            schema.withArrayProperty("required").add(name);
        }

        var mapping = ParameterNames.renameInvalid(schema);

        var newNames = List.copyOf(schema.path("properties").propertyNames());
        assertThat(newNames)
                .hasSameSizeAs(originalNames)
                .contains("_top", "a.b-c")
                .allMatch(name -> name.matches("[a-zA-Z0-9_.-]{1,64}"));
        assertThat(schema.path("required").valueStream().map(JsonNode::asString))
                .containsExactlyElementsOf(newNames);
        schema.path("properties").forEachEntry((name, property) -> arguments.set(name, property.get("const")));
        var restored = ParameterNames.renameFields(arguments, mapping);
        assertThat(restored.propertyNames()).containsExactlyElementsOf(originalNames);
        restored.forEachEntry((name, value) -> assertThat(value.asString()).isEqualTo(name));
    }
}
