package garage.server.http;

import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.TOO_LARGE;
import static java.util.Objects.requireNonNullElse;

import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.server.settings.Settings;
import garage.tasks.delegation.Details;
import garage.tasks.delegation.Handoff;
import garage.tasks.delegation.Repo;
import garage.tasks.delegation.Repos;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Repositories, and what can be done with a delegation beyond what can with any task. */
final class DelegationRoutes {
    /** Where it is stays with the admin who gave it, since a URL may hold a token. */
    @JsonNaming(SnakeCaseStrategy.class)
    record RepoView(
            String name,
            @Nullable String description,
            String defaultBase,
            String source,
            @Nullable String template,
            @Nullable String defaultTestCommand,
            List<String> allowedTestCommandPatterns) {
        static RepoView of(Repo repo) {
            return new RepoView(
                    repo.name(),
                    repo.description(),
                    requireNonNullElse(repo.defaultBase(), "HEAD"),
                    repo.path() != null ? "path" : "url",
                    repo.template(),
                    repo.testCommand(),
                    Json.orNone(repo.allowedTestCommands()));
        }
    }

    record Listing(List<RepoView> repos) {}

    record Uploaded(String id) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Cleanup(@Nullable Boolean discardUnmergedChanges) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Sweep(@Nullable Integer days, @Nullable Integer taskDays) {}

    private record Wanted(Details.Kind kind) {}

    private final Settings settings;

    DelegationRoutes(Settings settings) {
        this.settings = settings;
    }

    List<Route> routes() {
        return List.of(
                Route.of(
                        "GET /repos",
                        Scope.READ,
                        call -> call.reply(new Listing(
                                repos(call).list().stream().map(RepoView::of).toList()))),
                Route.of(
                        "GET /repos/{name}",
                        Scope.READ,
                        call -> call.reply(RepoView.of(repos(call).get(call.path("name"), NOT_FOUND)))),
                Route.of("POST /repos", Scope.ADMIN, DelegationRoutes::register),
                Route.of("DELETE /repos/{name}", Scope.ADMIN, DelegationRoutes::unregister),
                Route.of("POST /bundles", Scope.RUN, this::upload),
                Route.of("GET /tasks/{id}/details", Scope.READ, DelegationRoutes::details),
                Route.of("GET /tasks/{id}/patch", Scope.READ, DelegationRoutes::patch),
                Route.of("POST /tasks/{id}/handoff", Scope.RUN, DelegationRoutes::handOff),
                Route.of(
                        "POST /tasks/{id}/cleanup",
                        Scope.RUN,
                        call -> call.reply(call.tenant()
                                .housekeeping()
                                .cleanUp(
                                        call.path("id"),
                                        Boolean.TRUE.equals(
                                                call.body(Cleanup.class).discardUnmergedChanges())))),
                Route.of("POST /retention/sweep", Scope.ADMIN, this::sweep));
    }

    private static void register(Call call) throws IOException, InterruptedException {
        var repo = call.body(Repo.class);
        if (repo.template() != null) {
            call.tenant().catalog().get(repo.template(), BAD_REQUEST, BAD_REQUEST);
        }
        requireNonNullElse(repo.routing(), Map.<String, String>of())
                .values()
                .forEach(call.tenant().models()::requireProfile);
        call.tenant().models().requireProfile(repo.escalateTo());
        repos(call).put(repo);
        call.made(repo.name());
        call.reply(201, RepoView.of(repo));
    }

    private static void unregister(Call call) {
        repos(call).delete(call.path("name"));
        call.replyNothing();
    }

    private void upload(Call call) throws IOException {
        long room =
                Math.min(settings.maxUploadBytes(), call.tenant().allowance().diskLeft());
        String id = call.tenant()
                .delegations()
                .bundles()
                .store(call.context().req().getInputStream(), bytes -> {
                    if (bytes > room) {
                        throw new GarageException(TOO_LARGE, "There is room for a bundle of " + (room >> 20) + " MB");
                    }
                });
        call.made(id);
        call.reply(201, new Uploaded(id));
    }

    private static void details(Call call) throws IOException {
        var kind = JsonInput.bind(
                        Json.MAPPER.createObjectNode().put("kind", requireNonNullElse(call.query("kind"), "activity")),
                        Wanted.class)
                .kind();
        call.reply(
                call.tenant().details().page(call.path("id"), kind, call.number("offset", 0, 0, Long.MAX_VALUE), (int)
                        call.number("max_bytes", 16_384, 1024, 65_536)));
    }

    private static void patch(Call call) throws IOException {
        try (var file = call.tenant().details().patch(call.path("id"))) {
            FileRoutes.send(call, file, call.path("id") + ".patch");
        }
    }

    private static void handOff(Call call) throws IOException, InterruptedException {
        call.tenant().delegations().amend(call.path("id"), call.body(Handoff.class));
        call.reply(call.tenant().tasks().await(call.path("id"), Duration.ZERO));
    }

    private void sweep(Call call) throws IOException, InterruptedException {
        var kept = settings.operations().kept();
        var ages = call.body(Sweep.class);
        call.reply(call.tenant()
                .housekeeping()
                .sweep(
                        ages.days() == null ? kept.checkouts() : Duration.ofDays(ages.days()),
                        ages.taskDays() == null ? kept.delegations() : Duration.ofDays(ages.taskDays())));
    }

    private static Repos repos(Call call) {
        return call.tenant().delegations().repos();
    }
}
