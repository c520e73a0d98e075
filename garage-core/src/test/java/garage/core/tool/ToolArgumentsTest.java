package garage.core.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Json;
import garage.core.model.ToolCall;
import garage.core.model.ToolSpec;
import org.junit.jupiter.api.Test;

class ToolArgumentsTest {
    @Test
    void everyBuiltInToolRefusesAnUnknownArgumentByName() {
        var toolbox = Toolbox.standard();

        assertThat(toolbox.specs())
                .isNotEmpty()
                .allSatisfy(spec -> assertThatThrownBy(() -> toolbox.bind(createCall(spec.name(), "workdir")))
                        .hasMessageContaining("`workdir` is not known"));
        assertThatThrownBy(() -> toolbox.bind(createCall("read", "file_path")))
                .hasMessageContaining("did you mean `path`");
    }

    @Test
    void anMcpToolRefusesOneOnlyIfItsSchemaIsClosed() {
        Tool tool = _ -> ToolOutput.of("");
        var toolbox = Toolbox.standard()
                .with(new ToolSpec("open", "", "{\"properties\":{\"limit\":{}}}"), _ -> tool)
                .with(
                        new ToolSpec("closed", "", "{\"properties\":{\"limit\":{}},\"additionalProperties\":false}"),
                        _ -> tool);

        assertThat(toolbox.bind(createCall("open", "limt"))).isSameAs(tool);
        assertThat(toolbox.bind(createCall("closed", "limit"))).isSameAs(tool);
        assertThatThrownBy(() -> toolbox.bind(createCall("closed", "limt")))
                .hasMessageContaining("did you mean `limit`");
    }

    private static ToolCall createCall(String toolName, String argumentName) {
        return new ToolCall("call", toolName, Json.object().put(argumentName, "value"), null);
    }
}
