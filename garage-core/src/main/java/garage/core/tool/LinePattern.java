package garage.core.tool;

import garage.core.GarageException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * A regular expression to try on lines.
 *
 * @param required every match holds one of these, so most files and lines need only a fast search for them
 */
record LinePattern(Pattern regex, List<String> required, boolean ignoreCase) {
    private static final String IGNORE_CASE = "(?i)";
    private static final char[] FOLDED = foldings();
    private static final Pattern POSIX_CLASS =
            Pattern.compile("\\[:(alpha|digit|alnum|upper|lower|space|blank|punct|xdigit):]");

    /** It changes nothing about which lines match, but is tried again from each of a line's characters. */
    private static final Pattern IDLE_START = Pattern.compile("^\\.\\*\\??+(?![+*?{])");

    static LinePattern of(String pattern, boolean ignoreCase) {
        String java = POSIX_CLASS
                .matcher(IDLE_START.matcher(pattern).replaceFirst(""))
                .replaceAll(name -> name.group(1).equals("xdigit")
                        ? "\\\\p{XDigit}"
                        : "\\\\p{" + name.group(1).substring(0, 1).toUpperCase(Locale.ROOT)
                                + name.group(1).substring(1) + "}");
        try {
            var regex = Pattern.compile(
                    java, Pattern.UNIX_LINES | (ignoreCase ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0));
            boolean folds = ignoreCase || java.startsWith(IGNORE_CASE);
            var required = RequiredText.of(java.substring(java.startsWith(IGNORE_CASE) ? IGNORE_CASE.length() : 0));
            return new LinePattern(
                    regex,
                    required.stream().map(text -> folds ? folded(text) : text).toList(),
                    folds);
        } catch (PatternSyntaxException e) {
            throw GarageException.invalid(
                    "Not a valid regular expression: " + e.getDescription() + ". Put \\ before a literal ( [ { or *.");
        }
    }

    /** False only if none of its lines matches. */
    boolean mayMatch(String text) {
        String searched = ignoreCase ? folded(text) : text;
        for (String each : required) {
            if (searched.contains(each)) {
                return true;
            }
        }
        return false;
    }

    boolean matches(String line, Deadline deadline) {
        return findIndex(line, deadline) >= 0;
    }

    /** Returns the index in {@code line} at which the first match starts, or -1. */
    int findIndex(String line, Deadline deadline) {
        return mayMatch(line) ? deadline.findIndex(regex, line) : -1;
    }

    private static String folded(String text) {
        char[] chars = text.toCharArray();
        for (int at = 0; at < chars.length; at++) {
            chars[at] = FOLDED[chars[at]];
        }
        return new String(chars);
    }

    /** As {@link Pattern} compares letters, which {@link String#toLowerCase} does not. Those past 16 bits all become alike. */
    private static char[] foldings() {
        var folded = new char[Character.MAX_VALUE + 1];
        for (int c = 0; c < folded.length; c++) {
            folded[c] = Character.isSurrogate((char) c) ? '?' : (char) Character.toLowerCase(Character.toUpperCase(c));
        }
        return folded;
    }
}
