package garage.server.cli;

import garage.server.glorp.Import;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        description =
                "Take over a Glorp Garage data directory. It is only read, and a repeat adds what is new. Stop both servers first.",
        footer = "%nExample:%n  garage import ~/.glorp --data-dir ~/.garage")
final class ImportCommand implements Runnable {
    @Parameters(paramLabel = "DIR", description = "Glorp Garage's data directory.")
    Path source = Path.of("");

    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Mixin
    WorkspaceRootOption workspaces = new WorkspaceRootOption();

    @Option(
            names = "--source-workspace-root",
            paramLabel = "DIR",
            description = "Where Glorp Garage's workspaces are, if a flag of its own said so.")
    @Nullable
    Path sourceWorkspaces;

    @Override
    public void run() {
        Import.run(source, sourceWorkspaces, data.root(), workspaces::settings, System.getenv())
                .lines()
                .forEach(System.out::println);
    }
}
