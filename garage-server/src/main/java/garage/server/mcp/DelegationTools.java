package garage.server.mcp;

import static garage.core.Json.object;
import static garage.server.mcp.Argument.choice;
import static garage.server.mcp.Argument.flag;
import static garage.server.mcp.Argument.map;
import static garage.server.mcp.Argument.number;
import static garage.server.mcp.Argument.text;
import static garage.server.mcp.Argument.whole;
import static garage.server.mcp.TaskTools.TASK;

import garage.core.GarageException;
import garage.server.client.Client;
import garage.server.client.Delegation;
import garage.server.client.Task;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The tools with which a supervising agent hands out coding work and judges what comes back. */
final class DelegationTools {
    private static final Argument REPO = text("repo", "A name from list_repos.");
    private static final Argument WORK =
            text("task", "The whole job, in at most 20000 characters. The worker sees only this and the repo.");
    private static final Argument PROFILE = text("profile", "A name from list_models.");

    private static final List<Argument> OPTIONS = List.of(
            PROFILE,
            text("test_command", "One that the repo allows. Default: the repo's own."),
            text("base_ref", "The branch, tag or commit to start from. Default: the repo's."),
            number("timeout_minutes", "The limit for each run of the worker."),
            number("stall_minutes", "How long the worker may be silent."),
            number("test_timeout_minutes", "The limit for each run of the tests."),
            flag("allow_test_changes", "Set it if the job is meant to change behaviour, and so existing tests."),
            text("known_failures", "Names of tests to disregard.").upTo(1000),
            flag("allow_installs", "Let the worker add or upgrade dependencies."),
            flag("baseline", "False skips the run of the tests before the work."),
            choice("mode", "Default: implement.", "implement", "review"),
            text("review_task_id", "In review mode: the finished task whose patch is to be reviewed."),
            text("preset", "A template that sets up the workspace."),
            choice("size", "Chooses the profile, if none is given.", "small", "medium", "large"),
            whole("auto_fix_rounds", 0, 3, "How often to send failing tests back to the worker."),
            flag("escalate", "Try a stronger profile if it still fails."),
            text("escalate_to", "That profile."),
            flag("auto_review", "Have a second worker review the patch."),
            whole("attempts", 1, 8, "Run this many workers and keep the best patch."),
            text("profiles", "The profiles for the attempts.").upTo(8),
            TaskTools.BUDGET,
            TaskTools.CALLBACK);

    private static final List<Argument> DELEGATION = withOptions(REPO.required(), WORK.required());

