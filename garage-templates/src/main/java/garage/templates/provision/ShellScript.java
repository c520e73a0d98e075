package garage.templates.provision;

import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.LinearRegex;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A shell step with its values kept out of its text. Each becomes a reference to a variable, quoted to suit its place.
 * So a misreading of the quotes here can garble a value, but the shell never parses one.
 */
public record ShellScript(String text, Map<String, String> variables) {
    private static final char HOLE = '\0';
    private static final String SHELL_CALL = "(ba|da|z)?sh( +-o +\\w+| +-[\\w-]+( +pipefail)?){0,6}";
    private static final String SHELL = "(?<![\\w.-])" + SHELL_CALL;
    private static final Pattern BEFORE_SCRIPT = Pattern.compile("(" + SHELL + " +-\\w*c|\\beval) +\\z");
    private static final Pattern BEFORE_SCRIPT_INPUT = Pattern.compile(SHELL + " *\\z");
    /** A whole quoted script, after which the words are its arguments. */
    private static final Pattern GIVEN_SCRIPT = Pattern.compile(SHELL + " +-\\w*c +('[^']*'|\"[^\"]*\")(?= )");
    /** The other ways in which a command has its own words read as code. */
    private static final LinearRegex EVALUATES = LinearRegex.of("(?s)^\\W*(eval|trap)\\s|(^|[^\\w.-])" + SHELL_CALL
            + " +-\\w*c\\b|\\| *(\\S*/)?(ba|da|z)?sh( +-\\w+)* *[\r\n]*$|\\[\\[.* -(eq|ne|[lg][te]) ");

    private static final Pattern STATEMENT_END = Pattern.compile("(?<!\\\\)\n|;|&&|\\|\\|");
    private static final int MAX_NESTING = 16;
    private static final Pattern HEREDOC = Pattern.compile("(<<-?[ \\t]*)(['\"\\\\]?)([\\w.-]+)['\"]?");

    /** @param parts the command's text before, between and after the values */
    public static ShellScript of(List<String> parts, List<String> values) {
        var variables = new LinkedHashMap<String, String>();
        String command = String.join(String.valueOf(HOLE), parts);
        return new ShellScript(
                values.isEmpty() ? command : new Rewriter(command, Place.BARE, "$", values, variables, 0).run(),
                variables);
    }

    private enum Place {
        BARE,
        BACKTICKS,
        QUOTES,
        HEREDOC,
        ARITHMETIC
    }

    private static final class Rewriter {
        private final String text;
        /** Escaped where the text is for an inner shell, and an outer one reads it first. */
        private final String dollar;

        private final List<String> values;
        private final Map<String, String> variables;
        private final Deque<Place> places = new ArrayDeque<>();
        private final StringBuilder out = new StringBuilder();
        /** The here-documents that follow the current line, as they are to be written, and where they end. */
        private final List<Supplier<String>> heredocs = new ArrayList<>();

        private final int depth;
        private int heredocsEnd;
        private int at;

        Rewriter(
                String text,
                Place start,
                String dollar,
                List<String> values,
                Map<String, String> variables,
                int depth) {
            if (depth > MAX_NESTING) {
                throw GarageException.invalid("A step may nest shells " + MAX_NESTING + " deep");
            }
            this.depth = depth;
            this.text = text;
            this.dollar = dollar;
            this.values = values;
            this.variables = variables;
            places.push(start);
        }

        String run() {
            while (at < text.length()) {
                step(text.charAt(at), places.element());
            }
            return out.toString();
        }

        private void step(char c, Place place) {
            boolean bare = place == Place.BARE || place == Place.BACKTICKS;
            if (c == HOLE) {
                replace(1, bare ? "\"" + reference() + "\"" : reference());
            } else if ((c == '\\' || c == '$') && text.startsWith("" + HOLE, at + 1)) {
                replace(1, c == '\\' && bare ? "" : "\\" + c);
            } else if (c == '\\') {
                copy(2);
            } else if (text.startsWith("$((", at)) {
                enter(Place.ARITHMETIC, 2);
            } else if (text.startsWith("$(", at)) {
                enter(Place.BARE, 2);
            } else if (c == '(' && (bare || place == Place.ARITHMETIC)) {
                enter(place == Place.ARITHMETIC ? place : Place.BARE, 1);
            } else if ((c == ')' && (place == Place.BARE || place == Place.ARITHMETIC))
                    || (c == '`' && place == Place.BACKTICKS)
                    || (c == '"' && place == Place.QUOTES)) {
                if (places.size() > 1) {
                    places.pop();
                }
                copy(1);
            } else if (c == '`') {
                enter(Place.BACKTICKS, 1);
            } else if (bare) {
                bare(c);
            } else {
                copy(1);
            }
        }

