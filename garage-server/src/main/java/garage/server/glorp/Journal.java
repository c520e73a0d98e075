package garage.server.glorp;

import garage.core.GarageException;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import java.util.Optional;
import java.util.function.Consumer;

/** What has been imported into a database. A repeat neither doubles it nor, once it is deleted here, brings it back. */
final class Journal {
    private static final Schema SCHEMA = Schema.of(
            "imports",
            "CREATE TABLE imports (kind TEXT NOT NULL, id TEXT NOT NULL, mark TEXT NOT NULL, PRIMARY KEY (kind, id));");

    private final Database database;

    Journal(Database database) {
        this.database = database;
        database.migrate(SCHEMA);
    }

    Optional<String> mark(Report.Kind kind, String id) {
        return database.read(sql -> sql.one(
                "SELECT mark FROM imports WHERE kind = ? AND id = ?", row -> row.getString(1), kind.name(), id));
    }

    Consumer<Sql> noting(Report.Kind kind, String id, String mark) {
        return sql -> sql.update("INSERT INTO imports VALUES (?, ?, ?)", kind.name(), id, mark);
    }

    /** For what is stored in a commit of its own. The work must refuse to replace anything. */
    void once(Report.Kind kind, String id, Report report, Runnable work) {
        boolean isNew = mark(kind, id).isEmpty();
        if (isNew) {
            work.run();
            database.write(noting(kind, id, ""));
        }
        report.count(kind, isNew);
    }

    static GarageException taken() {
        return GarageException.invalid("Garage has one of its own, which was kept");
    }
}
