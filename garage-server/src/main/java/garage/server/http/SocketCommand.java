package garage.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.GarageException;
import garage.core.JsonInput;
import garage.core.model.Image;
import garage.core.permission.PermissionMode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** The frames that a WebSocket client may send. */
@JsonNaming(SnakeCaseStrategy.class)
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type", defaultImpl = SocketCommand.Unknown.class)
sealed interface SocketCommand {
    @JsonTypeName("send_message")
    record SendMessage(
            String text,
            @Nullable List<Image> images,
            @Nullable Boolean steer) implements SocketCommand {}

    @JsonTypeName("abort")
    record Abort() implements SocketCommand {}

    @JsonTypeName("resync")
    record Resync() implements SocketCommand {}

    @JsonTypeName("resolve_permission")
    record ResolvePermission(String slotId, boolean allow) implements SocketCommand {}

    @JsonTypeName("resolve_slot")
    record ResolveSlot(String slotId, @Nullable JsonNode value) implements SocketCommand {}

    @JsonTypeName("reject_slot")
    record RejectSlot(String slotId, @Nullable String reason) implements SocketCommand {}

    @JsonTypeName("set_permission_mode")
    record SetPermissionMode(PermissionMode mode) implements SocketCommand {}

    @JsonTypeName("swap_profile")
    record SwapProfile(String profileId) implements SocketCommand {}

    @JsonTypeName("add_agent")
    record AddAgent(String role, @Nullable String label) implements SocketCommand {}

    @JsonTypeName("switch_agent")
    record SwitchAgent(String agentId) implements SocketCommand {}

    @JsonTypeName("remove_agent")
    record RemoveAgent(String agentId) implements SocketCommand {}

    record Unknown() implements SocketCommand {}

    /** The wire contract has a malformed frame ignored, like an unknown one. */
    static SocketCommand parse(String frame) {
        try {
            return JsonInput.bind(JsonInput.object(frame.getBytes(UTF_8)), SocketCommand.class);
        } catch (GarageException e) {
            return new Unknown();
        }
    }
}
