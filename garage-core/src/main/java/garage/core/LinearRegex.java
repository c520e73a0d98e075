package garage.core;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.Optional;

/**
 * A regular expression for which a match takes time linear in the text, whatever the pattern. It has RE2's syntax,
 * without lookaround, back references or possessive quantifiers. Use it where {@code java.util.regex} would backtrack.
 */
public final class LinearRegex {
    /** RE2 expands counted repetitions, so nested ones multiply the size of the compiled program. */
    private static final long MAX_EXPANDED_CHARS = 200_000;

    private static final java.util.regex.Pattern REPETITION_COUNT =
            java.util.regex.Pattern.compile("\\{(?:\\d{1,9},)?(\\d{1,9}),?}");

    /** Intersections and nested classes, which RE2 reads as literal characters. */
    private static final LinearRegex JDK_CLASS_SYNTAX = of("&&|(^|[^\\\\])\\[[^\\]]*\\[");

    private final Pattern pattern;

    private LinearRegex(Pattern pattern) {
        this.pattern = pattern;
    }

    public static LinearRegex of(String regex) {
        return new LinearRegex(Pattern.compile(regex));
    }

    /** Returns an equivalent of {@code original} for text without line terminators, if RE2 supports its syntax. */
    public static Optional<LinearRegex> tryConvert(java.util.regex.Pattern original) {
        String regex = original.pattern();
        double expandedChars = REPETITION_COUNT
                .matcher(regex)
                .results()
                .mapToDouble(count -> Math.max(1, Integer.parseInt(count.group(1))))
                .reduce(regex.length(), (product, count) -> product * count);
        if (expandedChars > MAX_EXPANDED_CHARS || JDK_CLASS_SYNTAX.isFoundIn(regex)) {
            return Optional.empty();
        }
        boolean ignoresCase = (original.flags() & java.util.regex.Pattern.CASE_INSENSITIVE) != 0;
        try {
            return Optional.of(new LinearRegex(
                    Pattern.compile(regex, Pattern.DOTALL | (ignoresCase ? Pattern.CASE_INSENSITIVE : 0))));
        } catch (PatternSyntaxException | StackOverflowError e) {
            return Optional.empty();
        }
    }

    public boolean matches(CharSequence text) {
        return pattern.matcher(text).matches();
    }

    public boolean isFoundIn(CharSequence text) {
        return pattern.matcher(text).find();
    }

    /** Returns the index at which the first match starts, or -1. */
    public int findIndex(CharSequence text) {
        var matcher = pattern.matcher(text);
        return matcher.find() ? matcher.start() : -1;
    }
}
