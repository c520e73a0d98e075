package garage.server.http;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Secret;
import garage.core.session.Session;
import garage.core.usage.Totals;
import garage.core.workspace.Workspace;
import garage.tasks.seat.Actor;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Workspaces, and the sessions in them. */
final class WorkspaceRoutes {
    record Create(
            @Nullable String name,
            @Nullable String path,
            @Nullable String template,
            @Nullable Map<String, Secret> params) {}

    /** Only a single workspace is shown with its sessions. */
    @JsonNaming(SnakeCaseStrategy.class)
    record View(
            String id,
            String name,
            String path,
            Instant createdAt,
            int sessionCount,
            @JsonUnwrapped Totals totals,
            @JsonInclude(NON_NULL) @Nullable List<SessionView> sessions) {
        static View of(Call call, Workspace workspace, List<Session> sessions, boolean inFull) {
            return new View(
                    workspace.id(),
                    workspace.name(),
                    workspace.path().toString(),
                    workspace.createdAt(),
                    sessions.size(),
                    sessions.stream().map(session -> session.summary().totals()).reduce(Totals.NONE, Totals::plus),
                    inFull
                            ? sessions.stream()
                                    .map(session -> SessionView.of(call, session, null))
                                    .toList()
                            : null);
        }
    }

    record Listing(List<View> workspaces, int total) {}

    private final SessionRoutes sessionRoutes;

    WorkspaceRoutes(SessionRoutes sessionRoutes) {
        this.sessionRoutes = sessionRoutes;
    }

    List<Route> routes() {
        return List.of(
                Route.of("POST /workspaces", Scope.RUN, WorkspaceRoutes::create),
                Route.of("GET /workspaces", Scope.READ, WorkspaceRoutes::list),
                Route.of(
                        "GET /workspaces/{id}",
                        Scope.READ,
                        call -> call.reply(View.of(call, named(call), sessionsIn(call, named(call)), true))),
                Route.of("DELETE /workspaces/{id}", Scope.RUN, WorkspaceRoutes::delete),
                Route.of(
                        "GET /workspaces/{id}/sessions",
                        Scope.READ,
                        call -> SessionRoutes.list(call, sessionsIn(call, named(call)))),
                Route.of("POST /workspaces/{id}/sessions", Scope.RUN, call -> sessionRoutes.create(call, named(call))));
    }

    private static void create(Call call) throws IOException {
        var tenant = call.tenant();
        var request = call.readResource(Create.class, View.class);
        var path = request.path() == null
                ? null
                : tenant.workspaces()
                        .area()
                        .named(request.path(), call.principal().has(Scope.ADMIN));
        tenant.allowance().diskLeft();
        var workspace = tenant.workspaces()
                .create(path, request.name(), tenant.setup(request.template(), request.params(), call.principal()));
        call.made(workspace.id());
        call.reply(201, View.of(call, workspace, sessionsIn(call, workspace), false));
    }

    private static void list(Call call) throws IOException {
        var sessions = call.tenant().sessions().all().stream()
                .collect(Collectors.groupingBy(session -> session.workspace().id()));
        var views = call.tenant().workspaces().list().stream()
                .map(workspace -> View.of(call, workspace, sessions.getOrDefault(workspace.id(), List.of()), false))
                .toList();
        call.reply(new Listing(views, views.size()));
    }

    private static void delete(Call call) throws InterruptedException {
        var workspace = named(call);
        boolean withFiles = call.flag("files");
        if (withFiles) {
            call.tenant().workspaces().requireRemovable(workspace);
        }
        call.tenant().projects().rules().requireRemovable(workspace.id(), Actor.of(call.principal()));
        var tied = call.tenant().crew().tiedTo(workspace.id());
        if (!tied.isEmpty()) {
            throw new GarageException(
                    CONFLICT, "First delete the agents and rooms that work here: " + String.join(", ", tied));
        }
        // Without its project, a seat's session would go on as a plain one, with a shell.
        if (!call.flag("sessions")
                && sessionsIn(call, workspace).stream()
                        .anyMatch(session -> call.tenant().projects().isSeat(session.spec()))) {
            throw new GarageException(CONFLICT, "This project has a seat; stand it down, or delete the sessions too");
        }
        if (call.flag("sessions")) {
            for (var session : sessionsIn(call, workspace)) {
                TaskRoutes.requireMergedUnlessDiscarded(call, session.spec().id());
            }
            sessionsIn(call, workspace)
                    .forEach(session ->
                            call.tenant().sessions().delete(session.spec().id(), false));
        }
        call.tenant().workspaces().delete(workspace, withFiles);
        call.replyNothing();
    }

    static Workspace named(Call call) {
        return call.tenant()
                .workspaces()
                .find(call.path("id"))
                .orElseThrow(() -> new GarageException(NOT_FOUND, "No such workspace"));
    }

    private static List<Session> sessionsIn(Call call, Workspace workspace) {
        return call.tenant()
                .sessions()
                .latestFirst(session -> session.workspace().id().equals(workspace.id()));
    }
}
