package garage.server.mcp;

import static garage.core.Json.object;
import static garage.server.mcp.Argument.choice;
import static garage.server.mcp.Argument.map;
import static garage.server.mcp.Argument.text;
import static garage.server.mcp.Argument.whole;

import garage.core.Countdown;
import garage.server.client.Client;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The tools for named agents and their jobs. None answers a card, since one may ask for a secret. */
final class CrewTools {

    private static final long POLL_MS = 2000;
    private static final Argument AGENT =
            text("agent", "The agent's name or id.").required();
    private static final Argument WAIT =
            whole("max_wait_s", 0, 55, "How long to wait; 0 returns at once. Default: 45.");

    static final List<Tool> ALL = List.of(
            Tool.of(
                    "list_named_agents",
                    "List the named agents, which last and remember, and whether each is busy or asking its user.",
                    "GET /agents"),
            Tool.changing(
                    "message_agent",
                    "Send a named agent a message and wait for its answer. If it is still busy, call wait_agent.",
                    CrewTools::message,
                    AGENT,
                    text("text", "The message. Never a password or token.").required(),
                    WAIT),
            Tool.reading(
                    "wait_agent",
                    "Wait for a named agent to stop or ask, and show its latest answer. Its questions are for the person to answer.",
                    (api, values) ->
                            await(api, api.call("GET /agents/{agent}", values).path("sessionId"), values),
                    AGENT,
                    WAIT),
            Tool.changing(
                    "submit_job",
                    "Ask named agents for a decision, read-only and offline. Follow it with get_job. The same key and goal give the same job.",
                    (api, values) -> api.call("POST /jobs", values.withObjectProperty("job")),
                    map(
                                    "job",
                                    "A job file: schema_version (1), job_id, idempotency_key, goal, done_when, seats (1 to 6 agents), and optionally sources and deadline.")
                            .required()),
            Tool.reading(
                    "get_job",
                    "Wait for a job to end or ask. Its packet has the status and the recommendation.",
                    (api, values) -> api.call(
                            "GET /jobs/{job_id}?wait_ms="
                                    + TaskWait.patience(values).toMillis(),
                            values),
                    text("job_id", "The job's id.").required(),
                    WAIT),
            Tool.of(
                    "search_transcripts",
                    "Find text in what users and agents have said in any session, latest first.",
                    "GET /search?q={query}&agent={agent}&session={session_id}&role={role}&limit={limit}",
                    text("query", "Three characters or more, matched as they stand in any letter case.")
                            .required(),
                    text("agent", "Only in this named agent's session."),
                    text("session_id", "Or only in this one."),
                    choice("role", "Only what this side said.", "user", "assistant"),
                    whole("limit", 1, 500, "Default: 50.")),
            Tool.of(
                    "get_digest",
                    "Sum up the namespace: its agents, automations, listeners and usage, with none of their text.",
                    "GET /digest"));

    private CrewTools() {}

    private static JsonNode message(Client api, ObjectNode values) {
        var accepted =
                api.call("POST /agents/{agent}/messages", values.deepCopy().retain("agent", "text"));
        return await(api, accepted.path("session_id"), values);
    }

    /** A poll of the result does not end at a question, so it is cut short to look for one. */
    private static JsonNode await(Client api, JsonNode id, ObjectNode values) {
        var session = object().set("session_id", id);
        var time = new Countdown(TaskWait.patience(values));
        long pollMs = 0;
        while (true) {
            var result = (ObjectNode) api.call("GET /sessions/{session_id}/result?wait_ms=" + pollMs, session);
            if (!result.path("busy").asBoolean(false)) {
                return session.setAll(result);
            }
            var questions =
                    api.call("GET /sessions/{session_id}/slots", session).path("slots");
            pollMs = Math.min(POLL_MS, time.left().toMillis());
            if (!questions.isEmpty() || pollMs <= 0) { // Its text would be an earlier message's answer.
                return session.setAll(result.retain("status", "busy")).set("questions", questions);
            }
        }
    }
}
