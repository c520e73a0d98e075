package garage.core.workspace;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.UNAVAILABLE;
import static garage.core.ErrorCode.WORKSPACE_ERROR;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.KeyedLocks;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.Layout;
import garage.core.store.Cipher;
import garage.core.store.Database;
import garage.core.store.Sql;
import garage.core.workspace.WorkspaceStore.Row;
import garage.core.workspace.WorkspaceStore.State;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One namespace's workspaces, from their setup to their removal, and how many sessions are in each. Thread-safe. */
public final class Workspaces {
    private static final int MAX_NAME = 200;

    private final WorkspaceStore store;
    private final Area area;
    private final Consumer<String> dropped;
    private final Clock clock;
    private final Map<String, Row> byId = new ConcurrentHashMap<>();
    private final Map<Path, Row> byPath = new ConcurrentHashMap<>();
    private final NavigableMap<String, Integer> sessionsIn = new ConcurrentSkipListMap<>();
    private final Map<Path, Thread> settingUp = new ConcurrentHashMap<>();
    private final KeyedLocks locks = new KeyedLocks();
    private volatile boolean closed;

    /** @param dropped is told the id of each workspace that is gone for good */
    public Workspaces(Database database, Cipher cipher, Area area, Consumer<String> dropped, Clock clock) {
        this.dropped = dropped;
        this.store = new WorkspaceStore(database, cipher, area.path());
        this.area = area;
        this.clock = clock;
        for (var row : store.all()) {
            if (row.state() == State.UNFINISHED) {
                abandon(row.workspace());
            } else {
                remember(row);
            }
        }
    }

    public static boolean hasUnfinished(Database database) {
        return WorkspaceStore.anyUnfinished(database);
    }

    /** Managed ones are relative to the namespace's area, and attached ones absolute. */
    public static List<Path> folders(Database database) {
        return WorkspaceStore.folders(database);
    }

    /** By workspace. */
    public static List<Cipher.Loss> lostSecrets(Database database, Cipher cipher) {
        return WorkspaceStore.lostSecrets(database, cipher);
    }

    /** A workspace that is about to be registered. */
    public final class Opening {
        private final boolean fresh;
        private Row row;
        private boolean unfinished;

        private Opening(Row row, boolean fresh) {
            this.row = row;
            this.fresh = fresh;
        }

        public Workspace workspace() {
            return row.workspace();
        }

        public void setUp(Setup setup, Consumer<Setup.Progress> progress) {
            var workspace = workspace();
            if (fresh && !byPath.containsKey(workspace.path())) {
                unfinished = true;
                store.write(store.saving(row.in(State.UNFINISHED)));
            }
            var site = new Setup.Site(
                    workspace.id(),
                    new Folder(workspace.path()),
                    area.home(workspace),
                    unfinished && !overlapsAnother(workspace.path()),
                    progress);
            row = new Row(
                    workspace,
                    row.envelope().with(stoppably(workspace.path(), () -> setup.run(site))),
                    State.READY,
                    row.firstPath(),
                    row.isStandalone());
        }

        /** @param commit must commit the SQL that it is given */
        public void register(Consumer<Consumer<Sql>> commit) {
            commit.accept(store.saving(row));
            unfinished = false;
            remember(row);
        }
    }

    public Area area() {
        return area;
    }

    public Optional<Workspace> find(String id) {
        return Optional.ofNullable(byId.get(id))
                .filter(row -> row.state() == State.READY)
                .map(Row::workspace);
    }

    /** By name. */
    public List<Workspace> list() {
        return byId.values().stream()
                .filter(row -> row.state() == State.READY)
                .map(Row::workspace)
                .sorted(Comparator.comparing(Workspace::name, String.CASE_INSENSITIVE_ORDER)
                        .thenComparing(Workspace::id))
                .toList();
    }

    public Envelope envelope(Workspace workspace) {
        var row = byId.get(workspace.id());
        return row == null ? new Envelope(Network.NONE, Map.of(), List.of(), null) : row.reachable();
    }

