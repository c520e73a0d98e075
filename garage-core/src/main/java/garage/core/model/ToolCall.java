package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.JsonInput;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** @param fault why the model's arguments could not be read; {@code input} is then empty and the call is not run */
@JsonInclude(NON_NULL)
public record ToolCall(
        String id, String name, JsonNode input, @Nullable String fault) {
    /** An id that is blank, or that an earlier call of the reply has, is replaced: results are matched by it. */
    static ToolCall parse(String givenId, String name, String arguments, List<ToolCall> earlier) {
        String id =
                givenId.isBlank() || earlier.stream().anyMatch(call -> call.id().equals(givenId))
                        ? Ids.fresh("call_")
                        : givenId;
        try {
            return new ToolCall(id, name, JsonInput.object(arguments.getBytes(UTF_8)), null);
        } catch (GarageException e) {
            return new ToolCall(id, name, Json.MAPPER.createObjectNode(), e.getMessage());
        }
    }
}
