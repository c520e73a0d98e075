package garage.core.mcp;

import java.time.Instant;
import java.util.List;

/** A server with the tools that it last listed, in order of name. A stored format. */
record Listing(McpServer server, Origin origin, List<ListedTool> tools, Instant syncedAt) {
    /** Who named the server, which decides where its URL may lead. */
    enum Origin {
        OPERATOR,
        TENANT,
        WORKSPACE
    }

    String provider() {
        return server.provider();
    }

    List<String> toolNames() {
        return tools.stream().map(ListedTool::name).toList();
    }
}
