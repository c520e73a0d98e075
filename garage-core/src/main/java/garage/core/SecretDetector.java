package garage.core;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Recognizes secrets that nobody declared as such, in variables, commands and URLs. Every pattern is possessive and
 * starts at a word boundary, so the time is linear in the text.
 */
public final class SecretDetector {
    private static final Set<String> SECRET_WORDS = Set.of("key", "keys", "pass", "pwd", "pat", "auth", "sig", "dsn");
    private static final List<String> SECRET_SUFFIXES =
            List.of("token", "secret", "password", "passwd", "passphrase", "apikey", "credential", "credentials");

    /** A last word that makes a name describe a secret instead of holding one, as in {@code TOKEN_FILE}. */
    private static final Set<String> METADATA_WORDS = Set.of(
            "file", "path", "dir", "url", "uri", "host", "name", "type", "mode", "method", "provider", "sock", "stdin");

    /** These make a "key" an identifier, as in {@code ISSUE_KEY}. */
    private static final Set<String> IDENTIFIER_WORDS = Set.of(
            "issue", "ticket", "project", "cache", "sort", "primary", "partition", "object", "public", "idempotency");

    private static final Pattern WORD_BOUNDARY = Pattern.compile("[^A-Za-z0-9]|(?<=[a-z0-9])(?=[A-Z])");

    /** {@code name=value}, {@code "name": "value"} and {@code --name value}, up to the start of the value. */
    private static final Pattern ASSIGNMENT = Pattern.compile(
            "(?<![\\w.-])(--[\\w.-]++(?= )|[\\w.-]++(?=[\"']?+[=:]))[\"']?+(?:=|: *+| ++)[\"']?+(?:(?:Bearer|Basic|token) ++)?+");

    private static final Pattern VALUE = Pattern.compile("[^\\s\"'&;|<>(),\\\\`]++");
    private static final Pattern URL_LOGIN = Pattern.compile("(?<=://)[^/?#@\\s\"']++(?=@)");

    /** A bearer credential, and the token formats of GitHub, GitLab, npm, PyPI, Slack and model providers. */
    private static final Pattern TOKEN = Pattern.compile("(?<=Bearer )[\\w.~+/=*-]++"
            + "|(?<![\\w-])(?:gh[opusr]_|github_pat_|glpat-|npm_(?!config_)|pypi-|xox[abp]-|sk-)[\\w-]{20,}+");

    private static final Pattern RANDOM_VALUE = Pattern.compile("(?=\\D*+\\d)(?=[^A-Za-z]*+[A-Za-z])[\\w+=]{20,}+");

    /** A commit id or a SHA-256 digest. */
    private static final Pattern OBJECT_HASH = Pattern.compile("[0-9a-f]{40}|[0-9a-f]{64}");

    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final Pattern QUERY_VALUE = Pattern.compile("(?<==)[^&#]++");
    private static final Pattern PATH_SEGMENT = Pattern.compile("(?<=/)[^/?#]++");

    /** The indexes of a secret in a text. */
    private record Span(int start, int end) {}

    private SecretDetector() {}

    /** Whether a variable, option or header of this name holds a secret, as {@code NPM_TOKEN} and {@code apiKey} do. */
    public static boolean isSecretName(String name) {
        var words = WORD_BOUNDARY
                .splitAsStream(name)
                .filter(word -> !word.isEmpty())
                .map(word -> word.toLowerCase(Locale.ROOT))
                .toList();
        return !words.isEmpty()
                && !METADATA_WORDS.contains(words.getLast())
                && !(words.size() > 1
                        && words.getLast().equals("key")
                        && IDENTIFIER_WORDS.contains(words.get(words.size() - 2)))
                && words.stream()
                        .anyMatch(word -> SECRET_WORDS.contains(word)
                                || word.equals("authorization")
                                || SECRET_SUFFIXES.stream().anyMatch(word::endsWith));
    }

