package garage.tasks.mirror;

import static java.util.stream.Collectors.toSet;

import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import garage.core.workspace.FileExchange.Listed;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a namespace owes the bucket, and what it has sent. One that was never mirrored has no tables. Thread-safe. */
final class MirrorStore {
    private static final Schema SCHEMA = Schema.of("mirror", """
            CREATE TABLE mirror_sessions (
                session TEXT PRIMARY KEY,
                destination TEXT NOT NULL DEFAULT '',
                owed INTEGER NOT NULL DEFAULT 0,
                pulled INTEGER NOT NULL DEFAULT 0,
                synced_at INTEGER,
                push_error TEXT,
                pull_error TEXT);
            CREATE TABLE mirror_files (
                session TEXT NOT NULL,
                path TEXT NOT NULL,
                size INTEGER NOT NULL,
                modified_at INTEGER NOT NULL,
                PRIMARY KEY (session, path));
            CREATE TABLE mirror_deletes (session TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (session, path));
            """);

    private static final Schema KEY_PREFIX_SCHEMA =
            Schema.of("mirror_key_prefix", "CREATE TABLE mirror_key_prefix (prefix TEXT NOT NULL);");

    /**
     * @param owed the changes since the last whole push, deletes included. A count, so that one made during a push
     *     is still owed after it
     * @param pulled whether the last pull succeeded
     */
    record State(
            String destination,
            long owed,
            boolean pulled,
            @Nullable Instant syncedAt,
            @Nullable String error) {}

    private final Database database;
    private @Nullable Boolean inUse; // Guarded by this.

    MirrorStore(Database database) {
        this.database = database;
    }

    Optional<State> state(String session) {
        return list(
                        """
                        SELECT destination, owed, pulled, synced_at, COALESCE(push_error, pull_error)
                        FROM mirror_sessions WHERE session = ?""",
                        row -> new State(
                                row.getString(1),
                                row.getLong(2),
                                row.getBoolean(3),
                                row.getObject(4) == null ? null : Instant.ofEpochMilli(row.getLong(4)),
                                row.getString(5)),
                        session)
                .stream()
                .findFirst();
    }

    boolean owesAnything() {
        return !list("SELECT 1 FROM mirror_sessions WHERE owed > 0 LIMIT 1", _ -> true)
                .isEmpty();
    }

    /** Makes every session that went elsewhere owe a push, and returns those with something to try again. */
    List<String> resume(String destination) {
        if (isInUse()) {
            write(sql -> sql.update("UPDATE mirror_sessions SET owed = owed + 1 WHERE destination <> ?", destination));
        }
        return list(
                "SELECT session FROM mirror_sessions WHERE owed > 0 OR pull_error IS NOT NULL",
                row -> row.getString(1));
    }

    /** Starts the session's record afresh, unless it is already about this destination. What is owed stays owed. */
    void aim(String session, String destination) {
        if (state(session)
                .filter(state -> state.destination().equals(destination))
                .isEmpty()) {
            write(sql -> {
                sql.update("DELETE FROM mirror_files WHERE session = ?", session);
                sql.update("""
                        INSERT INTO mirror_sessions (session, destination) VALUES (?, ?)
                        ON CONFLICT (session) DO UPDATE SET destination = excluded.destination,
                            pulled = 0, synced_at = NULL, push_error = NULL, pull_error = NULL""", session, destination);
            });
        }
    }

    void owePush(String session) {
        write(sql -> owe(sql, session));
    }

    void oweDelete(String session, String path) {
        write(sql -> {
            sql.update("INSERT INTO mirror_deletes VALUES (?, ?) ON CONFLICT DO NOTHING", session, path);
            owe(sql, session);
        });
    }

    List<String> owedDeletes(String session) {
        return list("SELECT path FROM mirror_deletes WHERE session = ?", row -> row.getString(1), session);
    }

    void settleDelete(String session, String path) {
        write(sql -> sql.update("DELETE FROM mirror_deletes WHERE session = ? AND path = ?", session, path));
    }

    /** The files as they were when the bucket last had the same bytes. */
    Set<Listed> mirrored(String session) {
        return list(
                        "SELECT path, size, modified_at FROM mirror_files WHERE session = ?",
                        row -> new Listed(row.getString(1), row.getLong(2), Instant.ofEpochMilli(row.getLong(3))),
                        session)
                .stream()
                .collect(toSet());
    }

    void remember(String session, Listed file) {
        write(sql -> sql.update(
                """
                INSERT INTO mirror_files VALUES (?, ?, ?, ?)
                ON CONFLICT (session, path) DO UPDATE SET size = excluded.size, modified_at = excluded.modified_at""", session, file.path(), file.size(), file.modifiedAt().toEpochMilli()));
    }

    void forget(String session, Collection<Listed> files) {
        if (!files.isEmpty()) {
            write(sql -> files.forEach(file ->
                    sql.update("DELETE FROM mirror_files WHERE session = ? AND path = ?", session, file.path())));
        }
    }

    void pushed(String session, long settled, Instant at) {
        write(sql -> sql.update("""
                UPDATE mirror_sessions SET owed = owed - ?, synced_at = ?, push_error = NULL
                WHERE session = ? AND owed >= ?""", settled, at.toEpochMilli(), session, settled));
    }

    void pushFailed(String session, String error) {
        write(sql -> sql.update("UPDATE mirror_sessions SET push_error = ? WHERE session = ?", error, session));
    }

    void pulled(String session, Instant at) {
        write(sql -> sql.update(
                "UPDATE mirror_sessions SET pulled = 1, synced_at = ?, pull_error = NULL WHERE session = ?",
                at.toEpochMilli(),
                session));
    }

    void pullFailed(String session, String error) {
        write(sql ->
                sql.update("UPDATE mirror_sessions SET pulled = 0, pull_error = ? WHERE session = ?", error, session));
    }

    /** Empty if the namespace's objects are stored under its id. */
    Optional<String> findKeyPrefix() {
        database.migrate(KEY_PREFIX_SCHEMA);
        return database.read(sql -> sql.one("SELECT prefix FROM mirror_key_prefix", row -> row.getString(1)));
    }

    void setKeyPrefix(String prefix) {
        database.migrate(KEY_PREFIX_SCHEMA);
        database.write(sql -> sql.update("INSERT INTO mirror_key_prefix VALUES (?)", prefix));
    }

    void drop(String session) {
        if (state(session).isPresent()) {
            write(sql -> {
                sql.update("DELETE FROM mirror_files WHERE session = ?", session);
                sql.update("DELETE FROM mirror_deletes WHERE session = ?", session);
                sql.update("DELETE FROM mirror_sessions WHERE session = ?", session);
            });
        }
    }

    private static void owe(Sql sql, String session) {
        sql.update("""
                INSERT INTO mirror_sessions (session, owed) VALUES (?, 1)
                ON CONFLICT (session) DO UPDATE SET owed = mirror_sessions.owed + 1""", session);
    }

    private <T> List<T> list(String query, Sql.RowReader<T> reader, Object... values) {
        if (!isInUse()) {
            return List.of();
        }
        database.migrate(SCHEMA);
        return database.read(sql -> sql.list(query, reader, values));
    }

    private void write(Consumer<Sql> work) {
        database.migrate(SCHEMA);
        synchronized (this) {
            inUse = true;
        }
        database.write(work);
    }

    private synchronized boolean isInUse() {
        if (inUse == null) {
            inUse = database.read(sql -> sql.one("SELECT 1 FROM sqlite_master WHERE name = 'mirror_sessions'", _ -> 1))
                    .isPresent();
        }
        return inUse;
    }
}
