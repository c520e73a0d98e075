package garage.server.cli;

import garage.auth.Keys;
import garage.auth.Namespaces;
import garage.core.GarageException;
import garage.core.store.DataDirectory;
import garage.core.store.MasterKey;
import garage.server.backup.LostSecrets;
import garage.server.backup.Manifest;
import garage.server.backup.Restore;
import garage.server.backup.Revocations;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "restore",
        description = "Fill an empty or missing data directory from a backup.",
        footer = "%nExample:%n  garage restore garage.tar.gz --data-dir /srv/garage --master-key /safe/master.key")
final class RestoreCommand implements Runnable {
    @Parameters(paramLabel = "FILE", description = "An archive made by garage backup.")
    Path file = Path.of("");

    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Option(
            names = "--master-key",
            paramLabel = "FILE",
            description = "A copy of master.key. Without it, stored secrets must be set again.")
    @Nullable
    Path masterKey;

    @Option(
            names = "--revocations-from",
            paramLabel = "DIR",
            description = "A data directory whose revoked keys stay revoked (default: the one that was backed up).")
    @Nullable
    Path revocationSource;

    @Override
    public void run() {
        if (revocationSource != null && !Revocations.isDataDirectory(revocationSource)) {
            throw GarageException.invalid(revocationSource + " is not a Garage data directory: it has no control.db");
        }
        var manifest = Restore.run(file, data.root(), masterKey);
        try (var directory = data.open()) {
            System.out.println("Restored the backup of " + manifest.createdAt() + " into " + directory.root() + ".");
            System.out.println("The server will start paused. POST /resume, with an admin key, resumes its work.");
            copyRevocations(manifest, directory);
            printValidKeys(directory);
            var lost = LostSecrets.in(directory);
            Path key = directory.root().resolve(MasterKey.FILE);
            if (!lost.isEmpty()) {
                System.out.println((Files.exists(key)
                                ? "This master key does not open every secret."
                                : "The master key is not in a backup.")
                        + " It was " + manifest.masterKey() + ". Copy it to " + key
                        + " before the first start, or else these need to be set again:");
                lost.forEach(secret -> System.out.println(secret.line()));
            }
        }
    }

    private void copyRevocations(Manifest manifest, DataDirectory directory) {
        Path source = revocationSource != null
                ? revocationSource
                : Revocations.findSource(manifest, directory.root()).orElse(null);
        String problem = "the data directory that was backed up is not here";
        if (source != null) {
            try {
                int revokedCount = Revocations.copy(source, directory);
                System.out.println(
                        "Keys revoked in " + source + " since the backup, and now here: " + revokedCount + ".");
                return;
            } catch (GarageException e) {
                problem = source + " cannot be read (" + e.getMessage() + ")";
            }
        }
        System.out.println("Any key that was revoked after the backup is valid again, since " + problem + ".");
    }

    private static void printValidKeys(DataDirectory directory) {
        var clock = Clock.systemUTC();
        var validKeys = new Keys(directory, new Namespaces(directory.control(), clock), clock)
                .list().stream().filter(key -> key.isValidAt(clock.instant())).toList();
        System.out.println(
                validKeys.isEmpty()
                        ? "No key is valid."
                        : "These keys are valid; `garage keys revoke ID` revokes one:");
        validKeys.forEach(key -> System.out.println(KeysCommand.formatKey(key)));
    }
}
