package garage.core.tool;

import garage.core.GarageException;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** Wildcard patterns as git reads them: {@code *}, {@code ?} and {@code [a]} stay within a name, and {@code **} spans folders. */
final class Glob {
    private static final String STAR = "[^/]*";
    private static final String GLOBSTAR = "(?:.*/)?";

    private Glob() {}

    /** A search's pattern: it may use {@code {a,b}}, brackets also match themselves, and without a slash it is matched against a file's name. */
    static Pattern search(String glob) {
        String bare = glob.replaceFirst("^\\./", "");
        try {
            return compile(bare, bare.contains("/"), true);
        } catch (PatternSyntaxException e) {
            throw GarageException.invalid("Not a valid glob: " + glob);
        }
    }

    static Pattern compile(String glob, boolean anchored, boolean isSearch) {
        var regex = new StringBuilder(anchored ? "^" : "(?:^|/)");
        int open = 0;
        // The indexes in regex of the last star in this path segment and of the last globstar, or -1.
        int starIndex = -1;
        int globstarIndex = -1;
        for (int at = 0; at < glob.length(); at++) {
            char c = glob.charAt(at);
            if (c == '*') {
                int first = at;
                while (glob.startsWith("*", at + 1)) {
                    at++;
                }
                boolean wholeStep = at > first && (first == 0 || "/{,".indexOf(glob.charAt(first - 1)) >= 0);
                if (wholeStep && glob.startsWith("/", at + 1)) {
                    if (globstarIndex >= 0 && glob.charAt(first - 1) == '/') {
                        preventBacktracking(regex, globstarIndex, GLOBSTAR, "(?:.*?/)??");
                    }
                    globstarIndex = regex.length();
                    starIndex = -1;
                    regex.append(GLOBSTAR);
                    at++;
                } else if (wholeStep && at + 1 == glob.length()) {
                    regex.append(".+");
                } else {
                    if (starIndex >= 0) {
                        preventBacktracking(regex, starIndex, STAR, "[^/]*?");
                    }
                    starIndex = regex.length();
                    regex.append(STAR);
                }
            } else if (c == '?') {
                regex.append("[^/]");
            } else if (c == '[' && glob.indexOf(']', at + 2) > 0) {
                int end = glob.indexOf(']', at + 2);
                String members = glob.substring(at + 1, end);
                regex.append(isSearch ? translateClassOrLiteral(members) : translateClass(members));
                at = end;
                if (isSearch) {
                    starIndex = -1;
                    globstarIndex = -1;
                }
            } else if (isSearch
                    && ((c == '{' && startsAlternatives(glob, at)) || (open > 0 && (c == ',' || c == '}')))) {
                open += c == '{' ? 1 : c == '}' ? -1 : 0;
                regex.append(c == '{' ? "(?:" : c == '}' ? ")" : "|");
                starIndex = -1;
                globstarIndex = -1;
            } else {
                char literal = c == '\\' && at + 1 < glob.length() ? glob.charAt(++at) : c;
                regex.append(literal < 128 && !Character.isLetterOrDigit(literal) ? "\\" : "")
                        .append(literal);
                starIndex = literal == '/' ? -1 : starIndex;
            }
        }
        return Pattern.compile(regex.append("\\z").toString(), Pattern.DOTALL);
    }

    /**
     * Makes the {@code wildcard} at {@code index} and the rest of {@code regex} an atomic group that takes the earliest match.
     * The caller appends the same wildcard next, which absorbs what a later match would have skipped. Otherwise a glob such as
     * {@code *a*a*a*a*b} takes exponential time. The text between the two must have no alternatives of different lengths.
     */
    private static void preventBacktracking(StringBuilder regex, int index, String wildcard, String reluctantWildcard) {
        regex.replace(index, index + wildcard.length(), "(?>" + reluctantWildcard)
                .append(')');
    }

    private static String translateClass(String members) {
        return "(?!/)[" + members.replaceAll("[\\[\\]&]", "\\\\$0").replaceFirst("^!", "^") + "]";
    }

    /** Web frameworks name directories {@code [id]} or {@code [user-id]}, and the second is not a valid class. */
    private static String translateClassOrLiteral(String members) {
        String literal = Pattern.quote("[" + members + "]");
        try {
            return "(?:" + Pattern.compile(translateClass(members)).pattern() + "|" + literal + ")";
        } catch (PatternSyntaxException e) {
            return literal;
        }
    }

    /** As in a shell, braces are literal unless a comma comes before the next closing one. */
    private static boolean startsAlternatives(String glob, int index) {
        int commaIndex = glob.indexOf(',', index);
        return commaIndex >= 0 && commaIndex < glob.indexOf('}', index);
    }
}
