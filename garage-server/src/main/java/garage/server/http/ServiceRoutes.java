package garage.server.http;

import static garage.core.ErrorCode.FORBIDDEN;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Text;
import garage.core.Threads;
import garage.server.Garage;
import garage.server.metrics.Metrics;
import garage.server.settings.Operations;
import garage.server.tenant.Tenants;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** What the server says of itself. */
final class ServiceRoutes {
    record Greeting(String status, String service) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Health(String status, String version, long uptimeMs, long liveSessions, boolean paused) {}

    record Resumed(boolean paused) {}

    record Version(String version, List<String> capabilities) {}

    private final Tenants tenants;
    private final long startNanos = System.nanoTime();

    private final Operations.MetricsAccess access;
    private @Nullable Metrics metrics;

    ServiceRoutes(Tenants tenants, Operations.MetricsAccess access) {
        this.access = access;
        this.tenants = tenants;
    }

    List<Route> routes() {
        return List.of(
                Route.open("GET /health", this::health),
                Route.withoutBody("POST /resume", Scope.ADMIN, call -> {
                    tenants.resume();
                    call.reply(new Resumed(false));
                }),
                Route.open("GET /", call -> call.reply(new Greeting("ok", "glorp-garage"))),
                Route.open("GET /version", call -> call.reply(new Version(Garage.VERSION, Garage.CAPABILITIES))),
                access == Operations.MetricsAccess.OPEN
                        ? Route.open("GET /metrics", this::scrape)
                        : Route.of(
                                "GET /metrics",
                                access == Operations.MetricsAccess.READ ? Scope.READ : Scope.ADMIN,
                                this::scrape),
                Route.open("GET /openapi.yaml", call -> document(call, "application/yaml", "garage.yaml")),
                Route.open(
                        "GET /openapi.json",
                        call -> call.reply(
                                new YAMLMapper().readTree(Text.resource(ServiceRoutes.class, "garage.yaml")))),
                Route.open(
                        "GET /template.schema.json",
                        call -> document(call, "application/schema+json", "template.schema.json")));
    }

    private static void document(Call call, String type, String name) throws IOException {
        Call.send(
                call.context(),
                200,
                type,
                Text.resource(ServiceRoutes.class, name).getBytes(UTF_8));
    }

    private void scrape(Call call) throws IOException {
        if (access == Operations.MetricsAccess.READ && call.principal().namespace() != null) {
            throw new GarageException(FORBIDDEN, "The metrics are of all namespaces, and this key belongs to one");
        }
        String text = Threads.offload(() -> metrics().scrape());
        Call.send(call.context(), 200, Metrics.CONTENT_TYPE, text.getBytes(UTF_8));
    }

    private synchronized Metrics metrics() {
        if (metrics == null) {
            metrics = new Metrics(tenants);
        }
        return metrics;
    }

    private void health(Call call) throws IOException {
        call.reply(new Health(
                tenants.commons().resources().disk().isFull() ? "storage_full" : "ok",
                Garage.VERSION,
                TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos),
                tenants.loadedSessions(),
                tenants.getPause().isPaused()));
    }
}
