package garage.core.session;

import static garage.core.ErrorCode.WORKSPACE_ERROR;

import garage.core.GarageException;
import garage.core.model.Credentials;
import garage.core.model.ModelChoice;
import garage.core.permission.PermissionMode;
import garage.core.usage.Budget;
import garage.core.workspace.Setup;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A request for a session.
 *
 * @param id null to have one made up
 * @param folder a checked path, or null for a new folder named after the session
 */
public record NewSession(
        @Nullable String id,
        @Nullable Path folder,
        ModelChoice model,
        PermissionMode mode,
        @Nullable Credentials credentials,
        @Nullable Setup setup,
        @Nullable Budget budget,
        @Nullable String taskType,
        boolean checkpoints) {
    private static final Pattern ID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,120}");

    public NewSession {
        if (id != null && !ID.matcher(id).matches()) {
            throw new GarageException(
                    WORKSPACE_ERROR,
                    "`sessionId` must be 1 to 121 letters, digits, - and _, starting with a letter or digit");
        }
    }
}
