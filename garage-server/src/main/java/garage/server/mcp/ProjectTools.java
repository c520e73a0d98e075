package garage.server.mcp;

import static garage.server.mcp.Argument.flag;
import static garage.server.mcp.Argument.text;
import static garage.server.mcp.Argument.whole;

import garage.server.client.Client;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The tools that watch a project and add to its queue. Its policy, rules, powers and needs are the person's, so none changes them. */
final class ProjectTools {
    private static final String P = "/workspaces/{project}";
    private static final Argument PROJECT =
            text("project", "A workspace's id, from glorp_list_workspaces.").required();

    static final List<Tool> ALL = List.of(
            Tool.reading(
                    "seat_status",
                    "Show a project's seat: its powers, its latest lines, and its open needs, which are for the person to answer.",
                    ProjectTools::seat,
                    PROJECT),
            Tool.of(
                    "list_queue",
                    "List a project's queue, in the order in which it is handed out.",
                    "GET " + P + "/queue",
                    PROJECT),
            Tool.of(
                    "add_queue_item",
                    "Add work to a project's queue, which wakes its seat.",
                    "POST " + P + "/queue",
                    PROJECT,
                    text("title", "What is to be done, in a line.").required(),
                    text("detail", "All that a worker needs to know."),
                    text("proofCommand", "A command that passes, offline, only once it is done."),
                    flag("allowTestChanges", "Set it if the work is meant to change existing tests."),
                    text("proof", "In words, what would show that it is done."),
                    whole("weight", 0, 10, "The heaviest goes first. Default: 0.")),
            Tool.of(
                    "list_workers",
                    "List a project's workers and other sessions, with their states.",
                    "GET " + P + "/workers",
                    PROJECT),
            Tool.of(
                    "read_worker",
                    "Show a worker's verdict and last words. For its diff, give its sessionId to task_details.",
                    "GET " + P + "/workers/{name}",
                    PROJECT,
                    text("name", "From list_workers.").required()),
            Tool.reading(
                    "list_reports",
                    "List the workers' reports, newest first. They stay unread for the seat.",
                    (api, values) -> api.call(
                            "GET " + P + "/seat/reports?limit="
                                    + values.path("limit").asInt(20),
                            values),
                    PROJECT,
                    whole("limit", 1, 200, "Default: 20.")));

    private ProjectTools() {}

    private static JsonNode seat(Client api, ObjectNode values) {
        var seat = (ObjectNode) api.call("GET " + P + "/seat", values);
        var needs = api.call("GET " + P + "/seat/needs", values).withArrayProperty("needs");
        return seat.without("already").set("needs", needs.removeIf(need -> need.hasNonNull("doneAt")));
    }
}
