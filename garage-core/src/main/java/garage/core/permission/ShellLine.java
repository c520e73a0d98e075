package garage.core.permission;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A shell command, split well enough to tell which programs it names. It expands nothing, so it guides when to ask a
 * person and is never what contains a command; the sandbox is.
 */
public final class ShellLine {
    private static final Pattern HEREDOC = Pattern.compile("<<-?[ \\t]*['\"\\\\]?([\\w.-]+)['\"]?");

    /**
     * One program and its arguments, unquoted. A redirection is a word of its own: NUL and its sign.
     *
     * @param piped whether it reads the output of the call before
     * @param input its here-document, filled in when the line ends
     */
    public record Call(List<String> words, boolean piped, StringBuilder input) {}

    private record Heredoc(String end, StringBuilder into) {}

    /** An open quote or bracket, and for a substitution the call that it interrupts. */
    private record Nested(char opener, List<String> words, boolean piped) {}

    private final String text;
    private final List<Call> calls = new ArrayList<>();
    private final List<Heredoc> heredocs = new ArrayList<>();
    private final Deque<Nested> nesting = new ArrayDeque<>();
    private StringBuilder input = new StringBuilder();
    private List<String> words = new ArrayList<>();
    private @Nullable StringBuilder word;
    private boolean piped;
    private int at;

    private ShellLine(String text) {
        this.text = text;
    }

    /** Every call, those in substitutions too. Comments are left out. */
    public static List<Call> calls(String command) {
        var line = new ShellLine(command);
        while (line.at < command.length()) {
            line.step(command.charAt(line.at++));
        }
        while (!line.nesting.isEmpty()) {
            line.leave();
        }
        line.endCall(false);
        return line.calls;
    }

    private void step(char c) {
        boolean quoted = isInside('"');
        if (c == '\\') {
            escape(quoted);
        } else if (c == '"') {
            if (quoted) {
                nesting.pop();
            } else {
                nesting.push(new Nested('"', words, piped));
            }
            append("");
        } else if (c == '`') {
            if (isInside('`')) {
                leave();
            } else {
                enter('`');
            }
        } else if (c == '$' && text.startsWith("((", at)) {
            append(upTo(')')); // Arithmetic, where << is a shift.
            at += text.startsWith(")", at) ? 1 : 0;
        } else if (c == '$' && text.startsWith("(", at)) {
            at++;
            enter('(');
        } else if (quoted) {
            append(String.valueOf(c));
        } else {
            bare(c);
        }
    }

    private void bare(char c) {
        switch (c) {
            case '\'' -> append(upTo('\''));
            case ' ', '\t' -> endWord();
            case ';', '&' -> endCall(false);
            case '|' -> endCall(!text.startsWith("|", at) && !text.startsWith("|", at - 2));
            case '(' -> enter('(');
            case ')' -> leave();
            case '\n' -> newLine();
            case '<', '>' -> redirect(c);
            default -> {
                if (c == '#' && word == null) {
                    upTo('\n');
                    newLine();
                } else {
                    append(String.valueOf(c));
                }
            }
        }
    }

    private void escape(boolean quoted) {
        if (at < text.length()) {
            char next = text.charAt(at++);
            if (next != '\n') {
                append((quoted && "$`\"\\".indexOf(next) < 0 ? "\\" : "") + next);
            }
        }
    }

    private void redirect(char c) {
        endWord();
        var heredoc = HEREDOC.matcher(text).region(at - 1, text.length());
        if (text.startsWith("<<", at)) {
            at += 2;
        } else if (heredoc.lookingAt()) {
            heredocs.add(new Heredoc(heredoc.group(1), input));
            at = heredoc.end();
        } else {
            words.add("\0" + c);
            at += text.startsWith("&", at) ? 1 : 0;
        }
    }

    private void newLine() {
        endCall(false);
        for (var heredoc : heredocs) {
            while (at < text.length()) {
                String line = upTo('\n');
                if (line.strip().equals(heredoc.end())) {
                    break;
                }
                heredoc.into().append(line).append('\n');
            }
        }
        heredocs.clear();
    }

    private String upTo(char end) {
        int found = text.indexOf(end, at);
        String part = text.substring(at, found < 0 ? text.length() : found);
        at += part.length() + 1;
        return part;
    }

    private boolean isInside(char opener) {
        return !nesting.isEmpty() && nesting.peek().opener() == opener;
    }

    private void enter(char opener) {
        endWord();
        nesting.push(new Nested(opener, words, piped));
        words = new ArrayList<>();
        piped = false;
    }

    private void leave() {
        endCall(false);
        var outer = nesting.poll();
        if (outer != null) {
            words = outer.words();
            piped = outer.piped();
        }
    }

    private void append(String part) {
        word = word == null ? new StringBuilder(part) : word.append(part);
    }

    private void endWord() {
        if (word != null) {
            words.add(word.toString());
            word = null;
        }
    }

    private void endCall(boolean pipesOn) {
        endWord();
        if (!words.isEmpty()) {
            calls.add(new Call(words, piped, input));
            input = new StringBuilder();
            words = new ArrayList<>();
            piped = pipesOn;
        } else {
            piped |= pipesOn;
        }
    }
}
