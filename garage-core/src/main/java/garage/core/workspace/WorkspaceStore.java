package garage.core.workspace;

import static java.util.Objects.requireNonNullElse;

import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.store.Cipher;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.SecretParts;
import garage.core.store.Sql;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The SQL of workspaces. Paths within the namespace's area are stored relative, so that the workspace root can move. */
final class WorkspaceStore {
    private static final Schema SCHEMA =
            Schema.of("workspaces", """
      CREATE TABLE workspaces (
          id TEXT PRIMARY KEY, name TEXT NOT NULL, path TEXT NOT NULL UNIQUE, created_at INTEGER NOT NULL,
          envelope TEXT, state TEXT NOT NULL);
            """, "ALTER TABLE workspaces ADD COLUMN first_path TEXT;", """
      ALTER TABLE workspaces ADD COLUMN standalone INTEGER NOT NULL DEFAULT 0;
      UPDATE workspaces SET standalone = 1 WHERE path LIKE 'ws.%' OR substr('/' || path, -length(name) - 1) <> '/' || name;
            """);

    enum State {
        /** A folder of Garage's making that is being set up. Found so at a start, it is removed. */
        UNFINISHED,
        READY,
        /** Deleted, and kept only for the sessions that still work in it. */
        FORGOTTEN
    }

    /**
     * @param firstPath where the folder was when it was filled, which its files may still name
     * @param isStandalone whether a client created it by itself, and not along with a session
     */
    record Row(Workspace workspace, Envelope envelope, State state, String firstPath, boolean isStandalone) {
        Row in(State next) {
            return new Row(workspace, envelope, next, firstPath, isStandalone);
        }

        Row asStandalone() {
            return new Row(workspace, envelope, state, firstPath, true);
        }

        /** A workspace that has moved answers to its first path too. */
        Envelope reachable() {
            return firstPath.equals(workspace.path().toString())
                    ? envelope
                    : envelope.with(new Envelope(Network.PUBLIC, Map.of(), List.of(), firstPath));
        }
    }

    private final Database database;
    private final Cipher cipher;
    private final Path area;

    WorkspaceStore(Database database, Cipher cipher, Path area) {
        this.database = database;
        this.cipher = cipher;
        this.area = area;
        database.migrate(SCHEMA);
    }

    static boolean anyUnfinished(Database database) {
        database.migrate(SCHEMA);
        return database.read(sql -> sql.one("SELECT 1 FROM workspaces WHERE state = 'UNFINISHED' LIMIT 1", _ -> true))
                .isPresent();
    }

    static List<Path> folders(Database database) {
        database.migrate(SCHEMA);
        return database.read(sql -> sql.list("SELECT path FROM workspaces", row -> Path.of(row.getString(1))));
    }

    static List<Cipher.Loss> lostSecrets(Database database, Cipher cipher) {
        database.migrate(SCHEMA);
        return cipher.losses(database, "SELECT id, envelope FROM workspaces WHERE envelope IS NOT NULL");
    }

    List<Row> all() {
        return database.read(sql -> sql.list(
                "SELECT id, name, path, created_at, envelope, state, first_path, standalone FROM workspaces",
                row -> new Row(
                        new Workspace(
                                row.getString(1),
                                row.getString(2),
                                area.resolve(row.getString(3)),
                                Instant.ofEpochMilli(row.getLong(4))),
                        row.getString(5) == null ? Envelope.DEFAULT : cipher.open(row.getString(5), Envelope.class),
                        State.valueOf(row.getString(6)),
                        requireNonNullElse(
                                row.getString(7), area.resolve(row.getString(3)).toString()),
                        row.getInt(8) != 0)));
    }

    Consumer<Sql> saving(Row row) {
        var workspace = row.workspace();
        String path =
                (workspace.path().startsWith(area) ? area.relativize(workspace.path()) : workspace.path()).toString();
        String envelope = row.envelope().equals(Envelope.DEFAULT)
                ? null
                : cipher.seal(row.envelope(), row.envelope().withoutSecrets(), SecretParts.at("env.*"));
        return sql -> sql.update(
                "INSERT INTO workspaces VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET envelope = excluded.envelope, state = excluded.state, standalone = excluded.standalone",
                workspace.id(),
                workspace.name(),
                path,
                workspace.createdAt().toEpochMilli(),
                envelope,
                row.state().name(),
                row.firstPath(),
                row.isStandalone() ? 1 : 0);
    }

    Consumer<Sql> deleting(Workspace workspace) {
        return sql -> sql.update("DELETE FROM workspaces WHERE id = ?", workspace.id());
    }

    void write(Consumer<Sql> work) {
        database.write(work);
    }
}
