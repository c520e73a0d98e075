package garage.tasks.seat;

import static garage.core.ErrorCode.UNAVAILABLE;
import static garage.core.ErrorCode.WORKSPACE_ERROR;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.Sandbox;
import garage.core.sandbox.Sandboxes;
import garage.core.usage.Allowance;
import garage.core.workspace.Workspace;
import garage.core.workspace.Workspaces;
import garage.tasks.delegation.Bundles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Runs commands on a project's own files: offline, and in a sandbox of their own. */
public record Premises(Workspaces workspaces, Sandboxes sandboxes, Bundles bundles, Allowance allowance) {
    /** The dates are fixed, so that the same files make the same commit, whose checkout is then cached. */
    private static final String BUNDLING = """
        set -e
        export GIT_{AUTHOR,COMMITTER}_NAME=Garage GIT_{AUTHOR,COMMITTER}_EMAIL=garage@localhost GIT_{AUTHOR,COMMITTER}_DATE='@0 +0000'
        git init -q --bare ~/git
        if test -e .git && tree=$(git rev-parse -q --verify 'HEAD^{tree}'); then
          git rev-parse --path-format=absolute --git-path objects > ~/git/objects/info/alternates
          git --git-dir ~/git read-tree "$tree"
        fi
        export GIT_DIR=~/git GIT_WORK_TREE=$PWD
        git add -A
        git update-ref HEAD "$(git commit-tree -m 'The project as it stood' "$(git write-tree)")"
        git bundle create -q ~/bundle HEAD""";

    /** Its files as they are, less what git ignores. Returns the bundle's id. */
    String bundle(Workspace project) throws InterruptedException {
        var home = workspaces.area().root().stage(workspaces.area().namespace());
        var sandbox = open(project, home.root(), new Envelope(Network.NONE, Map.of(), List.of(), null, true));
        try {
            var made = sandbox.run(BUNDLING, Duration.ofMinutes(10));
            sandbox.stop();
            if (!made.succeeded()) {
                throw new GarageException(
                        WORKSPACE_ERROR, "The project's files cannot be read: " + Text.tail(made.stderr(), 500));
            }
            allowance.diskLeft();
            try (var file = home.openFile("bundle");
                    var in = Files.newInputStream(file.path())) {
                return bundles.store(in, _ -> {});
            }
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, "The project's files cannot be copied: " + e.getMessage());
        } finally {
            sandbox.stop();
            workspaces.area().root().discard(home.root());
        }
    }

    Sandbox openForProof(Workspace project) {
        var envelope = workspaces.envelope(project);
        return open(project, workspaces.area().home(project), envelope.confined(Network.NONE, envelope.readOnly()));
    }

    private Sandbox open(Workspace project, Path home, Envelope envelope) {
        return sandboxes.open(
                workspaces.area().namespace(), new Folder(project.path()), home, Map.of(), () -> envelope);
    }
}
