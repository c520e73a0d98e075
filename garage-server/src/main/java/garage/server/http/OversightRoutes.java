package garage.server.http;

import garage.auth.Scope;
import garage.tasks.mirror.Mirror;
import garage.tasks.mirror.StorageView;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** What a platform team watches and sets: the audit log, the namespace's feed and the storage mirror. */
final class OversightRoutes {
    record Storage(StorageView storage) {}

    private final Mirror mirror;

    OversightRoutes(Mirror mirror) {
        this.mirror = mirror;
    }

    List<Route> routes() {
        return List.of(
                Route.of(
                        "GET /audit",
                        Scope.READ,
                        call -> call.reply(call.tenant()
                                .audit()
                                .list(
                                        (int) call.number("limit", 1000, 1, 10_000),
                                        call.number("before", Long.MAX_VALUE, 0, Long.MAX_VALUE),
                                        call.query("actor"),
                                        call.principal().has(Scope.ADMIN)))),
                Route.of(
                        "GET /events", Scope.READ, call -> ServerSentStream.serve(call, EventStream.ofNamespace(call))),
                Route.of("GET /storage", Scope.ADMIN, call -> call.reply(new Storage(mirror.settings()))),
                Route.of(
                        "PUT /storage",
                        Scope.ADMIN,
                        call -> call.reply(new Storage(mirror.update(call.body(JsonNode.class))))));
    }
}
