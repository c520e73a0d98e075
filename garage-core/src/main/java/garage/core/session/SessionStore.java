package garage.core.session;

import garage.core.Ids;
import garage.core.Json;
import garage.core.model.Prompt;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The SQL of sessions and their logs. */
final class SessionStore {
    private static final Schema SCHEMA = Schema.of("sessions", """
            CREATE TABLE sessions (id TEXT PRIMARY KEY, spec TEXT NOT NULL, summary TEXT NOT NULL, busy INTEGER NOT NULL);
            CREATE TABLE events (
                id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL, helper TEXT,
                event TEXT NOT NULL, UNIQUE (session_id, seq));
            CREATE TABLE prompts (id TEXT PRIMARY KEY, prompt TEXT NOT NULL);
            """);

    record Stored(SessionSpec spec, SessionSummary summary) {}

    private final Database database;
    private final Map<String, Prompt> prompts = new ConcurrentHashMap<>();
    private final Map<Prompt, String> promptIds = new ConcurrentHashMap<>();

    SessionStore(Database database) {
        this.database = database;
        database.migrate(SCHEMA);
    }

    boolean anyBusy() {
        return database.read(sql -> sql.one("SELECT 1 FROM sessions WHERE busy = 1 LIMIT 1", _ -> true))
                .isPresent();
    }

    List<Stored> all() {
        return database.read(sql -> sql.list(
                "SELECT spec, summary FROM sessions",
                row -> new Stored(
                        Json.read(row.getString(1), SessionSpec.class),
                        Json.read(row.getString(2), SessionSummary.class))));
    }

    /** Returns the size of the stored events. */
    long insert(Stored session, List<LogEntry> entries, Consumer<Sql> along) {
        String spec = Json.text(session.spec());
        String summary = Json.text(session.summary());
        return append(
                session.spec().id(),
                entries,
                null,
                along.andThen(sql -> sql.update(
                        "INSERT INTO sessions VALUES (?, ?, ?, 0)",
                        session.spec().id(),
                        spec,
                        summary)));
    }

    void delete(String id, Consumer<Sql> along) {
        database.write(along.andThen(sql -> {
            sql.update("DELETE FROM events WHERE session_id = ?", id);
            sql.update("DELETE FROM sessions WHERE id = ?", id);
        }));
    }

    /**
     * Returns the size of the stored events.
     *
     * @param summary null if the entries leave it as it was
     */
    long append(String id, List<LogEntry> entries, @Nullable SessionSummary summary, Consumer<Sql> along) {
        var events = entries.stream().map(entry -> Json.text(entry.event())).toList();
        String summaryJson = summary == null ? null : Json.text(summary);
        database.write(along.andThen(sql -> {
            for (int i = 0; i < entries.size(); i++) {
                sql.update(
                        "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)",
                        id,
                        entries.get(i).seq(),
                        entries.get(i).at(),
                        entries.get(i).helper(),
                        events.get(i));
            }
            if (summary != null) {
                sql.update("UPDATE sessions SET summary = ?, busy = ? WHERE id = ?", summaryJson, summary.busy(), id);
            }
        }));
        return events.stream().mapToLong(String::length).sum();
    }

    /** The size of the session's stored events. SQLite reads it from the row headers. */
    long measureLogBytes(String id) {
        return database.read(sql -> sql.one(
                        "SELECT sum(octet_length(event)) FROM events WHERE session_id = ?", row -> row.getLong(1), id)
                .orElse(0L));
    }

    List<LogEntry> entries(String id, long first, long last) {
        return database.read(sql -> sql.list(
                "SELECT seq, at, helper, event FROM events WHERE session_id = ? AND seq BETWEEN ? AND ? ORDER BY seq",
                row -> new LogEntry(
                        row.getLong(1),
                        row.getLong(2),
                        row.getString(3),
                        Json.read(row.getString(4), SessionEvent.class)),
                id,
                first,
                last));
    }

    /** Stores the prompt if it is new, and returns its id. */
    String keep(Prompt prompt) {
        return promptIds.computeIfAbsent(prompt, _ -> {
            String json = Json.text(prompt);
            String id = Ids.sha256(json);
            database.write(sql -> sql.update("INSERT INTO prompts VALUES (?, ?) ON CONFLICT DO NOTHING", id, json));
            return id;
        });
    }

    Prompt prompt(String id) {
        return prompts.computeIfAbsent(
                id,
                _ -> database.read(sql -> sql.one(
                                "SELECT prompt FROM prompts WHERE id = ?",
                                row -> Json.read(row.getString(1), Prompt.class),
                                id)
                        .orElseThrow()));
    }
}
