package garage.core.store;

import garage.core.GarageException;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** For a migration that encrypts what was stored in plaintext. */
public final class Erasure {
    private static final Logger log = LoggerFactory.getLogger(Erasure.class);

    private Erasure() {}

    /**
     * Commits {@code updates}, and then rebuilds the file, since its free space and its write-ahead log hold earlier
     * versions of the rows. Does nothing if there are no updates. A failure is logged, so that the namespace still opens.
     */
    public static void overwrite(Database database, List<Consumer<Sql>> updates) {
        if (updates.isEmpty()) {
            return;
        }
        try {
            database.write(sql -> updates.forEach(update -> update.accept(sql)));
            // On a reader's connection, since VACUUM cannot run in a transaction.
            database.read(sql -> {
                sql.script("PRAGMA temp_store = FILE"); // Its temporary copy is as large as the database.
                try {
                    sql.script("VACUUM");
                } finally {
                    sql.script("PRAGMA temp_store = MEMORY");
                }
                return sql.list("PRAGMA wal_checkpoint(TRUNCATE)", row -> row.getInt(1));
            });
        } catch (GarageException e) {
            log.warn("Cannot erase the plaintext that an earlier version stored: {}", e.getMessage());
        }
    }
}
