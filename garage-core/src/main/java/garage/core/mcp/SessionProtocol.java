package garage.core.mcp;

import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import io.modelcontextprotocol.json.TypeRef;
import io.modelcontextprotocol.spec.HttpHeaders;
import io.modelcontextprotocol.spec.McpClientSession;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCMessage;
import io.modelcontextprotocol.spec.ProtocolVersions;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * MCP up to 2025-11-25, which opens with a handshake. It uses the SDK's session and not the client above that, which
 * logs what a server says and refuses a whole listing for one odd tool.
 */
final class SessionProtocol implements Protocol {
    private static final TypeRef<JsonNode> TREE = new TypeRef<>() {};
    private static final List<String> VERSIONS = List.of(
            ProtocolVersions.MCP_2024_11_05,
            ProtocolVersions.MCP_2025_03_26,
            ProtocolVersions.MCP_2025_06_18,
            ProtocolVersions.MCP_2025_11_25);

    private final Channel channel;
    private final McpClientSession session;
    private volatile Map<String, String> headers = Map.of();

    SessionProtocol(Channel channel) {
        this.channel = channel;
        session = new McpClientSession(
                Connection.CALL_TIME.multipliedBy(2), new Transport(), Map.of(), Map.of(), connecting -> connecting);
        String version = ask(
                        McpSchema.METHOD_INITIALIZE,
                        Map.of(
                                "protocolVersion", VERSIONS.getLast(),
                                "capabilities", Map.of(),
                                "clientInfo", Map.of("name", CLIENT_NAME, "version", CLIENT_VERSION)))
                .path("protocolVersion")
                .asString("");
        if (!VERSIONS.contains(version)) {
            throw GarageException.invalid("it speaks no version of MCP that Garage knows");
        }
        headers = Map.of(HttpHeaders.PROTOCOL_VERSION, version);
        session.sendNotification(McpSchema.METHOD_NOTIFICATION_INITIALIZED, Map.of())
                .block();
    }

    @Override
    public Channel channel() {
        return channel;
    }

    @Override
    public JsonNode tools(@Nullable String cursor) {
        return ask(McpSchema.METHOD_TOOLS_LIST, cursor == null ? Map.of() : Map.of("cursor", cursor));
    }

    @Override
    public JsonNode call(ListedTool tool, ObjectNode arguments) {
        return ask(McpSchema.METHOD_TOOLS_CALL, Map.of("name", tool.name(), "arguments", arguments));
    }

    private JsonNode ask(String method, Map<String, Object> params) {
        return requireNonNull(session.sendRequest(method, params, TREE).block());
    }

    /** Blocks the thread that asks, because the session passes no cancellation on and an interrupt must arrive. */
    private final class Transport implements McpClientTransport {
        private volatile Function<Mono<JSONRPCMessage>, Mono<JSONRPCMessage>> receiver = Function.identity();

        @Override
        public Mono<Void> connect(Function<Mono<JSONRPCMessage>, Mono<JSONRPCMessage>> handler) {
            receiver = handler;
            return Mono.empty();
        }

        @Override
        public Mono<Void> sendMessage(JSONRPCMessage message) {
            try {
                if (!(message instanceof McpSchema.JSONRPCRequest request)) {
                    channel.send(Protocol.tree(message), headers);
                    return Mono.empty();
                }
                var response = channel.request(Protocol.tree(request), headers);
                return response.hasNonNull("error")
                        ? Mono.error(new Refusal(response.path("error")))
                        : receiver.apply(Mono.just(
                                        McpSchema.JSONRPCResponse.result(request.id(), response.path("result"))))
                                .then();
            } catch (IOException | InterruptedException | RuntimeException e) {
                return Mono.error(e);
            }
        }

        @Override
        public <T> T unmarshalFrom(Object data, TypeRef<T> type) {
            return MAPPER.convertValue(data, type);
        }

        @Override
        public Mono<Void> closeGracefully() {
            return Mono.fromRunnable(channel::close);
        }
    }
}
