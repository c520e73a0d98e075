package garage.server.cli.verbs;

import garage.core.Text;
import garage.server.client.Terminal;
import garage.server.client.Watcher;
import tools.jackson.databind.JsonNode;

/** Tells a session's events to a person. On a terminal the agent's words appear as they are written. */
final class Transcript {
    private static final int RECENT_ENTRIES = 20;
    private static final int OUTPUT_LINES = 3;

    private final Terminal terminal;
    private final StringBuilder draft = new StringBuilder();
    private String lastDraft = "";

    Transcript(Terminal terminal) {
        this.terminal = terminal;
    }

    /** One entry of a history. */
    static void print(JsonNode turn, Terminal terminal) {
        String text = turn.path("text").asString("").strip();
        switch (turn.path("kind").asString("")) {
            case "user" -> terminal.result("> " + text.replace("\n", "\n> "));
            case "system" -> terminal.result("(" + text + ")");
            case "tool" -> {
                terminal.result(Watcher.describe(turn.path("tool")));
                printOutput(turn.path("tool"), terminal);
            }
            default -> terminal.result(text);
        }
    }

    void take(JsonNode event) {
        switch (event.path("type").asString("")) {
            case "session_hydrate" -> {
                var turns = event.path("turns");
                int skipped = Math.max(0, turns.size() - RECENT_ENTRIES);
                if (skipped > 0) {
                    terminal.note("(" + skipped + " earlier entries: see garage sessions history)");
                }
                turns.valueStream().skip(skipped).forEach(turn -> print(turn, terminal));
            }
            case "text_delta" -> {
                if (terminal.showsResults()) {
                    draft.append(event.path("text").asString(""));
                    terminal.fragment(event.path("text").asString(""));
                }
            }
            case "text_clear" -> {
                terminal.endLine();
                lastDraft = draft.toString().strip();
                draft.setLength(0);
            }
            case "turn" -> {
                if (!event.at("/turn/text").asString("").strip().equals(lastDraft)) {
                    print(event.path("turn"), terminal);
                }
                lastDraft = "";
            }
            case "tool_started" -> terminal.result(Watcher.describe(event.path("tool")));
            case "tool_finished" -> printOutput(event.path("tool"), terminal);
            case "error" ->
                terminal.note(("Error: " + event.path("message").asString("") + " "
                                + event.path("hint").asString(""))
                        .strip());
            case "model_retry", "model_fallback" ->
                terminal.note("Asking the model again: " + event.path("message").asString(""));
            case "compaction" -> {
                if (event.path("phase").asString("").equals("start")) {
                    terminal.note("Compacting the conversation");
                }
            }
            default -> {}
        }
    }

    private static void printOutput(JsonNode tool, Terminal terminal) {
        var lines = tool.path("output").asString("").strip().lines().toList();
        lines.stream().limit(OUTPUT_LINES).forEach(line -> terminal.result("  | " + Text.head(line, 160)));
        String status = tool.path("status").asString("");
        String rest = (lines.size() > OUTPUT_LINES ? lines.size() + " lines in all " : "")
                + (status.equals("error") || status.equals("aborted") ? "(" + status + ")" : "");
        if (!rest.isEmpty()) {
            terminal.result("  | … " + rest.strip());
        }
    }
}