    /** @param path null for a new folder, under a name that no session id can have */
    public Workspace create(@Nullable Path path, @Nullable String name, @Nullable Setup setup) {
        if (name != null && (name.isBlank() || name.length() > MAX_NAME)) {
            throw new GarageException(WORKSPACE_ERROR, "`name` must have 1 to " + MAX_NAME + " characters");
        }
        return open(path != null ? path : area.managed(Ids.fresh("ws.")), name, opening -> {
            if (setup != null) {
                opening.setUp(setup, _ -> {});
            }
            opening.row = opening.row.asStandalone();
            opening.register(store::write);
            return opening.workspace();
        });
    }

    /** Makes the folder if it is missing. If {@code register} fails, a folder made for a setup is removed again. */
    public <T> T open(Path path, @Nullable String name, Function<Opening, T> register) {
        return open(
                path,
                () -> new Row(
                        new Workspace(
                                freeId(path),
                                name != null ? name.strip() : path.getFileName().toString(),
                                path,
                                Instant.ofEpochMilli(clock.millis())),
                        Envelope.DEFAULT,
                        State.READY,
                        path.toString(),
                        false),
                register);
    }

    /** Registers one that was made elsewhere, at {@code firstPath}, under the id that it had there if that is free. */
    public Workspace adopt(Workspace like, String firstPath, Setup setup, Function<Workspace, Consumer<Sql>> along) {
        var workspace = byId.containsKey(like.id())
                ? new Workspace(Ids.fresh("ws_"), like.name(), like.path(), like.createdAt())
                : like;
        // The source does not record who created it, and only a client gives it a name of its own.
        boolean isStandalone = !like.name().equals(Path.of(firstPath).toFile().getName());
        return open(
                like.path(),
                () -> new Row(workspace, Envelope.DEFAULT, State.READY, firstPath, isStandalone),
                opening -> {
                    opening.setUp(setup, _ -> {});
                    opening.register(saving -> store.write(saving.andThen(along.apply(opening.workspace()))));
                    return opening.workspace();
                });
    }

    private <T> T open(Path path, Supplier<Row> anew, Function<Opening, T> register) {
        return locks.holding(path.toString(), () -> {
            var known = byPath.get(path);
            var row = known != null ? known.in(State.READY) : anew.get();
            var opening = new Opening(row, makeFolder(path));
            try {
                return register.apply(opening);
            } catch (RuntimeException e) {
                if (opening.unfinished && !closed) {
                    abandon(row.workspace());
                }
                throw e;
            }
        });
    }

    /** Counts one more session in a workspace that is being opened. */
    public void count(Workspace workspace) {
        sessionsIn.merge(workspace.path().toString(), 1, Integer::sum);
    }

    /** Counts a stored session in its workspace, and returns that. */
    public Workspace rejoin(String id) {
        var workspace = requireNonNull(byId.get(id), id).workspace();
        count(workspace);
        return workspace;
    }

    /**
     * Counts one session fewer. With {@code remove}, a managed folder that no other session uses goes too. The
     * record of a workspace that a client created stays until the client deletes it.
     *
     * @param delete must commit the SQL that it is given together with the session's deletion
     */
    public void leave(Workspace workspace, boolean remove, Consumer<Consumer<Sql>> delete) {
        String path = workspace.path().toString();
        locks.holding(path, () -> {
            boolean last = sessionsIn.getOrDefault(path, 0) == 1;
            boolean removing = last && remove && area.isManaged(workspace.path()) && !overlapsAnother(workspace.path());
            var row = byId.get(workspace.id());
            boolean isListed = row != null && row.state() == State.READY;
            boolean dropping =
                    (last && !isListed) || (removing && !requireNonNull(row).isStandalone());
            delete.accept(dropping ? store.deleting(workspace) : _ -> {});
            sessionsIn.computeIfPresent(path, (_, sessions) -> sessions == 1 ? null : sessions - 1);
            if (dropping) {
                drop(workspace, removing);
            } else if (removing) {
                discardFiles(workspace, true);
            }
            return workspace;
        });
    }

    /** Removes the files and the home directory of a workspace that has one session. Refuses if it has more. */
    public void discardUnsharedFiles(Workspace workspace) {
        locks.hold(workspace.path().toString(), () -> {
            if (isShared(workspace)) {
                throw new GarageException(CONFLICT, "Another session works in " + workspace.id());
            }
            discardFiles(workspace, true);
        });
    }

