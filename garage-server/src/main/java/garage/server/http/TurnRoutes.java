package garage.server.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.model.Image;
import garage.core.session.Command;
import garage.core.session.Helper;
import garage.core.session.HistoryItem;
import garage.core.session.Outcome;
import garage.core.session.Session;
import garage.core.session.Standing;
import garage.core.session.TurnReport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Sending a session messages, and reading what came of them. */
final class TurnRoutes {
    private static final long DEFAULT_WAIT_MS = 120_000;
    private static final long MAX_WAIT_MS = Duration.ofDays(1).toMillis();

    /** {@code cleanup_agents} is accepted and has no effect: a turn's subagents always end with it. */
    @JsonIgnoreProperties("cleanup_agents")
    @JsonNaming(SnakeCaseStrategy.class)
    record NewMessage(
            String text,
            @Nullable List<Image> images,
            @JsonProperty("wait") @Nullable Boolean waits,
            @Nullable Long timeoutMs,
            @Nullable Boolean autoApprove,
            @Nullable Boolean steer) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Accepted(boolean accepted, String sessionId) {}

    record Aborted(boolean aborted) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Waited(
            @Nullable String text,
            List<HistoryItem> turns,
            List<HistoryItem.ToolRun> tools,
            List<Helper.SubagentNews> subagents,
            List<Helper.SpawnNews> orchestratorAgents,
            Outcome outcome,
            @Nullable String error,
            long durationMs) {
        static Waited of(TurnReport report) {
            return new Waited(
                    report.text(),
                    report.items().stream().filter(item -> item.tool() == null).toList(),
                    report.items().stream()
                            .flatMap(item -> Stream.ofNullable(item.tool()))
                            .toList(),
                    report.subagents(),
                    report.spawned(),
                    report.outcome(),
                    report.error(),
                    report.durationMs());
        }
    }

    @JsonNaming(SnakeCaseStrategy.class)
    record Result(
            SessionView.State status,
            boolean busy,
            @Nullable String text,
            @Nullable String error,
            @Nullable String lastError,
            @Nullable Outcome lastTurnState,
            @Nullable Outcome outcome,
            int turnCount,
            Reason reason) {
        static Result of(Session session, Standing standing) {
            var summary = standing.summary();
            String text = standing.answer().orElse(null);
            var ending = summary.lastEnding();
            var failure = summary.lastFailure();
            var reason = session.isProvisioning()
                    ? Reason.PROVISIONING
                    : summary.busy()
                            ? Reason.RUNNING
                            : failure != null
                                    ? Reason.ERROR
                                    : text != null ? Reason.OK : summary.replies() > 0 ? Reason.EMPTY : Reason.IDLE;
            return new Result(
                    SessionView.State.of(session, summary),
                    summary.busy(),
                    text,
                    summary.error(),
                    failure == null ? null : failure.sentence(),
                    summary.findLastTurnState(),
                    ending == null ? null : ending.outcome(),
                    summary.replies(),
                    reason);
        }
    }

    enum Reason {
        PROVISIONING,
        RUNNING,
        ERROR,
        OK,
        EMPTY,
        IDLE
    }

    record History(List<HistoryItem> turns, int total) {}

    List<Route> routes() {
        return List.of(
                Route.of("POST /sessions/{id}/messages", Scope.RUN, call -> send(call, call.session())),
                Route.of("GET /sessions/{id}/result", Scope.READ, TurnRoutes::result),
                Route.of("GET /sessions/{id}/history", Scope.READ, TurnRoutes::history),
                Route.withoutBody("POST /sessions/{id}/abort", Scope.RUN, TurnRoutes::abort));
    }

    static void send(Call call, Session session) throws IOException, InterruptedException {
        var request = call.body(NewMessage.class, Call.MAX_MESSAGE_BYTES);
        boolean waits = Boolean.TRUE.equals(request.waits());
        long timeout = requireNonNullElse(request.timeoutMs(), DEFAULT_WAIT_MS);
        if (timeout < 1 || timeout > MAX_WAIT_MS) {
            throw GarageException.invalid("`timeout_ms` must be from 1 to " + MAX_WAIT_MS);
        }
        String message = session.send(
                Command.Send.of(
                        request.text(),
                        request.images(),
                        Boolean.TRUE.equals(request.autoApprove()),
                        Boolean.TRUE.equals(request.steer())),
                call.claim());
        call.audit(null); // Now, since the wait may be long, and may end in a crash.
        if (waits) {
            var report = session.awaitTurn(message, Duration.ofMillis(timeout));
            call.reply(report.error() == null ? 200 : 502, Waited.of(report));
        } else {
            call.reply(202, new Accepted(true, session.spec().id()));
        }
    }

    private static void result(Call call) throws IOException, InterruptedException {
        var session = call.session();
        call.reply(Result.of(session, session.awaitIdle(call.pollPatience())));
    }

    /** A page is the latest items before the one named, oldest first like the whole. */
    private static void history(Call call) throws IOException {
        var all = call.session().history();
        call.reply(new History(call.page().of(all.reversed(), HistoryItem::id).reversed(), all.size()));
    }

    private static void abort(Call call) throws IOException {
        call.session().execute(new Command.Abort());
        call.reply(new Aborted(true));
    }
}
