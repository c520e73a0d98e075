package garage.templates.box;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Sizes and durations as Glovebox spells them. Whatever else is refused, so that a misspelling cannot lift a bound. */
public final class Quantities {
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,18}(?:\\.\\d{1,18})?) *(B|KB|MB|GB)?");
    private static final Pattern DURATION = Pattern.compile("(?i)(\\d{1,12}) *([smhd])");
    private static final List<String> UNITS = List.of("B", "KB", "MB", "GB");
    private static final BigDecimal LARGEST = BigDecimal.valueOf(1L << 60);
    private static final Duration LONGEST = Duration.ofDays(3650);

    private Quantities() {}

    /** In whole bytes. */
    public static long size(String text, String field) {
        var parts = SIZE.matcher(text.strip());
        if (!parts.matches()) {
            throw refusal(field, "a number with B, KB, MB or GB, such as 1.5MB", text);
        }
        int power = UNITS.indexOf(requireNonNullElse(parts.group(2), "B").toUpperCase(Locale.ROOT));
        var bytes = new BigDecimal(parts.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
        return bytes.min(LARGEST).longValue();
    }

    public static Duration duration(String text, String field) {
        var parts = DURATION.matcher(text.strip());
        if (!parts.matches()) {
            throw refusal(field, "a whole number with s, m, h or d, such as 5m", text);
        }
        var duration = Duration.of(
                Long.parseLong(parts.group(1)),
                switch (parts.group(2).toLowerCase(Locale.ROOT)) {
                    case "s" -> ChronoUnit.SECONDS;
                    case "m" -> ChronoUnit.MINUTES;
                    case "h" -> ChronoUnit.HOURS;
                    default -> ChronoUnit.DAYS;
                });
        if (duration.isZero() || duration.compareTo(LONGEST) > 0) {
            throw refusal(field, "from 1s to " + LONGEST.toDays() + "d", text);
        }
        return duration;
    }

    private static GarageException refusal(String field, String expected, String text) {
        return GarageException.invalid(
                "`" + field + "` must be " + expected + ", not " + Json.text(Text.head(text, 40)));
    }
}
