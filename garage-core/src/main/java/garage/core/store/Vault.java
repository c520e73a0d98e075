package garage.core.store;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** A database's settings: small values by name, stored encrypted and then served from memory. Thread-safe. */
public final class Vault {
    private static final Schema SCHEMA =
            Schema.of("vault", "CREATE TABLE vault (name TEXT PRIMARY KEY, sealed TEXT NOT NULL);");

    /** The name is the stored format. Once the master key is gone, a value that is secret as a whole reads as unset. */
    public record Key<T>(String name, Class<T> type, SecretParts secrets) {
        public Key(String name, Class<T> type) {
            this(name, type, SecretParts.ALL);
        }
    }

    private final Database database;
    private final Cipher cipher;
    private final Map<String, Optional<?>> known = new ConcurrentHashMap<>();

    public Vault(Database database, Cipher cipher) {
        this.database = database;
        this.cipher = cipher;
        database.migrate(SCHEMA);
    }

    public <T> Optional<T> get(Key<T> key) {
        var value = known.get(key.name());
        return value != null ? value.map(key.type()::cast) : load(key);
    }

    public synchronized <T> void put(Key<T> key, T value) {
        String stored = cipher.seal(requireNonNull(value), key.secrets());
        database.write(sql -> sql.update(
                "INSERT INTO vault VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed",
                key.name(),
                stored));
        known.put(key.name(), Optional.of(value));
    }

    /** By the names of their keys. */
    public List<Cipher.Loss> lostSecrets() {
        return cipher.losses(database, "SELECT name, sealed FROM vault ORDER BY name");
    }

    private synchronized <T> Optional<T> load(Key<T> key) {
        var value = database.read(
                        sql -> sql.one("SELECT sealed FROM vault WHERE name = ?", row -> row.getString(1), key.name()))
                .flatMap(stored -> cipher.tryOpen(stored, key.type()));
        known.put(key.name(), value);
        return value;
    }
}
