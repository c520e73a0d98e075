package garage.server.tenant;

import static garage.core.ErrorCode.NAMESPACE_ERROR;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import garage.auth.Keys;
import garage.auth.Namespace;
import garage.auth.Namespaces;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.KeyedLocks;
import garage.core.audit.AuditLog;
import garage.core.files.Folder;
import garage.core.resource.MemoryAccount;
import garage.core.session.Engine;
import garage.core.session.Session;
import garage.core.store.DataDirectory;
import garage.core.store.Vault;
import garage.core.workspace.WorkspaceRoot;
import garage.server.settings.Operations;
import garage.tasks.Tasks;
import garage.tasks.mirror.Mirror;
import garage.templates.Companion;
import garage.templates.StoredLibrary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens each namespace's services when they are first needed, and closes them as a unit. Thread-safe. */
public final class Tenants implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Tenants.class);
    private static final String NEEDS_SANDBOX =
            "With the sandbox off, a command can read every tenant's data, so there can be no namespaces";

    private final Commons commons;
    private final DataDirectory data;
    private final WorkspaceRoot workspaceRoot;
    private final Namespaces namespaces;
    private final Keys keys;
    private final Engine engine;
    private final Map<String, Tenant> open = new ConcurrentHashMap<>();
    private final MemoryAccount serverMemoryAccount;
    private final ServerPause pause;
    private final KeyedLocks locks = new KeyedLocks();

    private volatile boolean closed;

    public Tenants(Commons commons, Namespaces namespaces, Keys keys) {
        this.commons = commons;
        this.data = commons.data();
        this.workspaceRoot = commons.provisioning().root();
        this.namespaces = namespaces;
        this.keys = keys;
        this.engine = commons.engine();
        pause = new ServerPause(data.root());
        commons.mirror().setPaused(pause.isPaused());
        serverMemoryAccount = commons.resources()
                .heap()
                .createAccount(() -> Runtime.getRuntime().maxMemory() / 4);
        serverMemoryAccount.register();
        if (!engine.sandboxes().isolates() && namespaces.list().size() > 1) {
            throw GarageException.invalid(NEEDS_SANDBOX + ". This data directory has some");
        }
    }

    public Tenant get(String id) {
        var tenant = open.get(id);
        return tenant != null
                ? tenant
                : locks.holding(
                        id, () -> open.containsKey(id) ? requireNonNull(open.get(id)) : load(namespaces.get(id)));
    }

    /** A namespace that cannot be opened leaves the entry to the server's log. */
    public void audit(String id, AuditLog.Act act, boolean forAdmins) {
        try {
            get(id).audit().record(act, forAdmins);
        } catch (GarageException e) {
            log.warn("Cannot audit {} in {}: {}", Json.text(act), id, e.getMessage());
        }
    }

    public Commons commons() {
        return commons;
    }

    /** Those that have been needed since the start. */
    public Collection<Tenant> opened() {
        return Collections.unmodifiableCollection(open.values());
    }

    public Mirror mirror() {
        return commons.mirror();
    }

    /** For requests that belong to no namespace. */
    public MemoryAccount getServerMemoryAccount() {
        return serverMemoryAccount;
    }

    public Namespaces namespaces() {
        return namespaces;
    }

    public long loadedSessions() {
        return open.values().stream()
                .flatMap(tenant -> tenant.sessions().all().stream())
                .filter(Session::isLoaded)
                .count();
    }

    /** Opens the namespaces that have work to resume. One that cannot be read does not hold up the others. */
    public void recover() {
        for (var namespace : namespaces.list()) {
            try {
                if (data.hasDatabase(namespace.id()) && !closed) {
                    var database = data.database(namespace.id());
                    if (Tenant.hasUnfinishedWork(database)
                            || StoredLibrary.needsMigration(database)
                            || Tasks.needsMigration(database)) {
                        get(namespace.id());
                    } else if (!open.containsKey(namespace.id())) {
                        database.rest();
                    }
                }
            } catch (RuntimeException e) {
                log.error("Cannot open namespace {}: {}", namespace.id(), e.toString());
            }
        }
    }

    public ServerPause getPause() {
        return pause;
    }

    /** Ends the pause that follows a restore. Does nothing if the server is not paused. */
    public synchronized void resume() {
        if (!pause.isPaused()) {
            return;
        }
        pause.end();
        commons.mirror().setPaused(false);
        for (var namespace : namespaces.list()) {
            try {
                // Under its lock, since it may be opening in the paused state.
                locks.hold(
                        namespace.id(),
                        () -> Optional.ofNullable(open.get(namespace.id())).ifPresent(Tenant::resumeWork));
            } catch (RuntimeException e) {
                log.error("Cannot resume namespace {}: {}", namespace.id(), e.toString());
            }
        }
        Thread.startVirtualThread(this::recover);
    }

    /** Applies retention in every namespace. One that fails does not hold up the others. */
    public void sweep(Operations.Kept kept) {
        for (var namespace : namespaces.list()) {
            try {
                if (!closed && !pause.isPaused() && !Thread.currentThread().isInterrupted()) {
                    visit(namespace.id(), tenant -> sweep(tenant, kept));
                }
            } catch (RuntimeException e) {
                log.warn("Cannot sweep namespace {}: {}", namespace.id(), e.toString());
            }
        }
    }

    /** Ahead of any search, so that none has much to catch up on. */
    public void indexTranscripts() {
        for (var tenant : open.values()) {
            try {
                tenant.transcripts().catchUp();
            } catch (GarageException e) {
                log.warn("Cannot index namespace {}: {}", tenant.namespace().id(), e.getMessage());
            }
        }
    }

    public void unloadIdle(Duration idle) {
        open.values().forEach(tenant -> tenant.sessions().unloadIdle(idle));
    }

    public synchronized Tenant create(String name, @Nullable String slug, @Nullable Companion registry) {
        if (!engine.sandboxes().isolates()) {
            throw new GarageException(NAMESPACE_ERROR, NEEDS_SANDBOX);
        }
        return get(namespaces
                .create(name, slug, id -> {
                    setAsideLeftovers(id);
                    if (namespaces.wasDeleted(id) || keys.hasRetiredKeys(id)) {
                        Mirror.setKeyPrefix(
                                data.database(id), id + "." + engine.clock().millis());
                    }
                    if (registry != null) {
                        new Vault(data.database(id), commons.cipher()).put(Tenant.REGISTRY, registry);
                    }
                })
                .id());
    }

    public synchronized void delete(String id, boolean withData) {
        keys.deleteWithKeys(namespaces.get(id));
        locks.hold(id, () -> {
            var tenant = open.remove(id);
            if (tenant != null) {
                tenant.close(new GarageException(NOT_FOUND, "The namespace was deleted"));
            }
            data.close(id);
        });
        commons.provisioning().snapshots().forget(id);
        if (withData) {
            workspaceRoot.discard(workspaceRoot.area(id));
            workspaceRoot.discard(workspaceRoot.homes(id));
            new Folder(data.root()).delete(data.namespace(id).toString());
        }
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        try (var closing = Executors.newVirtualThreadPerTaskExecutor()) {
            open.values().forEach(tenant -> closing.execute(() -> tenant.close(stopping())));
        }
    }

    private void sweep(Tenant tenant, Operations.Kept kept) {
        try {
            new Retention(tenant, kept, commons.tally(), engine.clock().instant()).sweep();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** A namespace that nobody uses is opened for the visit alone, or they would all end up in memory. Its requests wait meanwhile. */
    private void visit(String id, Consumer<Tenant> work) {
        locks.holding(id, () -> {
                    var namespace = namespaces.get(id);
                    if (open.containsKey(id) || !data.hasDatabase(id)) {
                        return Optional.ofNullable(open.get(id));
                    }
                    var database = data.database(id);
                    if (Tenant.hasUnfinishedWork(database)) {
                        return Optional.of(load(namespace));
                    }
                    var tenant = build(namespace);
                    try {
                        work.accept(tenant);
                    } finally {
                        tenant.close(stopping());
                        database.rest();
                    }
                    return Optional.<Tenant>empty();
                })
                .ifPresent(work);
    }

    private Tenant load(Namespace namespace) {
        var tenant = build(namespace);
        open.put(namespace.id(), tenant);
        return tenant;
    }

    private Tenant build(Namespace namespace) {
        if (closed) {
            throw stopping();
        }
        var tenant = new Tenant(namespace, commons, () -> get(Namespace.DEFAULT.id()), keys::isValid);
        tenant.start(pause.isPaused());
        return tenant;
    }

    /** What a deleted namespace of the same id left behind is kept, but is not the new tenant's to see. */
    private void setAsideLeftovers(String id) {
        data.close(id);
        String aside = id + ".deleted-" + engine.clock().millis();
        try {
            for (Path folder : List.of(workspaceRoot.area(id), workspaceRoot.homes(id), data.namespace(id))) {
                if (folder.equals(data.namespace(id)) ? data.hasDatabase(id) : Files.exists(folder)) {
                    Files.move(folder, folder.resolveSibling(aside));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static GarageException stopping() {
        return new GarageException(UNAVAILABLE, "The server is stopping. Unfinished turns go on when it is back");
    }
}
