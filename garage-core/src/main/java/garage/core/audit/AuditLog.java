package garage.core.audit;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.RateLimit;
import garage.core.Secret;
import garage.core.SecretDetector;
import garage.core.Text;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Who changed what in a namespace, and who was refused. The database itself refuses to alter an entry, or to delete any but a refusal. Thread-safe. */
public final class AuditLog {
    private static final Logger log = LoggerFactory.getLogger(AuditLog.class);
    private static final int REFUSALS_A_MINUTE = 600;

    /** For one caller without a key, on one route. Further refusals in that minute are only counted. */
    private static final int MAX_REPEATS_PER_MINUTE = 10;

    /** For each key, and for all callers without one. Anyone can be refused, so anyone could otherwise fill the disk. */
    static final int MAX_RETAINED_REFUSALS = 10_000;

    private static final int PRUNE_INTERVAL = 100;

    /** An API key or a login token, also with its separators percent-encoded. */
    private static final Pattern CREDENTIAL = Pattern.compile("(?i:glsk(?:_|%5f))[\\w%-]*+|eyJ[\\w%.-]{20,}+");

    private static final int MAX_FIELD = 500;
    private static final Schema SCHEMA = Schema.of("audit", """
      CREATE TABLE audit (
          id INTEGER PRIMARY KEY, at INTEGER NOT NULL, actor TEXT NOT NULL, key_id TEXT, action TEXT NOT NULL,
          target TEXT NOT NULL, ok INTEGER NOT NULL, detail TEXT, for_admins INTEGER NOT NULL);
      CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'append-only'); END;
      CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'append-only'); END;
      """, """
      PRAGMA secure_delete = ON;
      DROP TRIGGER audit_no_update;
      UPDATE audit SET target = substr(target, 1, instr(target, 'glsk_') - 1) || '***' WHERE instr(target, 'glsk_');
      UPDATE audit SET detail = substr(detail, 1, instr(detail, 'glsk_') - 1) || '***' WHERE instr(detail, 'glsk_');
      PRAGMA secure_delete = OFF;
      CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'append-only'); END;
      DROP TRIGGER audit_no_delete;
      CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit WHEN old.ok BEGIN SELECT RAISE(ABORT, 'append-only'); END;
      CREATE INDEX audit_refusals ON audit (key_id, id) WHERE NOT ok;
      """);

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    public record Act(
            String actor,
            @Nullable String keyId,
            String action,
            String target,
            boolean ok,
            @Nullable String detail) {
        /** The target is the caller's own path, and the detail may quote it, so either may hold a credential. */
        public Act {
            target = maskCredentials(target);
            detail = detail == null ? null : maskCredentials(detail);
        }
    }

    public record Entry(
            String id, Instant at, @JsonUnwrapped Act act) {}

    public record Listing(List<Entry> entries, long total) {}

    private final Database database;
    private final Clock clock;
    private final RateLimit strangers;
    private final RateLimit members;
    private final AtomicLong leftOut = new AtomicLong();

    /** Recorded refusals by key id, with "" for no key. */
    private final Map<String, Long> refusalCounts = new ConcurrentHashMap<>();

    // Guarded by this.
    private final Map<List<String>, Integer> repeatCounts = new HashMap<>();
    private long repeatMinute;

    public AuditLog(Database database, Clock clock) {
        this.database = database;
        this.clock = clock;
        strangers = new RateLimit(clock);
        members = new RateLimit(clock);
        database.migrate(SCHEMA);
    }

    /**
     * Returns once it is on disk. It never fails, since a full disk must not refuse the deletion that would clear it.
     *
     * @param forAdmins whether only admins may see it
     */
    public void record(Act act, boolean forAdmins) {
        if (!act.ok() && !admitRefusal(act)) {
            leftOut.incrementAndGet();
            return;
        }
        long skipped = leftOut.getAndSet(0);
        boolean prunes = !act.ok()
                && refusalCounts.merge(requireNonNullElse(act.keyId(), ""), 1L, Long::sum) % PRUNE_INTERVAL == 1;
        try {
            database.write(sql -> {
                if (skipped > 0) {
                    insert(
                            sql,
                            new Act(
                                    "garage",
                                    null,
                                    "refusals left out",
                                    "",
                                    false,
                                    skipped + " that were repeated, or past the limit of " + REFUSALS_A_MINUTE
                                            + " a minute"),
                            forAdmins);
                }
                insert(sql, act, forAdmins);
                if (prunes) {
                    pruneRefusals(sql, act.keyId());
                    pruneRefusals(sql, null); // The counts of omitted refusals have no key.
                }
            });
        } catch (GarageException e) {
            log.error("Cannot audit {}: {}", Json.text(act), e.getMessage());
        }
    }

    /** For what was done under no key's name, such as by a policy. */
    public void note(String actor, String action, String target, @Nullable String detail) {
        record(new Act(actor, null, action, target, true, detail), false);
    }

    /** Newest first. */
    public Listing list(int limit, long before, @Nullable String actor, boolean asAdmin) {
        return database.read(sql -> new Listing(
                sql.list(
                        "SELECT id, at, actor, key_id, action, target, ok, detail FROM audit WHERE id < ? AND for_admins <= ? AND actor = coalesce(?, actor) ORDER BY id DESC LIMIT ?",
                        row -> new Entry(
                                row.getString(1),
                                Instant.ofEpochMilli(row.getLong(2)),
                                new Act(
                                        row.getString(3),
                                        row.getString(4),
                                        row.getString(5),
                                        row.getString(6),
                                        row.getBoolean(7),
                                        row.getString(8))),
                        before,
                        asAdmin,
                        actor,
                        limit),
                sql.one(
                                "SELECT count(*) FROM audit WHERE for_admins <= ? AND actor = coalesce(?, actor)",
                                row -> row.getLong(1),
                                asAdmin,
                                actor)
                        .orElseThrow()));
    }

    private synchronized boolean admitRefusal(Act act) {
        if (act.keyId() != null) {
            return !members.take(REFUSALS_A_MINUTE).isPositive();
        }
        long minute = clock.millis() / 60_000;
        if (minute != repeatMinute) {
            repeatMinute = minute;
            repeatCounts.clear();
        }
        var key = List.of(act.actor(), act.action());
        if (repeatCounts.getOrDefault(key, 0) >= MAX_REPEATS_PER_MINUTE
                || strangers.take(REFUSALS_A_MINUTE).isPositive()) {
            return false;
        }
        repeatCounts.merge(key, 1, Integer::sum);
        return true;
    }

    private static void pruneRefusals(Sql sql, @Nullable String keyId) {
        sql.update(
                "DELETE FROM audit WHERE id IN (SELECT id FROM audit WHERE NOT ok AND key_id IS ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                keyId,
                MAX_RETAINED_REFUSALS);
    }

    private static String maskCredentials(String text) {
        return SecretDetector.mask(
                CREDENTIAL.matcher(Text.head(text, 4 * MAX_FIELD)).replaceAll(Secret.MASK));
    }

    private void insert(Sql sql, Act act, boolean forAdmins) {
        sql.update(
                "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                clock.millis(),
                act.actor(),
                act.keyId(),
                Text.head(act.action(), MAX_FIELD),
                Text.head(act.target(), MAX_FIELD),
                act.ok(),
                act.detail() == null ? null : Text.head(act.detail(), MAX_FIELD),
                forAdmins);
    }
}
