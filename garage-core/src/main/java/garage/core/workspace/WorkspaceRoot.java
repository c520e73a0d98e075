package garage.core.workspace;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.files.Folder;
import garage.core.files.Trash;
import java.nio.file.Path;
import java.util.List;

/**
 * The folder in which the server keeps workspaces: one area for each namespace, side by side, and beside them the
 * sandboxes' homes, the snapshots, a staging area and the trash, under names that no namespace can have.
 */
public final class WorkspaceRoot {
    private static final String STAGING = ".staging";

    private final Path root;
    private final Path dataDirectory;
    private final Trash trash;

    public WorkspaceRoot(Path path, Path dataDirectory) {
        this.root = Folder.createPrivate(path);
        this.dataDirectory = dataDirectory;
        if (dataDirectory.startsWith(root)) {
            throw GarageException.invalid("The workspace root must not be the data directory or hold it");
        }
        trash = new Trash(root);
        trash.discard(root.resolve(STAGING));
    }

    public Path path() {
        return root;
    }

    /** The folders that hold every tenant's data. */
    public List<Path> serverFolders() {
        return List.of(dataDirectory, root);
    }

    public Path area(String namespace) {
        return root.resolve(namespace);
    }

    public Path homes(String namespace) {
        return root.resolve(".homes").resolve(namespace);
    }

    public Path snapshots() {
        return root.resolve(".snapshots");
    }

    /** A new, empty folder that no sandbox sees, from which things can be renamed into workspaces. It does not outlast the server. */
    public Folder stage() {
        return createUniqueDirectory(root.resolve(STAGING));
    }

    /** As {@link #stage()}, but it counts against the disk budget of {@code namespace}. */
    public Folder stage(String namespace) {
        return createUniqueDirectory(getStagingDirectory(namespace));
    }

    Path getStagingDirectory(String namespace) {
        return root.resolve(STAGING).resolve(namespace);
    }

    private static Folder createUniqueDirectory(Path parent) {
        var folder = new Folder(parent.resolve(Ids.fresh("")));
        folder.create();
        return folder;
    }

    public void discard(Path folder) {
        trash.discard(folder);
    }
}
