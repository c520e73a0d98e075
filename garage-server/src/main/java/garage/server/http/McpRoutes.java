package garage.server.http;

import garage.auth.Scope;
import garage.core.mcp.Diff;
import garage.core.mcp.Installed;
import garage.core.mcp.McpServer;
import garage.core.mcp.McpServers;
import garage.core.sandbox.Sandbox;
import garage.core.workspace.Workspace;
import java.io.IOException;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The MCP servers installed in a workspace. */
final class McpRoutes {
    record Listing(List<Installed> providers, int total) {}

    record Synced(List<Diff> results) {}

    private final Function<Call, McpServers> servers;
    private final Function<Call, Workspace> named;
    private final BiFunction<Call, Workspace, Sandbox> sandbox;

    /** @param sandbox gives one that no session uses, since it is stopped once a command has listed its tools */
    McpRoutes(
            Function<Call, McpServers> servers,
            Function<Call, Workspace> named,
            BiFunction<Call, Workspace, Sandbox> sandbox) {
        this.servers = servers;
        this.named = named;
        this.sandbox = sandbox;
    }

    List<Route> routes() {
        return List.of(
                Route.of("POST /workspaces/{id}/mcp", Scope.RUN, this::install),
                Route.of("GET /workspaces/{id}/mcp", Scope.READ, this::list),
                Route.withoutBody("POST /workspaces/{id}/mcp/sync", Scope.RUN, this::syncAll),
                Route.withoutBody("POST /workspaces/{id}/mcp/{provider}/sync", Scope.RUN, this::sync),
                Route.of("DELETE /workspaces/{id}/mcp/{provider}", Scope.RUN, this::remove));
    }

    private void install(Call call) throws IOException, InterruptedException {
        var workspace = named.apply(call);
        var diff = servers.apply(call)
                .install(
                        workspace.id(),
                        call.readResource(McpServer.class, Installed.class),
                        call.principal().has(Scope.ADMIN),
                        () -> sandbox.apply(call, workspace));
        call.reply(201, diff);
    }

    private void list(Call call) throws IOException {
        var installed = servers.apply(call).list(named.apply(call).id());
        call.reply(new Listing(installed, installed.size()));
    }

    private void syncAll(Call call) throws IOException, InterruptedException {
        var workspace = named.apply(call);
        call.reply(new Synced(servers.apply(call).syncAll(workspace.id(), () -> sandbox.apply(call, workspace))));
    }

    private void sync(Call call) throws IOException, InterruptedException {
        var workspace = named.apply(call);
        call.reply(
                servers.apply(call).sync(workspace.id(), call.path("provider"), () -> sandbox.apply(call, workspace)));
    }

    private void remove(Call call) {
        servers.apply(call).remove(named.apply(call).id(), call.path("provider"));
        call.replyNothing();
    }
}
