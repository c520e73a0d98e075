package garage.server.cli;

import garage.core.GarageException;
import garage.core.store.DataDirectory;
import garage.server.backup.LostSecrets;
import java.nio.file.Files;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "secrets",
        description =
                "Print a line for each stored secret that was lost with its master key: namespace, secret, and how to set it again. Needs no server.")
final class SecretsCommand implements Runnable {
    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Override
    public void run() {
        if (!Files.exists(data.root().resolve(DataDirectory.CONTROL))) {
            throw GarageException.invalid(data.root() + " is not a Garage data directory: it has no control.db");
        }
        try (var directory = data.open()) {
            var lost = LostSecrets.in(directory);
            lost.forEach(secret -> System.out.println(secret.line()));
            if (lost.isEmpty()) {
                System.err.println("Every stored secret can be read.");
            }
        }
    }
}
