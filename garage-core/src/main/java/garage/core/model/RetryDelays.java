package garage.core.model;

import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the retry delay that a provider states in its headers or in an error's text. */
final class RetryDelays {
    private static final String NUMBER = "\\d{1,9}(?:\\.\\d{1,12})?";
    private static final Pattern PREFIX = Pattern.compile("(?i)(?:try again|retry) (?:in|after) (?=\\d)");
    private static final Pattern COMPONENT =
            Pattern.compile("(?i)\\G ?(" + NUMBER + ") ?(ms|milliseconds?|seconds?|s|minutes?|m|hours?|h)(?![a-z])");

    private RetryDelays() {}

    /** Reads {@code retry-after-ms}, or else {@code Retry-After} as seconds or a date. */
    static @Nullable Duration parseHeaders(String millis, String secondsOrDate, Instant now) {
        if (millis.matches(NUMBER)) {
            return Duration.ofMillis((long) Double.parseDouble(millis));
        }
        if (secondsOrDate.matches(NUMBER)) {
            return Duration.ofMillis((long) (Double.parseDouble(secondsOrDate) * 1000));
        }
        try {
            var until = DateTimeFormatter.RFC_1123_DATE_TIME.parse(secondsOrDate, Instant::from);
            return until.isAfter(now) ? Duration.between(now, until) : null;
        } catch (DateTimeParseException e) {
            return null;
        }
    }

    /** Reads a phrase such as "try again in 1m2.5s" or "retry after 20 seconds". */
    static @Nullable Duration parseMessage(String message) {
        var prefix = PREFIX.matcher(message);
        return prefix.find() ? parseDuration(message.substring(prefix.end())) : null;
    }

    /** Reads a duration such as "4s", "28ms" or "1m2.5s" at the start of {@code text}. */
    static @Nullable Duration parseDuration(String text) {
        Duration total = null;
        for (var component = COMPONENT.matcher(text); component.find(); ) {
            String unit = component.group(2);
            long unitMillis = unit.matches("(?i)ms|milli.*")
                    ? 1
                    : switch (Character.toLowerCase(unit.charAt(0))) {
                        case 'h' -> 3_600_000;
                        case 'm' -> 60_000;
                        default -> 1000;
                    };
            var duration = Duration.ofMillis(Math.round(Double.parseDouble(component.group(1)) * unitMillis));
            total = total == null ? duration : total.plus(duration);
        }
        return total;
    }
}