    static final List<Tool> ALL = List.of(
            Tool.of(
                    "list_repos",
                    "List the repos that work can be delegated in, and their test commands.",
                    "GET /repos"),
            Tool.reading(
                    "list_models", "List the model profiles that workers can run on.", (api, _) -> Reports.models(api)),
            new Tool(
                    "delegate_task",
                    "Give a coding job to a sandboxed worker in a private checkout, and return at once. The server runs the tests and gives the verdict.",
                    false,
                    (api, values) -> started(api, submit(api, values)),
                    DELEGATION),
            Tool.changing(
                    "delegate_tasks",
                    "Delegate several jobs. One that is refused does not stop the others.",
                    DelegationTools::submitAll,
                    map("tasks", "Each as for delegate_task.")
                            .with(withOptions(REPO, WORK))
                            .upTo(10)
                            .required(),
                    map("defaults", "Arguments for the tasks that lack them.")),
            Tool.reading(
                    "wait_task",
                    "Wait for tasks of any type to end or to need an answer. If `done` is false, call it again.",
                    TaskWait::run,
                    text("task_id", "One task."),
                    text("task_ids", "Or several.").upTo(20),
                    choice("mode", "Which of several to wait for. Default: any.", "any", "all"),
                    whole("max_wait_s", 0, 55, "Default: 45."),
                    choice("view", "Default: brief.", "brief", "full", "status")),
            Tool.reading(
                    "task_status",
                    "Show how far a task is, without waiting.",
                    (api, values) -> views(api, id(values)).status(),
                    TASK),
            Tool.reading(
                    "task_result",
                    "Show a task's result. Go by `verdict`: a task whose tests failed is still `completed`.",
                    (api, values) ->
                            views(api, id(values)).named(values.path("view").asString("full")),
                    TASK,
                    choice("view", "Default: full.", "full", "brief")),
            Tool.of(
                    "task_details",
                    "Read a page of a delegation's patch or logs.",
                    "GET /tasks/{task_id}/details?kind={kind}&offset={offset}&max_bytes={max_bytes}",
                    TASK,
                    choice(
                            "kind",
                            "Default: activity.",
                            "activity",
                            "diff",
                            "test_log",
                            "setup_log",
                            "baseline_log",
                            "original_test_log",
                            "final_message",
                            "raw_events",
                            "stderr"),
                    whole("offset", 0, Integer.MAX_VALUE, "The last page's next_offset."),
                    whole("max_bytes", 1024, 65_536, "Default: 16384.")),
            Tool.changing(
                    "continue_task",
                    "Send a finished task more instructions. It keeps its files and its conversation.",
                    (api, values) -> {
                        api.call("POST /tasks/{task_id}/messages", values.set("text", values.remove("instructions")));
                        return started(api, id(values));
                    },
                    TASK,
                    text("instructions", "What to do next.").required(),
                    PROFILE),
            Tool.changing(
                    "approve_task",
                    "Decide on what a parked delegation asks for. Rejecting with no instructions cancels it. The sandbox stays as it is.",
                    DelegationTools::decide,
                    TASK,
                    choice("decision", "The answer.", "approve", "reject").required(),
                    text("instructions", "What the worker is to do now.")),
            Tool.changing(
                    "update_handoff",
                    "Record who must do what next for a delegation. The states needs_approval and needs_input park it.",
                    (api, values) -> new TaskViews(new Task(api.call("POST /tasks/{task_id}/handoff", values)))
                            .fields("task_id", "status", "handoff"),
                    TASK,
                    choice(
                            "state",
                            "Where it stands.",
                            "done",
                            "needs_review",
                            "needs_fix",
                            "retryable",
                            "needs_approval",
                            "needs_input",
                            "blocked",
                            "closed"),
                    text("owner", "Such as supervisor or human."),
                    text("next_action", "What the owner is to do."),
                    text("note", "Anything else that they should know.")),
            Tool.changing(
                    "cancel_task",
                    "Stop a task. Its files stay.",
                    (api, values) -> new TaskViews(new Task(api.call("POST /tasks/{task_id}/cancel", values)))
                            .fields("task_id", "status"),
                    TASK),
            Tool.of(
                    "cleanup_task",
                    "Remove a finished delegation's checkout. Its patch is kept.",
                    "POST /tasks/{task_id}/cleanup",
                    TASK,
                    flag(
                            "discard_unmerged_changes",
                            "Go ahead though its changes are not in the repo's default branch.")),
            Tool.reading(
                    "list_tasks",
                    "List delegations, newest first.",
                    Reports::tasks,
                    choice(
                            "status",
                            "A status, or a group of them.",
                            "active",
                            "terminal",
                            "parked",
                            "needs_attention",
                            "queued",
                            "running",
                            "testing",
                            "needs_approval",
                            "completed",
                            "failed",
                            "timeout",
                            "stalled",
                            "cancelled"),
                    REPO,
                    text("owner", "The handoff's owner."),
                    text("type", "List tasks of this type instead."),
                    whole("limit", 1, 200, "Default: 20.")),
            Tool.reading(
                    "usage_report",
                    "Sum the tokens and cost of recent delegations, by profile and by day.",
                    Reports::usage,
                    whole("days", 1, 3650, "Default: 30."),
                    PROFILE,
                    REPO));

    private DelegationTools() {}

    private static List<Argument> withOptions(Argument repo, Argument work) {
        return Stream.concat(Stream.of(repo, work), OPTIONS.stream()).toList();
    }

    private static String id(JsonNode values) {
        return values.path("task_id").asString();
    }

    private static TaskViews views(Client api, String id) {
        return new TaskViews(Task.read(api, id, 0));
    }

    private static String submit(Client api, ObjectNode values) {
        var task = values.deepCopy().retain("budget", "callback_url");
        values.remove(task.propertyNames());
        task.put("type", "delegate").set("prompt", values.remove("task")).set("params", values);
        return TaskTools.submit(api, task).path("id").asString();
    }

    private static JsonNode submitAll(Client api, ObjectNode values) {
        var reply = object();
        var ids = reply.putArray("task_ids");
        var results = reply.putArray("results");
        for (var task : values.get("tasks")) {
            var result = object().put("index", results.size());
            try {
                var merged = values.withObjectProperty("defaults").deepCopy();
                task.forEachEntry((name, value) -> merged.set(name, value.isNull() ? merged.get(name) : value));
                String id = submit(api, Argument.checked(DELEGATION, merged));
                ids.add(id);
                results.add(result.put("ok", true).put("task_id", id));
            } catch (GarageException e) {
                results.add(result.put("ok", false).put("error", Tool.describe(e)));
            }
        }
        return reply.put("created", ids.size()).put("failed", results.size() - ids.size());
    }

    private static JsonNode decide(Client api, ObjectNode values) {
        boolean approved = values.get("decision").asString().equals("approve");
        String instructions = values.path("instructions").asString("");
        api.call(
                "POST /tasks/{task_id}/answers",
                object().put("task_id", id(values))
                        .put("question_id", "handoff")
                        .set("answer", Delegation.decision(approved, instructions)));
        return started(api, id(values));
    }

    private static JsonNode started(Client api, String id) {
        var reply = object().put("task_id", id);
        try {
            reply.setAll(
                    views(api, id).fields("status", "repo", "mode", "profile", "branch", "base_ref", "base_commit"));
        } catch (GarageException e) {
            // The work has begun, and a caller that saw an error would ask for it again.
        }
        return reply.put("next_step", "Call wait_task with this task_id.");
    }
}
