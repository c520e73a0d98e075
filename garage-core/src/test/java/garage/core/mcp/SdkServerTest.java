package garage.core.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.tool.ToolOutput;
import io.modelcontextprotocol.json.schema.JsonSchemaValidator.ValidationResponse;
import io.modelcontextprotocol.modern.McpSchema;
import io.modelcontextprotocol.modern.server.McpRequestContext;
import io.modelcontextprotocol.modern.server.McpSyncResponse;
import io.modelcontextprotocol.modern.server.feature.McpSyncTool;
import io.modelcontextprotocol.modern.server.feature.McpSyncToolRepository;
import io.modelcontextprotocol.modern.server.feature.ToolsFeature;
import io.modelcontextprotocol.modern.server.feature.ToolsPage;
import io.modelcontextprotocol.modern.server.transport.StdioMcpTransport;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The SDK's own server judges whether our requests of the newer generation are well formed. */
class SdkServerTest {
    private static final class Greeter implements McpSyncToolRepository {
        private final McpSchema.Tool tool =
                McpSchema.Tool.builder("greet", Map.of("type", "object")).build();

        @Override
        public ToolsPage list(McpRequestContext context, String cursor) {
            return ToolsPage.of(List.of(tool));
        }

        @Override
        public McpSyncTool find(McpRequestContext context, String name) {
            return McpSyncTool.of(
                    tool,
                    (_, request) -> McpSyncResponse.result(McpSchema.CallToolResult.builder()
                            .addContent(McpSchema.TextContent.builder(
                                            "Hello, " + request.arguments().get("who"))
                                    .build())
                            .build()));
        }
    }

    private record Lines(BufferedReader in, OutputStream out) implements Channel {
        @Override
        public JsonNode request(JsonNode request, Map<String, String> headers) throws IOException {
            send(request, headers);
            return Json.MAPPER.readTree(in.readLine());
        }

        @Override
        public void send(JsonNode message, Map<String, String> headers) throws IOException {
            out.write((message + "\n").getBytes(UTF_8));
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }

    @Test
    void itsToolsAreListedAndCalled() throws Exception {
        var server = io.modelcontextprotocol.modern.server.McpServer.builder()
                .serverInfo(McpSchema.Implementation.builder("greeter", "1").build())
                .jsonMapper(Protocol.MAPPER)
                .feature(ToolsFeature.ofSync(
                        new Greeter(),
                        Protocol.MAPPER,
                        (_, _) -> ValidationResponse.asValid(null),
                        0,
                        McpSchema.CacheScope.PRIVATE))
                .build();
        try (var port = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var ours = new Socket(port.getInetAddress(), port.getLocalPort());
                var theirs = port.accept()) {
            new StdioMcpTransport(server, Protocol.MAPPER, theirs.getInputStream(), theirs.getOutputStream())
                    .start()
                    .subscribe();
            var lines = new Lines(
                    new BufferedReader(new InputStreamReader(ours.getInputStream(), UTF_8)), ours.getOutputStream());
            try (var connection =
                    new Connection(new McpServer("g", null, "greeter", null, null, null, null), () -> lines)) {
                assertThat(connection.call(
                                connection.tools().getFirst(),
                                Json.MAPPER.createObjectNode().put("who", "Ada")))
                        .isEqualTo(new ToolOutput("Hello, Ada", false, List.of()));
            }
        }
    }
}