    /** Sessions that work in it go on doing so. */
    public void delete(Workspace workspace, boolean withFiles) {
        locks.holding(workspace.path().toString(), () -> {
            var row = byId.get(workspace.id());
            boolean inUse = sessionsIn.containsKey(workspace.path().toString());
            if (withFiles) {
                requireRemovable(workspace);
                if (inUse || overlapsAnother(workspace.path())) {
                    throw new GarageException(
                            CONFLICT, "A session works in this folder, or in one that holds it or lies in it");
                }
            }
            if (row != null && inUse) {
                store.write(store.saving(row.in(State.FORGOTTEN)));
                remember(row.in(State.FORGOTTEN));
            } else if (row != null) {
                store.write(store.deleting(workspace));
                drop(workspace, withFiles);
            }
            return workspace;
        });
    }

    public void requireRemovable(Workspace workspace) {
        if (!area.isManaged(workspace.path())) {
            throw new GarageException(WORKSPACE_ERROR, "Garage never removes an attached folder; leave out `files`");
        }
    }

    /** Whether more than one session can change its files. */
    public boolean isShared(Workspace workspace) {
        return sessionsIn.getOrDefault(workspace.path().toString(), 0) > 1 || overlapsAnother(workspace.path());
    }

    /** Stops the setup of this folder, if one is running. */
    public void stopSetup(Path path) {
        Optional.ofNullable(settingUp.get(path)).ifPresent(Thread::interrupt);
    }

    /** Stops every setup, and waits for them. What they leave is cleared when the namespace is next opened. */
    public void close() {
        closed = true;
        var running = List.copyOf(settingUp.values());
        running.forEach(Thread::interrupt);
        running.forEach(Threads::awaitBriefly);
    }

    private Envelope stoppably(Path path, Callable<Envelope> setup) {
        var result = new CompletableFuture<Envelope>();
        var thread = Thread.ofVirtual().unstarted(() -> {
            try {
                result.complete(setup.call());
            } catch (Exception | Error e) {
                result.completeExceptionally(e instanceof InterruptedException || Thread.interrupted() ? stopped() : e);
            }
        });
        settingUp.put(path, thread);
        try {
            if (closed) {
                throw stopped();
            }
            thread.start();
            return Threads.await(result);
        } finally {
            settingUp.remove(path);
        }
    }

    private GarageException stopped() {
        return new GarageException(closed ? UNAVAILABLE : WORKSPACE_ERROR, "The workspace's setup was stopped");
    }

    /** Returns whether it was missing. */
    private static boolean makeFolder(Path path) {
        try {
            boolean missing = !path.toFile().exists();
            new Folder(path).create();
            return missing;
        } catch (GarageException e) {
            throw e.code().status() < 500 ? Area.refusal("cannot be used: " + e.getMessage()) : e;
        }
    }

    private void abandon(Workspace workspace) {
        drop(workspace, !holdsAnother(workspace.path()));
        store.write(store.deleting(workspace));
    }

    private void drop(Workspace workspace, boolean withFiles) {
        dropped.accept(workspace.id());
        byId.remove(workspace.id());
        byPath.remove(workspace.path());
        discardFiles(workspace, withFiles);
    }

    /** Removes the home directory and the other mounts, and with {@code withFiles} the workspace's own directory. */
    private void discardFiles(Workspace workspace, boolean withFiles) {
        area.root().discard(area.home(workspace));
        area.root().discard(Layout.beside(area.home(workspace)));
        if (withFiles) {
            area.root().discard(workspace.path());
        }
    }

    /** Whether a session works in a folder that holds this one or lies in it. */
    private boolean overlapsAnother(Path path) {
        return holdsAnother(path)
                || Stream.iterate(path.getParent(), Objects::nonNull, Path::getParent)
                        .anyMatch(above -> sessionsIn.containsKey(above.toString()));
    }

    private boolean holdsAnother(Path path) {
        return !sessionsIn
                .subMap(path + "/", path + String.valueOf((char) ('/' + 1)))
                .isEmpty();
    }

    private void remember(Row row) {
        byId.put(row.workspace().id(), row);
        byPath.put(row.workspace().path(), row);
    }

    /** A workspace keeps its id when the root moves, so the id of a path can be taken. */
    private String freeId(Path path) {
        String id = "ws_" + Ids.sha256(path.toString()).substring(0, 12);
        return byId.containsKey(id) ? Ids.fresh("ws_") : id;
    }
}
