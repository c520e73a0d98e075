package garage.core.mcp;

import static garage.core.ErrorCode.MCP_PROVISION_FAILED;
import static garage.core.ErrorCode.MCP_SYNC_FAILED;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.mcp.Listing.Origin;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.sandbox.Sandbox;
import garage.core.store.Cipher;
import garage.core.store.Database;
import garage.core.store.SecretParts;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The MCP servers installed in one namespace's workspaces. Thread-safe. */
public final class McpServers {
    private final ListingStore store;
    private final Http http;
    private final Clock clock;

    public McpServers(Database database, Cipher cipher, Http http, Clock clock) {
        this.store = new ListingStore(database, cipher);
        this.http = http;
        this.clock = clock;
    }

    /**
     * Lists the server's tools and stores both, in place of any server of that name.
     *
     * @param trusted whether its URL may lead to a private address, now and later
     * @param sandbox asked only for a command, and stopped afterwards
     */
    public Diff install(String workspaceId, McpServer server, boolean trusted, Supplier<Sandbox> sandbox)
            throws InterruptedException {
        try {
            server.check();
            return store.put(workspaceId, listOnce(server, trusted ? Origin.OPERATOR : Origin.TENANT, sandbox));
        } catch (GarageException e) {
            throw recoded(e, MCP_PROVISION_FAILED);
        }
    }

    /** Stores an untrusted server without calling it. It has no tools until it is synced. */
    public void adopt(String workspaceId, McpServer server) {
        server.check();
        store.put(workspaceId, new Listing(server, Origin.TENANT, List.of(), Instant.EPOCH));
    }

    /** Lists a server's tools again. After a failure the old listing stays. */
    public Diff sync(String workspaceId, String provider, Supplier<Sandbox> sandbox) throws InterruptedException {
        var stored = store.find(workspaceId, provider)
                .orElseThrow(() -> new GarageException(MCP_SYNC_FAILED, "The workspace has no such MCP server"));
        try {
            return store.refresh(workspaceId, listOnce(stored.server(), stored.origin(), sandbox));
        } catch (GarageException e) {
            throw recoded(e, MCP_SYNC_FAILED);
        }
    }

    /** One server's failure does not stop the others. */
    public List<Diff> syncAll(String workspaceId, Supplier<Sandbox> sandbox) throws InterruptedException {
        var diffs = new ArrayList<Diff>();
        for (var listing : store.of(workspaceId)) {
            try {
                diffs.add(sync(workspaceId, listing.provider(), sandbox));
            } catch (GarageException e) {
                diffs.add(Diff.failed(listing.provider(), e.getMessage()));
            }
        }
        return diffs;
    }

    /** By server and workspace. */
    public static List<Cipher.Loss> lostSecrets(Database database, Cipher cipher) {
        return new ListingStore(database, cipher).lostSecrets();
    }

    public List<Installed> list(String workspaceId) {
        return store.of(workspaceId).stream().map(Installed::of).toList();
    }

    public void remove(String workspaceId, String provider) {
        store.remove(workspaceId, provider);
    }

    /** For a workspace that is gone. */
    public void forget(String workspaceId) {
        store.removeAll(workspaceId);
    }

    public void copy(String fromWorkspaceId, String toWorkspaceId) {
        store.of(fromWorkspaceId).forEach(listing -> store.put(toWorkspaceId, listing));
    }

    /** For one session. Nothing is read or connected until it is used. */
    public McpConnections connections(String workspaceId, Sandbox sandbox) {
        return new McpConnections(this, workspaceId, sandbox);
    }

    List<Listing> stored(String workspaceId) {
        return store.of(workspaceId);
    }

    Connection connection(
            McpServer server, Origin origin, McpServer.@Nullable Identity identity, Supplier<Sandbox> sandbox) {
        return new Connection(server, () -> {
            SecretParts.requireWhole(server, "The " + server);
            if (identity == null) {
                return new StdioChannel(sandbox.get().attach(server.commandLine(), server.variables()));
            }
            var client = switch (origin) {
                case OPERATOR -> http;
                case TENANT -> http.confinedTo(Network.PUBLIC);
                case WORKSPACE -> sandbox.get().http();
            };
            return new HttpChannel(client, server.endpoint(), identity.allHeaders());
        });
    }

    Listing list(McpServer server, Origin origin, Supplier<Sandbox> sandbox) throws InterruptedException {
        try (var connection = connection(server, origin, server.identity(null), sandbox)) {
            return new Listing(server, origin, connection.tools(), clock.instant());
        }
    }

    private Listing listOnce(McpServer server, Origin origin, Supplier<Sandbox> sandboxes) throws InterruptedException {
        if (server.command() == null) {
            return list(server, origin, sandboxes);
        }
        var sandbox = sandboxes.get();
        try {
            return list(server, origin, () -> sandbox);
        } finally {
            sandbox.stop();
        }
    }

    /** A full disk, say, keeps its own code. */
    private static GarageException recoded(GarageException e, ErrorCode code) {
        return e.code().status() == 400 ? new GarageException(code, e.getMessage()) : e;
    }
}
