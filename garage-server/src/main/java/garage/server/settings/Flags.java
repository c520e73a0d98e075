package garage.server.settings;

import garage.core.model.ModelChoice;
import garage.core.permission.PermissionMode;
import garage.core.sandbox.SandboxSettings;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What the command line said. It beats the environment, which beats {@code garage.json}. */
public record Flags(
        @Nullable String host,
        @Nullable Integer port,
        @Nullable Path workspaceRoot,
        ModelChoice model,
        @Nullable PermissionMode permissionMode,
        SandboxSettings.@Nullable Mode sandbox) {
    public static final Flags NONE = workingIn(null);

    public static Flags workingIn(@Nullable Path workspaceRoot) {
        return new Flags(null, null, workspaceRoot, ModelChoice.DEFAULT, null, null);
    }
}
