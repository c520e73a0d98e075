package garage.server.tenant;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.session.Session;
import garage.core.workspace.Workspace;
import garage.server.metrics.Tally;
import garage.server.settings.Operations.Kept;
import garage.tasks.TaskStatus;
import garage.tasks.crew.Panels;
import garage.tasks.delegation.Delegations;
import java.nio.file.Files;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One pass over a namespace, which removes what has been left alone for longer than it is kept. */
record Retention(Tenant tenant, Kept kept, Tally tally, Instant now) {
    private static final Logger log = LoggerFactory.getLogger(Retention.class);

    void sweep() throws InterruptedException {
        if (!kept.sessions().equals(Kept.FOREVER)) {
            var cutoff = now.minus(kept.sessions());
            each(tenant.tasks().idsOfType(null), id -> sweepTask(id, cutoff));
            each(List.copyOf(tenant.sessions().all()), session -> sweepSession(session, cutoff));
        }
        if (!kept.sandboxes().equals(Kept.FOREVER)) {
            var used = tenant.sessions().all().stream()
                    .map(session -> session.workspace().id())
                    .collect(Collectors.toSet());
            each(tenant.workspaces().list(), workspace -> {
                if (!used.contains(workspace.id())) {
                    sweepSandbox(workspace, now.minus(kept.sandboxes()));
                }
            });
        }
        var swept = tenant.housekeeping().sweep(kept.checkouts(), kept.delegations());
        swept.cleaned().forEach(id -> removed("checkout", "/tasks/" + id));
        swept.deleted().forEach(id -> removed("delegation", "/tasks/" + id));
    }

    /** One that is staged or has a question is still waiting for its caller. A job without its task would be run again. */
    private void sweepTask(String id, Instant cutoff) {
        var tasks = tenant.tasks();
        var task = tasks.record(id);
        if (!task.type().equals(Delegations.TYPE)
                && !task.type().equals(Panels.JOB)
                && task.createdAt() < cutoff.toEpochMilli()
                && tasks.session(id).stream().allMatch(worker -> isForgotten(worker, cutoff))
                && EnumSet.of(TaskStatus.COMPLETED, TaskStatus.FAILED)
                        .contains(tasks.plainView(id).status())) {
            tasks.delete(id);
            removed("task", "/tasks/" + id);
        }
    }

    private void sweepSession(Session session, Instant cutoff) {
        if (session.spec().taskType() == null
                && isForgotten(session, cutoff)
                && !tenant.crew().livesIn(session.spec().id())
                && !tenant.projects().isSeat(session.spec())) {
            tenant.sessions().delete(session.spec().id(), hasOwnSandbox(session));
            removed("session", "/sessions/" + session.spec().id());
        }
    }

    /** A workspace made for its own sake has a name of its own, or a folder that no session's id could name. */
    private void sweepSandbox(Workspace workspace, Instant cutoff) {
        if (workspace.name().matches("[\\w-]+")
                && workspace.path().equals(tenant.workspaces().area().managed(workspace.name()))
                && workspace.createdAt().isBefore(cutoff)
                && !tenant.crew().livesIn(workspace.name())
                && isDisposable(workspace, cutoff)) {
            tenant.workspaces().delete(workspace, true);
            removed("sandbox", "/workspaces/" + workspace.id());
        }
    }

    /** An upload is no turn, so the files are looked at too. That takes a while, in which a message may come. */
    private boolean isForgotten(Session session, Instant cutoff) {
        return isQuiet(session, cutoff)
                && (!hasOwnSandbox(session) || isDisposable(session.workspace(), cutoff))
                && isQuiet(session, cutoff);
    }

    private boolean hasOwnSandbox(Session session) {
        return session.workspace()
                .path()
                .equals(tenant.workspaces().area().managed(session.spec().id()));
    }

    private static boolean isQuiet(Session session, Instant cutoff) {
        var summary = session.summary();
        return !summary.busy() && session.watchers() == 0 && summary.lastActivity() < cutoff.toEpochMilli();
    }

    private boolean isDisposable(Workspace workspace, Instant cutoff) {
        return !tenant.isProject(workspace) && isUntouched(workspace, cutoff);
    }

    private static boolean isUntouched(Workspace workspace, Instant cutoff) {
        var touched = new AtomicBoolean();
        if (Files.exists(workspace.path())) {
            new Folder(workspace.path())
                    .walk(
                            ".",
                            (_, stat) ->
                                    touched.compareAndSet(false, stat.modified().isAfter(cutoff)));
        }
        return !touched.get();
    }

    /** One that cannot be removed does not keep the rest. */
    private <T> void each(List<T> all, Consumer<T> sweep) throws InterruptedException {
        for (T one : all) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            try {
                sweep.accept(one);
            } catch (GarageException e) {
                if (e.code() != NOT_FOUND && e.code() != CONFLICT) { // It has just gone, or is in use after all.
                    log.warn(
                            "Retention left something in {}: {}",
                            tenant.namespace().id(),
                            e.getMessage());
                }
            }
        }
    }

    private void removed(String kind, String target) {
        tally.removed(kind);
        tenant.audit().note("retention", "remove " + kind, target, null);
        log.info(
                "Retention removed the {} of {} in {}",
                kind,
                target,
                tenant.namespace().id());
    }
}
