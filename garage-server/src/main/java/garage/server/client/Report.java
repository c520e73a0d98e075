package garage.server.client;

import static java.util.stream.Collectors.joining;

import garage.core.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** What a delegation came to, for a person and for a script. */
public record Report(Task task) {
    /** For a success whose patch was to be applied, and was not. */
    public static final int NOT_APPLIED = 11;

    private static final int MAX_LISTED_NAMES = 10;

    public int exitCode() {
        return switch (task.text("/verdict")) {
            case "success" -> 0;
            case "tests_failed" -> 2;
            case "success_untested" -> 3;
            case "no_changes" -> 4;
            case "blocked" -> 5;
            case "worker_error" -> 6;
            case "timeout" -> 7;
            case "stalled" -> 8;
            case "cancelled" -> 9;
            case "integrity_violation" -> 10;
            case "tests_modified" -> 12;
            case "environment_error" -> 13;
            default -> 1;
        };
    }

    /** Whether the cause of the verdict is in the set-up or test logs. */
    public boolean needsLogs() {
        return Set.of("tests_failed", "tests_modified", "environment_error").contains(task.text("/verdict"))
                || task.data().at("/test_results/timed_out").asBoolean(false);
    }

    public boolean hasPatch() {
        return task.data().path("diff_bytes").asLong(0) > 0;
    }

    /** The task's {@code result.data}, with its whole spend and its error. */
    public ObjectNode json() {
        var json = Json.object();
        task.data().properties().forEach(field -> json.set(field.getKey(), field.getValue()));
        json.set("cost_usd", task.json().path("usage").get("cost_usd"));
        json.set("cost_known", task.json().path("usage").get("cost_known"));
        json.set("error", task.json().get("error"));
        return json;
    }

    /** For a person to read. */
    public String describe() {
        var lines = new ArrayList<String>();
        add(lines, "Verdict", task.text("/verdict"));
        boolean hasErrors = !task.data().path("errors").isEmpty();
        add(lines, "Reason", hasErrors ? "" : task.text("/message"));
        add(lines, "Summary", task.text("/summary"));
        if (!task.text("/verdict").equals("environment_error")) {
            add(lines, "Changes", task.text("/diffstat"));
            add(lines, "Tests", tests());
        }
        add(lines, "Results", task.text("/evidence_summary"));
        add(lines, "Fixed", listNames("/evidence/fixed"));
        add(lines, "Broken", listNames("/evidence/broken"));
        add(lines, "Removed", listNames("/evidence/removed"));
        add(lines, "Omitted", listNames("/omitted_files"));
        task.data()
                .path("changed_test_files")
                .forEach(file -> add(lines, "Note", "it changed the test file " + file.asString("")));
        task.data().path("remaining_concerns").forEach(concern -> add(lines, "Concern", concern.asString("")));
        add(lines, "Needs", task.data().at("/worker_reported/needs").asString(""));
        task.data().path("errors").forEach(error -> add(lines, "Error", error.asString("")));
        if (!hasErrors) {
            add(lines, "Error", task.json().path("error").asString(""));
        }
        for (var attempt : task.data().path("attempts")) {
            add(
                    lines,
                    "Attempt",
                    attempt.path("task_id").asString("") + " "
                            + attempt.path("verdict").asString("")
                            + (attempt.path("chosen").asBoolean(false) ? " (chosen)" : ""));
        }
        add(lines, "Model", task.text("/worker_model"));
        add(lines, "Cost", cost());
        return String.join("\n", lines);
    }

    String cost() {
        var usage = task.json().path("usage");
        String tokens = usage.path("tokens_total").asLong(0) + " tokens";
        return usage.path("cost_known").asBoolean(false)
                ? String.format(
                        Locale.ROOT, "$%.4f for %s", usage.path("cost_usd").asDouble(0), tokens)
                : tokens + ", price unknown";
    }

    private String listNames(String pointer) {
        var names = task.data().at(pointer);
        return names.valueStream()
                        .limit(MAX_LISTED_NAMES)
                        .map(name -> name.asString(""))
                        .collect(joining("\n"))
                + (names.size() > MAX_LISTED_NAMES ? "\n…" : "");
    }

    private String tests() {
        var tests = task.data().path("test_results");
        if (!tests.path("executed").asBoolean(false)) {
            return tests.isObject() ? "not run: " + tests.path("reason").asString("") : "";
        }
        String command = tests.path("command").asString("");
        return tests.path("passed").asBoolean(false)
                ? "passed: " + command
                : (tests.path("timed_out").asBoolean(false) ? "timed out: " : "failed: ") + command + "\n"
                        + tests.path("tail").asString("");
    }

    /** Further lines are indented, so that a worker's words cannot pass for a verdict. */
    private static void add(List<String> lines, String label, String text) {
        if (!text.isBlank()) {
            lines.add("%-9s%s".formatted(label + ":", text.strip().replace("\n", "\n" + " ".repeat(9))));
        }
    }
}
