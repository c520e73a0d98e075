package garage.auth;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that is known of a key, which is not the key itself. */
public record ApiKey(
        String id,
        String name,
        String keyPrefix,
        List<Scope> scopes,
        Instant createdAt,
        @Nullable Instant lastUsed,
        @Nullable Instant expiresAt,
        boolean revoked,
        @Nullable String namespace) {

    public boolean isValidAt(Instant now) {
        return !revoked && (expiresAt == null || expiresAt.isAfter(now));
    }

    ApiKey usedAt(Instant now) {
        return new ApiKey(id, name, keyPrefix, scopes, createdAt, now, expiresAt, revoked, namespace);
    }

    ApiKey asRevoked() {
        return new ApiKey(id, name, keyPrefix, scopes, createdAt, lastUsed, expiresAt, true, namespace);
    }
}
