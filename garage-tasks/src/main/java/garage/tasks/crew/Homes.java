package garage.tasks.crew;

import static garage.core.ErrorCode.WORKSPACE_ERROR;

import garage.core.GarageException;
import garage.core.model.ModelChoice;
import garage.core.model.NamespaceModels;
import garage.core.permission.PermissionMode;
import garage.core.session.NewSession;
import garage.core.session.Session;
import garage.core.session.Sessions;
import garage.core.workspace.Setup;
import garage.core.workspace.Workspaces;
import garage.templates.Catalog;
import garage.templates.provision.Params;
import garage.templates.provision.Provisioner;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the sessions that agents and rooms live in. */
public record Homes(
        Sessions sessions, Workspaces workspaces, NamespaceModels models, Catalog catalog, Provisioner provisioner) {
    /** Finds it if it is there. */
    Session open(String id, @Nullable String workspaceId, @Nullable String template, PermissionMode mode) {
        return sessions.find(id).orElseGet(() -> {
            var folder = workspaceId == null
                    ? null
                    : workspaces
                            .find(workspaceId)
                            .orElseThrow(() -> new GarageException(WORKSPACE_ERROR, "`workspaceId` names no workspace"))
                            .path();
            return sessions.create(
                    new NewSession(id, folder, ModelChoice.DEFAULT, mode, null, setup(template), null, null, false));
        });
    }

    void close(String id, boolean withWorkspace) {
        if (sessions.find(id).isPresent()) {
            sessions.delete(id, withWorkspace);
        }
    }

    @Nullable
    Setup setup(@Nullable String template) {
        return template == null
                ? null
                : provisioner.setup(
                        catalog.get(template, WORKSPACE_ERROR, WORKSPACE_ERROR), new Params(Map.of(), false, Map.of()));
    }
}
