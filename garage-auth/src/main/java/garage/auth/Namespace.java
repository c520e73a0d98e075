package garage.auth;

import java.time.Instant;

/** A tenant's name. Its sessions, workspaces and keys are in a database of its own. */
public record Namespace(String id, String name, String slug, Instant createdAt) {
    public static final Namespace DEFAULT = new Namespace("default", "Default", "default", Instant.EPOCH);

    public boolean isDefault() {
        return id.equals(DEFAULT.id());
    }
}
