package garage.tasks;

import garage.core.Secret;
import garage.core.permission.PermissionMode;
import garage.core.usage.Budget;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request for a task. It is stored, encrypted, until its prompt has been sent.
 *
 * @param byAdmin whether its params and callback may name what the operator may
 */
public record Submission(
        String type,
        String prompt,
        Map<String, Secret> params,
        PermissionMode mode,
        @Nullable Budget budget,
        @Nullable String callbackUrl,
        boolean deferred,
        boolean byAdmin) {
    @Override
    public String toString() {
        return "Submission of " + type;
    }
}
