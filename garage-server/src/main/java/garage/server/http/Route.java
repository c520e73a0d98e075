package garage.server.http;

import garage.auth.Scope;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One operation of the API. It cannot be declared without saying who may call it.
 *
 * @param scope null for an open route
 */
record Route(HandlerType method, String path, @Nullable Scope scope, Handler handler) {
    /** The tools of {@code /mcp} make requests of their own, each of which is checked. */
    private static final Pattern CONFIGURATION_PATH = Pattern.compile(
            "/(auth/login|mcp|webhook-secret|(models|templates|repos)(/.*+)?|(listeners|automations)/\\{id})");

    interface Handler {
        void handle(Call call) throws IOException, InterruptedException;
    }

    /** @param line such as {@code GET /sessions/{id}} */
    static Route of(String line, Scope scope, Handler handler) {
        return parse(line, scope, handler);
    }

    /** For a POST that takes no fields. A DELETE never takes any. */
    static Route withoutBody(String line, Scope scope, Handler handler) {
        return parse(line, scope, refuseFields(handler));
    }

    /** Reads and configuration are, so that keys can be revoked and lost secrets set before any work resumes. */
    private boolean isAllowedWhilePaused() {
        return method.equals(HandlerType.GET)
                || method.equals(HandlerType.OPTIONS)
                || (scope == Scope.ADMIN && !path.equals("/retention/sweep"))
                || CONFIGURATION_PATH.matcher(path).matches();
    }

    static Route open(String line, Handler handler) {
        return parse(line, null, handler);
    }

    /** Whether the route stops work, frees space or revokes access, and so must work on a full disk. */
    boolean mayUseDiskReserve() {
        return method.equals(HandlerType.DELETE)
                || (!method.equals(HandlerType.GET)
                        && Stream.of(
                                        "/abort",
                                        "/cancel",
                                        "/stop",
                                        "/cleanup",
                                        "/retention/sweep",
                                        "/limits",
                                        "/auth/login")
                                .anyMatch(path::endsWith));
    }

    /**
     * Whether a tenant's request must be refused here while its namespace is over its disk budget. Sessions and tasks
     * check the budget themselves, and their other routes control work that is already running.
     */
    boolean needsDiskBudget() {
        return (method.equals(HandlerType.POST) || method.equals(HandlerType.PUT))
                && scope == Scope.RUN
                && !mayUseDiskReserve()
                && Stream.of("/sessions", "/tasks", "/mcp", "/webhook-secret").noneMatch(path::startsWith);
    }

    private static Route parse(String line, @Nullable Scope scope, Handler handler) {
        String[] words = line.split(" ", 2);
        var method = HandlerType.findOrCreate(words[0]);
        var route =
                new Route(method, words[1], scope, method.equals(HandlerType.DELETE) ? refuseFields(handler) : handler);
        return route.isAllowedWhilePaused()
                ? route
                : new Route(method, route.path(), scope, call -> {
                    call.requireResumed();
                    route.handler().handle(call);
                });
    }

    private static Handler refuseFields(Handler handler) {
        return call -> {
            call.requireNoFields();
            handler.handle(call);
        };
    }
}
