package garage.core.usage;

import garage.core.Json;
import garage.core.model.Usage;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A row for each request to a model. Rows outlive their sessions, and are never changed. Thread-safe. */
public final class Ledger {
    private static final long DAY_MS = 86_400_000;
    private static final int PAGE = 2000;
    private static final Schema SCHEMA = Schema.of(
            "ledger", """
      CREATE TABLE ledger (
          id INTEGER PRIMARY KEY, at INTEGER NOT NULL, session_id TEXT NOT NULL, workspace_id TEXT NOT NULL,
          workspace_name TEXT NOT NULL, provider TEXT NOT NULL, model TEXT NOT NULL,
          tokens_in INTEGER NOT NULL, tokens_out INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
          price_in REAL, price_out REAL, price_cache_read REAL, price_cache_write REAL,
          cost_usd REAL NOT NULL, cost_known INTEGER NOT NULL, estimated INTEGER NOT NULL, duration_ms INTEGER NOT NULL,
                purpose TEXT NOT NULL);
      CREATE INDEX ledger_by_time ON ledger (at);
      CREATE INDEX ledger_by_session ON ledger (session_id);
      CREATE TABLE ledger_days (
          day INTEGER PRIMARY KEY, tokens_in INTEGER NOT NULL, tokens_out INTEGER NOT NULL, cost_usd REAL NOT NULL,
          cost_known INTEGER NOT NULL);
      """, "CREATE TABLE ledger_pending (id TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID;");

    public record Payer(String sessionId, String workspaceId, String workspaceName) {}

    public record Row(long at, Payer payer, Charge charge) {}

    /** From {@code from} up to but not including {@code to}, in epoch milliseconds. */
    public record Range(long from, long to) {}

    /** The sum of one session's rows for one model on one day. */
    public record Line(LocalDate day, Payer payer, String provider, String model, Tally tally) {}

    @JsonNaming(SnakeCaseStrategy.class)
    public record Tally(
            long requests,
            long tokensIn,
            long tokensOut,
            long tokensCacheRead,
            long tokensCacheWrite,
            double costUsd,
            boolean costKnown) {
        public static final Tally NONE = new Tally(0, 0, 0, 0, 0, 0, true);

        public Tally plus(Tally other) {
            return new Tally(
                    requests + other.requests,
                    tokensIn + other.tokensIn,
                    tokensOut + other.tokensOut,
                    tokensCacheRead + other.tokensCacheRead,
                    tokensCacheWrite + other.tokensCacheWrite,
                    costUsd + other.costUsd,
                    costKnown && other.costKnown);
        }

        /** To a millionth of a dollar. */
        public Tally rounded() {
            return new Tally(
                    requests,
                    tokensIn,
                    tokensOut,
                    tokensCacheRead,
                    tokensCacheWrite,
                    Math.rint(costUsd * 1e6) / 1e6,
                    costKnown);
        }
    }

    private final Database database;

    public Ledger(Database database) {
        this.database = database;
        database.migrate(SCHEMA);
    }

    /** The SQL that adds a row, to be committed with the event that it bills. */
    public Consumer<Sql> adding(Row row) {
        var charge = row.charge();
        var totals = charge.totals();
        var price = Optional.ofNullable(charge.price());
        return sql -> {
            if (charge.pendingId() != null) {
                deletePending(sql, charge.pendingId());
            }
            sql.update(
                    "INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    row.at(),
                    row.payer().sessionId(),
                    row.payer().workspaceId(),
                    row.payer().workspaceName(),
                    charge.provider(),
                    charge.model(),
                    totals.tokensIn(),
                    totals.tokensOut(),
                    charge.usage().cacheRead(),
                    charge.usage().cacheWrite(),
                    price.map(Price::input).orElse(null),
                    price.map(Price::output).orElse(null),
                    price.map(Price::cacheRead).orElse(null),
                    price.map(Price::cacheWrite).orElse(null),
                    totals.costUsd(),
                    totals.costKnown(),
                    charge.estimated(),
                    charge.durationMs(),
                    charge.purpose().name());
            sql.update(
                    """
          INSERT INTO ledger_days VALUES (?, ?, ?, ?, ?) ON CONFLICT (day) DO UPDATE SET
              tokens_in = tokens_in + excluded.tokens_in, tokens_out = tokens_out + excluded.tokens_out,
              cost_usd = cost_usd + excluded.cost_usd, cost_known = cost_known AND excluded.cost_known""",
                    row.at() / DAY_MS,
                    totals.tokensIn(),
                    totals.tokensOut(),
                    totals.costUsd(),
                    totals.costKnown());
        };
    }

