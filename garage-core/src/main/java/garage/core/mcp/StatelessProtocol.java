package garage.core.mcp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.modelcontextprotocol.json.TypeRef;
import io.modelcontextprotocol.modern.JsonRpc;
import io.modelcontextprotocol.modern.McpSchema;
import io.modelcontextprotocol.modern.McpSchema.ErrorCodes;
import io.modelcontextprotocol.modern.ToolParamHeaderAnnotations;
import io.modelcontextprotocol.modern.client.McpAsyncClient;
import io.modelcontextprotocol.modern.client.McpClient;
import io.modelcontextprotocol.modern.client.transport.McpClientTransport;
import io.modelcontextprotocol.modern.client.transport.McpHttpRequestHeaders;
import io.modelcontextprotocol.modern.client.transport.McpTransportRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** MCP since 2026-07-28, where each request stands alone. */
final class StatelessProtocol implements Protocol, McpClientTransport {
    private static final Duration PROBE_TIME = Duration.ofSeconds(5);
    private static final TypeRef<Map<String, Object>> OBJECT = new TypeRef<>() {};
    private static final Set<Integer> OWN_ERRORS = Set.of(
            ErrorCodes.HEADER_MISMATCH,
            ErrorCodes.MISSING_REQUIRED_CLIENT_CAPABILITY,
            ErrorCodes.UNSUPPORTED_PROTOCOL_VERSION);

    private final Channel channel;
    private final McpAsyncClient client;

    StatelessProtocol(Channel channel) {
        this.channel = channel;
        client = McpClient.async(this)
                .clientInfo(McpSchema.Implementation.builder(CLIENT_NAME, CLIENT_VERSION)
                        .build())
                .jsonMapper(MAPPER)
                .roundTimeout(Connection.CALL_TIME)
                .build();
    }

    /** An older server meets the question with any error at all, with nonsense, or with silence. */
    boolean isSpoken() {
        return Boolean.TRUE.equals(client.discover()
                .map(found -> found.supportedVersions().contains(McpSchema.LATEST_PROTOCOL_VERSION))
                .timeout(PROBE_TIME)
                .onErrorReturn(e -> !(e instanceof Refusal refusal && OWN_ERRORS.contains(refusal.code())), false)
                .block());
    }

    @Override
    public Channel channel() {
        return channel;
    }

    @Override
    public JsonNode tools(@Nullable String cursor) {
        var page =
                requireNonNull((cursor == null ? client.tools() : client.tools().cursor(cursor))
                        .list()
                        .block());
        var usable = page.tools().stream()
                .filter(tool -> !mirrorsToolParams()
                        || ToolParamHeaderAnnotations.parse(tool).isValid())
                .toList();
        return Protocol.tree(Map.of("tools", usable, "nextCursor", requireNonNullElse(page.nextCursor(), "")));
    }

    @Override
    public JsonNode call(ListedTool tool, ObjectNode arguments) {
        return Protocol.tree(requireNonNull(client.tool(McpSchema.Tool.builder(tool.name(), MAPPER, tool.schema())
                        .build())
                .arguments(MAPPER.convertValue(arguments, OBJECT))
                .call()
                .block()));
    }

    @Override
    public boolean mirrorsToolParams() {
        return channel instanceof HttpChannel;
    }

    /** On a thread of its own, since the SDK may ask from one that must not block. */
    @Override
    public Flux<JsonRpc.JSONRPCMessage> exchange(McpTransportRequest request) {
        return Mono.<JsonRpc.JSONRPCMessage>create(sink -> {
                    var cancelled = new AtomicBoolean();
                    var asking = Thread.startVirtualThread(() -> {
                        try {
                            sink.success(ask(request));
                        } catch (IOException | InterruptedException | RuntimeException e) {
                            if (!cancelled.get()) {
                                sink.error(e);
                            }
                        }
                    });
                    sink.onCancel(() -> {
                        if (!cancelled.getAndSet(true) && !asking.equals(Thread.currentThread())) {
                            asking.interrupt();
                        }
                    });
                })
                .flux();
    }

    private JsonRpc.JSONRPCResponse ask(McpTransportRequest request) throws IOException, InterruptedException {
        var headers = new HashMap<String, String>();
        McpHttpRequestHeaders.forRequest(request).forEach(headers::put);
        var response = channel.request(Protocol.tree(request.message()), headers);
        if (response.hasNonNull("error")) {
            throw new Refusal(response.path("error"));
        }
        return JsonRpc.JSONRPCResponse.result(
                request.message().id(), MAPPER.convertValue(response.path("result"), OBJECT));
    }
}
