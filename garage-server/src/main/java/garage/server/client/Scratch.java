package garage.server.client;

import garage.core.GarageException;
import garage.core.files.Folder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A private folder that lasts as long as one command. */
public record Scratch(Path path) implements AutoCloseable {
    public static Scratch create() throws IOException {
        return new Scratch(
                Files.createTempDirectory(temporaryFolder(), "garage-").toRealPath());
    }

    /** Java itself pays no heed to {@code TMPDIR}. */
    public static Path temporaryFolder() {
        String named = System.getenv().getOrDefault("TMPDIR", "");
        return Path.of(named.isBlank() ? System.getProperty("java.io.tmpdir") : named)
                .toAbsolutePath();
    }

    @Override
    public void close() {
        for (int tries = 1; Files.exists(path); tries++) {
            try {
                new Folder(path).remove();
            } catch (GarageException e) { // A server that has just stopped may still be emptying its trash.
                if (tries == 20) {
                    throw e;
                }
            }
            LockSupport.parkNanos(Duration.ofMillis(10L * tries).toNanos());
        }
    }
}
