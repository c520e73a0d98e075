package garage.server.mcp;

import static garage.core.Json.object;
import static garage.server.mcp.Argument.choice;
import static garage.server.mcp.Argument.flag;
import static garage.server.mcp.Argument.map;
import static garage.server.mcp.Argument.text;
import static garage.server.mcp.Argument.whole;

import garage.core.GarageException;
import garage.server.client.Client;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The tools for namespaces, workspaces, sessions and agents. Their names and arguments are the wire contract's. */
final class GlorpTools {
    private static final int LONGEST_WAIT_MS = 600_000;
    private static final Argument NAMESPACE = text("id", "The namespace's id.").required();
    private static final Argument SESSION = text("id", "The session's id.").required();
    private static final Argument AGENT = text("agentId", "The agent's id.").required();

    static final List<Tool> FOR_ADMINS = List.of(
            Tool.of("glorp_list_namespaces", "List the namespaces. Needs an admin key.", "GET /namespaces"),
            Tool.of("glorp_get_namespace", "Show a namespace. Needs an admin key.", "GET /namespaces/{id}", NAMESPACE),
            Tool.of(
                    "glorp_create_namespace",
                    "Create a namespace for a tenant. Needs an admin key.",
                    "POST /namespaces",
                    text("name", "A name for people.").required(),
                    text("slug", "What its id is made from. Default: the name.")),
            Tool.of(
                    "glorp_delete_namespace",
                    "Delete a namespace. Needs an admin key.",
                    "DELETE /namespaces/{id}?data={removeData}",
                    NAMESPACE,
                    flag("removeData", "Delete its data too.")),
            Tool.of(
                    "glorp_mint_namespace_key",
                    "Make an API key for a namespace. The key is shown only this once. Needs an admin key.",
                    "POST /namespaces/{id}/keys",
                    NAMESPACE,
                    text("name", "What the key is for.").required(),
                    text("scopes", "Of read and run. Default: both.").upTo(3)),
            Tool.of(
                    "glorp_list_namespace_keys",
                    "List a namespace's keys, without their secrets. Needs an admin key.",
                    "GET /namespaces/{id}/keys",
                    NAMESPACE));

    static final List<Tool> IN_A_NAMESPACE = List.of(
            Tool.of("glorp_list_workspaces", "List the workspaces.", "GET /workspaces"),
            Tool.of(
                    "glorp_create_workspace",
                    "Create a workspace: a folder that sessions can share.",
                    "POST /workspaces",
                    text("path", "A folder on the server. Default: a new one."),
                    text("name", "A name for people."),
                    text("template", "The template to fill it from."),
                    map("params", "The template's params, as strings.")),
            Tool.of(
                    "glorp_delete_workspace",
                    "Remove a workspace. Its files stay.",
                    "DELETE /workspaces/{id}?sessions={cascadeSessions}",
                    text("id", "The workspace's id.").required(),
                    flag("cascadeSessions", "Delete its sessions too.")),
            Tool.of("glorp_list_templates", "List the workspace templates and their params.", "GET /templates"),
            Tool.changing(
                    "glorp_run",
                    "Start a session on a prompt and wait for its answer. If it is still busy, ask glorp_session_result later.",
                    GlorpTools::run,
                    text("prompt", "What the agent is to do.").required(),
                    text("workspace", "A folder on the server. Default: a new one."),
                    text("workspaceId", "A workspace to work in."),
                    choice("permissionMode", "Default: auto.", "auto", "normal", "bypass"),
                    whole("waitMs", 0, LONGEST_WAIT_MS, "How long to wait; 0 returns at once. Default: 600000.")),
            Tool.of("glorp_list_sessions", "List the sessions.", "GET /sessions"),
            Tool.of("glorp_get_session", "Show a session's state and usage.", "GET /sessions/{id}", SESSION),
            Tool.of(
                    "glorp_send_message",
                    "Send a session a message.",
                    "POST /sessions/{id}/messages",
                    SESSION,
                    text("text", "The message.").required(),
                    flag("wait", "Wait up to two minutes for the answer.")),
            Tool.of(
                    "glorp_session_result",
                    "Show a session's latest answer, and whether it is busy.",
                    "GET /sessions/{id}/result",
                    SESSION),
            Tool.of("glorp_abort_session", "Stop a session's turn.", "POST /sessions/{id}/abort", SESSION),
            Tool.of(
                    "glorp_destroy_session",
                    "Delete a session.",
                    "DELETE /sessions/{id}?workspace={cleanupWorkspace}",
                    SESSION,
                    flag("cleanupWorkspace", "Delete its workspace's files too.")),
            Tool.of("glorp_list_agents", "List a session's agents.", "GET /sessions/{id}/agents", SESSION),
            Tool.of(
                    "glorp_add_agent",
                    "Add an agent to a session.",
                    "POST /sessions/{id}/agents",
                    SESSION,
                    text("role", "Such as planner or reviewer.").required(),
                    text("label", "A name for people.")),
            Tool.of(
                    "glorp_switch_agent",
                    "Choose the agent that answers a session's next messages.",
                    "POST /sessions/{id}/agents/{agentId}",
                    SESSION,
                    AGENT),
            Tool.of(
                    "glorp_remove_agent",
                    "Remove an agent from a session.",
                    "DELETE /sessions/{id}/agents/{agentId}",
                    SESSION,
                    AGENT));

    private GlorpTools() {}

    private static JsonNode run(Client api, ObjectNode values) {
        var wanted = object().put("permissionMode", "auto").setAll(values).remove(List.of("prompt", "waitMs"));
        String id = api.call("POST /sessions", wanted).path("id").asString();
        int wait = values.path("waitMs").asInt(LONGEST_WAIT_MS);
        var reply = object().put("session_id", id);
        try {
            api.call("POST /sessions/{id}/messages", object().put("id", id).set("text", values.get("prompt")));
            if (wait == 0) {
                return reply.put("status", "started");
            }
            api.call("GET /sessions/{id}/result?wait_ms=" + wait, object().put("id", id))
                    .forEachEntry(reply::set);
            return reply;
        } catch (GarageException e) {
            throw new GarageException(e.code(), e.getMessage() + " (in the new session " + id + ")");
        }
    }
}
