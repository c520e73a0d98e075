package garage.server.client;

import static garage.core.ErrorCode.UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import java.io.Console;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** Results go to stdout and progress to stderr. Any of it may be a model's words, so none can command a terminal or a CI runner. Thread-safe. */
public final class Terminal {
    private static final Pattern CONTROL =
            Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}&&[^\\n\\t]]");
    /** GitHub Actions skips blanks before {@code ::}, and obeys the older {@code ##[} anywhere in a line. */
    private static final Pattern RUNNER_COMMAND = Pattern.compile("(?m)^[\\t\\p{Z}\\p{Cf}]*+:(?=:)|##(?=(?:vso)?\\[)");

    private static final Pattern UNSAFE_IN_JSON = Pattern.compile("[^ -~\\n]|#(?=#)");

    /** Whoever was reading the results has stopped, as {@code head} does. */
    public static final class Closed extends RuntimeException {
        private Closed() {
            super(null, null, false, false);
        }
    }

    private final PrintStream out;
    private final PrintStream err;
    private final boolean showsResults;
    private final boolean live;
    private String status = "";
    private boolean midLine;

    /**
     * @param showsResults whether {@code out} is a terminal
     * @param live whether to keep a status line at the foot of {@code err}
     */
    public Terminal(OutputStream out, OutputStream err, boolean showsResults, boolean live) {
        this.out = new PrintStream(out, true, UTF_8);
        this.err = new PrintStream(err, true, UTF_8);
        this.showsResults = showsResults;
        this.live = live;
    }

    public static Terminal standard() {
        var environment = System.getenv();
        return new Terminal(
                System.out,
                System.err,
                isTerminal(1),
                isTerminal(2)
                        && !environment.containsKey("CI")
                        && !environment.getOrDefault("TERM", "dumb").equals("dumb"));
    }

    /** {@code System.console()} speaks only for stdin and stdout together. */
    public static boolean isTerminal(int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString()
                    .matches("/dev/(pts/|tty|console).*");
        } catch (IOException e) { // No /proc, so not Linux.
            return Optional.ofNullable(System.console())
                    .filter(Console::isTerminal)
                    .isPresent();
        }
    }

    /** For what a person is to approve, where nothing may go unseen. */
    public static String visible(String text) {
        return CONTROL.matcher(text).replaceAll("\uFFFD");
    }

    public static String harmless(String text) {
        return RUNNER_COMMAND.matcher(CONTROL.matcher(text).replaceAll("")).replaceAll("$0 ");
    }

    /** On one line, and short. */
    public static String brief(String text) {
        return Text.head(Text.oneLine(text), 160);
    }

    public boolean showsResults() {
        return showsResults;
    }

    boolean isLive() {
        return live;
    }

    public void result(String text) {
        print(out, harmless(text));
    }

    /** Part of a line, for a terminal only: a runner's command could be split over two of them. */
    public synchronized void fragment(String text) {
        String shown = CONTROL.matcher(text).replaceAll("");
        if (showsResults && !shown.isEmpty()) {
            out.print(shown);
            midLine = !shown.endsWith("\n");
        }
    }

    public synchronized void endLine() {
        if (midLine) {
            out.println();
            midLine = false;
        }
    }

    /** As they are, so never for a terminal. */
    synchronized void bytes(byte[] bytes, int count) {
        out.write(bytes, 0, count);
        requireReader();
    }

    /** One line. */
    public void json(Object value) {
        print(out, asJson(value));
    }

    /** Nothing is dropped from it: what could do harm is escaped. */
    public static String asJson(Object value) {
        return escaped(Json.text(value));
    }

    public static String escaped(String json) {
        return UNSAFE_IN_JSON
                .matcher(json)
                .replaceAll(found ->
                        found.group().chars().mapToObj("\\\\u%04x"::formatted).reduce("", String::concat));
    }

    public void requireReader() {
        if (out.checkError()) {
            throw new Closed();
        }
    }

    /** The status line if there is one, and otherwise a note. */
    void progress(String text) {
        if (live) {
            status(text);
        } else {
            note(text);
        }
    }

    /** The one line with which a command gives up. */
    public void complain(GarageException refusal) {
        status("");
        note("garage: " + refusal.getMessage() + (refusal.code() == UNAUTHORIZED ? "; check GLORP_API_KEY" : ""));
    }

    public void note(String text) {
        print(err, harmless(text));
    }

    /** Shown only on a terminal, where it replaces the last one. Empty for none. */
    public synchronized void status(String text) {
        if (!text.isEmpty() || !status.isEmpty()) {
            status = harmless(Text.head(text.replace('\n', ' '), 72));
            draw(status);
        }
    }

    private synchronized void print(PrintStream stream, String text) {
        endLine();
        if (status.isEmpty()) {
            stream.println(text);
        } else {
            draw("");
            stream.println(text);
            draw(status);
        }
    }

    private void draw(String line) {
        if (live) {
            err.print("\r\033[K" + line);
            err.flush();
        }
    }
}
