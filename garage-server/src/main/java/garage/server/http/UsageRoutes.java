package garage.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.model.ModelInfo;
import garage.core.usage.Ledger;
import garage.core.usage.Ledger.Line;
import garage.core.usage.Ledger.Tally;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** The ledger, rolled up and as CSV. */
final class UsageRoutes {
    private static final String CSV_HEADER =
            "at,session_id,workspace_id,workspace_name,provider,model,tokens_in,tokens_out,tokens_cache_read,tokens_cache_write,"
                    + "price_in,price_out,price_cache_read,price_cache_write,cost_usd,estimated,duration_ms,purpose\r\n";
    private static final Comparator<Tally> DEAREST_FIRST = Comparator.comparingDouble(Tally::costUsd)
            .thenComparingLong(tally -> tally.tokensIn() + tally.tokensOut())
            .reversed();

    @JsonNaming(SnakeCaseStrategy.class)
    record ByModel(
            String providerId,
            String model,
            String label,
            @JsonUnwrapped Tally tally) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record ByWorkspace(String workspaceId, String name, Tally totals) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record BySession(String sessionId, @Nullable String title, String workspaceId, String modelLabel, Tally totals) {}

    record ByPeriod(String period, Tally totals) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Rollup(
            String namespace,
            Tally totals,
            List<ByModel> byModel,
            List<ByWorkspace> byWorkspace,
            List<BySession> bySession,
            List<ByPeriod> byPeriod) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record OfSession(String sessionId, Tally totals, List<ByModel> models) {}

    List<Route> routes() {
        return List.of(
                Route.of("GET /usage", Scope.READ, UsageRoutes::rollup),
                Route.of("GET /usage.csv", Scope.READ, UsageRoutes::export),
                Route.of("GET /sessions/{id}/usage", Scope.READ, UsageRoutes::ofSession));
    }

    private static void rollup(Call call) throws IOException {
        int periodLength =
                switch (requireNonNullElse(call.query("period"), "day").toLowerCase(Locale.ROOT)) {
                    case "day" -> "2030-01-31".length();
                    case "month" -> "2030-01".length();
                    default -> throw GarageException.invalid("`period` must be day or month");
                };
        Function<Line, String> period = line -> line.day().toString().substring(0, periodLength);
        var lines = call.tenant().ledger().lines(range(call), null);
        call.reply(new Rollup(
                call.tenant().namespace().id(),
                sum(lines),
                byModel(lines),
                grouped(
                        lines,
                        line -> line.payer().workspaceId(),
                        (last, tally) -> new ByWorkspace(
                                last.payer().workspaceId(), last.payer().workspaceName(), tally)),
                grouped(
                        lines,
                        line -> line.payer().sessionId(),
                        (last, tally) -> new BySession(
                                last.payer().sessionId(),
                                call.tenant()
                                        .sessions()
                                        .find(last.payer().sessionId())
                                        .map(call.tenant().tasks()::titleOf)
                                        .orElse(null),
                                last.payer().workspaceId(),
                                label(last),
                                tally)),
                grouped(lines, period, (last, tally) -> new ByPeriod(period.apply(last), tally)).stream()
                        .sorted(Comparator.comparing(ByPeriod::period))
                        .toList()));
    }

    /** From its creation on, since an earlier session may have had the same id. */
    private static void ofSession(Call call) throws IOException {
        var spec = call.session().spec();
        var lines = call.tenant().ledger().lines(new Ledger.Range(spec.createdAt(), Long.MAX_VALUE), spec.id());
        call.reply(new OfSession(spec.id(), sum(lines), byModel(lines)));
    }

    private static void export(Call call) throws IOException {
        var rows = call.tenant().ledger().rows(range(call)).iterator();
        call.context()
                .header("Content-Disposition", "attachment; filename=\"usage.csv\"")
                .res()
                .setContentType("text/csv; charset=utf-8");
        var out = new BufferedWriter(new OutputStreamWriter(call.context().res().getOutputStream(), UTF_8));
        out.write(CSV_HEADER);
        while (rows.hasNext()) {
            out.write(csv(rows.next()));
        }
        out.flush();
    }

