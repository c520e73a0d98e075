package garage.server;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Searches for an input on which a {@link Pattern} backtracks superlinearly or overflows the stack. It builds seeded
 * random prefixes of matches from the pattern's own tokens, repeats a part of each, and counts the characters that the
 * matcher reads. It measures no time. It is a heuristic: an input that it finds is real, but it can miss one.
 */
final class RegexCostProbe {
    enum Mode {
        /** {@code matches} or {@code lookingAt}: one attempt, at the start of the input. */
        ANCHORED,
        /** {@code find} until the end of the input, as in {@code replaceAll} and {@code split}. */
        SEARCH
    }

    private static final int WALK_COUNT = 40;
    private static final int CANDIDATES_PER_WALK = 24;
    private static final int SHORT_INPUT_CHARS = 120;
    private static final int MAX_SHORT_READS = 15 * SHORT_INPUT_CHARS;
    private static final int LONG_INPUT_CHARS = 5000;

    /** Above what a bounded repetition such as {@code .{0,200}} reads. */
    private static final int MAX_LONG_READS = 300 * LONG_INPUT_CHARS;

    private static final int STACK_INPUT_CHARS = 50_000;

    /** An escape sequence, a word or any other character of a pattern. */
    private static final Pattern TOKEN = Pattern.compile("(?s)\\\\.|[A-Za-z][\\w-]*|.");

    private static final Map<String, String> SAMPLE_BY_ESCAPE =
            Map.of("\\s", " ", "\\S", "a", "\\w", "a", "\\W", "!", "\\d", "1", "\\n", "\n", "\\r", "\r", "\\t", "\t");
    private static final List<String> COMMON_TOKENS = List.of("a", "A", "1", " ", "\n", "/", ".");
    private static final List<String> SUFFIXES = List.of("", "\u0000", "\n\u0000", "a", "!\n!", "/?\n#");

    private static final class ReadLimitException extends RuntimeException {
        ReadLimitException() {
            super(null, null, false, false);
        }
    }

    private static final class CountingText implements CharSequence {
        private final String text;
        private long remainingReads;

        CountingText(String text, long maxReads) {
            this.text = text;
            remainingReads = maxReads;
        }

        @Override
        public char charAt(int index) {
            if (--remainingReads < 0) {
                throw new ReadLimitException();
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

    private final Pattern pattern;
    private final Mode mode;
    private final List<String> tokens;
    private final Random random = new Random(1);

    private RegexCostProbe(Pattern pattern, Mode mode) {
        this.pattern = pattern;
        this.mode = mode;
        tokens = TOKEN.matcher(pattern.pattern())
                .results()
                .map(MatchResult::group)
                .map(token -> SAMPLE_BY_ESCAPE.getOrDefault(token, token.startsWith("\\") ? token.substring(1) : token))
                .toList();
    }

    /** Describes an expensive input, if one is found. */
    static Optional<String> findExpensiveInput(Pattern pattern, Mode mode) {
        return new RegexCostProbe(pattern, mode).search();
    }

    private Optional<String> search() {
        var triedInputs = new HashSet<String>();
        int remainingLongInputs = 12;
        for (int walkIndex = 0; walkIndex < WALK_COUNT && !tokens.isEmpty(); walkIndex++) {
            var walk = generateMatchPrefix();
            for (int index = 0; index < CANDIDATES_PER_WALK && !walk.isEmpty(); index++) {
                int start = index % 4 == 0 ? 0 : random.nextInt(walk.size());
                int end = start + 1 + random.nextInt(index % 2 == 0 ? walk.size() - start : 1);
                String prefix = (index % 8 == 0 ? "x" : "") + String.join("", walk.subList(0, start));
                String unit = index % 3 == 1 ? chooseRandom(COMMON_TOKENS) : String.join("", walk.subList(start, end));
                String suffix = chooseRandom(SUFFIXES);
                String shortInput = prefix + unit.repeat(Math.max(40, SHORT_INPUT_CHARS / unit.length())) + suffix;
                boolean isSuperlinear = triedInputs.add(shortInput)
                        && exceedsLimit(shortInput, (long) MAX_SHORT_READS * shortInput.length() / SHORT_INPUT_CHARS)
                        && remainingLongInputs-- > 0
                        && exceedsLimit(
                                prefix + unit.repeat(LONG_INPUT_CHARS / Math.min(unit.length(), 3)) + suffix,
                                (long) MAX_LONG_READS * Math.max(1, unit.length() / 3));
                if (isSuperlinear
                        || (index == 2
                                && hasRepeatedGroup()
                                && exceedsLimit(
                                        prefix + repeatTo(unit, STACK_INPUT_CHARS), 300L * STACK_INPUT_CHARS))) {
                    return Optional.of("<%s> + <%s> repeated + <%s>"
                            .formatted(prefix, unit, suffix)
                            .replace("\n", "\\n")
                            .replace("\u0000", "\\0"));
                }
            }
        }
        return Optional.empty();
    }

    private boolean hasRepeatedGroup() {
        return pattern.pattern().contains(")*") || pattern.pattern().contains(")+");
    }

    /** Goes through the pattern's tokens in order, and appends most of those after which a match is still possible. */
    private List<String> generateMatchPrefix() {
        var walk = new ArrayList<String>();
        var text = new StringBuilder();
        int firstIndex = random.nextBoolean() ? 0 : random.nextInt(tokens.size());
        for (String ownToken : tokens.subList(firstIndex, tokens.size())) {
            boolean isOperator = "()[]{}*+?|^$".contains(ownToken);
            String token = isOperator && random.nextInt(3) == 0 ? chooseRandom(COMMON_TOKENS) : ownToken;
            boolean isSkipped = random.nextInt(10) < (isOperator && token.equals(ownToken) ? 8 : 1);
            if (!isSkipped && canStillMatch(text + token)) {
                walk.add(token);
                text.append(token);
            }
        }
        return walk;
    }

    @SuppressWarnings("JdkObsolete") // The input is built incrementally, which is what hitEnd is for.
    private boolean canStillMatch(String text) {
        var matcher = pattern.matcher(new CountingText(text, 100_000));
        try {
            return matcher.matches() || matcher.hitEnd();
        } catch (ReadLimitException e) {
            return true;
        }
    }

    private String chooseRandom(List<String> options) {
        return options.get(random.nextInt(options.size()));
    }

    private boolean exceedsLimit(String input, long maxReads) {
        var matcher = pattern.matcher(new CountingText(input, maxReads));
        try {
            var _ = mode == Mode.ANCHORED
                    ? Boolean.compare(matcher.matches(), false)
                    : matcher.results().count();
            return false;
        } catch (ReadLimitException | StackOverflowError e) {
            return true;
        }
    }

    private static String repeatTo(String unit, int length) {
        return unit.repeat(Math.ceilDiv(length, unit.length()));
    }
}
