package garage.core.store;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Small records as JSON, each of a kind and with an owner, such as an agent or a project. Asking about an owner that has
 * none reads nothing, so sessions that use none pay nothing. Thread-safe.
 */
public final class Documents {
    private static final Schema SCHEMA = Schema.of("documents", """
        CREATE TABLE documents (
            seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, owner TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL,
            UNIQUE (owner, kind, id));
        CREATE INDEX documents_by_id ON documents (kind, id);
        """);

    /** The name is the stored format. */
    public record Kind<T>(String name, Class<T> type) {}

    private final Database database;
    private final Set<String> owners = ConcurrentHashMap.newKeySet();

    public Documents(Database database) {
        this.database = database;
        database.migrate(SCHEMA);
        owners.addAll(database.read(sql -> sql.list("SELECT DISTINCT owner FROM documents", row -> row.getString(1))));
    }

    /** Oldest first. */
    public <T> List<T> list(Kind<T> kind, String owner) {
        return owners.contains(owner) ? select(kind, "owner = ? AND kind = ?", owner, kind.name()) : List.of();
    }

    /** Oldest first, whoever owns them. */
    public <T> List<T> all(Kind<T> kind) {
        return owners.isEmpty() ? List.of() : select(kind, "kind = ?", kind.name());
    }

    public <T> Optional<T> find(Kind<T> kind, String owner, String id) {
        return owners.contains(owner)
                ? select(kind, "owner = ? AND kind = ? AND id = ?", owner, kind.name(), id).stream()
                        .findFirst()
                : Optional.empty();
    }

    /** For a kind whose ids are unique across owners. */
    public <T> Optional<T> find(Kind<T> kind, String id) {
        return select(kind, "kind = ? AND id = ?", kind.name(), id).stream().findFirst();
    }

    public boolean hasAny(String owner) {
        return owners.contains(owner)
                && database.read(sql -> sql.one("SELECT 1 FROM documents WHERE owner = ? LIMIT 1", _ -> true, owner))
                        .isPresent();
    }

    /** By owner. */
    public Map<String, Integer> counts(Kind<?> kind) {
        return database
                .read(sql -> sql.list(
                        "SELECT owner, count(*) FROM documents WHERE kind = ? GROUP BY owner",
                        row -> Map.entry(row.getString(1), row.getInt(2)),
                        kind.name()))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Refuses one more past the limit. */
    public void requireRoom(Kind<?> kind, String owner, int most, String what) {
        int count = database.read(sql -> sql.one(
                        "SELECT count(*) FROM documents WHERE owner = ? AND kind = ?",
                        row -> row.getInt(1),
                        owner,
                        kind.name()))
                .orElseThrow();
        if (count >= most) {
            throw new GarageException(LIMIT_EXCEEDED, "There may be at most " + most + " " + what + "; delete some");
        }
    }

    /** Commits the changes together. */
    @SafeVarargs
    public final void write(Consumer<Sql>... changes) {
        database.write(sql -> {
            for (var change : changes) {
                change.accept(sql);
            }
        });
    }

    public <T> Consumer<Sql> saving(Kind<T> kind, String owner, String id, T value) {
        String body = Json.text(requireNonNull(value));
        owners.add(owner);
        return sql -> sql.update(
                "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
                kind.name(),
                owner,
                id,
                body);
    }

    /** Does nothing if it has been deleted meanwhile. */
    public <T> Consumer<Sql> updating(Kind<T> kind, String owner, String id, T value) {
        String body = Json.text(requireNonNull(value));
        return sql -> sql.update(
                "UPDATE documents SET body = ? WHERE owner = ? AND kind = ? AND id = ?", body, owner, kind.name(), id);
    }

    public Consumer<Sql> deleting(Kind<?> kind, String owner, String id) {
        return sql ->
                sql.update("DELETE FROM documents WHERE owner = ? AND kind = ? AND id = ?", owner, kind.name(), id);
    }

    /** Keeps only the newest. */
    public Consumer<Sql> trimming(Kind<?> kind, String owner, int kept) {
        return sql -> sql.update(
                "DELETE FROM documents WHERE seq IN (SELECT seq FROM documents WHERE owner = ? AND kind = ? ORDER BY +seq DESC LIMIT -1 OFFSET ?)",
                owner,
                kind.name(),
                kept);
    }

    /** Of every kind. */
    public void clear(String owner) {
        if (owners.contains(owner)) {
            database.write(sql -> sql.update("DELETE FROM documents WHERE owner = ?", owner));
        }
    }

    private <T> List<T> select(Kind<T> kind, String condition, Object... values) {
        return database.read(sql -> sql.list(
                "SELECT body FROM documents WHERE " + condition + " ORDER BY +seq",
                row -> Json.read(row.getString(1), kind.type()),
                values));
    }
}
