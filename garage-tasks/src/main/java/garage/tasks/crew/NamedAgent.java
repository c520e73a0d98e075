package garage.tasks.crew;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAlias;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Text;
import garage.core.permission.PermissionMode;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An agent that lasts. Its session has the same id.
 *
 * @param template sets up its workspace, and so gives it its skills
 * @param workspaceId where it works, if not in a workspace of its own
 */
public record NamedAgent(
        String id,
        String name,
        String description,
        @Nullable String title,
        @Nullable String purpose,
        @Nullable String avatarShape,
        @Nullable String avatarColor,
        @Nullable String profileId,
        @Nullable String template,
        @Nullable String workspaceId,
        PermissionMode permissionMode,
        Instant createdAt) {
    /** What a caller sets. In a change, what is left out stays, and an empty text clears. */
    public record Fields(
            @Nullable String name,
            @Nullable String description,
            @Nullable String title,
            @Nullable String purpose,
            @Nullable String avatarShape,
            @Nullable String avatarColor,
            @JsonAlias("profile") @Nullable String profileId,
            @Nullable String template,
            @Nullable String workspaceId,
            @JsonAlias("permission_mode") @Nullable PermissionMode permissionMode) {}

    public NamedAgent {
        name = Text.oneLine(Text.required("name", name, 80));
        if (name.matches("(?is)all|user|\\.+|agent_.*|.*[,/\\\\\\p{Cntrl}].*")) {
            throw GarageException.invalid(
                    "`name` must hold no comma or slash, not start with agent_, and not be all or user");
        }
        description = requireNonNullElse(Text.optional("description", description, 20_000), "");
        title = Text.optional("title", title, 200);
        purpose = Text.optional("purpose", purpose, 2000);
        avatarShape = Text.optional("avatarShape", avatarShape, 40);
        avatarColor = Text.optional("avatarColor", avatarColor, 40);
        profileId = Text.optional("profileId", profileId, 300);
    }

    static NamedAgent of(Fields fields, PermissionMode usualMode, Instant now) {
        return new NamedAgent(
                        Ids.fresh("agent_"),
                        requireNonNullElse(fields.name(), ""),
                        "",
                        null,
                        null,
                        null,
                        null,
                        null,
                        fields.template(),
                        fields.workspaceId(),
                        usualMode,
                        now)
                .with(fields);
    }

    NamedAgent with(Fields change) {
        if (!Objects.equals(or(change.template(), template), template)
                || !Objects.equals(or(change.workspaceId(), workspaceId), workspaceId)) {
            throw GarageException.invalid("An agent's `template` and `workspaceId` cannot be changed");
        }
        return new NamedAgent(
                id,
                requireNonNullElse(change.name(), name),
                requireNonNullElse(change.description(), description),
                or(change.title(), title),
                or(change.purpose(), purpose),
                or(change.avatarShape(), avatarShape),
                or(change.avatarColor(), avatarColor),
                or(change.profileId(), profileId),
                template,
                workspaceId,
                requireNonNullElse(change.permissionMode(), permissionMode),
                createdAt);
    }

    Fields named(String other) {
        return new Fields(
                other,
                description,
                title,
                purpose,
                avatarShape,
                avatarColor,
                profileId,
                template,
                workspaceId,
                permissionMode);
    }

    private static @Nullable String or(@Nullable String first, @Nullable String second) {
        return first != null ? first : second;
    }
}
