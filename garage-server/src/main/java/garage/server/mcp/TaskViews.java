package garage.server.mcp;

import static garage.core.Json.object;

import garage.core.Json;
import garage.core.Text;
import garage.server.client.Task;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The views of a task that spare a supervisor's context. What the API lacks is left out. */
record TaskViews(Task task) {
    ObjectNode fields(String... names) {
        return pick(task.data(), names);
    }

    JsonNode named(String name) {
        if (name.equals("status")) {
            return status();
        }
        if (!task.isSettled()) {
            return fields("task_id", "status", "terminal").put("message", "There is no result yet. Call wait_task.");
        }
        return !task.isDelegation() ? task.json() : name.equals("brief") ? brief() : withNews(task.data());
    }

    ObjectNode row() {
        return fields("task_id", "status", "verdict", "repo", "mode", "profile", "branch", "worktree_removed")
                .setAll(pick(task.json(), "created_at"))
                .setAll(pick(task.data().path("timings"), "finished_at"))
                .set("task", task.json().path("title"));
    }

    ObjectNode status() {
        return withNews(fields(
                        "task_id", "status", "terminal", "repo", "mode", "profile", "verdict", "activity", "handoff"))
                .put("parked", task.isAsking())
                .setAll(pick(task.json(), "progress", "created_at", "updated_at"));
    }

    private ObjectNode brief() {
        var data = task.data();
        var brief = fields(
                "task_id",
                "status",
                "verdict",
                "message",
                "evidence_summary",
                "mode",
                "profile",
                "diffstat",
                "branch",
                "changed_test_files");
        if (data.hasNonNull("evidence")) {
            var evidence = brief.putObject("evidence");
            data.get("evidence")
                    .forEachEntry((name, value) ->
                            evidence.set(name, value.isArray() ? first(10, value.valueStream()) : value));
        }
        if (data.hasNonNull("summary")) {
            brief.put("summary", Text.head(task.text("/summary"), 299));
        }
        if (data.has("files_changed")) {
            brief.set("files", first(20, data.get("files_changed").valueStream().map(file -> file.path("path"))));
        }
        if (data.has("test_results")) {
            brief.set(
                    "tests", pick(data.get("test_results"), "executed", "reason", "passed", "counts", "failing_tests"));
        }
        if (data.has("remaining_concerns")) {
            brief.set("concerns", first(5, data.get("remaining_concerns").valueStream()));
        }
        if (data.hasNonNull("handoff")) {
            brief.set(
                    "next",
                    pick(data.get("handoff"), "state", "owner").put("action", task.text("/handoff/next_action")));
        }
        return withNews(brief.setAll(pick(task.json(), "usage")));
    }

    /** Adds what no view may hide: why it failed, and what it asks. */
    private ObjectNode withNews(JsonNode view) {
        var whole = object();
        view.forEachEntry(whole::set);
        if (task.json().hasNonNull("error")) {
            whole.set("error", task.json().get("error"));
        }
        return task.isAsking() ? whole.setAll(pick(task.json(), "questions")) : whole;
    }

    private static JsonNode first(int most, Stream<JsonNode> items) {
        return Json.tree(items.limit(most).toList());
    }

    private static ObjectNode pick(JsonNode from, String... names) {
        var picked = object();
        Stream.of(names).filter(from::has).forEach(name -> picked.set(name, from.get(name)));
        return picked;
    }
}
