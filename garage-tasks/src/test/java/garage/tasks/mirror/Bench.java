package garage.tasks.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.files.Folder;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import garage.core.store.Vault;
import garage.core.workspace.FileExchange;
import garage.core.workspace.FileExchange.Listed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A mirror with one namespace, "acme", over a real data directory and real workspaces. */
final class Bench implements AutoCloseable {
    static final Instant NOW = Instant.parse("2030-01-31T12:00:00Z");
    static final Duration LONG = Duration.ofMinutes(1);
    static final Duration SHORT = Duration.ofMillis(20);
    static final Pace BRISK = new Pace(SHORT, LONG, LONG);

    private final Path root;
    private DataDirectory data;
    Mirror mirror;
    NamespaceMirror acme;

    Bench(Path root) {
        this.root = Folder.createPrivate(root);
        start(BRISK);
    }

    static void until(BooleanSupplier condition) {
        long deadline = System.nanoTime() + LONG.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime()).as("time left to wait").isPositive();
            LockSupport.parkNanos(10_000_000);
        }
    }

    void restart(Pace pace) {
        close();
        start(pace);
    }

    StorageView update(Map<String, ?> fields) {
        return mirror.update(Json.tree(fields));
    }

    void enable(String endpoint, String prefix) {
        update(Map.of(
                "enabled",
                true,
                "endpoint",
                endpoint,
                "bucket",
                "files",
                "prefix",
                prefix,
                "access_key_id",
                S3Server.KEY,
                "secret_access_key",
                S3Server.SECRET));
    }

    Database database(String namespace) {
        return data.database(namespace);
    }

    NamespaceMirror open(String namespace) {
        return mirror.of(
                namespace,
                database(namespace),
                session -> Optional.of(session)
                        .filter(_ -> !Files.exists(root.resolve(session + ".gone")))
                        .map(this::uploads));
    }

    /** From now on the session counts as deleted. */
    void remove(String session) {
        new Folder(root).write(session + ".gone", new byte[0], null);
    }

    Folder folder(String session) {
        var folder = new Folder(root.resolve(session).resolve("uploads"));
        folder.create();
        return folder;
    }

    FileExchange uploads(String session) {
        return new FileExchange(new Folder(root.resolve(session)), "uploads");
    }

    void write(String session, String path, String text) {
        folder(session).write(path, text.getBytes(UTF_8), null);
    }

    String read(String session, String path) {
        return new String(folder(session).read(path, 1000), UTF_8);
    }

    List<String> paths(String session) {
        return uploads(session).list().stream().map(Listed::path).toList();
    }

    void delete(String session, String path) {
        uploads(session).delete(path);
        acme.deleted(session, path);
    }

    boolean owes() {
        return Mirror.hasUnfinished(database("acme"));
    }

    void settle() {
        until(() -> !owes());
    }

    void push(String session) {
        acme.changed(session);
        settle();
    }

    String awaitError(String session) {
        until(() -> acme.beforeListing(session, false).error() != null);
        return acme.beforeListing(session, false).error();
    }

    @Override
    public void close() {
        mirror.close();
        data.close();
    }

    private void start(Pace pace) {
        data = new DataDirectory(root.resolve("data"));
        mirror = new Mirror(new Vault(data.control(), new Cipher(data)), Clock.fixed(NOW, ZoneOffset.UTC), pace);
        acme = open("acme");
    }
}
