package garage.core.store;

import static garage.core.ErrorCode.CONFLICT;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.KeyedLocks;
import java.time.Clock;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes a request safe to repeat. Its answer is stored in the same transaction as its effect. */
public final class Receipts {
    private static final Duration KEPT = Duration.ofHours(24);
    private static final Schema SCHEMA = Schema.of("receipts", """
            CREATE TABLE receipts (key TEXT PRIMARY KEY, digest TEXT NOT NULL, answer TEXT NOT NULL, at INTEGER NOT NULL);
            CREATE INDEX receipts_by_age ON receipts (at);
            """);

    /** The client's idempotency key, and a digest of what it asked for. */
    public record Claim(String key, String digest) {}

    public interface Receipt<T> {
        void keep(Sql transaction, T answer);
    }

    private record Kept(String digest, String answer) {}

    private final Database database;
    private final Clock clock;
    private final KeyedLocks locks = new KeyedLocks();

    public Receipts(Database database, Clock clock) {
        this.database = database;
        this.clock = clock;
        database.migrate(SCHEMA);
    }

    /** Gives the first answer to this claim, running the action only if there is none. */
    public <T> T once(@Nullable Claim claim, Class<T> type, Function<Receipt<T>, T> action) {
        if (claim == null) {
            return action.apply((_, _) -> {});
        }
        return locks.holding(claim.key(), () -> {
            long oldest = clock.millis() - KEPT.toMillis();
            var kept = database.read(sql -> sql.one(
                    "SELECT digest, answer FROM receipts WHERE key = ? AND at >= ?",
                    row -> new Kept(row.getString(1), row.getString(2)),
                    claim.key(),
                    oldest));
            if (kept.isEmpty()) {
                return action.apply((sql, answer) -> {
                    sql.update("DELETE FROM receipts WHERE at < ?", oldest);
                    sql.update(
                            "INSERT INTO receipts VALUES (?, ?, ?, ?)",
                            claim.key(),
                            claim.digest(),
                            Json.text(answer),
                            clock.millis());
                });
            }
            if (!kept.get().digest().equals(claim.digest())) {
                throw new GarageException(CONFLICT, "This Idempotency-Key was used for a different request");
            }
            return Json.read(kept.get().answer(), type);
        });
    }
}
