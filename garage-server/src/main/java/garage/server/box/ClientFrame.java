package garage.server.box;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.GarageException;
import garage.templates.box.Policy;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What a Glovebox client may send. */
@JsonNaming(SnakeCaseStrategy.class)
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type", defaultImpl = ClientFrame.Ignored.class)
sealed interface ClientFrame {
    int MAX_ID_CHARS = 200;

    @JsonTypeName("prompt")
    record Prompt(String id, String text, @Nullable Map<String, FileRef> inputs, Policy.@Nullable Wish outputsPolicy)
            implements ClientFrame {
        public Prompt {
            if (id.length() > MAX_ID_CHARS) {
                throw GarageException.invalid("`id` may have at most " + MAX_ID_CHARS + " characters");
            }
        }
    }

    @JsonTypeName("abort")
    record Abort(String id) implements ClientFrame {}

    @JsonTypeName("display_resolve")
    record Resolve(String slotId, @Nullable JsonNode value) implements ClientFrame {}

    @JsonTypeName("display_reject")
    record Reject(String slotId, @Nullable JsonNode error) implements ClientFrame {}

    @JsonTypeName("ping")
    record Ping(@Nullable JsonNode ts) implements ClientFrame {}

    /** Not JSON, of an unknown type, or a malformed frame that nobody waits for an answer to. */
    record Ignored() implements ClientFrame {}
}
