package garage.server.http;

import garage.auth.Scope;
import garage.core.session.Checkpoint;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looking back, going back and branching off. */
final class CheckpointRoutes {
    record Listing(List<Checkpoint> checkpoints) {}

    record Rewind(String checkpoint) {}

    record Fork(@Nullable String checkpoint) {}

    private final SessionRoutes sessionRoutes;

    CheckpointRoutes(SessionRoutes sessionRoutes) {
        this.sessionRoutes = sessionRoutes;
    }

    List<Route> routes() {
        return List.of(
                Route.of(
                        "GET /sessions/{id}/checkpoints",
                        Scope.READ,
                        call -> call.reply(
                                new Listing(call.session().checkpoints().list()))),
                Route.of("GET /sessions/{id}/diff", Scope.READ, CheckpointRoutes::diff),
                Route.of("POST /sessions/{id}/rewind", Scope.RUN, this::rewind),
                Route.of("POST /sessions/{id}/fork", Scope.RUN, this::fork));
    }

    private static void diff(Call call) throws IOException, InterruptedException {
        call.session()
                .checkpoints()
                .diff(
                        call.query("from"),
                        () -> call.context()
                                .contentType("text/x-diff")
                                .header("X-Content-Type-Options", "nosniff")
                                .outputStream());
    }

    private void rewind(Call call) throws IOException, InterruptedException {
        var session = call.session();
        session.checkpoints().rewind(call.body(Rewind.class).checkpoint());
        call.reply(sessionRoutes.view(call, session));
    }

    private void fork(Call call) throws IOException {
        var source = call.session();
        var fork = call.tenant()
                .sessions()
                .fork(
                        source,
                        call.body(Fork.class).checkpoint(),
                        call.claim(),
                        SessionView.class,
                        session -> sessionRoutes.view(call, session));
        call.made(fork.id());
        call.reply(201, fork);
    }
}
