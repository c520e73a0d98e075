package garage.server.mcp;

import static garage.server.mcp.Argument.choice;
import static garage.server.mcp.Argument.map;
import static garage.server.mcp.Argument.text;
import static garage.server.mcp.Argument.whole;

import garage.server.client.Client;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The tools for tasks of any type. */
final class TaskTools {
    static final Argument TASK = text("task_id", "The task's id.").required();
    static final Argument BUDGET = map("budget", "Any of max_cost_usd, max_tokens, max_steps and max_minutes.");
    static final Argument CALLBACK = text("callback_url", "Gets a signed webhook when the task's status changes.");

    static final List<Tool> ALL = List.of(
            Tool.of("list_task_types", "List the types that submit_task takes, with their params.", "GET /tasks/types"),
            Tool.changing(
                    "submit_task",
                    "Start a task of some type, and return its id at once. Follow it with wait_task.",
                    TaskTools::submit,
                    text("type", "From list_task_types.").required(),
                    text("prompt", "What is to be done.").required(),
                    map("params", "The type's params."),
                    choice("permission_mode", "Default: bypass.", "bypass", "auto", "normal"),
                    BUDGET,
                    CALLBACK),
            Tool.of(
                    "get_task",
                    "Show all of a task: its status, result, files, open questions and usage.",
                    "GET /tasks/{task_id}?wait_ms={wait_ms}",
                    TASK,
                    whole("wait_ms", 0, 600_000, "How long to wait for it to end or ask. Default: 0.")),
            Tool.of(
                    "answer_task",
                    "Answer a task's open question.",
                    "POST /tasks/{task_id}/answers",
                    TASK,
                    text("question_id", "From the task's questions.").required(),
                    text("answer", "The text, an option's value, or yes or no.").required()),
            Tool.of("delete_task", "Delete a task, with its session and files.", "DELETE /tasks/{task_id}", TASK));

    private TaskTools() {}

    static JsonNode submit(Client api, ObjectNode values) {
        var input = values.deepCopy().retain("prompt", "params");
        return api.call("POST /tasks", values.remove(input.propertyNames()).set("input", input));
    }
}
