package garage.core.files;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How a patch writes a path with unusual bytes in it, as C would. Each char of a path is one byte, as in a {@link Name}. */
public final class QuotedPath {
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-3][0-7]{2}|.)");

    private QuotedPath() {}

    public static String quote(String path) {
        var quoted = new StringBuilder();
        path.chars().forEach(c -> {
            if (c < ' ' || c > '~') {
                quoted.append("\\%03o".formatted(c));
            } else {
                quoted.append(c == '"' || c == '\\' ? "\\" : "").append((char) c);
            }
        });
        return quoted.length() > path.length() || path.contains(" ") ? "\"" + quoted + "\"" : path;
    }

    /** One that is not in quotes stays as it is. */
    public static String unquote(String written) {
        if (written.length() < 2 || !written.startsWith("\"")) {
            return written;
        }
        return ESCAPE.matcher(written.substring(1, written.length() - 1))
                .replaceAll(escape -> Matcher.quoteReplacement(unescaped(escape.group(1))));
    }

    private static String unescaped(String escape) {
        if (escape.length() == 3) {
            return Character.toString(Integer.parseInt(escape, 8));
        }
        int letter = "abtnvfr".indexOf(escape); // They stand for 7 to 13.
        return letter < 0 ? escape : Character.toString(7 + letter);
    }
}
