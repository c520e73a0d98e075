package garage.server.http;

import static garage.core.ErrorCode.METHOD_NOT_ALLOWED;
import static java.util.Objects.requireNonNullElse;

import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Json;
import garage.server.Garage;
import garage.server.client.Client;
import garage.server.mcp.Dispatcher;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Garage as an MCP server. Its tools call this very port as the caller, and those requests are the ones that are counted
 * and audited. So nothing here asks for the tenant, or answers through {@link Call#reply}.
 */
final class McpEndpoint {

    private McpEndpoint() {}

    static List<Route> routes() {
        return Stream.concat(
                        Stream.of(
                                Route.of("POST /mcp", Scope.READ, McpEndpoint::serve),
                                Route.open("OPTIONS /mcp", McpEndpoint::preflight)),
                        Stream.of("GET", "PUT", "PATCH", "DELETE")
                                .map(verb -> Route.of(verb + " /mcp", Scope.READ, McpEndpoint::refuseVerb)))
                .toList();
    }

    private static void serve(Call call) throws IOException {
        var context = call.context();
        try {
            var dispatcher = new Dispatcher(api(call), Garage.VERSION, context::header);
            var answer = call.read(Dispatcher.MAX_MESSAGE_BYTES, bytes -> {
                if (bytes.length == 0) {
                    throw GarageException.invalid("The body must be a JSON-RPC message");
                }
                return dispatcher.answer(bytes);
            });
            if (answer.body() == null) {
                context.status(answer.status()).res().setContentType(null);
            } else {
                Call.send(context, answer.status(), "application/json", Json.bytes(answer.body()));
            }
        } catch (GarageException e) {
            Errors.reply(e, context);
        }
    }

    private static Client api(Call call) {
        var request = call.context().req();
        String bearer = request.getHeader("Authorization");
        String namespace = request.getHeader("X-Glorp-Namespace");
        return Client.direct(
                Listener.ownUrl(call.context()).toString(),
                bearer != null && bearer.regionMatches(true, 0, "Bearer ", 0, 7)
                        ? bearer.substring(7).strip()
                        : requireNonNullElse(call.query("api_key"), ""),
                namespace == null || namespace.isEmpty() ? requireNonNullElse(call.query("ns"), "") : namespace);
    }

    private static void preflight(Call call) {
        var response = call.context().status(204).res();
        response.addHeader("Access-Control-Allow-Headers", "mcp-protocol-version, mcp-method, mcp-name");
        response.setContentType(null);
    }

    private static void refuseVerb(Call call) {
        Errors.reply(
                new GarageException(METHOD_NOT_ALLOWED, "MCP is served by POST, with no sessions or streams"),
                call.context().header("Allow", "POST"));
    }
}
