package garage.server.tenant;

import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import garage.core.files.Folder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/**
 * Whether a restored server has yet to be resumed. Until then it starts no turn, task, automation, webhook, mirror
 * transfer or retention sweep, since the server that was backed up may have done that work already. Thread-safe.
 */
public final class ServerPause {
    /** Is in the data directory from a restore until the server is resumed, so a restart stays paused. */
    public static final String MARKER_FILE = "restore.paused";

    private final Folder dataDirectory;
    private volatile boolean paused;

    ServerPause(Path dataDirectory) {
        this.dataDirectory = new Folder(dataDirectory);
        paused = this.dataDirectory.stat(MARKER_FILE).isPresent();
    }

    public boolean isPaused() {
        return paused;
    }

    public void requireResumed() {
        if (paused) {
            throw new GarageException(
                    UNAVAILABLE,
                    "The server was restored from a backup, and is paused until an admin calls POST /resume");
        }
    }

    synchronized void end() {
        dataDirectory.delete(MARKER_FILE);
        try {
            dataDirectory.sync();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        paused = false;
    }
}
