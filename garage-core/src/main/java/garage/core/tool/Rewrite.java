package garage.core.tool;

import garage.core.GarageException;
import garage.core.files.Folder;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The files that one call changes in memory. That takes several times their size, and all tenants share the heap, so
 * calls on large ones take turns. For one thread.
 */
final class Rewrite implements AutoCloseable {
    private static final int MAX_BYTES = 32 << 20;
    private static final int LARGE_BYTES = 1 << 20;
    private static final ReentrantLock LARGE = new ReentrantLock(true);

    private final Folder files;
    private long loaded;

    Rewrite(Folder files) {
        this.files = files;
    }

    EditableFile load(String path) {
        try (var file = files.openFile(path)) {
            long size = file.stat().size();
            loaded += size;
            if (loaded > MAX_BYTES) {
                throw GarageException.invalid("Nothing was changed: one call may change 32 MiB of files, and " + path
                        + " is past that. Use a command");
            }
            makeRoom(loaded);
            return EditableFile.from(file.read((int) size));
        }
    }

    /** Waits, if this is a large size and another call is at work on one. */
    void makeRoom(long bytes) {
        if (bytes > LARGE_BYTES && !LARGE.isHeldByCurrentThread()) {
            try {
                LARGE.lockInterruptibly();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw GarageException.invalid("Nothing was changed: the call was stopped");
            }
        }
    }

    @Override
    public void close() {
        if (LARGE.isHeldByCurrentThread()) {
            LARGE.unlock();
        }
    }
}
