package garage.it;

import static garage.it.Step.call;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Garage as the client of an MCP server that restarts, closes its streams early and returns structured content. */
class McpClientIT {
    private static final String TOOLS = """
            {"tools": [
              {"name": "reply", "inputSchema": {"type": "object", "properties": {"result": {"type": "object"},
                "grid": {"anyOf": [{"type": ["array", "null"], "items": {"type": "array"}}], "default": {"type": "array"}}}}},
              {"name": "slow"}, {"name": "broken"}, {"name": "lost"},
              {"name": "as_task", "execution": {"taskSupport": "required"}}]}""";

    @AutoClose
    static final Server server =
            new Server().env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1").start();

    final List<String> calledTools = new CopyOnWriteArrayList<>();
    final AtomicInteger generation = new AtomicInteger();
    volatile JsonNode pendingId;
    Session session;

    @AutoClose
    final MockServer remote = new MockServer(this::handleRequest);

    @BeforeEach
    void installServer() {
        String workspaceId =
                server.api().post("/workspaces").expect(201).get("id").asString();
        var identities = List.of(Json.of("name", "bot", "token", "true"));
        server.api()
                .post(
                        "/workspaces/" + workspaceId + "/mcp",
                        "provider",
                        "m",
                        "url",
                        remote.url(),
                        "identities",
                        identities)
                .expect(201);
        session = server.api().session("workspaceId", workspaceId, "permissionMode", "bypass");
    }

    @Test
    void aPlaceholderTokenIsNotMasked() {
        assertThat(callReply("untrue", null)).isEqualTo("untrue");
    }

    @Test
    void structuredContentIsAddedUnlessTheTextRepeatsIt() {
        assertThat(callReply("One row.", Json.of("rows", List.of(7)))).isEqualTo("One row.\n{\"rows\":[7]}");
        assertThat(callReply("{ \"rows\": [7] }", Json.of("rows", List.of(7)))).isEqualTo("{ \"rows\": [7] }");
        assertThat(callReply("seven", Json.of("result", "seven"))).isEqualTo("seven");
    }

    @Test
    void aCallAfterARestartStartsANewSessionButAFailedCallIsNotRepeated() {
        callReply("before", null);
        generation.incrementAndGet();

        assertThat(callReply("after", null)).isEqualTo("after");
        assertThat(session.tool(call("m__broken")).get("output").asString()).contains("half done");
        assertThat(calledTools).containsExactly("reply", "reply", "broken");
    }

    @Test
    void aStreamThatEndsEarlyIsResumedAndTheCallIsSentOnce() {
        assertThat(session.tool(call("m__slow")).get("output").asString()).isEqualTo("finished");
        assertThat(session.tool(call("m__lost")).get("output").asString()).contains("HTTP 404");
        assertThat(calledTools).containsExactly("slow", "lost");
    }

    @Test
    void theModelIsOfferedValidSchemasAndNoToolThatNeedsATask() {
        callReply("offered", null);

        assertThat(server.model().requests("m__reply").getFirst().body().toString())
                .contains("\"items\":{\"type\":\"array\",\"items\":{}}", "\"default\":{\"type\":\"array\"}")
                .doesNotContain("as_task");
    }

    private String callReply(String text, JsonNode structuredContent) {
        var result = Json.of("content", List.of(Json.of("type", "text", "text", text)));
        result.set("structuredContent", structuredContent);
        return session.tool(call("m__reply", "result", result)).get("output").asString();
    }

    private void handleRequest(HttpExchange exchange) throws IOException {
        var message = Json.MAPPER.readTree(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
        String method = message.path("method").asString("");
        String sessionId = "session-" + generation.get();
        if (method.equals("initialize")) {
            exchange.getResponseHeaders().add("Mcp-Session-Id", sessionId);
            sendJson(exchange, 200, message, "result", Json.of("protocolVersion", "2025-11-25"));
        } else if (!sessionId.equals(exchange.getRequestHeaders().getFirst("Mcp-Session-Id"))) {
            sendJson(exchange, 400, message, "error", Json.of("code", -32000, "message", "No valid session ID"));
        } else if (exchange.getRequestMethod().equals("GET")) {
            resumeStream(exchange);
        } else if (method.equals("tools/list")) {
            sendJson(exchange, 200, message, "result", Json.MAPPER.readTree(TOOLS));
        } else if (method.equals("tools/call")) {
            String toolName = message.at("/params/name").asString();
            calledTools.add(toolName);
            pendingId = message.get("id");
            switch (toolName) {
                case "reply" -> sendJson(exchange, 200, message, "result", message.at("/params/arguments/result"));
                case "broken" -> sendJson(exchange, 400, message, "error", Json.of("code", 1, "message", "half done"));
                default -> sendEvents(exchange, "retry: 1\nid: " + toolName + "-1\ndata:\n\n");
            }
        } else {
            MockServer.reply(exchange, 202, "text/plain", "");
        }
    }

    private void resumeStream(HttpExchange exchange) throws IOException {
        var result = Json.of("content", List.of(Json.of("type", "text", "text", "finished")));
        switch (exchange.getRequestHeaders().getFirst("Last-Event-ID")) {
            case "slow-1" -> sendEvents(exchange, "id: slow-2\ndata:\n\nid: slow-3\ndata: {\"jsonrpc\"");
            case "slow-2" ->
                sendEvents(exchange, "data: " + Json.of("jsonrpc", "2.0", "id", pendingId, "result", result) + "\n\n");
            default -> MockServer.reply(exchange, 404, "text/plain", "");
        }
    }

    private static void sendEvents(HttpExchange exchange, String events) throws IOException {
        MockServer.reply(exchange, 200, "text/event-stream", events);
    }

    private static void sendJson(HttpExchange exchange, int status, JsonNode request, String field, JsonNode value)
            throws IOException {
        var response = Json.of("jsonrpc", "2.0", field, value).set("id", request.get("id"));
        MockServer.reply(exchange, status, "application/json", response.toString());
    }
}
