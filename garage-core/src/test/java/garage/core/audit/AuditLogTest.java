package garage.core.audit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.store.Database;
import garage.core.store.Schema;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuditLogTest {
    private static final String API_KEY = "glsk_0123456789abcdefghijklmnopqrstuv";
    private static final Clock CLOCK = Clock.fixed(Instant.parse("2030-01-01T00:00:00Z"), ZoneOffset.UTC);

    private final Path file;
    private final Database database;

    AuditLogTest(@TempDir Path directory) {
        file = directory.resolve("garage.db");
        database = new Database(file);
    }

    @AfterEach
    void closeDatabase() {
        database.close();
    }

    @Test
    void masksCredentialsInTheTargetAndTheDetail() {
        var log = new AuditLog(database, CLOCK);

        log.record(createRefusal("a", "/keys/" + API_KEY), false);
        log.record(createRefusal("a", "/sessions&api_key=other-credential"), false);
        log.record(createRefusal("a", "/keys/" + API_KEY.replace("_", "%5F")), false);

        assertThat(listActs(log))
                .extracting(AuditLog.Act::target)
                .containsExactly("/keys/***", "/sessions&api_key=***", "/keys/***");
        assertThat(listActs(log).toString()).doesNotContain("0123456789", "other-credential");
    }

    @Test
    void countsRepeatedAnonymousRefusalsAndRecordsOtherCallers() {
        var log = new AuditLog(database, CLOCK);

        for (int index = 0; index < 500; index++) {
            log.record(createRefusal("a", "/sessions/" + index), false);
        }
        log.record(createRefusal("b", "/sessions"), false);

        assertThat(listActs(log)).hasSize(12);
        assertThat(listActs(log).get(0).actor()).isEqualTo("b");
        assertThat(listActs(log).get(1).detail()).startsWith("490 that were repeated");
    }

    @Test
    void deletesOnlyTheOldestRefusalsPastTheLimit() {
        var log = new AuditLog(database, CLOCK);
        log.note("admin", "change", "/keys", null);
        log.record(new AuditLog.Act("member", "key_1", "GET /keys", "/keys", false, null), false);
        database.write(sql -> sql.update("""
                WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ?)
                INSERT INTO audit SELECT NULL, 0, 'a', NULL, 'GET /sessions', '', 0, NULL, 0 FROM counter""", AuditLog.MAX_RETAINED_REFUSALS + 500));

        log.record(createRefusal("a", "/sessions"), false);

        assertThat(log.list(1, Long.MAX_VALUE, "a", true).total()).isEqualTo(AuditLog.MAX_RETAINED_REFUSALS);
        assertThat(log.list(1, Long.MAX_VALUE, null, true).total()).isEqualTo(AuditLog.MAX_RETAINED_REFUSALS + 2);
        assertThatThrownBy(() -> database.write(sql -> sql.update("DELETE FROM audit WHERE ok")))
                .hasMessageContaining("append-only");
    }

    @Test
    void erasesKeysThatTheFirstVersionStored() throws IOException {
        try (var released = new Database(file)) {
            released.migrate(Schema.of("audit", """
                CREATE TABLE audit (
                    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, actor TEXT NOT NULL, key_id TEXT, action TEXT NOT NULL,
                    target TEXT NOT NULL, ok INTEGER NOT NULL, detail TEXT, for_admins INTEGER NOT NULL);
                CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'append-only'); END;
                CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'append-only'); END;
                """));
            released.write(sql -> sql.update(
                    "INSERT INTO audit VALUES (NULL, 0, 'a', NULL, 'x', ?, 0, NULL, 0)", "/keys/" + API_KEY));
        }

        assertThat(listActs(new AuditLog(database, CLOCK)))
                .extracting(AuditLog.Act::target)
                .containsExactly("/keys/***");
        database.close();
        assertThat(Files.readString(file, ISO_8859_1)).doesNotContain("0123456789abcdef");
    }

    private static AuditLog.Act createRefusal(String actor, String target) {
        return new AuditLog.Act(actor, null, "GET /sessions/{id}", target, false, "not_found: " + target);
    }

    private static List<AuditLog.Act> listActs(AuditLog log) {
        return log.list(100, Long.MAX_VALUE, null, true).entries().stream()
                .map(AuditLog.Entry::act)
                .toList();
    }
}
