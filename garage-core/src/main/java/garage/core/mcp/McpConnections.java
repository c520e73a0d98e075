package garage.core.mcp;

import garage.core.GarageException;
import garage.core.sandbox.Sandbox;
import garage.core.tool.ToolOutput;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One session's use of its workspace's MCP servers. Thread-safe. */
public final class McpConnections implements AutoCloseable {
    /** OpenAI takes 128 tools in all. */
    public static final int MAX_OFFERED_TOOLS = 100;

    private record Key(McpServer server, Listing.Origin origin, McpServer.@Nullable Identity identity) {}

    private record Offer(List<Listing> listings, List<McpTool> tools) {}

    private final McpServers servers;
    private final String workspaceId;
    private final Sandbox sandbox;
    private final ProjectServers project;
    private final Map<Key, Connection> open = new ConcurrentHashMap<>();
    private volatile Offer offer = new Offer(List.of(), List.of());

    McpConnections(McpServers servers, String workspaceId, Sandbox sandbox) {
        this.servers = servers;
        this.workspaceId = workspaceId;
        this.sandbox = sandbox;
        this.project = new ProjectServers(servers, sandbox);
    }

    /** The stored servers' tools, then those of the servers that the workspace's own files name. */
    public List<McpTool> tools() throws InterruptedException {
        project.refresh(providers(servers.stored(workspaceId)));
        var listings = listings();
        var current = offer;
        if (!current.listings().equals(listings)) {
            current = new Offer(listings, McpTool.of(listings));
            offer = current;
            open.keySet().stream()
                    .filter(key -> listings.stream()
                            .noneMatch(listing -> listing.server().equals(key.server())))
                    .forEach(this::close);
        }
        return current.tools();
    }

    /** Waits for no server. Those of the workspace's own files are as the last {@link #tools} found them. */
    public List<Status> status() {
        var stored = servers.stored(workspaceId);
        var all = new LinkedHashMap<String, Status>();
        stored.forEach(listing ->
                all.put(listing.provider(), Status.inactive(listing.provider()).listed(listing)));
        project.status().forEach(status -> all.putIfAbsent(status.id(), status));
        McpTool.of(listings()).stream()
                .skip(MAX_OFFERED_TOOLS)
                .collect(Collectors.groupingBy(McpTool::provider, Collectors.counting()))
                .forEach((provider, count) -> all.computeIfPresent(
                        provider,
                        (_, status) -> status.failed(
                                count + " of its tools are not offered to the model, since a session has at most "
                                        + MAX_OFFERED_TOOLS + " MCP tools")));
        open.forEach((key, connection) -> connection
                .failure()
                .ifPresent(why -> all.computeIfPresent(key.server().provider(), (_, status) -> status.failed(why))));
        return List.copyOf(all.values());
    }

    /** A refusal by the server is a failed result; a call that could not be made or finished is an exception. */
    public ToolOutput call(McpTool tool, JsonNode arguments) throws InterruptedException {
        var gone = "The MCP tool " + tool.name() + " is no longer there";
        var listing = listings().stream()
                .filter(candidate -> candidate.provider().equals(tool.provider()))
                .findFirst()
                .orElseThrow(() -> GarageException.invalid(gone));
        var listed = listing.tools().stream()
                .filter(candidate -> candidate.name().equals(tool.remoteName()))
                // Leave given for a tool that only reads does not cover another that took its name.
                .filter(candidate ->
                        !tool.readOnly() || (candidate.readOnly() && listing.origin() != Listing.Origin.WORKSPACE))
                .findFirst()
                .orElseThrow(() -> GarageException.invalid(gone));
        if (!(arguments.deepCopy() instanceof ObjectNode sent)) {
            throw GarageException.invalid("The arguments must be a JSON object");
        }
        var chosen = tool.identityArgument() == null ? null : sent.remove(tool.identityArgument());
        var identity = listing.server().identity(chosen == null || chosen.isNull() ? null : chosen.asString(""));
        return open.computeIfAbsent(
                        new Key(listing.server(), listing.origin(), identity),
                        key -> servers.connection(key.server(), key.origin(), key.identity(), () -> sandbox))
                .call(listed, ParameterNames.renameFields(sent, tool.remoteParameterNames()));
    }

    /** Ends the connections and the calls on them, without waiting. Later use connects again. */
    @Override
    public void close() {
        open.keySet().forEach(this::close);
    }

    private void close(Key key) {
        var connection = open.remove(key);
        if (connection != null) {
            connection.close();
        }
    }

    private List<Listing> listings() {
        var stored = servers.stored(workspaceId);
        var taken = providers(stored);
        return Stream.concat(stored.stream(), project.listings().filter(listing -> !taken.contains(listing.provider())))
                .toList();
    }

    private static Set<String> providers(List<Listing> listings) {
        return listings.stream().map(Listing::provider).collect(Collectors.toSet());
    }
}
