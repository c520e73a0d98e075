package garage.core.session;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds text in what users and agents have said. The index trails the logs, so that a turn pays nothing for it, and
 * catches up before each search. Thread-safe.
 */
public final class Transcripts implements SessionObserver {
    private static final int BATCH = 2000;
    private static final int AROUND = 80;
    private static final String TEXT = "coalesce(event ->> '$.message.text', event ->> '$.reply.text')";

    // SQLite gives the ids of the newest rows out again once they are deleted, so the mark goes back with them.
    private static final Schema SCHEMA = Schema.of("transcripts", """
        CREATE VIRTUAL TABLE said USING fts5(text, tokenize = trigram, content = '', contentless_delete = 1);
        CREATE TABLE said_mark (id INTEGER NOT NULL);
        INSERT INTO said_mark VALUES (0);
        CREATE TRIGGER said_forget AFTER DELETE ON events WHEN old.id <= (SELECT id FROM said_mark) BEGIN
            DELETE FROM said WHERE rowid = old.id;
            UPDATE said_mark SET id = min(id, coalesce((SELECT max(id) FROM events), 0));
        END;
        """);

    public enum Role {
        USER,
        ASSISTANT
    }

    public record Query(
            String text,
            @Nullable String sessionId,
            @Nullable Role role,
            long sinceMs,
            long untilMs,
            int limit) {
        public Query {
            if (text.codePointCount(0, text.length()) < 3 || text.length() > 500 || text.contains("\0")) {
                throw GarageException.invalid("`q` must have 3 to 500 characters");
            }
        }
    }

    public record Hit(String sessionId, String entryId, Role role, long timestampMs, String snippet) {}

    private final Database database;
    private volatile boolean behind = true;

    public Transcripts(Database database) {
        this.database = database;
    }

    @Override
    public void created(Session session) {
        behind = true;
    }

    @Override
    public void committed(Change change) {
        behind = true;
    }

    /** Newest first. It matches any part of a word, in any letter case. */
    public List<Hit> search(Query query) {
        catchUp();
        var sought = Pattern.compile(query.text(), Pattern.LITERAL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE);
        return database.read(sql -> sql.list(
                "SELECT session_id, seq, at, event ->> '$.id', " + TEXT
                        + " FROM said CROSS JOIN events ON events.id = said.rowid"
                        + " WHERE said MATCH ?1 AND (?2 IS NULL OR session_id = ?2) AND at BETWEEN ?3 AND ?4"
                        + " AND (?5 IS NULL OR event LIKE ?5) ORDER BY said.rowid DESC LIMIT ?6",
                row -> new Hit(
                        row.getString(1),
                        requireNonNullElse(row.getString(4), "turn_" + row.getLong(2)),
                        row.getString(4) == null ? Role.ASSISTANT : Role.USER,
                        row.getLong(3),
                        snippet(row.getString(5), sought)),
                '"' + query.text().replace("\"", "\"\"") + '"',
                query.sessionId(),
                query.sinceMs(),
                query.untilMs(),
                query.role() == null
                        ? null
                        : query.role() == Role.USER ? "{\"type\":\"message_queued\"%" : "{\"type\":\"replied\"%",
                query.limit()));
    }

    /** In batches, between which other writes have their turn. */
    public synchronized void catchUp() {
        if (!behind) {
            return;
        }
        behind = false;
        try {
            database.migrate(SCHEMA);
            long newest = database.read(sql -> sql.one("SELECT max(id) FROM events", row -> row.getLong(1)))
                    .orElseThrow();
            while (database.read(sql -> sql.one(
                            "SELECT 1 FROM events WHERE id > (SELECT id FROM said_mark) AND id <= ? LIMIT 1",
                            _ -> true,
                            newest))
                    .isPresent()) {
                database.write(Transcripts::indexBatch);
            }
        } catch (RuntimeException e) {
            behind = true;
            throw e;
        }
    }

    private static void indexBatch(Sql sql) {
        long from = sql.one("SELECT id FROM said_mark", row -> row.getLong(1)).orElseThrow();
        sql.update(
                "UPDATE said_mark SET id = coalesce((SELECT max(id) FROM (SELECT id FROM events WHERE id > ? ORDER BY id LIMIT ?)), id)",
                from,
                BATCH);
        sql.update(
                "INSERT INTO said (rowid, text) SELECT id, " + TEXT
                        + " FROM events WHERE id > ? AND id <= (SELECT id FROM said_mark)" + " AND helper IS NULL AND "
                        + TEXT + " <> ''",
                from);
    }

    private static String snippet(String text, Pattern sought) {
        var found = sought.matcher(text);
        int at = found.find() ? found.start() : 0;
        return (Text.tail(text.substring(0, at), AROUND)
                        + Text.head(text.substring(at), sought.pattern().length() + AROUND))
                .replaceAll("\\s+", " ");
    }
}
