package garage.core.tool;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.LinearRegex;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Ends a search that runs too long or is interrupted, and keeps each match linear in its text. A pattern runs on the
 * JDK's backtracking engine, which is faster on ordinary input, until it has read the text too many times over.
 */
final class Deadline {
    private static final Duration LIMIT = Duration.ofSeconds(20);
    private static final long READS_PER_CHAR_BEFORE_FALLBACK = 128;

    /** For a pattern with lookaround or back references, which only the backtracking engine supports. */
    private static final long MAX_READS_PER_CHAR = 4096;

    private final Countdown time = new Countdown(LIMIT);
    private final Map<Pattern, Optional<LinearRegex>> fallbacks = new HashMap<>();
    private int reads;

    void check() {
        if (Thread.currentThread().isInterrupted() || time.isOver()) {
            throw GarageException.invalid(
                    "The search took more than " + LIMIT.toSeconds() + " s. Narrow the path or simplify the pattern.");
        }
    }

    boolean finds(Pattern pattern, String text) {
        return findIndex(pattern, text) >= 0;
    }

    /** Returns the index in {@code text} at which the first match starts, or -1. */
    int findIndex(Pattern pattern, String text) {
        try {
            return findByBacktracking(pattern, text, READS_PER_CHAR_BEFORE_FALLBACK);
        } catch (ReadLimitException | StackOverflowError e) {
            return fallbacks
                    .computeIfAbsent(pattern, LinearRegex::tryConvert)
                    .map(linear -> linear.findIndex(new Watched(text, Long.MAX_VALUE)))
                    .orElseGet(() -> findWithoutFallback(pattern, text));
        }
    }

    private int findWithoutFallback(Pattern pattern, String text) {
        try {
            return findByBacktracking(pattern, text, MAX_READS_PER_CHAR);
        } catch (ReadLimitException | StackOverflowError e) {
            throw GarageException.invalid("The pattern backtracks too much on a text of " + text.length()
                    + " characters. Simplify it, or remove its lookaround and back references.");
        }
    }

    private int findByBacktracking(Pattern pattern, String text, long maxReadsPerChar) {
        var matcher = pattern.matcher(new Watched(text, maxReadsPerChar * (text.length() + 64)));
        return matcher.find() ? matcher.start() : -1;
    }

    private static final class ReadLimitException extends RuntimeException {
        ReadLimitException() {
            super(null, null, false, false);
        }
    }

    private final class Watched implements CharSequence {
        private final String text;
        private long remainingReads;

        Watched(String text, long maxReads) {
            this.text = text;
            remainingReads = maxReads;
        }

        @Override
        public char charAt(int index) {
            if (--remainingReads < 0) {
                throw new ReadLimitException();
            }
            if ((++reads & 0xffff) == 0) {
                check();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
