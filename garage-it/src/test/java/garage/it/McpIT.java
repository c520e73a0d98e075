package garage.it;

import static garage.it.Step.call;
import static garage.it.Step.echo;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class McpIT {
    /** Answers with the name of the host that it runs on. */
    private static final String STDIO_SERVER = """
      require('readline').createInterface({input: process.stdin}).on('line', line => {
        const {id, method, params} = JSON.parse(line);
        const result = {initialize: {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'n', version: '1'}},
          'tools/list': {tools: [{name: 'where', inputSchema: {type: 'object'}}]}, 'tools/call': {content: [{type: 'text', text: require('os').hostname()}]}}[method];
        if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, ...(result ? {result} : {error: {code: -32601, message: 'unknown'}})}));
      })""";

    final List<String> callers = new CopyOnWriteArrayList<>();

    @AutoClose
    final MockServer tracker = new MockServer(this::serve);

    @AutoClose
    final Server server = new Server()
            .env("TRACKER_TOKEN", "operators-token")
            .template("tracked", """
      {"mcp": [{"provider": "tracker", "url": "%s", "identities": [
        {"name": "bot", "headers": {"Authorization": "Bearer {env:TRACKER_TOKEN}"}}, {"name": "user", "token": "{param:TOKEN}"}]}]}""".formatted(tracker.url()))
            .template(
                    "aimed",
                    "{\"mcp\": [{\"provider\": \"t\", \"url\": \"{param:URL}\", \"identities\": [{\"name\": \"bot\", \"token\": \"{env:TRACKER_TOKEN}\"}]}]}")
            .start();

    final Api api = server.admin().tenant("acme");

    @Test
    void aTemplatesServerIsCalledWithTokensThatStayInGarage() {
        var session = api.session(
                "template", "tracked", "params", Map.of("TOKEN", "tenants-token"), "permissionMode", "normal");
        server.crash();
        server.start();
        try (var watcher = new Watcher(session)) {
            session.start(call("tracker__file"), call("tracker__file", "identity", "user"), echo());
            session.answer("action", "approve");
            assertThat(session.finished().get("text").asString())
                    .startsWith("filed by ")
                    .doesNotContain("-token");
            assertThat(watcher.await("mcp_status").at("/servers/0/id").asString())
                    .isEqualTo("tracker");
        }
        assertThat(callers).containsExactly("Bearer operators-token", "Bearer tenants-token");
        assertThat(server.filesHolding("operators-token")).isEmpty();
        assertThat(api.post("/sessions", "template", "aimed", "params", Map.of("URL", tracker.url()))
                        .refused(400, "workspace_error"))
                .contains("cannot take its host");
    }

    @Test
    void aStdioServerRunsInTheSandboxAndJoinsASessionThatHasBegun() {
        var session = api.session();
        session.write("server.js", STDIO_SERVER);
        session.run();
        String route = "/workspaces/" + session.get("").get("workspace_id").asString() + "/mcp";
        api.post(
                        route,
                        "provider",
                        "remote",
                        "url",
                        tracker.url(),
                        "identities",
                        List.of(Json.of("name", "a", "token", "t")))
                .refused(400, "mcp_provision_failed");
        api.post(route, "provider", "local", "command", "node", "args", List.of("server.js"))
                .expect(201);

        assertThat(session.tool(call("local__where")).get("output").asString()).isEqualTo("sandbox");
        assertThat(api.get(route).expect(200).get("total").asInt()).isEqualTo(1);
        api.post(route + "/sync").expect(200);
        api.delete(route + "/local").expect(204);
        assertThat(session.tool(call("local__where")).get("output").asString()).contains("no tool");
    }

    private void serve(HttpExchange exchange) throws IOException {
        var request = Json.MAPPER.readTree(exchange.getRequestBody());
        String caller = exchange.getRequestHeaders().getFirst("Authorization");
        var result = switch (request.path("method").asString("")) {
            case "initialize" ->
                Json.of(
                        "protocolVersion",
                        request.at("/params/protocolVersion"),
                        "capabilities",
                        Json.of("tools", Json.of()),
                        "serverInfo",
                        Json.of("name", "n", "version", "1"));
            case "tools/list" ->
                Json.of("tools", List.of(Json.of("name", "file", "inputSchema", Json.of("type", "object"))));
            case "tools/call" -> {
                callers.add(caller);
                yield Json.of("content", List.of(Json.of("type", "text", "text", "filed by " + caller)));
            }
            default -> null;
        };
        MockServer.reply(
                exchange,
                result != null ? 200 : request.has("id") ? 400 : 202,
                "application/json",
                result == null
                        ? ""
                        : Json.of("jsonrpc", "2.0", "id", request.get("id"), "result", result)
                                .toString());
    }
}
