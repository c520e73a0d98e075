package garage.server.backup;

import garage.auth.Keys;
import garage.auth.Namespaces;
import garage.core.files.Folder;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Optional;

/** Revokes, in a restored data directory, the keys that were revoked after the backup. */
public final class Revocations {
    private Revocations() {}

    /** Returns the data directory that the archive was made from, if it is still there and is not {@code restored}. */
    public static Optional<Path> findSource(Manifest manifest, Path restored) {
        return Optional.ofNullable(Path.of(manifest.masterKey()).getParent())
                .filter(source ->
                        isDataDirectory(source) && !Folder.real(source).equals(Folder.real(restored)));
    }

    public static boolean isDataDirectory(Path path) {
        return Files.isRegularFile(path.resolve(DataDirectory.CONTROL));
    }

    /** Returns the number of keys that were valid in {@code restored} and are revoked in {@code source}. */
    public static int copy(Path source, DataDirectory restored) {
        var clock = Clock.systemUTC();
        try (var control = new Database(source.resolve(DataDirectory.CONTROL))) {
            return new Keys(restored, new Namespaces(restored.control(), clock), clock).copyRevocations(control);
        }
    }
}
