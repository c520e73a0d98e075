package garage.core.workspace;

import static garage.core.ErrorCode.WORKSPACE_ERROR;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.files.DiskUsage;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The folders that one namespace may use: its own under the workspace root, and for the default one's admins the host's. */
public record Area(WorkspaceRoot root, String namespace, boolean mayUseHostFolders) {
    public Path path() {
        return root.area(namespace);
    }

    /** The name must be one plain path segment. */
    public Path managed(String name) {
        return path().resolve(name);
    }

    /** Checks a folder that a caller named, and returns its real path. */
    public Path named(String text, boolean byAdmin) {
        Path path;
        try {
            path = Path.of(text).normalize();
        } catch (InvalidPathException e) {
            throw refusal("is not a valid path");
        }
        if (!path.isAbsolute() || text.length() > 1000) {
            throw refusal("must be an absolute path of at most 1000 characters");
        }
        if (!isManaged(path)) {
            if (!byAdmin || !mayUseHostFolders) {
                throw refusal("must lie under " + path());
            }
            path = real(path);
            for (Path own : root.serverFolders()) {
                if (!isManaged(path) && (own.startsWith(path) || path.startsWith(own))) {
                    throw refusal("must not hold the server's own folder " + own + ", or lie in it");
                }
            }
        }
        return path;
    }

    public boolean isManaged(Path folder) {
        return folder.startsWith(path()) && !folder.equals(path());
    }

    /** The size of its managed workspaces, homes, checkpoints, bundles, delegation artifacts, snapshots and temporary checkouts. */
    public long diskUse() {
        return Stream.of(
                        path(),
                        root.homes(namespace),
                        root.snapshots().resolve(namespace),
                        root.getStagingDirectory(namespace))
                .mapToLong(DiskUsage::measureBytes)
                .sum();
    }

    /** Beside the homes, and so out of every sandbox's sight. */
    public Path aside(String name) {
        return root.homes(namespace).resolve(name);
    }

    /** The home folder of this workspace's sandboxes. */
    public Path home(Workspace workspace) {
        return root.homes(namespace).resolve(workspace.id());
    }

    static GarageException refusal(String problem) {
        return new GarageException(WORKSPACE_ERROR, "The workspace's path " + problem);
    }

    /** Resolves the links in as much of the path as exists. */
    private static Path real(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            return real(requireNonNull(path.getParent())).resolve(path.getFileName());
        }
    }
}
