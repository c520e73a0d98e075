package garage.server.http;

import static garage.core.ErrorCode.METHOD_NOT_ALLOWED;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.auth.Authenticator;
import garage.auth.Keys;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Threads;
import garage.core.model.NamespaceModels;
import garage.core.store.DiskReserve;
import garage.server.settings.Settings;
import garage.server.tenant.Tenants;
import io.javalin.config.JavalinConfig;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.jetty.websocket.core.server.WebSocketServerComponents;

/** Serves the routes. Every request passes one edge: its origin, then its credential, then the route's scope. */
public final class HttpServer implements AutoCloseable {
    static final String PREFIX = "/api/v1";

    private static final Pattern OWNED_PATH = Pattern.compile("/(sessions|tasks)/([^/]++).*");

    private final Authenticator authenticator;
    private final Tenants tenants;
    private final Origins origins;
    private final RequestLog requests;
    private final Optional<Thread> renewal;
    private final Listener listener;
    private final List<Route> routes;

    public HttpServer(Settings settings, Authenticator authenticator, Keys keys, Tenants tenants) {

        this.authenticator = authenticator;
        this.tenants = tenants;
        origins = new Origins(settings);
        routes = routes(settings, authenticator, keys, tenants);
        var front = new Front(settings);
        var operations = settings.operations();
        requests = new RequestLog(
                operations.loggedRequests(), front, tenants.commons().tally());
        var encryption = operations.tls() == null ? null : new Encryption(operations.tls());
        listener = new Listener(settings.host(), settings.port(), encryption, (config, own) -> {
            config.contextResolver.ip = front::client;
            tuneSockets(config);
            register(config.routes, routes, own);
            ConsoleRoutes.register(config.routes, own);
        });
        renewal = Optional.ofNullable(encryption)
                .map(tls -> Threads.every(settings.gcInterval(), "garage-certificate", tls::renew));
    }

    /** What is served, as lines such as {@code GET /sessions/{id} read}. An open route has no scope. */
    public List<String> operations() {
        return routes.stream()
                .map(route -> route.method().name() + " " + route.path().replace("<path>", "{path}")
                        + (route.scope() == null ? "" : " " + Json.name(route.scope())))
                .toList();
    }

    public String url() {
        return listener.url();
    }

    @Override
    public void close() {
        renewal.ifPresent(Thread::interrupt);
        listener.close();
    }

    /** Javalin tries them in order, so the busiest come first. */
    static List<Route> routes(Settings settings, Authenticator authenticator, Keys keys, Tenants tenants) {
        var sessions = new SessionRoutes(settings);
        return Stream.of(
                        sessions.routes(),
                        new TurnRoutes().routes(),
                        new TaskRoutes().routes(),
                        new PermissionRoutes().routes(),
                        new FileRoutes(settings).routes(),
                        List.of(Route.of(
                                "GET " + EventStream.PATH,
                                Scope.READ,
                                call -> ServerSentStream.serve(call, EventStream.ofSession(call)))),
                        new DelegationRoutes(settings).routes(),
                        new CrewRoutes(settings).routes(),
                        new AutomationRoutes(tenants).routes(),
                        new ProjectRoutes().routes(),
                        new DigestRoutes().routes(),
                        new UsageRoutes().routes(),
                        new OversightRoutes(tenants.mirror()).routes(),
                        new AgentRoutes().routes(),
                        new CheckpointRoutes(sessions).routes(),
                        new WorkspaceRoutes(sessions).routes(),
                        new McpRoutes(
                                        call -> call.tenant().mcp(),
                                        WorkspaceRoutes::named,
                                        (call, workspace) -> call.tenant().sandboxIn(workspace))
                                .routes(),
                        new ModelRoutes(HttpServer::models).routes(),
                        new TemplateRoutes().routes(),
                        McpEndpoint.routes(),
                        new ServiceRoutes(tenants, settings.operations().metrics()).routes(),
                        new AuthRoutes(authenticator, keys).routes(),
                        new NamespaceRoutes(tenants, keys).routes())
                .flatMap(List::stream)
                .toList();
    }

    /** Every tenant inherits the default namespace's, so whoever changes those could redirect them all. */
    private static NamespaceModels models(Call call) {
        if (call.tenant().namespace().isDefault() && !call.context().method().equals(HandlerType.GET)) {
            call.principal().require(Scope.ADMIN);
        }
        return call.tenant().models();
    }

