package garage.server.http;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.NAMESPACE_ERROR;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.auth.Keys;
import garage.auth.Namespace;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.usage.Limits;
import garage.core.usage.Totals;
import garage.server.tenant.Tenant;
import garage.server.tenant.Tenants;
import garage.templates.Companion;
import garage.templates.provision.Grants;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** The admin's view of tenants. */
final class NamespaceRoutes {
    @JsonNaming(SnakeCaseStrategy.class)
    record NewNamespace(
            @Nullable String name,
            @Nullable String slug,
            @Nullable Companion templateRegistry) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record View(
            String id,
            String name,
            String slug,
            Instant createdAt,
            @JsonProperty("is_default") boolean builtIn,
            int sessionCount,
            @JsonUnwrapped Totals totals,
            @JsonInclude(NON_NULL) @Nullable String templateRegistryUrl) {
        static View of(Tenant tenant) {
            return of(
                    tenant.namespace(),
                    tenant.sessions().all().size(),
                    tenant.allowance().spending().total(),
                    tenant.registry().map(Companion::shownUrl).orElse(null));
        }

        static View of(Namespace namespace, int sessions, Totals totals, @Nullable String registry) {
            return new View(
                    namespace.id(),
                    namespace.name(),
                    namespace.slug(),
                    namespace.createdAt(),
                    namespace.isDefault(),
                    sessions,
                    totals,
                    registry);
        }
    }

    record Listing(List<View> namespaces, int total) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Deleted(boolean deleted, boolean dataRemoved) {}

    private final Tenants tenants;
    private final Keys keys;

    NamespaceRoutes(Tenants tenants, Keys keys) {
        this.tenants = tenants;
        this.keys = keys;
    }

    List<Route> routes() {
        return List.of(
                Route.of("POST /namespaces", Scope.ADMIN, this::create),
                Route.of("GET /namespaces", Scope.ADMIN, this::list),
                Route.of(
                        "GET /namespaces/{id}", Scope.ADMIN, call -> call.reply(View.of(tenants.get(call.path("id"))))),
                Route.of("DELETE /namespaces/{id}", Scope.ADMIN, this::delete),
                Route.of(
                        "GET /namespaces/{id}/grants",
                        Scope.ADMIN,
                        call -> call.reply(tenants.get(call.path("id")).grants())),
                Route.of("PUT /namespaces/{id}/grants", Scope.ADMIN, this::grant),
                Route.of("PUT /namespaces/{id}/template-registry", Scope.ADMIN, this::setRegistry),
                Route.of(
                        "GET /namespaces/{id}/limits",
                        Scope.ADMIN,
                        call -> call.reply(
                                tenants.get(call.path("id")).allowance().limits())),
                Route.of("PUT /namespaces/{id}/limits", Scope.ADMIN, this::limit),
                Route.of(
                        "POST /namespaces/{id}/keys",
                        Scope.ADMIN,
                        call -> AuthRoutes.mint(call, keys, named(call).id())),
                Route.of(
                        "GET /namespaces/{id}/keys",
                        Scope.ADMIN,
                        call -> call.reply(new AuthRoutes.Data<>(keys.list(named(call))))));
    }

    private void create(Call call) throws IOException {
        var request = call.readResource(NewNamespace.class, View.class);
        var tenant = tenants.create(
                requireNonNullElse(request.name(), ""), request.slug(), registry(request.templateRegistry()));
        call.made(tenant.namespace().id());
        call.reply(201, View.of(tenant));
    }

    private static @Nullable Companion registry(@Nullable Companion given) {
        try {
            return given == null ? null : Companion.of(given.url(), given.headers(), "`template_registry.url`");
        } catch (GarageException e) {
            throw new GarageException(NAMESPACE_ERROR, e.getMessage());
        }
    }

    private void setRegistry(Call call) throws IOException {
        var tenant = tenants.get(call.path("id"));
        tenant.setRegistry(requireNonNull(registry(call.body(Companion.class))));
        call.reply(View.of(tenant));
    }

    private void limit(Call call) throws IOException {
        var allowance = tenants.get(call.path("id")).allowance();
        allowance.set(call.body(Limits.class));
        call.reply(allowance.limits());
    }

    private void grant(Call call) throws IOException {
        var tenant = tenants.get(call.path("id"));
        tenant.grant(call.body(Grants.class));
        call.reply(tenant.grants());
    }

    private void list(Call call) throws IOException {
        var views = tenants.namespaces().list().stream().map(this::listed).toList();
        call.reply(new Listing(views, views.size()));
    }

    private void delete(Call call) throws IOException {
        boolean withData = call.flag("data");
        tenants.delete(call.path("id"), withData);
        call.reply(new Deleted(true, withData));
    }

    /** One that cannot be opened is still listed. Asking for it by id gives the reason. */
    private View listed(Namespace namespace) {
        try {
            return View.of(tenants.get(namespace.id()));
        } catch (GarageException e) {
            return View.of(namespace, 0, Totals.NONE, null);
        }
    }

    private Namespace named(Call call) {
        return tenants.namespaces().get(call.path("id"));
    }
}
