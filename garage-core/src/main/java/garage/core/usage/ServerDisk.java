package garage.core.usage;

import garage.core.files.FileSystemSpace;
import garage.core.store.DiskReserve;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The file systems that all namespaces share: the data directory's and the workspace root's, which may be the same. */
public record ServerDisk(DiskReserve reserve, Path dataDirectory, Path workspaceRoot, boolean isOneFileSystem) {
    public static ServerDisk of(DiskReserve reserve, Path dataDirectory, Path workspaceRoot) {
        try {
            boolean isOneFileSystem =
                    Files.getAttribute(dataDirectory, "unix:dev").equals(Files.getAttribute(workspaceRoot, "unix:dev"));
            return new ServerDisk(reserve, dataDirectory, workspaceRoot, isOneFileSystem);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public boolean isFull() {
        return reserve.isFull() || (!isOneFileSystem && DiskReserve.isLow(FileSystemSpace.of(workspaceRoot)));
    }
}
