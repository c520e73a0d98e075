package garage.core.sandbox;

import org.jspecify.annotations.Nullable;

/** @param stoppedBecause why the command was cut short, or null if it exited by itself */
public record CommandResult(
        String stdout,
        String stderr,
        int exitCode,
        @Nullable String stoppedBecause) {
    public boolean succeeded() {
        return exitCode == 0 && stoppedBecause == null;
    }

    CommandResult withNotes(String notes) {
        return notes.isEmpty()
                ? this
                : new CommandResult(
                        stdout,
                        stderr + (stderr.isEmpty() || stderr.endsWith("\n") ? "" : "\n") + notes,
                        exitCode,
                        stoppedBecause);
    }
}
