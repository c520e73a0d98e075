package garage.tasks.delegation;

import garage.core.GarageException;
import garage.core.files.Folder;

/** Where a worker has left git's HEAD, read from plain files so that none of its git configuration applies. */
enum BranchState {
    AT_BASE,
    COMMITTED,
    /** HEAD is not the task's branch, or cannot be read. */
    LEFT;

    static BranchState read(Folder workspace, Dossier dossier) {
        String ref = "refs/heads/" + dossier.branch();
        String commit = dossier.base().commit();
        try {
            if (!workspace.readText(".git/HEAD", 300).equals("ref: " + ref)) {
                return LEFT;
            }
            boolean isAtBase = workspace.stat(".git/" + ref).isPresent()
                    ? workspace.readText(".git/" + ref, 100).equals(commit)
                    : workspace.readText(".git/packed-refs", 32 << 20).lines().anyMatch((commit + " " + ref)::equals);
            return isAtBase ? AT_BASE : COMMITTED;
        } catch (GarageException _) {
            return LEFT;
        }
    }
}
