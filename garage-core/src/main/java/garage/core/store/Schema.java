package garage.core.store;

import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import java.util.List;

/** The tables that one store owns. Version N is the first N migrations applied; a released one is never edited. */
public record Schema(String name, List<String> migrations) {
    public static Schema of(String name, String... migrations) {
        return new Schema(name, List.of(migrations));
    }

    void apply(Sql sql) {
        sql.script("CREATE TABLE IF NOT EXISTS schemas (name TEXT PRIMARY KEY, version INTEGER NOT NULL)");
        int version = sql.one("SELECT version FROM schemas WHERE name = ?", row -> row.getInt(1), name)
                .orElse(0);
        if (version > migrations.size()) {
            throw new GarageException(
                    UNAVAILABLE, "The stored " + name + " were written by a newer Garage; run that version");
        }
        if (version < migrations.size()) {
            migrations.subList(version, migrations.size()).forEach(sql::script);
            sql.update(
                    "INSERT INTO schemas VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET version = excluded.version",
                    name,
                    migrations.size());
        }
    }
}
