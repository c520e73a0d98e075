package garage.tasks.delegation;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.core.Json;
import garage.core.session.Outcome;
import garage.core.session.Standing;
import garage.core.usage.Totals;
import garage.tasks.TaskQuestion;
import garage.tasks.TaskRecord;
import garage.tasks.TaskStatus;
import garage.tasks.TaskView;
import garage.tasks.delegation.verify.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A delegation's {@code result.data}: who it is and where it stands, with the findings once there are any. */
@JsonNaming(SnakeCaseStrategy.class)
record DelegationView(
        String taskId,
        String status,
        boolean terminal,
        @Nullable Verdict verdict,
        WorkOrder.Mode mode,
        @Nullable String repo,
        @Nullable String profile,
        String branch,
        String baseRef,
        String baseCommit,
        @JsonInclude(NON_NULL) @Nullable String reviewOf,
        boolean worktreeRemoved,
        @JsonInclude(NON_NULL) @Nullable Handoff handoff,
        Timings timings,
        TaskView.Spent usage,
        Activity activity,

        @JsonUnwrapped @JsonIgnoreProperties("verdict") @Nullable
        Findings findings) {

    @JsonNaming(SnakeCaseStrategy.class)
    record Timings(
            Instant createdAt,
            @Nullable Instant finishedAt,
            @Nullable Double totalS) {}

    record Activity(int turns) {}

    static DelegationView of(TaskRecord task, TaskView plain, @Nullable Standing standing, Totals spent) {
        var order = WorkOrder.of(task);
        var summary = standing == null || standing.summary().messages() == 0 ? null : standing.summary();
        boolean ended = plain.status() == TaskStatus.COMPLETED || plain.status() == TaskStatus.FAILED;
        boolean cancelled = summary == null
                ? TaskRecord.CANCELLED.equals(task.error())
                : summary.lastEnding() != null && summary.lastEnding().outcome() == Outcome.ABORTED;
        var findings =
                ended && !cancelled && standing != null ? Findings.of(standing).orElse(null) : null;
        var verdict = !ended
                ? null
                : cancelled ? Verdict.CANCELLED : findings == null ? Verdict.WORKER_ERROR : findings.verdict();
        var handoff = verdict == null
                ? null
                : Handoff.of(verdict, findings == null ? SelfReport.of("") : findings.workerReported());
        if (handoff != null
                && order.amendment() != null
                && order.amendment().messages() == (summary == null ? 0 : summary.messages())) {
            handoff = handoff.with(order.amendment().handoff());
        }
        String status = verdict != null
                ? endStatus(verdict, requireNonNull(handoff), plain)
                : standing == null || summary == null ? "queued" : phase(standing);
        return new DelegationView(
                task.id(),
                status,
                ended && !status.equals("needs_approval"),
                verdict,
                order.mode(),
                order.source().repo(),
                summary != null && summary.profileId() != null
                        ? summary.profileId()
                        : order.attempts() == 1 ? order.profile() : null,
                Dossier.branch(task.id()),
                order.source().baseRef(),
                order.source().commit(),
                order.reviewOf(),
                order.cleanedUp(),
                handoff,
                new Timings(
                        plain.createdAt(),
                        ended ? plain.updatedAt() : null,
                        ended
                                ? Duration.between(plain.createdAt(), plain.updatedAt())
                                                .toMillis()
                                        / 1000.0
                                : null),
                new TaskView.Spent(spent, spent.tokens()),
                new Activity(summary == null ? 0 : summary.replies()),
                findings);
    }

    /** A parked delegation needs input, though its worker's turn has ended. */
    TaskView over(TaskView plain, @Nullable String latestLogLine) {
        boolean parked = handoff != null && handoff.parks();
        boolean rejected = plain.status() == TaskStatus.COMPLETED && status.equals(Json.name(Verdict.CANCELLED));
        var questions = handoff == null || !parked
                ? plain.questions()
                : List.of(new TaskQuestion(
                        Delegations.HANDOFF_QUESTION,
                        handoff.state() == Handoff.State.NEEDS_INPUT
                                ? TaskQuestion.Kind.TEXT
                                : TaskQuestion.Kind.CONFIRM,
                        requireNonNullElse(handoff.nextAction(), ""),
                        null,
                        null,
                        null));
        return new TaskView(
                plain.id(),
                plain.type(),
                parked ? TaskStatus.NEEDS_INPUT : rejected ? TaskStatus.FAILED : plain.status(),
                plain.title(),
                new TaskView.Result(
                        findings == null ? null : findings.summary(),
                        plain.result().text(),
                        List.of(),
                        Json.tree(this)),
                questions,
                latestLogLine != null ? latestLogLine : plain.progress(),
                rejected ? "What the worker asked for was refused" : plain.error(),
                usage,
                plain.createdAt(),
                plain.updatedAt());
    }

    private static String phase(Standing standing) {
        return standing.progress().orElse("").startsWith(Shift.TESTING) ? Shift.TESTING : Shift.RUNNING;
    }

    private static String endStatus(Verdict verdict, Handoff handoff, TaskView plain) {
        if (handoff.parks()) {
            return "needs_approval";
        }
        return switch (verdict) {
            case TIMEOUT, STALLED, CANCELLED -> Json.name(verdict);
            case BLOCKED -> Json.name(handoff.state() == Handoff.State.CLOSED ? Verdict.CANCELLED : plain.status());
            default -> Json.name(plain.status());
        };
    }
}
