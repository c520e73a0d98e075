package garage.tasks.crew;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Page;
import garage.core.permission.PermissionMode;
import garage.core.store.Documents;
import garage.tasks.Submission;
import garage.tasks.Tasks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A namespace's jobs. Each is a file and the task that last ran it. Thread-safe. */
public final class Jobs {
    private static final String OWNER = "jobs";
    private static final Documents.Kind<Stored> BY_ID = new Documents.Kind<>("job", Stored.class);
    private static final Documents.Kind<String> BY_KEY = new Documents.Kind<>("job_key", String.class);

    record Stored(JobFile file, String taskId) {}

    public enum Status {
        QUEUED,
        RUNNING,
        DONE,
        @JsonProperty("awaiting-user")
        AWAITING_USER,
        TIMEOUT,
        FAILED
    }

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    public record Packet(
            Status status,
            @Nullable String recommendation,
            List<Rooms.Remark> turns,
            @Nullable String error) {}

    @JsonNaming(SnakeCaseStrategy.class)
    public record Shown(@JsonUnwrapped JobFile file, String taskId, Packet packet) {}

    /** @param started false if the job had been submitted before, and nothing runs */
    public record Submitted(Shown job, boolean started) {}

    private final Documents documents;
    private final NamedAgents agents;
    private final Supplier<Tasks> tasks;

    Jobs(Documents documents, NamedAgents agents, Supplier<Tasks> tasks) {
        this.documents = documents;
        this.agents = agents;
        this.tasks = tasks;
    }

    public synchronized Submitted submit(JobFile file) {
        var earlier = documents
                .find(BY_KEY, OWNER, file.idempotencyKey())
                .map(this::stored)
                .orElse(null);
        if (earlier != null && !earlier.file().goal().equals(file.goal())) {
            throw new GarageException(CONFLICT, "This `idempotency_key` belongs to a job with another `goal`");
        }
        var before = earlier == null ? null : show(earlier);
        if (before != null
                && before.packet().status() != Status.FAILED
                && before.packet().status() != Status.TIMEOUT) {
            return new Submitted(before, false);
        }
        if (documents
                .find(BY_ID, OWNER, file.jobId())
                .filter(other -> !other.file().idempotencyKey().equals(file.idempotencyKey()))
                .isPresent()) {
            throw new GarageException(CONFLICT, "This `job_id` belongs to a job with another `idempotency_key`");
        }
        var seats = Rooms.resolve(agents, "seats", file.seats());
        var panel = new Panels.Panel(
                seats,
                seats.size() == 1 ? 1 : 3,
                true,
                true,
                Duration.ofMinutes(30).toMillis(),
                file.deadline());
        var job = new Stored(file, Ids.fresh("task_"));
        tasks.get()
                .submitOnce(
                        job.taskId(),
                        new Submission(
                                Panels.JOB, file.prompt(), Map.of(), PermissionMode.BYPASS, null, null, false, false),
                        panel::admitted,
                        documents
                                .saving(BY_ID, OWNER, file.jobId(), job)
                                .andThen(documents.saving(BY_KEY, OWNER, file.idempotencyKey(), file.jobId())));
        return new Submitted(show(job), true);
    }

    /** Answers as soon as it is neither queued nor running, or when the time is up. */
    public Shown await(String id, Duration patience) throws InterruptedException {
        var job = stored(id);
        if (tasks.get().has(job.taskId())) {
            tasks.get().await(job.taskId(), patience);
        }
        return show(job);
    }

    /** Newest first. */
    public List<Shown> list(Page page) {
        return page
                .of(documents.list(BY_ID, OWNER).reversed(), job -> job.file().jobId())
                .stream()
                .map(this::show)
                .toList();
    }

    /** With its task. Its key is then free. */
    public synchronized void delete(String id) {
        var job = stored(id);
        tasks.get().delete(job.taskId());
        String key = job.file().idempotencyKey();
        documents.write(
                documents.deleting(BY_ID, OWNER, id),
                documents.find(BY_KEY, OWNER, key).filter(id::equals).isPresent()
                        ? documents.deleting(BY_KEY, OWNER, key)
                        : _ -> {});
    }

    private Stored stored(String id) {
        return documents.find(BY_ID, OWNER, id).orElseThrow(() -> new GarageException(NOT_FOUND, "No such job"));
    }

    private Shown show(Stored job) {
        var task = tasks.get().views(List.of(job.taskId())).stream().findFirst().orElse(null);
        if (task == null) {
            return new Shown(
                    job.file(), job.taskId(), new Packet(Status.FAILED, null, List.of(), "Its task was deleted"));
        }
        var data = task.result().data();
        var turns = data == null
                ? List.<Rooms.Remark>of()
                : Json.MAPPER.treeToValue(data, Panels.Discussed.class).turns();
        var status = switch (task.status()) {
            case QUEUED, STAGED -> Status.QUEUED;
            case WORKING -> Status.RUNNING;
            case NEEDS_INPUT -> Status.AWAITING_USER;
            case COMPLETED -> Status.DONE;
            case FAILED -> Panels.LATE.sentence().equals(task.error()) ? Status.TIMEOUT : Status.FAILED;
        };
        boolean decided =
                status == Status.DONE && !turns.isEmpty() && turns.getLast().agentId() != null;
        return new Shown(
                job.file(),
                job.taskId(),
                new Packet(status, decided ? turns.getLast().text() : null, turns, task.error()));
    }
}