    private static void tuneSockets(JavalinConfig config) {
        config.jetty.modifyWebSocketServletFactory(sockets -> {
            sockets.setIdleTimeout(Listener.IDLE_CONNECTION);
            sockets.setMaxTextMessageSize(SocketStream.MAX_FRAME_BYTES);
        });
        // Compression would cost each socket 300 KB, for frames that are mostly a few words.
        // SocketMessageLimiter needs the other extensions to be absent too.
        config.jetty.modifyServletContextHandler(handler -> handler.addEventListener(new ServletContextListener() {
            @Override
            public void contextInitialized(ServletContextEvent event) {
                var extensions = WebSocketServerComponents.getWebSocketComponents(handler)
                        .getExtensionRegistry();
                List.copyOf(extensions.getAvailableExtensionNames()).forEach(extensions::unregister);
            }
        }));
    }

    private void register(RoutesConfig router, List<Route> routes, Listener on) {
        for (var route : routes) {
            for (String prefix : List.of(PREFIX, "")) {
                Handler handler = on.counted(context -> serve(context, route, false));
                router.addHttpHandler(route.method(), prefix + route.path(), handler);
                if (route.method().equals(HandlerType.GET)) { // Or Javalin would answer HEAD with 200, to anyone.
                    router.head(prefix + route.path(), route.path().endsWith("/events") ? this::unrouted : handler);
                }
            }
        }
        for (String prefix : List.of(PREFIX, "")) {
            router.wsBeforeUpgrade(
                    prefix + EventStream.PATH,
                    context -> serve(
                            context, Route.of("GET " + EventStream.PATH, Scope.READ, SocketStream::prepare), true));
            router.ws(prefix + EventStream.PATH, SocketStream::configure);
        }
        router.exception(HttpResponseException.class, (_, context) -> {
            try {
                unrouted(context);
            } catch (IOException | InterruptedException | RuntimeException e) {
                Errors.reply(e, context);
            }
        });
    }

    private void serve(Context context, Route route, boolean upgrades) throws IOException, InterruptedException {
        long began = System.nanoTime();
        String id = requests.name(context);
        var call = new Call(
                context,
                authenticator,
                tenants,
                new Auditor(
                        tenants,
                        route.method().name() + " " + route.path().replace("<path>", "{path}"),
                        Call.route(context),
                        route.scope() == null || route.scope() == Scope.ADMIN));
        int status = 500;
        try {
            call.readCredential();
            origins.check(context, authenticator.isOn());
            if (route.scope() != null) {
                call.principal().require(route.scope());
            }
            runHandler(route, call);
            status = upgrades ? 101 : context.statusCode();
        } catch (IOException | InterruptedException | RuntimeException e) {
            var refusal = Errors.refusal(e, id);
            status = refusal.code().status();
            call.audit(refusal);
            throw refusal;
        } finally {
            call.releaseNamespace();
            requests.record(id, route, call, status, System.nanoTime() - began);
        }
    }

    private static void runHandler(Route route, Call call) throws IOException, InterruptedException {
        if (route.needsDiskBudget() && call.principal().namespace() != null) {
            call.tenant().allowance().diskLeft();
        }
        if (!route.mayUseDiskReserve()) {
            route.handler().handle(call);
            return;
        }
        try {
            DiskReserve.runWithReserve(() -> route.handler().handle(call));
        } catch (IOException | InterruptedException | RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException("A handler threw an undeclared exception", e);
        }
    }

    /** A stranger learns nothing of which routes exist. Wrong verbs are 405 only where the wire contract has them so. */
    private void unrouted(Context context) throws IOException, InterruptedException {
        if (context.method().equals(HandlerType.OPTIONS)) {
            origins.check(context, authenticator.isOn());
            context.status(204).res().setContentType(null);
            return;
        }
        String path = Call.route(context);
        serve(
                context,
                new Route(
                        context.method(),
                        "(no route)",
                        path.matches("/(keys|namespaces|storage)(/.*)?") ? Scope.ADMIN : Scope.READ,
                        call -> {
                            var owned = OWNED_PATH.matcher(path);
                            if (owned.matches() && owned.group(1).equals("sessions")) {
                                call.tenant().sessions().get(owned.group(2));
                            } else if (owned.matches() && !owned.group(2).equals("types")) {
                                call.tenant().tasks().record(owned.group(2));
                            }
                            throw path.matches("/(sessions|tasks|workspaces|namespaces|storage)(/.*)?")
                                    ? new GarageException(
                                            METHOD_NOT_ALLOWED, "There is no " + context.method() + " at this path")
                                    : new GarageException(NOT_FOUND, "No such route");
                        }),
                false);
    }
}
