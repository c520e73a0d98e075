package garage.core.store;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Threads;
import garage.core.files.Folder;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Where everything is kept, and the open databases in it. Nothing stored names this directory, so it can move. */
public final class DataDirectory implements AutoCloseable {
    public static final String CONTROL = "control.db";
    public static final String NAMESPACES = "namespaces";
    public static final String DATABASE = "garage.db";

    /** Is there from a restore's first write to its last. */
    public static final String UNFINISHED = "restore.unfinished";

    /** Names the workspace root that was last served, unless that is the usual one. */
    public static final String WORKSPACE_ROOT = "workspace-root";

    private final Path root;
    private final Database control;
    private final Map<String, Database> databases = new ConcurrentHashMap<>();
    private final Path scratch;
    private final DiskReserve reserve;
    private @Nullable FileChannel lock;

    public DataDirectory(Path path) {
        root = Folder.createPrivate(path);
        scratch = root.resolve("run").resolve(Ids.fresh(""));
        reserve = new DiskReserve(root, root.resolve("run").resolve(DiskReserve.DIRECTORY_NAME));
        control = new Database(root.resolve(CONTROL), reserve);
        if (Files.exists(root.resolve(UNFINISHED))) {
            throw new GarageException(
                    UNAVAILABLE, "A restore into " + root + " has not finished. If it was stopped, run it again");
        }
    }

    public Path root() {
        return root;
    }

    /** Files that mean nothing once the server has stopped. */
    public Path scratch() {
        return scratch;
    }

    public Path namespace(String id) {
        return root.resolve(NAMESPACES).resolve(id);
    }

    /** The list of namespaces, and of which one holds each key. */
    public Database control() {
        return control;
    }

    public boolean hasDatabase(String namespace) {
        return Files.exists(namespace(namespace).resolve(DATABASE));
    }

    public Database database(String namespace) {
        return databases.computeIfAbsent(
                namespace,
                id -> new Database(Folder.createPrivate(namespace(id)).resolve(DATABASE), reserve));
    }

    public DiskReserve getReserve() {
        return reserve;
    }

    /** Claims the directory for one server until this process ends, and clears what the last one left. */
    public void lock() {
        try {
            lock = FileChannel.open(root.resolve("garage.lock"), CREATE, WRITE);
            if (lock.tryLock() == null) {
                throw new GarageException(UNAVAILABLE, "Another Garage is serving " + root);
            }
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, "Cannot lock the data directory: " + e.getMessage());
        }
        reserve.activate();
        var run = new Folder(requireNonNull(Folder.createPrivate(scratch).getParent()));
        Threads.PLATFORM.execute(() -> {
            try (var open = run.open()) {
                open.list().stream()
                        .map(entry -> entry.name().toString())
                        .filter(name -> !scratch.endsWith(name) && !name.equals(DiskReserve.DIRECTORY_NAME))
                        .forEach(run::delete);
            }
        });
        // The driver unpacks its native library at every start, and after a crash would leave it in /tmp for good.
        System.setProperty("org.sqlite.tmpdir", scratch.toString());
    }

    /** Tells commands such as a backup where the workspaces are, since a flag that only the server saw may say so. */
    public void noteWorkspaceRoot(Path path) {
        var folder = new Folder(root);
        if (path.equals(root.resolve("workspaces"))) {
            folder.delete(WORKSPACE_ROOT);
        } else if (!notedWorkspaceRoot(root).equals(Optional.of(path))) {
            folder.write(
                    WORKSPACE_ROOT,
                    (path.startsWith(root) ? root.relativize(path) : path)
                            .toString()
                            .getBytes(UTF_8),
                    null);
        }
    }

    public static Optional<Path> notedWorkspaceRoot(Path root) {
        var folder = new Folder(root);
        return folder.stat(WORKSPACE_ROOT).map(_ -> root.resolve(new String(folder.read(WORKSPACE_ROOT, 4096), UTF_8)));
    }

    public void rest() {
        databases.values().forEach(Database::rest);
        reserve.recountFiles();
    }

    public void close(String namespace) {
        var database = databases.remove(namespace);
        if (database != null) {
            database.close();
        }
    }

    @Override
    public void close() {
        databases.values().forEach(Database::close);
        control.close();
    }
}
