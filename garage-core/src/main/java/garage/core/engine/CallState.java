package garage.core.engine;

import static java.util.stream.Collectors.joining;

import garage.core.Json;
import garage.core.Text;
import garage.core.engine.AcpSession.Call;
import garage.core.engine.AcpSession.Kind;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One tool call, put together from the pieces in which an engine tells of it. */
final class CallState {
    private static final int MAX_OUTPUT = 64 * 1024;
    private static final int MAX_PATHS = 1000;
    /** The names that an {@code Edit} rule covers. A tool that changes files under another name is reported as edit. */
    private static final List<String> EDITING_TOOLS = List.of("edit", "write", "apply_patch");

    private final String id;
    private final ObjectNode input = Json.object();
    private String name = "";
    private Kind kind = Kind.OTHER;
    private List<String> paths = List.of();
    private String output = "";
    private long size;

    CallState(String id) {
        this.id = id;
    }

    void add(JsonNode piece) {
        if (name.isEmpty()) {
            // Only the first title can be a tool's name: later ones describe the call.
            name = Stream.of("/name", "/_meta/claudeCode/toolName", "/title")
                    .map(pointer -> piece.at(pointer).asString(""))
                    .filter(word -> word.matches("[\\w-]{1,64}"))
                    .findFirst()
                    .orElse("?")
                    .toLowerCase(Locale.ROOT);
        }
        var told = Json.constant(Kind.class, piece.path("kind").asString("")).orElse(Kind.OTHER);
        kind = told == Kind.OTHER ? kind : told;
        if (piece.path("rawInput") instanceof ObjectNode more) {
            input.setAll(more);
        }
        var located = Stream.concat(
                        piece.path("locations").valueStream(),
                        piece.path("content").valueStream())
                .map(location -> location.path("path").asString(""))
                .filter(path -> !path.isEmpty());
        paths = Stream.concat(paths.stream(), located)
                .distinct()
                .limit(MAX_PATHS)
                .toList();
        String shown = outputOf(piece);
        if (!shown.isEmpty()) {
            output = Text.ends(shown, MAX_OUTPUT);
        } else if (piece.at("/_meta/terminal_output_delta/data").isString()) { // Codex tells it no other way.
            output = Text.tail(
                    output + piece.at("/_meta/terminal_output_delta/data").asString(), MAX_OUTPUT);
        }
        size = input.toString().length()
                + paths.stream().mapToLong(String::length).sum();
    }

    boolean hasInput() {
        return !input.isEmpty() || !paths.isEmpty();
    }

    /** In characters, of what has no bound of its own. */
    long size() {
        return size;
    }

    String output() {
        return Text.wellFormed(output);
    }

    Call call() {
        var shown = input.deepCopy();
        if (kind == Kind.EXECUTE) {
            if (input.path("command").isArray()) {
                shown.put("command", commandLine(input.path("command")));
            }
            return new Call(id, "bash", kind, shown);
        }
        var allPaths = Stream.of(
                        Stream.of("path", "filePath", "file_path", "filepath")
                                .map(field -> input.path(field).asString("")),
                        paths.stream(),
                        kind.changesFiles() ? EditTargets.findPaths(input) : Stream.<String>empty())
                .flatMap(Function.identity())
                .filter(path -> !path.isEmpty())
                .distinct()
                .limit(MAX_PATHS)
                .toList();
        if (kind.changesFiles() && allPaths.size() == MAX_PATHS) {
            shown.remove(
                    List.of("path", "paths")); // The list is incomplete, so the rules treat the targets as unknown.
        } else if (!allPaths.isEmpty()) {
            shown.put("path", allPaths.getFirst());
            if (allPaths.size() > 1) {
                shown.set("paths", Json.tree(allPaths));
            }
        }
        if (kind.changesFiles() && !EDITING_TOOLS.contains(name)) {
            return new Call(id, "edit", kind, shown);
        }
        return new Call(id, name.equals("?") ? Json.name(kind) : name, kind, shown);
    }

    private static String commandLine(JsonNode words) {
        return words.valueStream()
                .map(word -> word.asString(""))
                .map(word -> word.matches("[\\w./:@-]+") ? word : Text.shellWord(word))
                .collect(joining(" "));
    }

    private static String outputOf(JsonNode piece) {
        String content = piece.path("content")
                .valueStream()
                .map(block -> block.at("/content/text").asString(""))
                .filter(text -> !text.isEmpty())
                .collect(joining("\n"));
        // The raw output comes first, since content is dressed up in Markdown for an editor.
        return Stream.concat(
                        Stream.of("", "/output", "/formatted_output", "/error")
                                .map(pointer -> piece.at("/rawOutput" + pointer).asString("")),
                        Stream.of(content))
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse("");
    }
}
