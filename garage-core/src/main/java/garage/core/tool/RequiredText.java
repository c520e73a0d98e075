package garage.core.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Finds plain texts of which every match of a regular expression holds one. Searching for those is many times faster
 * than trying the expression everywhere.
 */
final class RequiredText {
    private static final List<String> UNKNOWN = List.of("");

    /** Each is a pass over a file, so more would cost as much as they save. */
    private static final int MAX_TEXTS = 32;

    private static final int MAX_DEPTH = 32;

    /** One piece of the syntax that is understood here. A pattern with any other, such as a flag, is given up. */
    private static final Pattern TOKEN = Pattern.compile("""
              (?<plain> [^\\\\^$.|?*+()\\[{] | \\\\ [\\p{Punct}\\x20] )
            | (?<other> [.^$] | \\\\ [wWdDsShbBtAzZ] | \\\\ [pP] \\{ \\w+ }
                | \\[ \\^?+ (?: [^\\\\\\[\\]] | \\\\ [\\p{Punct}wWdDsShtrnpP] )++ ] )
            | (?<group> \\( (?: \\?[:>] | (?!\\?) ) )
            | (?<lookaround> \\( \\? <? [=!] )
            """, Pattern.COMMENTS);

    private static final Pattern QUANTIFIERS = Pattern.compile("(?:[?*+]|\\{[\\d,]+})*+");
    private static final Pattern AT_LEAST_ONCE = Pattern.compile("(\\+|\\{[1-9][\\d,]*})[?+]?");

    private final String regex;
    private int at;
    private boolean understood = true;

    private RequiredText(String regex) {
        this.regex = regex;
    }

    /** @param regex a valid one. If nothing is known of it, the one text is the empty one, which all others hold */
    static List<String> of(String regex) {
        var reader = new RequiredText(regex);
        var texts = reader.alternatives(0);
        return reader.understood ? texts : UNKNOWN;
    }

    private List<String> alternatives(int depth) {
        var texts = new ArrayList<>(sequence(depth));
        while (regex.startsWith("|", at)) {
            at++;
            texts.addAll(sequence(depth));
        }
        return texts.size() > MAX_TEXTS || texts.contains("") ? UNKNOWN : texts;
    }

    /** The most telling of its runs of plain text and its groups. */
    private List<String> sequence(int depth) {
        var best = UNKNOWN;
        var run = new StringBuilder();
        while (understood && at < regex.length() && "|)".indexOf(regex.charAt(at)) < 0) {
            var token = TOKEN.matcher(regex).region(at, regex.length());
            if (!token.lookingAt() || depth > MAX_DEPTH) {
                understood = false;
                break;
            }
            at = token.end();
            var inner = UNKNOWN;
            if (token.group("group") != null || token.group("lookaround") != null) {
                inner = alternatives(depth + 1);
                at = Math.min(at + 1, regex.length());
            }
            String quantifiers = quantifiers();
            boolean required =
                    quantifiers.isEmpty() || AT_LEAST_ONCE.matcher(quantifiers).matches();
            String plain = token.group("plain");
            if (required && plain != null) {
                run.append(plain.startsWith("\\") ? plain.substring(1) : plain);
            } else if (required && token.group("group") != null) {
                best = better(best, inner);
            }
            if (plain == null || !quantifiers.isEmpty()) {
                best = better(best, List.of(run.toString()));
                run.setLength(0);
            }
        }
        return better(best, List.of(run.toString()));
    }

    private String quantifiers() {
        var found = QUANTIFIERS.matcher(regex).region(at, regex.length());
        at = found.lookingAt() ? found.end() : at;
        return found.group();
    }

    private static List<String> better(List<String> one, List<String> other) {
        return shortest(other) > shortest(one) ? other : one;
    }

    private static int shortest(List<String> texts) {
        return texts.stream().mapToInt(String::length).min().orElse(0);
    }
}