        private void bare(char c) {
            var heredoc = HEREDOC.matcher(text).region(at, text.length());
            if (c == '\'') {
                String inner = text.substring(at + 1, next("'", at + 1));
                replace(
                        inner.length() + 1,
                        "'"
                                + (follows(BEFORE_SCRIPT)
                                        ? nested(inner, Place.BARE, dollar)
                                        : plain(inner, "'\"", "\"'")));
                copy(1);
            } else if (c == '"' && follows(BEFORE_SCRIPT)) {
                int end = at + 1;
                while (end < text.length() && text.charAt(end) != '"') {
                    end += text.charAt(end) == '\\' ? 2 : 1;
                }
                String inner = text.substring(at + 1, Math.min(end, text.length()));
                replace(
                        inner.length() + 1,
                        "\""
                                + nested(inner.replace("\\\"", "\""), Place.BARE, "\\$")
                                        .replace("\"", "\\\""));
                copy(1);
            } else if (c == '"') {
                enter(Place.QUOTES, 1);
            } else if (c == '#' && (at == 0 || " \t\n;&|(".indexOf(text.charAt(at - 1)) >= 0)) {
                String comment = text.substring(at, next("\n", at));
                replace(comment.length(), plain(comment, "", ""));
            } else if (text.startsWith("<<<", at)) {
                copy(3);
            } else if (heredoc.lookingAt()) {
                heredoc(heredoc);
            } else if (c == '\n' && !heredocs.isEmpty()) {
                replace(
                        heredocsEnd - at,
                        "\n" + heredocs.stream().map(Supplier::get).collect(joining()));
                heredocs.clear();
            } else {
                copy(1);
            }
        }

        /** Nothing is expanded in a quoted one, so if it holds a value it is unquoted, and its own text escaped. */
        private void heredoc(MatchResult header) {
            int start = heredocs.isEmpty() ? Math.min(next("\n", at) + 1, text.length()) : heredocsEnd;
            var last = Pattern.compile("(?md)^" + (header.group(1).contains("-") ? "\\t*" : "")
                            + Pattern.quote(header.group(3)) + "$\\n?")
                    .matcher(text);
            boolean ends = last.find(start);
            String body = text.substring(start, ends ? last.start() : text.length());
            String ending = ends ? last.group() : "";
            boolean quoted = !header.group(2).isEmpty();
            boolean script = follows(BEFORE_SCRIPT_INPUT);
            boolean unquote = quoted && !script && body.indexOf(HOLE) >= 0;
            heredocsEnd = start + body.length() + ending.length();
            heredocs.add(() -> (script
                            ? nested(body, Place.BARE, quoted ? dollar : "\\$")
                            : quoted
                                    ? plain(unquote ? body.replaceAll("[\\\\$`]", "\\\\$0") : body, "", "")
                                    : nested(body, Place.HEREDOC, dollar))
                    + ending);
            replace(header.group().length(), unquote ? header.group(1) + header.group(3) : header.group());
        }

        private String nested(String inner, Place start, String innerDollar) {
            return new Rewriter(inner, start, innerDollar, values, variables, depth + 1).run();
        }

        private String plain(String inner, String before, String after) {
            return Pattern.compile("\0")
                    .matcher(inner)
                    .replaceAll(_ -> Matcher.quoteReplacement(before + reference() + after));
        }

        private String reference() {
            String value = values.get(variables.size());
            // A shell evaluates a variable's text there, and some run the commands in it.
            if (places.stream()
                                    .filter(place -> place != Place.QUOTES)
                                    .findFirst()
                                    .orElseThrow()
                            == Place.ARITHMETIC
                    && !value.matches("-?\\d+")) {
                throw GarageException.invalid("A value within $(( )) must be a whole number");
            }
            if (!value.matches("[\\w.,:/@%+=-]*")
                    && places.getLast() != Place.HEREDOC
                    && EVALUATES.isFoundIn(GIVEN_SCRIPT.matcher(statement()).replaceAll(""))) {
                throw GarageException.invalid(
                        "A step would have a value read as code, so that value may hold only letters, digits and _ . , : / @ % + = -");
            }
            String name = "GARAGE_VALUE_" + (variables.size() + 1);
            variables.put(name, value);
            return dollar + "{" + name + "}";
        }

        /** About the command that the reading has reached, quotes not counted. */
        private String statement() {
            int start = Math.max(0, at - 500);
            int end = Math.min(text.length(), at + 500);
            for (var found = STATEMENT_END.matcher(text).region(start, end); found.find() && found.start() < end; ) {
                if (found.start() < at) {
                    start = found.end();
                } else {
                    end = found.start();
                }
            }
            return text.substring(start, end);
        }

        private boolean follows(Pattern before) {
            return before.matcher(text).region(Math.max(0, at - 80), at).find();
        }

        private int next(String sought, int from) {
            int found = text.indexOf(sought, from);
            return found < 0 ? text.length() : found;
        }

        private void enter(Place place, int length) {
            places.push(place);
            copy(length);
        }

        private void copy(int length) {
            replace(length, text.substring(Math.min(at, text.length()), Math.min(at + length, text.length())));
        }

        private void replace(int length, String with) {
            out.append(with);
            at += length;
        }
    }
}
