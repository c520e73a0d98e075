package garage.server.mcp;

import static garage.core.Json.object;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Text;
import garage.server.client.Client;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Answers MCP messages of both generations, each by itself and with no state. The SDK has a separate server for each
 * generation, with transports of its own, and neither can share an endpoint or a pipe with the other.
 */
public final class Dispatcher {
    public static final int MAX_MESSAGE_BYTES = 4 << 20;

    /** @param body null where the message needs no answer */
    public record Answer(int status, @Nullable JsonNode body) {}

    static final int INVALID_REQUEST = -32600;
    private static final int PARSE_ERROR = -32700;
    private static final int NO_SUCH_METHOD = -32601;
    private static final int INVALID_PARAMS = -32602;
    private static final int INTERNAL_ERROR = -32603;
    private static final int HEADER_MISMATCH = -32020;
    private static final int UNSUPPORTED_VERSION = -32022;

    private static final int MAX_BATCH = 20;
    private static final String META = "io.modelcontextprotocol/";
    private static final String STATELESS = "2026-07-28";
    private static final List<String> WITH_HANDSHAKE = List.of("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");
    private static final List<String> VERSIONS =
            Stream.concat(Stream.of(STATELESS), WITH_HANDSHAKE.stream()).toList();
    private static final String INSTRUCTIONS =
            "Garage runs coding agents in sandboxes. For a tested patch: list_repos, "
                    + "delegate_task, wait_task until done, then go by the verdict and read the diff with task_details. "
                    + "For other jobs: list_task_types and submit_task. For a conversation: glorp_run and glorp_send_message. "
                    + "For standing agents: list_named_agents and message_agent. For a project: seat_status and add_queue_item.";

    private static final List<Tool> TOOLS = Stream.concat(
                    Stream.of(
                                    DelegationTools.ALL,
                                    TaskTools.ALL,
                                    CrewTools.ALL,
                                    ProjectTools.ALL,
                                    GlorpTools.IN_A_NAMESPACE)
                            .flatMap(List::stream)
                            .map(Tool::inAnyNamespace),
                    GlorpTools.FOR_ADMINS.stream())
            .toList();

    private final Client api;
    private final ObjectNode identity;
    private final @Nullable Function<String, @Nullable String> headers;

    /** @param headers the HTTP request's by name, or null on stdio */
    public Dispatcher(Client api, String version, @Nullable Function<String, @Nullable String> headers) {
        this.api = api;
        this.identity = object().put("name", "glorp-mcp").put("version", version);
        this.headers = headers;
    }

    public Answer answer(byte[] bytes) {
        JsonNode message;
        try {
            message = parse(bytes);
        } catch (GarageException e) {
            return error(400, null, PARSE_ERROR, e.getMessage());
        }
        if (!message.isArray()) {
            return answer(message);
        }
        if (message.isEmpty() || message.size() > MAX_BATCH || STATELESS.equals(header("MCP-Protocol-Version"))) {
            return error(
                    400, null, INVALID_REQUEST, "A batch has 1 to " + MAX_BATCH + " messages of revision 2025-03-26");
        }
        var bodies = message.valueStream()
                .flatMap(one -> Stream.ofNullable(answer(one).body()))
                .toList();
        return bodies.isEmpty() ? new Answer(202, null) : new Answer(200, Json.tree(bodies));
    }

    /** The bounded parser reads only objects, so a batch is put in one. */
    private static JsonNode parse(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return text.stripLeading().startsWith("[")
                ? JsonInput.object(("{\"batch\":" + text + "}").getBytes(UTF_8)).path("batch")
                : JsonInput.object(bytes);
    }

    private Answer answer(JsonNode message) {
        var id = message.get("id");
        boolean usableId = id != null && (id.isString() || id.isNumber());
        if (!message.path("jsonrpc").asString("").equals("2.0")
                || !message.path("method").isString()
                || (id != null && !usableId)
                || (message.hasNonNull("params") && !message.get("params").isObject())) {
            return error(400, usableId ? id : null, INVALID_REQUEST, "Not a JSON-RPC 2.0 request or notification");
        }
        if (id == null) {
            return new Answer(202, null);
        }
        try {
            return request(id, message.get("method").asString(), message.path("params"));
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(Dispatcher.class).error("An MCP request failed", e);
            return error(500, id, INTERNAL_ERROR, "Garage failed; its log has the details");
        }
    }

