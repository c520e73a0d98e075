package garage.core.files;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A folder of the host's, at the path where a sandbox's commands find it.
 *
 * @param path absolute, with no slash at the end
 * @param opener opens a directory that has no path on the host; null if {@code source} is that path
 */
public record Mount(
        String name,
        String path,
        Path source,
        boolean writable,
        @Nullable Supplier<Handle> opener) {
    public Mount(String name, String path, Path source, boolean writable) {
        this(name, path, source, writable, null);
    }

    /**
     * Returns a writable mount of a directory that exists only in a sandbox's mount namespace.
     *
     * @param locator returns its path under {@code /proc/<pid>/root}, starting the sandbox if necessary
     */
    public static Mount ofSandboxDirectory(String path, Supplier<Path> locator) {
        Path unopenableSource = Path.of("/dev/null" + path);
        return new Mount(path, path, unopenableSource, true, () -> {
            try (var root = Handle.root()) {
                return root.folder(Name.of(locator.get().toString()));
            }
        });
    }

    boolean holds(String other) {
        return (other + "/").startsWith(path + "/");
    }

    /** The folder alone, for the server's own use: it knows its path, and can be written to. */
    public Folder folder() {
        return new Folder(source, List.of(new Mount(name, path, source, true)));
    }
}
