package garage.core.session;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.permission.Question;
import tools.jackson.databind.JsonNode;

/** An open question, as clients see it. */
public record Slot(
        String slotId,
        Question.Renderer renderer,
        JsonNode input,
        long createdAt,
        @JsonProperty("isPermissionRequest") boolean permissionRequest) {
    static Slot of(String id, Question question, long at) {
        return new Slot(
                id,
                question.renderer(),
                question.input(),
                at,
                question.renderer() == Question.Renderer.PERMISSION_REQUEST);
    }

    Question question() {
        return new Question(renderer, input);
    }
}