    /** Returns {@code value} if its name or its form is a secret's, and otherwise the secrets within it. */
    public static List<Secret> findInVariable(String name, String value) {
        boolean isSecret = (isSecretName(name) && !isAbsolutePath(value))
                || (RANDOM_VALUE.matcher(value).matches()
                        && !OBJECT_HASH.matcher(value).matches());
        return isSecret ? List.of(Secret.of(value)) : findInText(value);
    }

    public static boolean isAbsolutePath(String value) {
        return value.matches("/[\\w./-]*+");
    }

    /** Returns the literal secrets in a command or a URL. Of a login, that is the password, if it has one. */
    public static List<Secret> findInText(String text) {
        return findSpans(text).stream()
                .map(span -> Secret.of(text.substring(span.start(), span.end())))
                .toList();
    }

    /** Replaces what {@link #findInText} finds with {@link Secret#MASK}. */
    public static String mask(String text) {
        var masked = new StringBuilder();
        int index = 0;
        for (var span : findSpans(text)) {
            if (span.start() >= index) {
                masked.append(text, index, span.start()).append(Secret.MASK);
            }
            index = Math.max(index, span.end());
        }
        return masked.append(text, index, text.length()).toString();
    }

    /** Masks a URL's login, the values in its query, and each path segment that has the form of a key. */
    public static String maskUrl(String url) {
        String masked = URL_LOGIN
                .matcher(url)
                .replaceAll(login -> login.group().equals("git") || !isLiteral(login.group()) ? "$0" : Secret.MASK);
        masked = QUERY_VALUE.matcher(masked).replaceAll(value -> isLiteral(value.group()) ? Secret.MASK : "$0");
        masked = PATH_SEGMENT.matcher(masked).replaceAll(segment -> isKeySegment(segment.group()) ? Secret.MASK : "$0");
        return mask(masked);
    }

    private static boolean isKeySegment(String segment) {
        return RANDOM_VALUE.matcher(segment).matches() || UUID.matcher(segment).matches();
    }

    private static List<Span> findSpans(String text) {
        var assigned = new ArrayList<Span>();
        var assignment = ASSIGNMENT.matcher(text);
        var value = VALUE.matcher(text);
        for (int index = 0; index < text.length() && assignment.find(index); ) {
            index = assignment.end();
            if (isSecretName(assignment.group(1))
                    && value.region(index, text.length()).lookingAt()) {
                index = value.end();
                boolean isUrlLogin =
                        assignment.group().endsWith(":") && value.group().contains("@");
                if (!isUrlLogin && isAssignedLiteral(value.group())) {
                    assigned.add(new Span(value.start(), value.end()));
                }
            }
        }
        return Stream.of(
                        assigned.stream(),
                        URL_LOGIN.matcher(text).results().flatMap(SecretDetector::findPassword),
                        TOKEN.matcher(text).results().map(token -> new Span(token.start(), token.end())))
                .flatMap(spans -> spans)
                .filter(span -> isLiteral(text.substring(span.start(), span.end())))
                .sorted(Comparator.comparingInt(Span::start))
                .toList();
    }

    /** A login without a password is a token, except for SSH's {@code git}. So is a user name before GitHub's dummy password. */
    private static Stream<Span> findPassword(MatchResult login) {
        String text = login.group();
        if (text.equals("git")) {
            return Stream.empty();
        }
        int separator =
                text.indexOf(':', Math.max(0, text.startsWith("{") ? text.indexOf('}') : 0)); // Past a placeholder.
        boolean userIsToken = separator >= 0 && text.substring(separator + 1).matches("|x-oauth-basic|x");
        return Stream.of(
                userIsToken
                        ? new Span(login.start(), login.start() + separator)
                        : new Span(login.start() + separator + 1, login.end()));
    }

    /** Excludes paths, other options and flags' values, which follow names such as {@code --key} too. */
    private static boolean isAssignedLiteral(String value) {
        return !value.matches("(?i)(?:[/~-]|\\./).*+|true|false|none|null|yes|no|on|off|\\d{1,3}");
    }

    /** Excludes shell variables and template placeholders. */
    private static boolean isLiteral(String value) {
        return !value.isEmpty() && value.charAt(0) != '$' && !value.contains("{param:") && !value.contains("{env:");
    }
}
