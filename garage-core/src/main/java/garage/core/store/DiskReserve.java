package garage.core.store;

import static garage.core.ErrorCode.STORAGE_FULL;

import garage.core.GarageException;
import garage.core.files.FileSystemSpace;
import garage.core.files.Folder;
import garage.core.files.Name;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Disk space that the server allocates in advance, as several files. On a full disk, the writes that recovery needs
 * delete one file at a time, and all other database writes are refused until the whole reserve is allocated again.
 * Thread-safe.
 */
public final class DiskReserve {
    static final String DIRECTORY_NAME = "reserve";

    private static final Logger log = LoggerFactory.getLogger(DiskReserve.class);
    private static final int FILE_COUNT = 8;
    private static final long MAX_FILE_BYTES = 4 << 20;

    /** For SQLite's native library, the databases' shared memory files and the sandbox's files. */
    private static final long STARTUP_BYTES = 3 << 20;

    private static final ScopedValue<Boolean> ALLOWED = ScopedValue.newInstance();

    private final Path dataDirectory;
    private final Folder directory;
    private volatile boolean active;
    private volatile int missingFileCount;
    private volatile Runnable stopCommands = () -> {};

    DiskReserve(Path dataDirectory, Path directory) {
        this.dataDirectory = dataDirectory;
        this.directory = new Folder(directory);
    }

    /** Lets the database writes that {@code operation} makes on this thread use the reserve. */
    public static <X extends Throwable> void runWithReserve(Operation<X> operation) throws X {
        ScopedValue.where(ALLOWED, true).call(() -> {
            operation.run();
            return true;
        });
    }

    public interface Operation<X extends Throwable> {
        void run() throws X;
    }

    /** Whether a file system has less free space than the server needs for ordinary writes. */
    public static boolean isLow(FileSystemSpace space) {
        return space.availableBytes() < getFileBytes(space);
    }

    public static GarageException createFullException() {
        return new GarageException(STORAGE_FULL, "The server's disk is full");
    }

    public static boolean isFullException(Throwable failure) {
        return failure instanceof GarageException refusal && refusal.code() == STORAGE_FULL;
    }

    /** @param stopCommands is run once half of the reserve is gone, since a command may be consuming what is released */
    public void setCommandStopper(Runnable stopCommands) {
        this.stopCommands = stopCommands;
    }

    /** Whether ordinary writes are refused. Allocates the missing files first, if they fit. */
    public boolean isFull() {
        if (!active) {
            return false;
        }
        var space = FileSystemSpace.of(dataDirectory);
        return missingFileCount > 0 ? !tryAllocate(space) : isLow(space);
    }

    /** Whether the current thread is within {@link #runWithReserve}. */
    public static boolean isAllowed() {
        return ALLOWED.isBound();
    }

    /** For the process that serves the data directory. Other processes may release files, but never allocate them. */
    void activate() {
        while (FileSystemSpace.of(dataDirectory).availableBytes() < STARTUP_BYTES && releaseFile()) {
            log.warn("The disk is full; the server starts on its reserve");
        }
        recountFiles();
        active = true;
    }

    /** Notices files that another process has released. */
    synchronized void recountFiles() {
        missingFileCount = FILE_COUNT - listFiles().size();
    }

    /** SQLite reports a full disk as an I/O error if it cannot create or extend an auxiliary file. */
    boolean isCauseOf(RuntimeException failure) {
        return failure instanceof GarageException refusal
                && (refusal.code() == STORAGE_FULL
                        || (Sql.isIoFailure(refusal) && isLow(FileSystemSpace.of(dataDirectory))));
    }

    /** Returns false if the reserve is exhausted. */
    boolean releaseFile() {
        if (missingFileCount >= FILE_COUNT / 2) {
            stopCommands.run();
        }
        synchronized (this) {
            var names = listFiles();
            if (!names.isEmpty()) {
                directory.delete(names.getLast());
                missingFileCount = FILE_COUNT - names.size() + 1;
            }
            return !names.isEmpty();
        }
    }

    private synchronized boolean tryAllocate(FileSystemSpace space) {
        long fileBytes = getFileBytes(space);
        if (missingFileCount == 0) {
            return true;
        }
        if (space.availableBytes() < (missingFileCount + 2) * fileBytes) {
            return false;
        }
        try {
            directory.create();
            var existingNames = listFiles();
            for (int index = 0; index < FILE_COUNT; index++) {
                if (!existingNames.contains(String.valueOf(index))) {
                    allocateFile(String.valueOf(index), fileBytes);
                }
            }
        } catch (GarageException e) {
            log.warn("Cannot allocate the disk reserve in {}: {}", directory.root(), e.getMessage());
            if (e.code() == STORAGE_FULL) {
                recountFiles();
                return false;
            }
        }
        missingFileCount = 0;
        return true;
    }

    private void allocateFile(String name, long byteCount) {
        try (var parent = directory.open();
                var file = parent.create(new Name(name))) {
            file.allocate(byteCount);
        } catch (GarageException e) {
            directory.delete(name);
            throw e;
        }
    }

    private List<String> listFiles() {
        return directory.root().toFile().isDirectory() ? directory.names() : List.of();
    }

    /** The reserve takes at most an eighth of a small file system. */
    private static long getFileBytes(FileSystemSpace space) {
        return Math.clamp(space.totalBytes() / 8 / FILE_COUNT, 4096, MAX_FILE_BYTES);
    }
}
