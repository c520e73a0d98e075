package garage.server.client;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import java.io.BufferedReader;
import java.io.IOException;

/**
 * Whether the terminal on stdin shows what is typed. {@code Console.readPassword} cannot hide a read that is already
 * waiting, and there is no console once stdout is redirected.
 */
public final class Echo {
    private static final Thread RESTORE = Thread.ofPlatform().unstarted(() -> stty("echo"));

    private Echo() {}

    /** Until {@link #on}, or the end of the process. It does nothing to a pipe. */
    public static void off() {
        if (Terminal.isTerminal(0)) {
            Runtime.getRuntime().addShutdownHook(RESTORE);
            if (!stty("-echo")) {
                throw GarageException.invalid("stty could not hide what is typed. Give the secret through a pipe");
            }
        }
    }

    public static void on() {
        if (Runtime.getRuntime().removeShutdownHook(RESTORE)) {
            stty("echo");
        }
    }

    /** A line, with any that were pasted along with it, which must not be left for whoever reads next. */
    public static String withPaste(String line, BufferedReader in) throws IOException {
        var all = new StringBuilder(line);
        while (Terminal.isTerminal(0) && in.ready()) {
            all.append('\n').append(requireNonNullElse(in.readLine(), ""));
        }
        return all.toString();
    }

    private static boolean stty(String setting) {
        try {
            return new ProcessBuilder("stty", setting)
                            .redirectInput(ProcessBuilder.Redirect.INHERIT)
                            .start()
                            .onExit()
                            .join()
                            .exitValue()
                    == 0;
        } catch (IOException e) {
            return false;
        }
    }
}
