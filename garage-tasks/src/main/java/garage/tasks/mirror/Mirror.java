package garage.tasks.mirror;

import garage.core.store.Database;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import garage.core.workspace.FileExchange;
import java.time.Clock;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The server's one S3 bucket, which keeps a copy of each session's uploads. The SDK is loaded by the first transfer,
 * so a server without storage pays nothing for it. Thread-safe.
 */
public final class Mirror implements AutoCloseable {
    private static final Vault.Key<StorageSettings> SETTINGS =
            new Vault.Key<>("storage", StorageSettings.class, SecretParts.at("secretAccessKey"));

    final Clock clock;
    final Pace pace;
    final Permits permits = Permits.ofServer();

    private final Vault vault;
    private final Set<NamespaceMirror> open = ConcurrentHashMap.newKeySet();
    private @Nullable Connection connection; // Guarded by this.

    private volatile boolean paused;

    public Mirror(Vault controlVault, Clock clock) {
        this(controlVault, clock, Pace.USUAL);
    }

    Mirror(Vault controlVault, Clock clock, Pace pace) {
        this.vault = controlVault;
        this.clock = clock;
        this.pace = pace;
    }

    /** Whether a namespace owes pushes or deletes, which opening it would resume. */
    public static boolean hasUnfinished(Database database) {
        return new MirrorStore(database).owesAnything();
    }

    public StorageView settings() {
        return current().view();
    }

    /** An omitted field keeps its value; null or the empty string clears it. A refused update saves nothing. */
    public StorageView update(JsonNode body) {
        StorageSettings next;
        synchronized (this) {
            next = current().with(body);
            if (!next.equals(current())) {
                vault.put(SETTINGS, next);
                disconnect();
            }
        }
        open.forEach(NamespaceMirror::resume);
        return next.view();
    }

    /** While paused, it transfers nothing, and pending pushes and deletes stay stored. */
    public void setPaused(boolean nowPaused) {
        paused = nowPaused;
        open.forEach(NamespaceMirror::resume);
    }

    boolean isPaused() {
        return paused;
    }

    public boolean isEnabled() {
        return current().enabled();
    }

    /** Gives a namespace that reuses a deleted one's id a key prefix of its own, since that one's objects remain. */
    public static void setKeyPrefix(Database database, String keyPrefix) {
        new MirrorStore(database).setKeyPrefix(keyPrefix);
    }

    /** @param uploadsOfSession empty once the session is deleted; called from the mirror's own threads */
    public NamespaceMirror of(
            String namespace, Database database, Function<String, Optional<FileExchange>> uploadsOfSession) {
        var mirror = new NamespaceMirror(this, namespace, database, uploadsOfSession);
        open.add(mirror);
        mirror.resume();
        return mirror;
    }

    @Override
    public void close() {
        open.forEach(NamespaceMirror::close);
        disconnect();
    }

    StorageSettings current() {
        return vault.get(SETTINGS).orElse(StorageSettings.NONE);
    }

    synchronized Connection connection(StorageSettings settings) {
        if (!settings.equals(current())) {
            throw MirrorException.stopped();
        }
        if (connection == null) {
            connection = new Connection(settings);
        }
        return connection;
    }

    void closed(NamespaceMirror mirror) {
        open.remove(mirror);
    }

    /** Transfers under the old settings fail at their next request, and are tried again under the new. */
    private synchronized void disconnect() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }
}
