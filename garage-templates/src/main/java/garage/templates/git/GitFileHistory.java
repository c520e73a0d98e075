package garage.templates.git;

import static garage.core.ErrorCode.STORAGE_FULL;
import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.files.FileHistory;
import garage.core.files.Folder;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** Keeps states as git objects. No JGit type is named here, so a server that takes no checkpoint loads none. */
public final class GitFileHistory implements FileHistory {
    private static final Set<Path> BUSY = new HashSet<>();

    interface Job<T> {
        T run(StateStore store) throws IOException;
    }

    @Override
    public String capture(Path store, Folder workspace) throws InterruptedException {
        return runExclusively(store, opened -> new Capture(opened, workspace).run());
    }

    @Override
    public void restore(Path store, String id, Folder workspace) throws InterruptedException {
        runExclusively(store, opened -> {
            new Restore(opened, workspace).run(id);
            return id;
        });
    }

    @Override
    public void copy(Path store, Path to) throws InterruptedException {
        runExclusively(store, _ -> {
            new Folder(Folder.createPrivate(to)).copyIn(new Folder(store), ".", ".");
            return "";
        });
    }

    /** Packs never change, so a slow reader need hold up nobody. */
    @Override
    public void diff(Path store, String from, String to, OutputStream out) throws IOException, InterruptedException {
        offload(store, opened -> {
            new Patch(opened, out).write(from, to);
            return to;
        });
    }

    static <T> T runExclusively(Path store, Job<T> job) throws InterruptedException {
        Path real = Folder.createPrivate(store);
        synchronized (BUSY) {
            while (!BUSY.add(real)) {
                BUSY.wait();
            }
        }
        try {
            return offload(real, job);
        } catch (IOException e) {
            throw String.valueOf(e.getMessage()).contains("No space left")
                    ? new GarageException(STORAGE_FULL, "The server's disk is full")
                    : new GarageException(UNAVAILABLE, "Cannot use the session's checkpoints (" + e + ")");
        } finally {
            synchronized (BUSY) {
                BUSY.remove(real);
                BUSY.notifyAll();
            }
        }
    }

    private static <T> T offload(Path store, Job<T> job) throws IOException, InterruptedException {
        try {
            return Threads.offload(() -> {
                try (var opened = new StateStore(store)) {
                    return job.run(opened);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        } catch (RuntimeException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            } else if (e instanceof UncheckedIOException unchecked) {
                throw requireNonNull(unchecked.getCause());
            }
            throw e;
        }
    }
}
