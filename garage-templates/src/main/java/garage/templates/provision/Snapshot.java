package garage.templates.provision;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.workspace.Setup;
import garage.core.workspace.WorkspaceRoot;
import garage.templates.git.GitFileHistory;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One provisioned workspace and its home, kept to be copied, with spare copies made ahead. Thread-safe. */
final class Snapshot {

    private static final Logger log = LoggerFactory.getLogger(Snapshot.class);
    static final String FILES = "files";
    static final String HOME = "home";
    static final String METADATA = "metadata";
    private static final String HISTORY = "history";
    private static final String MARKER = "ready.json";

    /** The stored format. It is written last, once all else is on disk. {@code builtIn} is the path that the steps saw. */
    record Marker(String builtIn, long bytes, long builtAt) {
        /** A small workspace can afford to be ready for a larger burst. */
        int spares(long diskBound) {
            return Math.clamp(diskBound / 80 / Math.max(bytes, 1), 2, 6);
        }
    }

    private final Folder folder;
    private final WorkspaceRoot root;
    private final Lock building = new ReentrantLock();
    private final Queue<Folder> spares = new ConcurrentLinkedQueue<>();
    private volatile @Nullable Marker marker;

    /** Whether its users capture the files, which means reading each. Spares then come captured. */
    private volatile boolean captured;

    Snapshot(Path path, WorkspaceRoot root) {
        this.folder = new Folder(path);
        this.root = root;
    }

    /** Takes up what an earlier server left. Returns false if that is not whole. */
    boolean load() {
        try {
            marker = JsonInput.read(folder.read(MARKER, 16_384), Marker.class);
            return true;
        } catch (GarageException e) {
            return false;
        }
    }

    @Nullable
    Marker marker() {
        return marker;
    }

    Folder getDirectory(String name) {
        return new Folder(folder.root().resolve(name));
    }

    void buildIfAbsent(SnapshotBuilder builder, Consumer<Setup.Progress> progress, Clock clock)
            throws InterruptedException {
        building.lockInterruptibly();
        try {
            if (marker == null) {
                discard();
                Stream.of(FILES, HOME, METADATA).map(this::getDirectory).forEach(Folder::create);
                var files = getDirectory(FILES);
                builder.build(
                        new Setup.Site(
                                "",
                                files,
                                folder.root().resolve(HOME),
                                true,
                                progress,
                                folder.root().resolve(HISTORY)),
                        getDirectory(METADATA));
                marker = new Marker(
                        files.root().toString(),
                        Threads.offload(() -> {
                            files.makeLinksRelative();
                            return folder.diskUse();
                        }),
                        clock.millis());
            }
        } finally {
            building.unlock();
        }
    }

    /** Fills a fresh site: by two renames if a spare is ready. */
    void handTo(Setup.Site site) {
        var spare = spares.poll();
        var copy = spare != null ? spare : copy();
        try {
            site.files().takeOver(copy, FILES);
            replace(site.home(), copy, HOME);
            if (site.history() != null) {
                captured = true;
                if (copy.stat(HISTORY).isPresent()) {
                    replace(site.history(), copy, HISTORY);
                }
            }
        } finally {
            root.discard(copy.root());
        }
    }

    /** The slow work that no request waits for. */
    void stockUp(long diskBound) {
        try {
            for (var built = marker; built != null && spares.size() < built.spares(diskBound); built = marker) {
                spares.add(captured ? withHistory(copy()) : copy());
            }
            if (marker != null && folder.stat(MARKER).isEmpty()) {
                try (var open = folder.open()) {
                    open.syncFileSystem();
                }
                folder.write(MARKER, Json.bytes(marker), null);
            }
        } catch (GarageException e) {
            log.warn("Cannot make a spare of {}: {}", folder.root(), e.getMessage());
        }
    }

    void discard() {
        marker = null;
        root.discard(folder.root());
        for (Folder spare; (spare = spares.poll()) != null; ) {
            root.discard(spare.root());
        }
    }

    private void replace(Path path, Folder copy, String part) {
        root.discard(path);
        var target = new Folder(path);
        target.create();
        target.takeOver(copy, part);
    }

    /** A rename leaves the files' stamps as they are, so the next capture need read none of them. */
    private Folder withHistory(Folder copy) {
        Path store = copy.root().resolve(HISTORY);
        try {
            new GitFileHistory().capture(store, new Folder(copy.root().resolve(FILES)));
        } catch (GarageException e) {
            log.debug("Cannot capture a spare; its user's own capture will report the cause", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return copy;
    }

    private Folder copy() {
        var copy = root.stage();
        try {
            return Threads.offload(() -> {
                copy.copyIn(folder, FILES, FILES);
                copy.copyIn(folder, HOME, HOME);
                if (folder.stat(HISTORY).isPresent()) {
                    copy.copyIn(folder, HISTORY, HISTORY);
                }
                return copy;
            });
        } catch (RuntimeException e) {
            root.discard(copy.root());
            throw e;
        }
    }
}
