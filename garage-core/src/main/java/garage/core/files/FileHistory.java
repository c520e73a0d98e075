package garage.core.files;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** Past states of a workspace: its files and links, less the git-ignored ones and every {@code .git}. */
public interface FileHistory {
    /**
     * Stores the workspace's files as they are now, durably, and returns an id for that state. {@code store} is a
     * folder of the server's, made on first use; it can be moved, copied with its contents, or deleted whole.
     */
    String capture(Path store, Folder workspace) throws InterruptedException;

    /** Makes the workspace's files those of that state. */
    void restore(Path store, String id, Folder workspace) throws InterruptedException;

    /** Writes a patch that {@code git apply} takes, from one state to another. */
    void diff(Path store, String from, String to, OutputStream out) throws IOException, InterruptedException;

    /** Into a store that nothing uses yet. */
    void copy(Path store, Path to) throws InterruptedException;
}
