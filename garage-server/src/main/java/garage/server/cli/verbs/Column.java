package garage.server.cli.verbs;

import static java.util.stream.Collectors.joining;

import garage.server.client.Transfers;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One fact about an item: a column of a table, or a line of a single item's card.
 *
 * @param pointers JSON pointers, with a space between; the first that has a value is shown
 */
record Column(String title, String pointers, Format format) {
    enum Format {
        TEXT,
        /** Text that a table may cut. */
        PROSE,
        COUNT,
        SIZE,
        /** Of an object that has {@code cost_usd} and {@code cost_known}. */
        COST,
        TIME
    }

    static final String NONE = "-";

    static Column text(String title, String pointers) {
        return new Column(title, pointers, Format.TEXT);
    }

    static Column prose(String title, String pointers) {
        return new Column(title, pointers, Format.PROSE);
    }

    static Column count(String title, String pointers) {
        return new Column(title, pointers, Format.COUNT);
    }

    static Column size(String title, String pointers) {
        return new Column(title, pointers, Format.SIZE);
    }

    static Column cost(String pointer) {
        return new Column("Cost", pointer, Format.COST);
    }

    static Column time(String title, String pointers) {
        return new Column(title, pointers, Format.TIME);
    }

    boolean isNumber() {
        return format == Format.COUNT || format == Format.SIZE || format == Format.COST;
    }

    /** It may have several lines, and is not yet harmless. */
    String of(JsonNode item) {
        for (String pointer : pointers.split(" ", -1)) {
            var value = item.at(pointer);
            String shown =
                    value.isNull() || value.isMissingNode() ? "" : shown(value).strip();
            if (!shown.isEmpty()) {
                return shown;
            }
        }
        return NONE;
    }

    private String shown(JsonNode value) {
        return switch (format) {
            case TEXT, PROSE, COUNT -> plain(value);
            case SIZE -> Transfers.size(value.asLong(0));
            case COST -> cost(value);
            case TIME -> time(value);
        };
    }

    private static String plain(JsonNode value) {
        if (value.isArray()) {
            return value.valueStream().map(Column::plain).collect(joining(", "));
        }
        if (value.isBoolean()) {
            return value.asBoolean() ? "yes" : "no";
        }
        if (value.isObject()) { // It goes by its name.
            return Stream.of("name", "label", "path", "id")
                    .filter(value::hasNonNull)
                    .findFirst()
                    .map(name -> plain(value.get(name)))
                    .orElseGet(value::toString);
        }
        return value.asString("");
    }

    /** A plus means that some of the tokens had no price. */
    private static String cost(JsonNode totals) {
        return "$" + BigDecimal.valueOf(totals.path("cost_usd").asDouble(0)).setScale(4, RoundingMode.HALF_UP)
                + (totals.path("cost_known").asBoolean(true) ? "" : "+");
    }

    private static String time(JsonNode value) {
        try {
            var instant = value.isNumber() ? Instant.ofEpochMilli(value.asLong(0)) : Instant.parse(value.asString(""));
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME
                    .format(LocalDateTime.ofInstant(instant, ZoneId.systemDefault())
                            .truncatedTo(ChronoUnit.SECONDS))
                    .replace('T', ' ');
        } catch (DateTimeException e) {
            return plain(value);
        }
    }
}
