package garage.tasks;

import garage.core.model.ModelChoice;
import garage.core.session.Standing;
import garage.core.session.Turn;
import garage.core.workspace.Setup;
import garage.templates.Contract;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What differs between kinds of task: a template's, or a delegation. */
public interface TaskKind {
    /** @param spec whatever else the kind needs to know of the task later */
    record Admitted(Contract contract, @Nullable JsonNode spec) {}

    /** Refuses what can be seen to be wrong at once. */
    Admitted admit(String id, Submission submission) throws InterruptedException;

    /** @param afterRestart whether the task was admitted by an earlier server */
    @Nullable
    Setup setup(TaskRecord task, Submission submission, boolean afterRestart) throws InterruptedException;

    void run(TaskRecord task, Turn turn) throws InterruptedException;

    default ModelChoice model(TaskRecord task) {
        return ModelChoice.DEFAULT;
    }

    /** @param standing null while the task has no session */
    default TaskView project(TaskRecord task, TaskView plain, @Nullable Standing standing) {
        return plain;
    }

    default void cancelled(TaskRecord task) {}

    default void deleted(TaskRecord task) {}
}
