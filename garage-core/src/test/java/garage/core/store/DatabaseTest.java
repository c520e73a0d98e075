package garage.core.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseTest {
    private static final String FIRST = "CREATE TABLE t (n INTEGER PRIMARY KEY)";

    @TempDir
    Path folder;

    @Test
    void aFailedWriteLeavesNothingAndSparesThoseThatSharedItsCommit() {
        try (var database = new Database(folder.resolve("a.db"))) {
            database.migrate(Schema.of("t", FIRST));
            var failures = new AtomicInteger();
            try (var writers = Executors.newVirtualThreadPerTaskExecutor()) {
                IntStream.range(0, 400)
                        .forEach(n -> writers.execute(() -> {
                            try {
                                database.write(sql -> IntStream.range(0, 1 + n % 2)
                                        .forEach(_ -> sql.update("INSERT INTO t VALUES (?)", n)));
                            } catch (IllegalStateException e) {
                                failures.incrementAndGet();
                            }
                        }));
            }
            database.rest();

            assertThat(failures).hasValue(200);
            assertThat(numbers(database, "SELECT n FROM t")).hasSize(200).allMatch(n -> n % 2 == 0);
            assertThat(numbers(database, "PRAGMA synchronous")).containsExactly(2);
        }
    }

    @Test
    void backgroundWritesKeepOrderAndLeaveSyncEnabledForOthers() {
        try (var database = new Database(folder.resolve("a.db"))) {
            database.migrate(Schema.of("t", FIRST));
            var firstBatchStarted = new CompletableFuture<Integer>();
            database.writeInBackground(sql -> firstBatchStarted.complete(readSyncLevel(sql)));
            assertThat(firstBatchStarted.join()).isEqualTo(1);

            database.writeInBackground(sql -> sql.update("INSERT INTO t VALUES (1)"));
            database.writeInBackground(sql -> sql.update("INSERT INTO t VALUES (1)")); // Fails, and is dropped.
            database.write(sql -> sql.update("UPDATE t SET n = ?", readSyncLevel(sql)));

            assertThat(numbers(database, "SELECT n FROM t")).containsExactly(2);
        }
    }

    @Test
    void migrationsKeepDataAndANewerFileIsRefused() {
        Path file = folder.resolve("a.db");
        try (var old = new Database(file);
                var upgraded = new Database(file);
                var downgraded = new Database(file)) {
            old.migrate(Schema.of("t", FIRST));
            old.write(sql -> sql.update("INSERT INTO t VALUES (1)"));

            upgraded.migrate(Schema.of("t", FIRST, "ALTER TABLE t ADD m INTEGER DEFAULT 6"));

            assertThat(numbers(upgraded, "SELECT n + m FROM t")).containsExactly(7);
            assertThatThrownBy(() -> downgraded.migrate(Schema.of("t", FIRST))).hasMessageContaining("newer Garage");
        }
    }

    private static List<Integer> numbers(Database database, String query) {
        return database.read(sql -> sql.list(query, row -> row.getInt(1)));
    }

    /** SQLite reports NORMAL as 1 and FULL as 2. */
    private static int readSyncLevel(Sql sql) {
        return sql.one("SELECT synchronous FROM pragma_synchronous", row -> row.getInt(1))
                .orElseThrow();
    }
}
