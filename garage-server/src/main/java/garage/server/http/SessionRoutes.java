package garage.server.http;

import static garage.core.ErrorCode.WORKSPACE_ERROR;
import static java.util.Objects.requireNonNullElse;

import garage.auth.Principal;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Secret;
import garage.core.model.Credentials;
import garage.core.model.ModelChoice;
import garage.core.permission.PermissionMode;
import garage.core.session.Command;
import garage.core.session.NewSession;
import garage.core.session.Session;
import garage.core.usage.Budget;
import garage.core.workspace.Workspace;
import garage.core.workspace.Workspaces;
import garage.server.settings.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Creating, showing and deleting sessions. */
final class SessionRoutes {
    record Create(
            @Nullable String sessionId,
            @Nullable String workspaceId,
            @Nullable String workspace,
            @Nullable String template,
            @Nullable Map<String, Secret> params,
            @Nullable String provider,
            @Nullable String model,
            @Nullable String profileId,
            @Nullable PermissionMode permissionMode,
            @Nullable Credentials credentials,
            @Nullable Budget budget,
            @Nullable Boolean checkpoints) {}

    record Listing(List<SessionView> sessions, int total) {}

    private final Settings settings;

    SessionRoutes(Settings settings) {
        this.settings = settings;
    }

    List<Route> routes() {
        return List.of(
                Route.of("GET /sessions/{id}", Scope.READ, call -> call.reply(view(call, call.session()))),
                Route.of("POST /sessions", Scope.RUN, call -> create(call, null)),
                Route.of(
                        "GET /sessions",
                        Scope.READ,
                        call -> list(call, call.tenant().sessions().latestFirst(filter(call)))),
                Route.of("DELETE /sessions/{id}", Scope.RUN, SessionRoutes::delete),
                Route.of("POST /sessions/{id}/credentials", Scope.RUN, this::setCredentials),
                Route.of("DELETE /sessions/{id}/credentials", Scope.RUN, SessionRoutes::clearCredentials));
    }

    /** @param within null to go by the body */
    void create(Call call, @Nullable Workspace within) throws IOException {
        var tenant = call.tenant();
        var request = call.readResource(Create.class, SessionView.class);

        if (within != null) {
            GarageException.require(
                    (request.workspaceId() == null || request.workspaceId().equals(within.id()))
                            && (request.workspace() == null
                                    || request.workspace().equals(within.path().toString())),
                    "`workspaceId` and `workspace` must be omitted, or name the workspace in the path");
        }
        var wanted = new NewSession(
                request.sessionId(),
                within != null ? within.path() : folder(request, tenant.workspaces(), call.principal()),
                new ModelChoice(request.provider(), request.model(), request.profileId()),
                requireNonNullElse(request.permissionMode(), settings.permissionMode()),
                request.credentials(),
                tenant.setup(request.template(), request.params(), call.principal()),
                request.budget(),
                null,
                Boolean.TRUE.equals(request.checkpoints()));
        var created = tenant.sessions().create(wanted, call.claim(), SessionView.class, session -> view(call, session));
        call.made(created.id());
        call.reply(201, created);
    }

    private static @Nullable Path folder(Create request, Workspaces workspaces, Principal caller) {
        if (request.workspaceId() != null) {
            return workspaces
                    .find(request.workspaceId())
                    .orElseThrow(() -> new GarageException(WORKSPACE_ERROR, "`workspaceId` names no workspace"))
                    .path();
        }
        return request.workspace() == null
                ? null
                : workspaces.area().named(request.workspace(), caller.has(Scope.ADMIN));
    }

    private static Predicate<Session> filter(Call call) {
        var state = call.choice("state", SessionView.State.class);
        Boolean needsInput = call.query("needs_input") == null ? null : call.flag("needs_input");
        String text = requireNonNullElse(call.query("q"), "").toLowerCase(Locale.ROOT);
        return session -> {
            var summary = session.summary();
            return (state == null || state == SessionView.State.of(session, summary))
                    && (needsInput == null || needsInput == (summary.openSlot() != 0))
                    && (text.isEmpty()
                            || (session.spec().id() + " "
                                            + requireNonNullElse(
                                                    call.tenant().tasks().titleOf(session), ""))
                                    .toLowerCase(Locale.ROOT)
                                    .contains(text));
        };
    }

    static void list(Call call, List<Session> all) throws IOException {
        var page = call.page().of(all, session -> session.spec().id());
        call.reply(new Listing(
                page.stream()
                        .map(session -> SessionView.of(call, session, null))
                        .toList(),
                all.size()));
    }

    private static void delete(Call call) throws InterruptedException {
        TaskRoutes.requireMergedUnlessDiscarded(call, call.path("id"));
        var tenant = call.tenant();
        boolean withWorkspace = call.flag("workspace")
                && tenant.crew()
                        .tiedTo(tenant.sessions()
                                .get(call.path("id"))
                                .workspace()
                                .id())
                        .isEmpty();
        tenant.sessions().delete(call.path("id"), withWorkspace);
        call.replyNothing();
    }

    private void setCredentials(Call call) throws IOException {
        var session = call.session();
        session.execute(new Command.SetCredentials(call.body(Credentials.class)));
        call.reply(view(call, session));
    }

    private static void clearCredentials(Call call) {
        call.session().execute(new Command.SetCredentials(null));
        call.replyNothing();
    }

    SessionView view(Call call, Session session) {
        String root = "ws" + new Front(settings).url(call.context()).substring("http".length());
        return SessionView.of(
                call,
                session,
                root + HttpServer.PREFIX + "/sessions/" + session.spec().id() + "/events");
    }
}
