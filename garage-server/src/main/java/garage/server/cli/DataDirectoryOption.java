package garage.server.cli;

import garage.core.GarageException;
import garage.core.store.DataDirectory;
import garage.server.glorp.Import;
import garage.server.settings.Flags;
import garage.server.settings.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

final class DataDirectoryOption {
    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            scope = ScopeType.INHERIT,
            description = "Where Garage keeps everything (default: GLORP_DATA_DIR, or ~/.garage).")
    @Nullable
    Path path;

    Path root() {
        return Settings.dataDirectory(path, System.getenv());
    }

    Settings settings() {
        return Settings.load(root(), Flags.NONE, System.getenv());
    }

    /** Makes it if need be. GLORP_DATA_DIR may still name the original's, where a start would find no key and no session. */
    DataDirectory open() {
        if (Import.isOriginals(root())) {
            throw GarageException.invalid(root() + " is a data directory of Glorp Garage. Copy it into a new one with"
                    + " `garage import`, and name that with --data-dir or GLORP_DATA_DIR");
        }
        return new DataDirectory(root());
    }

    /** For a command that would take a mistyped directory for an empty one. */
    DataDirectory openExisting() {
        if (path != null && !Files.isDirectory(path)) {
            throw GarageException.invalid("--data-dir: there is no folder " + path);
        }
        return open();
    }
}
