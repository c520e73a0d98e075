package garage.auth;

import static garage.core.ErrorCode.CANNOT_DELETE_DEFAULT;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Secret;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** API keys. A change takes effect at once, even one made by another process. Thread-safe. */
public final class Keys {
    static final String PREFIX = "glsk_";

    private static final int MAX_NAME = 200;
    private static final Duration LAST_USED_PRECISION = Duration.ofMinutes(1);
    private static final Logger log = LoggerFactory.getLogger(Keys.class);

    /** The only time that the secret is seen. */
    public record Minted(ApiKey key, Secret secret) {}

    /** What was read while the stamp had this value. */
    private record Known(long stamp, boolean anyExists, Map<String, ApiKey> byHash, Map<String, ApiKey> byId) {}

    private final KeyStore store;
    private final Namespaces namespaces;
    private final ChangeStamp stamp;
    private final Clock clock;
    private volatile @Nullable Known known;

    public Keys(DataDirectory data, Namespaces namespaces, Clock clock) {
        this.store = new KeyStore(data);
        this.namespaces = namespaces;
        this.stamp = new ChangeStamp(data.root().resolve("keys.stamp"));
        this.clock = clock;
    }

    /** @param scopes null for {@code run} and {@code read} */
    public Minted mint(
            String name, @Nullable List<Scope> scopes, @Nullable String namespace, @Nullable Instant expiresAt) {
        var granted = scopes == null
                ? List.of(Scope.RUN, Scope.READ)
                : scopes.stream().distinct().toList();
        var now = Instant.ofEpochMilli(clock.millis());
        if (name.isBlank() || name.length() > MAX_NAME || name.chars().anyMatch(Character::isISOControl)) {
            throw GarageException.invalid("`name` must be one line of 1 to " + MAX_NAME + " characters");
        }
        if (granted.isEmpty() || (namespace != null && granted.contains(Scope.ADMIN))) {
            throw GarageException.invalid("`scopes` must not be empty, and a namespace's key cannot have `admin`");
        }
        if (expiresAt != null && !expiresAt.isAfter(now)) {
            throw GarageException.invalid("`expires_at` must be in the future");
        }
        String secret = PREFIX + Base64.getUrlEncoder().encodeToString(Ids.randomBytes(24));
        var key = new ApiKey(
                Ids.fresh("key_"),
                name.strip(),
                secret.substring(0, 12),
                granted,
                now,
                null,
                expiresAt,
                false,
                namespace);
        synchronized (namespaces) { // So that a namespace cannot be deleted from under its new key.
            if (namespace != null) {
                namespaces.get(namespace);
            }
            store.insert(key, Ids.sha256(secret));
        }
        stamp.advance();
        return new Minted(key, Secret.of(secret));
    }

    /** Stores one that was made elsewhere. If it is here already, only a revocation is taken over. Returns whether it was new. */
    public boolean adopt(ApiKey key, String hash) {
        var known = store.byHash(hash);
        if (known.isEmpty()) {
            if (store.hasId(key.id())) {
                throw GarageException.invalid("Another key has this id");
            }
            store.insert(key, hash);
        } else if (key.revoked()) {
            store.revoke(known.get().id());
        }
        stamp.advance();
        return known.isEmpty();
    }

    /** Newest first, revoked ones included. */
    public List<ApiKey> list() {
        return store.all();
    }

    public List<ApiKey> list(Namespace namespace) {
        return store.heldBy(namespace.id()).stream()
                .filter(key -> namespace.id().equals(key.namespace()))
                .toList();
    }

    public void revoke(String id) {
        if (!store.revoke(id)) {
            throw new GarageException(NOT_FOUND, "No key has this id");
        }
        stamp.advance();
    }

    /** Revokes the keys that are revoked in another data directory's control database, and returns their number. */
    public int copyRevocations(Database otherControl) {
        var revokedIds = Set.copyOf(KeyStore.listRevokedIds(otherControl));
        var stale = list().stream()
                .filter(key -> !key.revoked() && revokedIds.contains(key.id()))
                .toList();
        stale.forEach(key -> revoke(key.id()));
        return stale.size();
    }

    /** Whether the key exists, and is neither revoked nor expired. */
    public boolean isValid(String id) {
        var cache = known().byId();
        var key = cache.get(id);
        if (key == null) {
            key = store.byId(id).orElse(null);
        }
        if (key != null) {
            cache.putIfAbsent(id, key);
        }
        return key != null && key.isValidAt(clock.instant());
    }

    /** Whether a deleted namespace of this id had keys, which stay on record. */
    public boolean hasRetiredKeys(String namespaceId) {
        return store.hasRetiredKeys(namespaceId);
    }

    /** Deletes the namespace and revokes its keys, in one commit. */
    public void deleteWithKeys(Namespace namespace) {
        if (namespace.isDefault()) {
            throw new GarageException(CANNOT_DELETE_DEFAULT, "The default namespace cannot be deleted");
        }
        synchronized (namespaces) {
            namespaces.delete(namespace, store.retire(namespace.id()));
        }
        stamp.advance();
    }

    /** A revoked key counts, so that revoking the last one does not open the server. */
    boolean anyExists() {
        return known().anyExists();
    }

    Optional<Principal> verify(String secret) {
        var cache = known().byHash();
        String hash = Ids.sha256(secret);
        var key = cache.containsKey(hash) ? cache.get(hash) : store.byHash(hash).orElse(null);
        var now = Instant.ofEpochMilli(clock.millis());
        if (key == null || !key.isValidAt(now)) {
            return Optional.empty();
        }
        if (key.lastUsed() == null || key.lastUsed().plus(LAST_USED_PRECISION).isBefore(now)) {
            cache.put(hash, key.usedAt(now));
            noteUse(key.usedAt(now));
        } else {
            cache.putIfAbsent(hash, key);
        }
        return Optional.of(new Principal(key.name(), key.id(), key.scopes(), key.namespace(), true));
    }

    private void noteUse(ApiKey key) {
        try {
            store.save(key);
        } catch (RuntimeException e) { // A full disk must not lock out the admin who would clear it.
            log.warn("Cannot record the use of {}: {}", key.id(), e.getMessage());
        }
    }

    private Known known() {
        long now = stamp.value();
        var current = known;
        if (current == null || current.stamp() != now) {
            current = new Known(now, !store.isEmpty(), new ConcurrentHashMap<>(), new ConcurrentHashMap<>());
            known = current;
        }
        return current;
    }
}
