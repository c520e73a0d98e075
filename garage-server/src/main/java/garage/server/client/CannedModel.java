package garage.server.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.model.ModelChoice;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A stand-in for a model, on loopback. It speaks Chat Completions, and plays the script whose prompt it is given. */
public final class CannedModel implements AutoCloseable {
    public record Call(String tool, Map<String, String> arguments) {}

    /** One call to a reply, and then the answer. */
    public record Script(String prompt, List<Call> calls, String answer) {}

    private final List<Script> scripts;
    private final HttpServer server;

    public CannedModel(Script... scripts) throws IOException {
        this.scripts = List.of(scripts);
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        server.createContext("/", this::reply);
        server.start();
    }

    /** For a server that calls this model, and downloads no prices. */
    public EmbeddedServer.Setup setup(Path home, Map<String, String> environment) {
        var variables = new HashMap<>(environment);
        variables.put("GLORP_DISABLE_CATALOG_REFRESH", "1");
        variables.put("OPENAI_API_KEY", "canned-model-key");
        variables.put(
                "OPENAI_BASE_URL", "http://127.0.0.1:" + server.getAddress().getPort());
        return new EmbeddedServer.Setup(home, new ModelChoice("openai", "built-in-script"), variables);
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void reply(HttpExchange exchange) throws IOException {
        var request = JsonInput.object(exchange.getRequestBody().readAllBytes());
        String messages = request.path("messages").toString();
        var script = scripts.stream()
                .filter(known -> request.has("tools") && messages.contains(known.prompt()))
                .findFirst()
                .orElse(new Script("", List.of(), "No script"));
        int done = request.findValues("tool_call_id").size();
        var stream = new StringBuilder();
        if (done < script.calls().size()) {
            var call = script.calls().get(done);
            var function = Map.of("name", call.tool(), "arguments", Json.text(call.arguments()));
            stream.append(delta("tool_calls", List.of(Map.of("index", 0, "id", "call_" + done, "function", function))));
        } else {
            for (String word : script.answer().splitWithDelimiters(" ", -1)) {
                stream.append(delta("content", word));
            }
        }
        stream.append("""
                data: {"choices":[{"delta":{},"finish_reason":"stop"}]}

                data: {"choices":[],"usage":{"prompt_tokens":1,"completion_tokens":1}}

                data: [DONE]

                """);
        exchange.sendResponseHeaders(200, 0);
        try (var out = exchange.getResponseBody()) {
            out.write(stream.toString().getBytes(UTF_8));
        }
    }

    private static String delta(String name, Object value) {
        return "data: " + Json.text(Map.of("choices", List.of(Map.of("delta", Map.of(name, value))))) + "\n\n";
    }
}
