package garage.core.session;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.model.Credentials;
import garage.core.model.Image;
import garage.core.model.Message;
import garage.core.permission.Answer;
import garage.core.permission.PermissionMode;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a client may ask of a session, whichever interface it came by. */
public sealed interface Command {
    int MAX_TEXT_CHARS = 1_000_000;
    int MAX_IMAGES = 20;

    /** @param autoApprove whether this turn's permission requests count as approved, without being remembered
     * @param steer whether to join the running turn before its next model call, if it makes one
     * @param hops how many agents have passed a message on since a person sent one
     */
    record Send(Message.User message, boolean autoApprove, boolean steer, int hops) implements Command {
        /** One that Garage passes on or writes itself. */
        public static Send relayed(String text, int hops) {
            return new Send(new Message.User(text, List.of()), false, false, hops);
        }

        public static Send of(String text, @Nullable List<Image> images, boolean autoApprove, boolean steer) {
            var given = requireNonNullElse(images, List.<Image>of());
            if ((text.isBlank() && given.isEmpty()) || text.length() > MAX_TEXT_CHARS) {
                throw GarageException.invalid(
                        "`text` must not be blank unless there are `images`, and may have at most " + MAX_TEXT_CHARS
                                + " characters");
            }
            if (given.size() > MAX_IMAGES) {
                throw GarageException.invalid("`images` may have at most " + MAX_IMAGES + " items");
            }
            var checked = IntStream.range(0, given.size())
                    .mapToObj(at -> given.get(at).checked("`images[" + at + "].data`"))
                    .toList();
            return new Send(new Message.User(text, checked), autoApprove, steer, 0);
        }
    }

    record Abort() implements Command {}

    record AnswerSlot(String slotId, Answer answer) implements Command {}

    record SetMode(PermissionMode mode) implements Command {}

    record RevokeGrant(String key) implements Command {}

    /** Null goes back to the server's keys. */
    record SetCredentials(@Nullable Credentials credentials) implements Command {}

    record SetProfile(String profileId) implements Command {}

    record AddAgent(AgentSpec agent) implements Command {
        public static AddAgent of(String role, @Nullable String label) {
            String shown = label == null || label.isBlank() ? role : label;
            if (role.isBlank() || role.length() > 100 || shown.length() > 100) {
                throw GarageException.invalid("`role` and `label` must have 1 to 100 characters");
            }
            return new AddAgent(new AgentSpec(Ids.fresh("agent_"), shown.strip(), role.strip(), null, null));
        }
    }

    record SwitchAgent(String id) implements Command {}

    record RemoveAgent(String id) implements Command {}
}
