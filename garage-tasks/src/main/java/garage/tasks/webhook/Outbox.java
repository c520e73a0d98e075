package garage.tasks.webhook;

import garage.core.Json;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The SQL of webhooks. The address and the body are dropped once one has been delivered or given up. */
final class Outbox {
    private static final Schema SCHEMA = Schema.of("outbox", """
      CREATE TABLE outbox (
          seq INTEGER PRIMARY KEY, task_id TEXT NOT NULL, dispatch TEXT NOT NULL, address TEXT, body TEXT, settled_at INTEGER);
      CREATE INDEX outbox_by_task ON outbox (task_id);
      CREATE INDEX outbox_by_settling ON outbox (settled_at);
      """);

    record Pending(long seq, Dispatch dispatch, String address) {}

    private final Database database;

    Outbox(Database database) {
        this.database = database;
        database.migrate(SCHEMA);
    }

    Consumer<Sql> adding(String taskId, Dispatch dispatch, String address, String body) {
        String json = Json.text(dispatch);
        return sql -> sql.update("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, NULL)", taskId, json, address, body);
    }

    List<String> tasksOwed() {
        return database.read(sql ->
                sql.list("SELECT DISTINCT task_id FROM outbox WHERE settled_at IS NULL", row -> row.getString(1)));
    }

    Optional<Pending> next(String taskId) {
        return database.read(sql -> sql.one(
                "SELECT seq, dispatch, address FROM outbox WHERE task_id = ? AND +settled_at IS NULL ORDER BY seq LIMIT 1",
                row -> new Pending(row.getLong(1), Json.read(row.getString(2), Dispatch.class), row.getString(3)),
                taskId));
    }

    /** Read for each attempt, so that a dead receiver's backlog takes no memory. */
    String body(Pending pending) {
        return database.read(
                        sql -> sql.one("SELECT body FROM outbox WHERE seq = ?", row -> row.getString(1), pending.seq()))
                .orElseThrow();
    }

    void update(Pending pending, Dispatch dispatch, Instant now) {
        String json = Json.text(dispatch);
        database.write(sql -> {
            sql.update("UPDATE outbox SET dispatch = ? WHERE seq = ?", json, pending.seq());
            if (dispatch.state() != Dispatch.State.PENDING) {
                sql.update(
                        "UPDATE outbox SET address = NULL, body = NULL, settled_at = ? WHERE seq = ?",
                        now.toEpochMilli(),
                        pending.seq());
            }
        });
    }

    List<Dispatch> history(String taskId) {
        return database.read(sql -> sql.list(
                "SELECT dispatch FROM outbox WHERE task_id = ? ORDER BY seq",
                row -> Json.read(row.getString(1), Dispatch.class),
                taskId));
    }

    void prune(Instant settledBefore) {
        database.write(sql -> sql.update("DELETE FROM outbox WHERE settled_at < ?", settledBefore.toEpochMilli()));
    }
}
