package garage.tasks.delegation;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.files.Folder;
import garage.core.session.Command;
import garage.core.workspace.Workspaces;
import garage.tasks.Tasks;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Clears delegations away: one when asked, and the old ones by age. A patch stays until its task goes. */
public record Housekeeping(Delegations delegations, Tasks tasks, Workspaces workspaces, Clock clock) {
    private static final Logger log = LoggerFactory.getLogger(Housekeeping.class);
    private static final Duration UNUSED_BUNDLE_KEPT = Duration.ofHours(1);

    /** @param merged null if it was not looked into */
    @JsonNaming(SnakeCaseStrategy.class)
    public record Cleaned(
            String taskId,
            boolean removedWorktree,
            @Nullable Boolean merged) {}

    public record Swept(List<String> cleaned, List<String> deleted) {}

    public Cleaned cleanUp(String id, boolean discardUnmerged) throws InterruptedException {
        var view = delegations.shown(id);
        if (family(id).anyMatch(member -> delegations.shown(member).verdict() == null)) {
            throw new GarageException(CONFLICT, "The task, or one of its attempts, is still at work; cancel it first");
        }
        if (!view.worktreeRemoved() && isShared(id)) {
            throw new GarageException(
                    CONFLICT, "Another session works in the task's checkout; delete that session first");
        }
        Boolean merged = (discardUnmerged || view.worktreeRemoved()) ? null : isMerged(delegations.holder(id));
        if (Boolean.FALSE.equals(merged)) {
            throw new GarageException(
                    CONFLICT,
                    "The task's changes are not in the repo's default branch. Set `discard_unmerged_changes`; the patch is kept");
        }
        for (String each : family(id).toList()) {
            removeWorkspace(each);
        }
        return new Cleaned(id, true, merged);
    }

    /** Refuses if {@code id} is a delegation whose changes would be lost with it. */
    public void requireMerged(String id) throws InterruptedException {
        if (tasks.has(id) && tasks.record(id).type().equals(Delegations.TYPE) && !isMerged(delegations.holder(id))) {
            throw new GarageException(
                    CONFLICT,
                    "The task's changes are not in the repo's default branch. To delete them, add `?discard_unmerged_changes=true`");
        }
    }

    /** Parked tasks, and checkouts in which another session works, are spared. */
    public Swept sweep(Duration workspaceKept, Duration taskKept) throws InterruptedException {
        var swept = new Swept(new ArrayList<>(), new ArrayList<>());
        var bundles = new HashSet<String>();
        for (String id : tasks.idsOfType(Delegations.TYPE)) {
            try {
                var view = delegations.shown(id);
                var age = family(id).map(delegations::shown).allMatch(DelegationView::terminal)
                        ? family(id)
                                .map(member -> Duration.between(
                                        requireNonNull(delegations
                                                .shown(member)
                                                .timings()
                                                .finishedAt()),
                                        clock.instant()))
                                .min(Comparator.naturalOrder())
                                .orElseThrow()
                        : null;
                if (age != null && age.compareTo(taskKept) >= 0) {
                    tasks.delete(id);
                    swept.deleted().add(id);
                } else if (age != null
                        && !view.worktreeRemoved()
                        && age.compareTo(workspaceKept) >= 0
                        && !isShared(id)) {
                    swept.cleaned().add(cleanUp(id, true).taskId());
                } else if (!view.worktreeRemoved()) {
                    bundles.add(
                            requireNonNullElse(delegations.order(id).source().bundle(), ""));
                }
            } catch (GarageException e) {
                if (e.code() != NOT_FOUND) { // One that has just gone, with its parent perhaps, needs nothing more.
                    log.warn("Task {} cannot be cleared away: {}", id, e.getMessage());
                    bundles.addAll(
                            tasks.has(id)
                                    ? Stream.ofNullable(delegations
                                                    .order(id)
                                                    .source()
                                                    .bundle())
                                            .toList()
                                    : List.of());
                }
            }
        }
        delegations.bundles().keepOnly(bundles, clock.instant().minus(UNUSED_BUNDLE_KEPT));
        return swept;
    }

    private Stream<String> family(String id) {
        return Stream.concat(Stream.of(id), delegations.children(id).stream());
    }

    /** Whether another session works in the checkout of the task, or of one of its attempts or reviews. */
    private boolean isShared(String id) {
        return family(id)
                .flatMap(member -> tasks.session(member).stream())
                .anyMatch(session -> workspaces.isShared(session.workspace()));
    }

    private void removeWorkspace(String id) throws InterruptedException {
        var area = delegations.checkouts().area();
        var session = tasks.session(id).orElse(null);
        var dossier = delegations.dossier(id);
        if (!delegations.hasJudgedPatch(id)) { // A cancelled run has left changes that no patch holds yet.
            writeCurrentPatch(id, Dossier.PATCH);
        }
        delegations.update(id, order -> order.amended(order.amendment(), true));
        if (session != null) {
            session.execute(new Command.Abort());
            workspaces.discardUnsharedFiles(session.workspace());
            area.root().discard(dossier.history());
        }
    }

    /** Whether the default branch has the stored patch's changes, and any that were made in the checkout since. */
    private boolean isMerged(String id) throws InterruptedException {
        var dossier = delegations.dossier(id);
        String name = Ids.fresh("current-");
        try {
            var checkouts = delegations.checkouts();
            var order = delegations.order(id);
            return checkouts.isMerged(order, dossier.getPath(Dossier.PATCH))
                    && (!writeCurrentPatch(id, name) || checkouts.isMerged(order, dossier.getPath(name)));
        } finally {
            dossier.folder().delete(name);
        }
    }

    /** Returns false if the task has no checkout that can be read. */
    private boolean writeCurrentPatch(String id, String name) throws InterruptedException {
        var session = tasks.session(id).orElse(null);
        var dossier = delegations.dossier(id);
        if (session == null || !dossier.history().toFile().exists()) {
            return false;
        }
        try {
            dossier.writePatch(
                    delegations.checkouts().history(),
                    new Folder(session.workspace().path()),
                    name);
            return true;
        } catch (GarageException e) {
            if (e.code().status() >= 500) { // A workspace that can never be read must still be able to go.
                throw e;
            }
            return false;
        }
    }
}
