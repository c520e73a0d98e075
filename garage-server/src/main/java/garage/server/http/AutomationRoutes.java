package garage.server.http;

import static garage.core.ErrorCode.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Secret;
import garage.server.tenant.Tenant;
import garage.server.tenant.Tenants;
import garage.tasks.automation.Automation;
import garage.tasks.automation.Automations;
import garage.tasks.automation.Listeners;
import garage.tasks.automation.Platform;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Automations, and the listeners through which other services set them off. */
final class AutomationRoutes {
    private static final int MAX_EVENT_BYTES = 2 << 20;

    record Listing(List<Automation> automations, int total) {}

    record ListenerList(List<Listeners.Listener> listeners) {}

    record Connecting(@Nullable Secret secret) {}

    /** @param path where on this server to send the webhooks */
    record Connected(String id, String path, String secret) {}

    private final Tenants tenants;

    AutomationRoutes(Tenants tenants) {
        this.tenants = tenants;
    }

    List<Route> routes() {
        return List.of(
                Route.of("GET /automations", Scope.READ, AutomationRoutes::list),
                Route.of("POST /automations", Scope.RUN, call -> {
                    var made = automations(call)
                            .create(
                                    call.readResource(Automation.Fields.class, Automation.class),
                                    call.principal().keyId());
                    call.made(made.id());
                    call.reply(201, made);
                }),
                Route.of(
                        "GET /automations/{id}",
                        Scope.READ,
                        call -> call.reply(automations(call).get(call.path("id")))),
                Route.of(
                        "PATCH /automations/{id}",
                        Scope.RUN,
                        call -> call.reply(automations(call)
                                .update(
                                        call.path("id"),
                                        call.readResource(Automation.Fields.class, Automation.class),
                                        call.principal().keyId()))),
                Route.of(
                        "DELETE /automations/{id}",
                        Scope.RUN,
                        call -> call.replyAfter(() -> automations(call).delete(call.path("id")))),
                Route.withoutBody(
                        "POST /automations/{id}/run",
                        Scope.RUN,
                        call -> call.reply(202, automations(call).runNow(call.path("id")))),
                Route.of(
                        "GET /listeners",
                        Scope.READ,
                        call -> call.reply(
                                new ListenerList(call.tenant().listeners().list()))),
                Route.of("PUT /listeners/{id}", Scope.RUN, AutomationRoutes::connect),
                Route.of(
                        "DELETE /listeners/{id}",
                        Scope.RUN,
                        call -> call.replyAfter(() -> call.tenant().listeners().disconnect(platform(call)))),
                Route.open("POST /listeners/{id}/events", this::receive));
    }

    private static void list(Call call) throws IOException {
        String agent = call.query("agent");
        var all = automations(call)
                .list(
                        agent == null
                                ? null
                                : call.tenant()
                                        .crew()
                                        .named()
                                        .get(agent, NOT_FOUND)
                                        .id());
        call.reply(new Listing(call.page().of(all, Automation::id), all.size()));
    }

    private static void connect(Call call) throws IOException {
        var listeners = call.tenant().listeners();
        String secret =
                listeners.connect(platform(call), call.body(Connecting.class).secret());
        String id = listeners.id(platform(call));
        call.context().header("Cache-Control", "no-store");
        call.reply(new Connected(id, HttpServer.PREFIX + "/listeners/" + id + "/events", secret));
    }

    /** The signature stands in for a key. */
    private void receive(Call call) throws IOException {
        String[] id = call.path("id").split("\\.", 2);
        var delivery = new Platform.Delivery(
                name -> requireNonNullElse(call.context().header(name), ""),
                call.read(MAX_EVENT_BYTES, bytes -> new String(bytes, UTF_8)));
        var platform = Platform.named(id[id.length - 1]).orElseThrow(Listeners::unsigned);
        Tenant tenant;
        try {
            tenant = tenants.get(id[0]);
        } catch (GarageException e) {
            throw e.code() == NOT_FOUND ? Listeners.unsigned() : e;
        }
        var heard = tenant.listeners().receive(platform, delivery);
        call.signedBy(platform.id(), tenant);
        call.reply(heard);
    }

    /** By its name, or by its listener's id. */
    private static Platform platform(Call call) {
        return Platform.named(call.path("id")
                        .replaceFirst(
                                "^" + Pattern.quote(call.tenant().namespace().id() + "."), ""))
                .orElseThrow(() -> new GarageException(NOT_FOUND, "No such platform; GET /listeners lists them"));
    }

    private static Automations automations(Call call) {
        return call.tenant().automations();
    }
}
