package garage.tasks;

import garage.core.Json;
import garage.core.store.Cipher;
import garage.core.store.Database;
import garage.core.store.Erasure;
import garage.core.store.Schema;
import garage.core.store.SecretParts;
import garage.core.store.Sql;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The SQL of tasks. */
final class TaskStore {
    private static final Schema SCHEMA =
            Schema.of("tasks", "CREATE TABLE tasks (id TEXT PRIMARY KEY, record TEXT NOT NULL, submission TEXT);");

    // A delegation's spec holds its setup_command, which may contain a token and is stored encrypted.
    private static final String SOURCE = "source";
    private static final String SETUP_COMMAND = "setupCommand";
    private static final String SEALED_SETUP_COMMAND = "sealedSetupCommand";

    record Stored(TaskRecord record, boolean unsent) {}

    private final Database database;
    private final Cipher cipher;

    TaskStore(Database database, Cipher cipher) {
        this.database = database;
        this.cipher = cipher;
        database.migrate(SCHEMA);
    }

    static boolean anyUnsent(Database database) {
        database.migrate(SCHEMA);
        return database.read(sql -> sql.one("SELECT 1 FROM tasks WHERE submission IS NOT NULL LIMIT 1", _ -> true))
                .isPresent();
    }

    static List<Cipher.Loss> lostCallbacks(Database database, Cipher cipher) {
        database.migrate(SCHEMA);
        return cipher.losses(
                database, "SELECT id, record ->> 'callback' FROM tasks WHERE record ->> 'callback' IS NOT NULL");
    }

    /** Oldest first. Encrypts any {@code setup_command} that is still in plaintext. */
    List<Stored> all() {
        var tasks = database.read(sql -> sql.list(
                "SELECT record, submission IS NOT NULL FROM tasks ORDER BY rowid",
                row -> new Stored(deserialize(row.getString(1)), row.getBoolean(2))));
        var plaintextIds = Set.copyOf(listPlaintextIds(database));
        Erasure.overwrite(
                database,
                tasks.stream()
                        .map(Stored::record)
                        .filter(task -> plaintextIds.contains(task.id()))
                        .map(this::updating)
                        .toList());
        return tasks;
    }

    /** Returns the tasks whose {@code setup_command} is in plaintext, as version 0.1.0 stored it. */
    static List<String> listPlaintextIds(Database database) {
        database.migrate(SCHEMA);
        return database.read(sql -> sql.list(
                "SELECT id FROM tasks WHERE record ->> '$.spec.source.setupCommand' IS NOT NULL",
                row -> row.getString(1)));
    }

    /** Empty once the prompt has been sent, or the task has failed. */
    Optional<Submission> submission(String id) {
        return database.read(sql -> sql.one(
                        "SELECT submission FROM tasks WHERE id = ? AND submission IS NOT NULL",
                        row -> row.getString(1),
                        id))
                .map(stored -> cipher.open(stored, Submission.class));
    }

    void insert(TaskRecord task, Submission submission, Consumer<Sql> along) {
        database.write(along.andThen(inserting(task, submission)));
    }

    Consumer<Sql> inserting(TaskRecord task, @Nullable Submission submission) {
        String record = serialize(task);
        String stored = submission == null ? null : cipher.seal(submission, SecretParts.at("params.*", "callbackUrl"));
        return sql -> sql.update("INSERT INTO tasks VALUES (?, ?, ?)", task.id(), record, stored);
    }

    void update(TaskRecord task) {
        database.write(updating(task));
    }

    void fail(TaskRecord task, Consumer<Sql> along) {
        String record = serialize(task);
        database.write(along.andThen(
                sql -> sql.update("UPDATE tasks SET record = ?, submission = NULL WHERE id = ?", record, task.id())));
    }

    void delete(String id) {
        database.write(deleting(id));
    }

    Consumer<Sql> sent(String id) {
        return sql -> sql.update("UPDATE tasks SET submission = NULL WHERE id = ?", id);
    }

    Consumer<Sql> deleting(String id) {
        return sql -> sql.update("DELETE FROM tasks WHERE id = ?", id);
    }

    private Consumer<Sql> updating(TaskRecord task) {
        String record = serialize(task);
        return sql -> sql.update("UPDATE tasks SET record = ? WHERE id = ?", record, task.id());
    }

    private String serialize(TaskRecord task) {
        if (task.spec() == null || !task.spec().path(SOURCE).hasNonNull(SETUP_COMMAND)) {
            return Json.text(task);
        }
        var spec = task.spec().deepCopy();
        var source = (ObjectNode) spec.get(SOURCE);
        source.put(SEALED_SETUP_COMMAND, cipher.seal(source.remove(SETUP_COMMAND)));
        return Json.text(task.with(spec));
    }

    private TaskRecord deserialize(String json) {
        var task = Json.read(json, TaskRecord.class);
        if (task.spec() != null
                && task.spec().path(SOURCE) instanceof ObjectNode source
                && source.has(SEALED_SETUP_COMMAND)) {
            String sealed = source.remove(SEALED_SETUP_COMMAND).asString();
            source.put(SETUP_COMMAND, cipher.tryOpen(sealed, String.class).orElse(SecretParts.LOST));
        }
        return task;
    }
}
