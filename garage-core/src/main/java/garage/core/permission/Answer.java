package garage.core.permission;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
public sealed interface Answer {
    @JsonTypeName("given")
    record Given(JsonNode value) implements Answer {}

    /** The question is not going to be answered, and its tool call fails. */
    @JsonTypeName("rejected")
    record Rejected(@Nullable String reason) implements Answer {}

    static Answer of(boolean yes) {
        return new Given(Json.MAPPER.getNodeFactory().booleanNode(yes));
    }

    static Answer of(@Nullable JsonNode value) {
        return new Given(value == null ? Json.MAPPER.nullNode() : value);
    }
}
