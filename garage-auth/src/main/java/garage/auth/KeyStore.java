package garage.auth;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The SQL of keys. A key's record is in its namespace's database. The control database says which one that is and
 * whether the key is revoked, so that a single commit makes a key usable or ends it.
 */
final class KeyStore {
    private static final Logger log = LoggerFactory.getLogger(KeyStore.class);
    private static final Schema INDEX = Schema.of("key_index", """
            CREATE TABLE key_index (id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, holder TEXT NOT NULL, revoked INTEGER NOT NULL);
            """);
    private static final Schema RECORDS =
            Schema.of("keys", "CREATE TABLE keys (id TEXT PRIMARY KEY, record TEXT NOT NULL);");

    private record Indexed(String id, String holder, boolean revoked) {}

    private final DataDirectory data;

    KeyStore(DataDirectory data) {
        this.data = data;
        data.control().migrate(INDEX);
    }

    boolean isEmpty() {
        return data.control()
                .read(sql -> sql.one("SELECT 1 FROM key_index LIMIT 1", _ -> true))
                .isEmpty();
    }

    Optional<ApiKey> byId(String id) {
        return select(false, "WHERE id = ?", id).stream().findFirst();
    }

    boolean hasRetiredKeys(String namespace) {
        return records(Namespace.DEFAULT.id())
                .read(sql ->
                        sql.one("SELECT 1 FROM keys WHERE record ->> 'namespace' = ? LIMIT 1", _ -> true, namespace))
                .isPresent();
    }

    boolean hasId(String id) {
        return !select(false, "WHERE id = ?", id).isEmpty();
    }

    void insert(ApiKey key, String hash) {
        String holder = key.revoked() ? Namespace.DEFAULT.id() : holder(key); // Its namespace may be gone.
        save(key, holder);
        data.control()
                .write(sql ->
                        sql.update("INSERT INTO key_index VALUES (?, ?, ?, ?)", key.id(), hash, holder, key.revoked()));
    }

    void save(ApiKey key) {
        save(key, holder(key));
    }

    Optional<ApiKey> byHash(String hash) {
        return select(false, "WHERE hash = ?", hash).stream().findFirst();
    }

    List<ApiKey> all() {
        return select(true, "");
    }

    List<ApiKey> heldBy(String namespace) {
        return select(true, "WHERE holder = ?", namespace);
    }

    /** Returns false if there is no such key. */
    boolean revoke(String id) {
        var found = new AtomicBoolean();
        data.control().write(sql -> found.set(sql.update("UPDATE key_index SET revoked = 1 WHERE id = ?", id) > 0));
        return found.get();
    }

    /** Reads another data directory's control database, and does not change it. */
    static List<String> listRevokedIds(Database control) {
        return control.read(sql -> sql.one("SELECT 1 FROM sqlite_schema WHERE name = 'key_index'", _ -> true)
                        .isPresent()
                ? sql.list("SELECT id FROM key_index WHERE revoked", row -> row.getString(1))
                : List.of());
    }

    /** Copies a namespace's keys to the default one, to stay on record, and returns the SQL that revokes them. */
    Consumer<Sql> retire(String namespace) {
        heldBy(namespace).forEach(key -> save(key, Namespace.DEFAULT.id()));
        return sql -> sql.update(
                "UPDATE key_index SET revoked = 1, holder = ? WHERE holder = ?", Namespace.DEFAULT.id(), namespace);
    }

    private List<ApiKey> select(boolean skipUnreadable, String where, Object... values) {
        return data
                .control()
                .read(sql -> sql.list(
                        "SELECT id, holder, revoked FROM key_index " + where + " ORDER BY rowid DESC",
                        row -> new Indexed(row.getString(1), row.getString(2), row.getBoolean(3)),
                        values))
                .stream()
                .flatMap(indexed ->
                        record(indexed, skipUnreadable).map(key -> indexed.revoked() ? key.asRevoked() : key).stream())
                .toList();
    }

    /** A namespace whose file is damaged must not keep the admin from listing keys, or from deleting it. */
    private Optional<ApiKey> record(Indexed indexed, boolean skipUnreadable) {
        try {
            return records(indexed.holder())
                    .read(sql -> sql.one(
                            "SELECT record FROM keys WHERE id = ?",
                            row -> Json.read(row.getString(1), ApiKey.class),
                            indexed.id()));
        } catch (GarageException e) {
            if (skipUnreadable) {
                log.error("Cannot read {} from namespace {}: {}", indexed.id(), indexed.holder(), e.getMessage());
                return Optional.empty();
            }
            throw e;
        }
    }

    private void save(ApiKey key, String holder) {
        records(holder)
                .write(sql -> sql.update(
                        "INSERT INTO keys VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record",
                        key.id(),
                        Json.text(key)));
    }

    private Database records(String namespace) {
        var database = data.database(namespace);
        database.migrate(RECORDS);
        return database;
    }

    private static String holder(ApiKey key) {
        return requireNonNullElse(key.namespace(), Namespace.DEFAULT.id());
    }
}
