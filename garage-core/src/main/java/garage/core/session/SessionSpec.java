package garage.core.session;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.model.ModelChoice;
import garage.core.usage.Budget;
import org.jspecify.annotations.Nullable;

/**
 * What a session was created with. It never changes.
 *
 * @param taskType set if it is a task's worker
 */
@JsonInclude(NON_NULL)
public record SessionSpec(
        String id,
        String workspaceId,
        long createdAt,
        ModelChoice model,
        @Nullable Budget budget,
        @Nullable String taskType,
        boolean checkpoints) {}