    private static String csv(Ledger.Row row) {
        var charge = row.charge();
        var usage = charge.usage();
        var price = charge.price();
        return Stream.of(
                        Stream.of(Instant.ofEpochMilli(row.at()).toString()),
                        Stream.of(
                                        row.payer().sessionId(),
                                        row.payer().workspaceId(),
                                        row.payer().workspaceName(),
                                        charge.provider(),
                                        charge.model())
                                .map(UsageRoutes::cell),
                        Stream.of(usage.input(), usage.output(), usage.cacheRead(), usage.cacheWrite())
                                .map(String::valueOf),
                        price == null
                                ? Collections.nCopies(5, "").stream()
                                : Stream.of(
                                                price.input(),
                                                price.output(),
                                                price.cacheRead(),
                                                price.cacheWrite(),
                                                charge.totals().costUsd())
                                        .map(UsageRoutes::decimal),
                        Stream.of(
                                String.valueOf(charge.estimated()),
                                String.valueOf(charge.durationMs()),
                                Json.name(charge.purpose())))
                .flatMap(cells -> cells)
                .collect(joining(",", "", "\r\n"));
    }

    /** A spreadsheet runs a cell that starts like a formula, and in some locales starts a new cell at a semicolon. */
    private static String cell(String text) {
        String inert = text.replaceAll("(^|[;\\t\\r\\n])(?=[\\s\"]{0,100}+[\\s\"=+\\-@＝＋－＠])", "$1'");
        return inert.matches("[\\w./:-]*") ? inert : "\"" + inert.replace("\"", "\"\"") + "\"";
    }

    private static String decimal(double value) {
        return BigDecimal.valueOf(value)
                .setScale(9, RoundingMode.HALF_EVEN)
                .stripTrailingZeros()
                .toPlainString();
    }

    private static List<ByModel> byModel(List<Line> lines) {
        return grouped(
                lines,
                UsageRoutes::label,
                (last, tally) -> new ByModel(last.provider(), last.model(), label(last), tally));
    }

    /** Dearest first. {@code show} is given each group's latest line. */
    private static <T> List<T> grouped(List<Line> lines, Function<Line, String> key, BiFunction<Line, Tally, T> show) {
        return lines.stream().collect(Collectors.groupingBy(key, TreeMap::new, Collectors.toList())).values().stream()
                .map(group -> Map.entry(group.getLast(), sum(group)))
                .sorted(Map.Entry.comparingByValue(DEAREST_FIRST))
                .map(group -> show.apply(group.getKey(), group.getValue()))
                .toList();
    }

    private static Tally sum(List<Line> lines) {
        return lines.stream().map(Line::tally).reduce(Tally.NONE, Tally::plus).rounded();
    }

    private static String label(Line line) {
        return ModelInfo.label(line.provider(), line.model());
    }

    private static Ledger.Range range(Call call) {
        var range = new Ledger.Range(moment(call, "from", 0, 0), moment(call, "to", Long.MAX_VALUE, 1));
        if (range.from() > range.to()) {
            throw GarageException.invalid("`from` must not be after `to`");
        }
        return range;
    }

    /** @param days added to a bare date, so that a range of dates holds its last day */
    private static long moment(Call call, String name, long byDefault, int days) {
        String text = call.query(name);
        try {
            // An unescaped plus in a query arrives as a space.
            return text == null
                    ? byDefault
                    : (text.contains("T")
                                    ? OffsetDateTime.parse(text.replace(' ', '+'))
                                            .toInstant()
                                    : LocalDate.parse(text)
                                            .plusDays(days)
                                            .atStartOfDay(ZoneOffset.UTC)
                                            .toInstant())
                            .toEpochMilli();
        } catch (DateTimeException | ArithmeticException e) {
            throw GarageException.invalid(
                    "`" + name + "` must be a date such as 2030-01-31, or a time such as 2030-01-31T12:00:00Z");
        }
    }
}
