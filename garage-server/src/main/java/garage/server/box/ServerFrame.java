package garage.server.box;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.permission.Question;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What a box sends. */
@JsonNaming(SnakeCaseStrategy.class)
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
sealed interface ServerFrame {
    @JsonTypeName("event")
    record Event(String id, String eventType, Object data) implements ServerFrame {}

    @JsonTypeName("display_push")
    record Push(Display slot) implements ServerFrame {}

    @JsonTypeName("display_clear")
    record Clear(String slotId) implements ServerFrame {}

    @JsonTypeName("complete")
    record Complete(String id, String message, Map<String, Output> outputs) implements ServerFrame {}

    @JsonTypeName("error")
    record Failed(String id, Problem error) implements ServerFrame {}

    @JsonTypeName("pong")
    record Pong(@Nullable JsonNode ts) implements ServerFrame {}

    record Display(String id, Question.Renderer renderer, JsonNode input) {}

    record Problem(String code, String message) {}
}
