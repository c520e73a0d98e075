package garage.server.cli;

import garage.core.store.DataDirectory;
import garage.server.settings.Flags;
import garage.server.settings.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** For commands that work on a data directory's workspaces without its server. */
final class WorkspaceRootOption {
    @Option(
            names = "--workspace-root",
            paramLabel = "DIR",
            description = "Where the workspaces are (default: where the server last had them).")
    @Nullable
    Path path;

    Settings settings(Path data) {
        Path root = path != null
                ? path
                : DataDirectory.notedWorkspaceRoot(data.toAbsolutePath())
                        .filter(Files::isDirectory)
                        .orElse(null);
        return Settings.load(data, Flags.workingIn(root), System.getenv());
    }
}