    private Answer request(JsonNode id, String method, JsonNode params) {
        var declared = params.path("_meta").path(META + "protocolVersion");
        String version = declared.isString() ? declared.asString() : header("MCP-Protocol-Version");
        if (declared.isString() && !isMirrored("MCP-Protocol-Version", declared.asString())) {
            return error(400, id, HEADER_MISMATCH, "The MCP-Protocol-Version header must match the version in `_meta`");
        }
        if (version != null && !VERSIONS.contains(version) && !method.equals("initialize")) {
            var refusal = problem(UNSUPPORTED_VERSION, "Unsupported protocol version");
            refusal.putObject("data").put("requested", version).set("supported", Json.tree(VERSIONS));
            return new Answer(400, envelope(id).set("error", refusal));
        }
        if (!STATELESS.equals(version) || (method.equals("initialize") && !declared.isString())) {
            return switch (method) {
                case "initialize" ->
                    result(id, initialize(params.path("protocolVersion").asString("")));
                case "ping" -> result(id, object());
                case "tools/list" -> result(id, tools());
                case "tools/call" -> call(id, params, object());
                default ->
                    error(200, id, NO_SUCH_METHOD, "No such method"); // To these clients 404 means a lost session.
            };
        }
        if (!declared.isString()
                || !params.path("_meta").path(META + "clientCapabilities").isObject()) {
            return error(
                    400,
                    id,
                    INVALID_PARAMS,
                    "`_meta` needs " + META + "protocolVersion and " + META + "clientCapabilities");
        }
        if (!isMirrored("Mcp-Method", method)
                || (method.equals("tools/call")
                        && !isMirrored("Mcp-Name", params.path("name").asString("")))) {
            return error(400, id, HEADER_MISMATCH, "The Mcp-Method and Mcp-Name headers must match the body");
        }
        var complete = object().put("resultType", "complete").set("_meta", object().set(META + "serverInfo", identity));
        return switch (method) {
            case "server/discover" ->
                result(id, cached(complete).setAll(offer()).set("supportedVersions", Json.tree(VERSIONS)));
            case "tools/list" -> result(id, cached(complete).setAll(tools()));
            case "tools/call" -> call(id, params, complete);
            default -> error(404, id, NO_SUCH_METHOD, "No such method");
        };
    }

    private ObjectNode initialize(String wanted) {
        return offer().put("protocolVersion", WITH_HANDSHAKE.contains(wanted) ? wanted : WITH_HANDSHAKE.getFirst())
                .set("serverInfo", identity);
    }

    private static ObjectNode offer() {
        return object().put("instructions", INSTRUCTIONS).set("capabilities", object().set("tools", object()));
    }

    private static ObjectNode tools() {
        return object().set("tools", Json.tree(TOOLS.stream().map(Tool::listing).toList()));
    }

    /** Private, since a shared cache would serve it to callers with no key. */
    private static ObjectNode cached(ObjectNode result) {
        return result.put("ttlMs", 300_000).put("cacheScope", "private");
    }

    private Answer call(JsonNode id, JsonNode params, ObjectNode result) {
        String name = params.path("name").asString("");
        if (params.hasNonNull("arguments") && !params.get("arguments").isObject()) {
            return error(200, id, INVALID_PARAMS, "`arguments` must be an object");
        }
        return TOOLS.stream()
                .filter(tool -> tool.name().equals(name))
                .findFirst()
                .map(tool -> result(id, result.setAll(tool.call(api, params.path("arguments")))))
                .orElseGet(() -> error(200, id, INVALID_PARAMS, "There is no tool `" + Text.head(name, 100) + "`"));
    }

    private @Nullable String header(String name) {
        return headers == null ? null : headers.apply(name);
    }

    private boolean isMirrored(String name, String value) {
        String encoded = "=?base64?" + Base64.getEncoder().encodeToString(value.getBytes(UTF_8)) + "?=";
        return headers == null
                || value.equals(header(name))
                || (name.equals("Mcp-Name") && encoded.equals(header(name)));
    }

    private static Answer result(JsonNode id, JsonNode result) {
        return new Answer(200, envelope(id).set("result", result));
    }

    static Answer error(int status, @Nullable JsonNode id, int code, String message) {
        return new Answer(status, envelope(id).set("error", problem(code, message)));
    }

    private static ObjectNode problem(int code, String message) {
        return object().put("code", code).put("message", message);
    }

    private static ObjectNode envelope(@Nullable JsonNode id) {
        var envelope = object().put("jsonrpc", "2.0");
        return id == null ? envelope : envelope.set("id", id);
    }
}
