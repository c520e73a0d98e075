package garage.server.cli;

import garage.server.backup.Backup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        description = "Archive the data directory, whether or not it is being served. The master key is left out.",
        footer = "%nExample:%n  garage backup /srv/backups/garage-$(date +%%F).tar.gz")
final class BackupCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", description = "The archive to write, a gzipped tar.")
    Path file = Path.of("");

    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Mixin
    WorkspaceRootOption workspaces = new WorkspaceRootOption();

    @Override
    public Integer call() {
        Path root = data.root();
        var made = Backup.write(
                root,
                workspaces.settings(root).workspaceRoot(),
                file,
                warning -> System.err.println(warning.replaceAll("\\p{Cntrl}", "?")));
        System.out.printf(
                Locale.ROOT,
                "Wrote %s: %,d files, %,.1f MB before compression.%n",
                file,
                made.files(),
                made.bytes() / 1e6);
        String key = made.manifest().masterKey();
        System.out.println(
                Files.exists(Path.of(key))
                        ? "The master key is not in it. That is " + key
                                + ": keep a copy apart, or stored secrets must be set again after a restore."
                        : "The master key is never in it. That will be " + key + ", once a secret is stored.");
        if (made.omittedCount() == 0) {
            return 0;
        }
        System.err.println("The archive is incomplete. Files or directories left out, as named above: "
                + made.omittedCount() + ".");
        return 1;
    }
}
