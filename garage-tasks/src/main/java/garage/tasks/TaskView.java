package garage.tasks;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.core.GarageException;
import garage.core.session.Delivery;
import garage.core.session.Outcome;
import garage.core.session.SessionSummary;
import garage.core.session.Standing;
import garage.core.usage.Totals;
import garage.core.workspace.FileExchange;
import garage.templates.Contract;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A task as its caller sees it: worked out afresh from its record, its session and its files, and never stored. */
@JsonNaming(SnakeCaseStrategy.class)
public record TaskView(
        String id,
        String type,
        TaskStatus status,
        String title,
        Result result,
        List<TaskQuestion> questions,
        @Nullable String progress,
        @Nullable String error,
        Spent usage,
        Instant createdAt,
        Instant updatedAt) {
    public record Result(
            @Nullable String summary,
            @Nullable String text,
            List<FileExchange.Listed> files,
            @JsonInclude(NON_NULL) @Nullable JsonNode data) {}

    @JsonNaming(SnakeCaseStrategy.class)
    public record Spent(@JsonUnwrapped Totals totals, long tokensTotal) {}

    record Verdict(TaskStatus status, @Nullable String error) {}

    /** For a task that has no session. */
    static TaskView of(TaskRecord task) {
        var created = Instant.ofEpochMilli(task.createdAt());
        return new TaskView(
                task.id(),
                task.type(),
                task.error() == null ? TaskStatus.QUEUED : TaskStatus.FAILED,
                task.title(),
                new Result(null, null, List.of(), null),
                List.of(),
                null,
                task.error(),
                new Spent(Totals.NONE, 0),
                created,
                created);
    }

    static TaskView of(TaskRecord task, Standing standing, FileExchange uploads) {
        var summary = standing.summary();
        var delivery = standing.delivery();
        var files = delivery.map(delivered -> delivered.files().stream()
                        // Under a contract, a file counts only as it was when it was checked.
                        .flatMap(file -> uploads
                                .find(file.path())
                                .filter(now ->
                                        now.equals(file) || task.contract().equals(Contract.NONE))
                                .stream())
                        .toList())
                .orElseGet(() -> all(uploads));
        var verdict = verdict(task, summary, delivery.isPresent() && !files.isEmpty());
        return new TaskView(
                task.id(),
                task.type(),
                verdict.status(),
                task.title(),
                new Result(
                        delivery.map(Delivery::summary).orElse(null),
                        standing.answer().orElse(null),
                        files,
                        delivery.map(Delivery::data).orElse(null)),
                standing.question().map(TaskQuestion::of).stream().toList(),
                standing.progress().orElse(null),
                verdict.error(),
                new Spent(summary.totals(), summary.totals().tokens()),
                Instant.ofEpochMilli(task.createdAt()),
                Instant.ofEpochMilli(summary.lastActivity()));
    }

    /** A task is working only while a turn is, and complete only if its last turn ended well with what it owes in place. */
    static Verdict verdict(TaskRecord task, SessionSummary summary, boolean hasDeliveredFile) {
        if (summary.messages() == 0) {
            return new Verdict(task.deferred() ? TaskStatus.STAGED : TaskStatus.QUEUED, null);
        }
        if (summary.busy()) {
            return new Verdict(summary.openSlot() != 0 ? TaskStatus.NEEDS_INPUT : TaskStatus.WORKING, null);
        }
        var ending = summary.lastEnding();
        String error = ending == null
                ? "The last turn had no model to run on. Send a message to go on."
                : ending.failure() != null
                        ? ending.failure().sentence()
                        : ending.outcome() != Outcome.OK
                                ? "The task was aborted. Send a message to go on."
                                : task.contract().required() && !hasDeliveredFile
                                        ? "The delivered files have since been deleted or replaced."
                                        : null;
        return new Verdict(error == null ? TaskStatus.COMPLETED : TaskStatus.FAILED, error);
    }

    private static List<FileExchange.Listed> all(FileExchange uploads) {
        try {
            return uploads.list();
        } catch (GarageException e) {
            return List.of(); // The files route says why. The task must still be readable.
        }
    }
}
