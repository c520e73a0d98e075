package garage.core.tool;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.files.Folder;
import garage.core.permission.Clearance;
import garage.core.permission.CommandRules;
import garage.core.sandbox.CommandResult;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

@About(
        "Run a bash command in the workspace, with no stdin. Each call is a new shell: cd and variables do not carry over, but files and running processes do.")
record Bash(
        String command,

        @About("What it does, in a few words, for the person who may have to approve it") @Nullable
        String description,

        @About("Default 120000, at most 600000") @JsonProperty("timeout_ms") @Nullable
        Integer timeoutMs,

        @About("Leave it running, as for a server, and get an id for its output") @Nullable
        Boolean background)
        implements Tool {
    /** Long enough to see a command fail at once, or a small server come up. */
    private static final Duration FIRST_LOOK = Duration.ofMillis(500);

    @Override
    public Clearance clearance(Folder workspace) {
        return CommandRules.clearance(command, workspace);
    }

    @Override
    public ToolOutput run(Workbench bench) throws InterruptedException {
        var sandbox = bench.sandbox();
        if (Boolean.TRUE.equals(background)) {
            String id = sandbox.startAndKeep(command);
            return Background.look(sandbox.kept(id), id, FIRST_LOOK);
        }
        return ended(sandbox.run(command, Duration.ofMillis(Toolbox.within(timeoutMs, 120_000, 1000, 600_000))));
    }

    static ToolOutput ended(CommandResult result) {
        String ending = result.stoppedBecause() == null
                ? "[exit code " + result.exitCode() + "]"
                : "[The command was killed: " + result.stoppedBecause() + ".]";
        return new ToolOutput(shown(result, ending), !result.succeeded(), List.of());
    }

    static String shown(CommandResult result, String ending) {
        var text = new StringBuilder(result.stdout());
        if (!result.stderr().isEmpty()) {
            onNewLine(text).append("[stderr]\n").append(result.stderr());
        }
        return onNewLine(text).append(ending).toString();
    }

    private static StringBuilder onNewLine(StringBuilder text) {
        return text.isEmpty() || text.charAt(text.length() - 1) == '\n' ? text : text.append('\n');
    }
}