    public void add(Row row) {
        database.write(adding(row));
    }

    /**
     * Stores the estimate for a call in flight, without waiting. Adding a row with the same {@link Charge#pendingId} deletes
     * it, so it remains only if the process ends first.
     */
    public void savePending(Row estimate) {
        database.writeInBackground(sql -> sql.update(
                "INSERT OR REPLACE INTO ledger_pending VALUES (?, ?)",
                estimate.charge().pendingId(),
                Json.text(estimate)));
    }

    /** For a call that turned out to be free. Does not wait. */
    public void discardPending(String pendingId) {
        database.writeInBackground(sql -> deletePending(sql, pendingId));
    }

    /** Before any call has started, these are the calls that the previous process left unbilled. */
    public List<Row> listPending() {
        return database.read(sql -> sql.list("SELECT id, body FROM ledger_pending", result -> {
            var row = Json.read(result.getString(2), Row.class);
            return new Row(row.at(), row.payer(), row.charge().withPendingId(result.getString(1)));
        }));
    }

    /** @param sessionId null for all */
    public List<Line> lines(Range range, @Nullable String sessionId) {
        // The plus keeps SQLite from reading one session by the index of times.
        String where =
                sessionId == null ? "at >= ? AND at < ? AND ? IS NULL" : "+at >= ? AND +at < ? AND session_id = ?";
        return database.read(sql -> sql.list(
                "SELECT at / " + DAY_MS
                        + ", session_id, workspace_id, workspace_name, provider, model, count(*), sum(tokens_in), sum(tokens_out),"
                        + " sum(cache_read), sum(cache_write), sum(cost_usd), min(cost_known) FROM ledger WHERE "
                        + where + " GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY max(id)",
                row -> new Line(
                        LocalDate.ofEpochDay(row.getLong(1)),
                        new Payer(row.getString(2), row.getString(3), row.getString(4)),
                        row.getString(5),
                        row.getString(6),
                        new Tally(
                                row.getLong(7),
                                row.getLong(8),
                                row.getLong(9),
                                row.getLong(10),
                                row.getLong(11),
                                row.getDouble(12),
                                row.getBoolean(13))),
                range.from(),
                range.to(),
                sessionId));
    }

    /** Oldest first, read a page at a time. */
    public Stream<Row> rows(Range range) {
        return Stream.iterate(
                        page(range.from(), 0, range.to()),
                        page -> !page.isEmpty(),
                        page -> page(
                                page.getLast().getValue().at(), page.getLast().getKey(), range.to()))
                .flatMap(page -> page.stream().map(Map.Entry::getValue));
    }

    NavigableMap<LocalDate, Totals> byDay() {
        var days = new TreeMap<LocalDate, Totals>();
        database.read(sql -> sql.list(
                        "SELECT day, tokens_in, tokens_out, cost_usd, cost_known FROM ledger_days",
                        row -> Map.entry(
                                LocalDate.ofEpochDay(row.getLong(1)),
                                new Totals(row.getLong(2), row.getLong(3), row.getDouble(4), row.getBoolean(5)))))
                .forEach(day -> days.put(day.getKey(), day.getValue()));
        return days;
    }

    private static void deletePending(Sql sql, String pendingId) {
        sql.update("DELETE FROM ledger_pending WHERE id = ?", pendingId);
    }

    private List<Map.Entry<Long, Row>> page(long at, long afterId, long to) {
        return database.read(sql -> sql.list(
                "SELECT * FROM ledger WHERE (at, id) > (?, ?) AND at < ? ORDER BY at, id LIMIT " + PAGE,
                row -> Map.entry(
                        row.getLong(1),
                        new Row(
                                row.getLong(2),
                                new Payer(row.getString(3), row.getString(4), row.getString(5)),
                                new Charge(
                                        Charge.Purpose.valueOf(row.getString(20)),
                                        row.getString(6),
                                        row.getString(7),
                                        new Usage(row.getLong(8), row.getLong(9), row.getLong(10), row.getLong(11)),
                                        row.getObject(12) == null
                                                ? null
                                                : new Price(
                                                        row.getDouble(12),
                                                        row.getDouble(13),
                                                        row.getDouble(14),
                                                        row.getDouble(15)),
                                        row.getBoolean(18),
                                        row.getLong(19)))),
                at,
                afterId,
                to));
    }
}
