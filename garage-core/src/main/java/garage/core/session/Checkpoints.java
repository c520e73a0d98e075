package garage.core.session;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Threads;
import garage.core.files.FileHistory;
import garage.core.files.Folder;
import garage.core.model.Failure;
import garage.core.model.ModelException;
import garage.core.store.DiskReserve;
import garage.core.workspace.Setup;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A session's saved states, of files and conversation together. Thread-safe. */
public final class Checkpoints {
    private final Session session;
    private final SessionLog log;
    private final SessionServices services;
    private final Path store;

    Checkpoints(Session session, SessionServices services) {
        this.session = session;
        this.log = session.log();
        this.services = services;
        store = store(services, session.spec().id());
    }

    static Path store(SessionServices services, String sessionId) {
        return services.workspaces().area().aside("checkpoints." + sessionId);
    }

    /** Oldest first. */
    public List<Checkpoint> list() {
        return log.peek(state -> state.checkpoints.values().stream()
                .map(SessionState.Saved::checkpoint)
                .toList());
    }

    /**
     * @param from null for the first
     * @param out opened once nothing more can be refused
     */
    public void diff(@Nullable String from, Supplier<OutputStream> out) throws IOException, InterruptedException {
        String before = saved(from).files();
        finishRewind();
        String now = files().capture(store, workspace());
        files().diff(store, before, now, out.get());
    }

    /** A turn, a fork or a file request that arrives meanwhile waits until all files are restored. */
    public void rewind(String id) throws InterruptedException {
        var saved = saved(id);
        log.getRewindLock().lockInterruptibly();
        try {
            requireExclusiveWorkspace();
            session.sandbox().stop();
            finishRewind();
            long answerSeq =
                    requireNonNull(saved.agents().get(saved.activeId())).answerSeq();
            var currentFiles = capture();
            synchronized (log) {
                requireExclusiveWorkspace();
                log.append(null, List.of(currentFiles, new SessionEvent.Rewound(id, answerSeq)), _ -> {});
            }
            finishRewind();
        } finally {
            log.getRewindLock().unlock();
        }
    }

    /** Completes an interrupted rewind before the workspace is used, and throws if that is not possible yet. */
    void requireRestoredWorkspace() {
        if (session.spec().checkpoints()) {
            try {
                finishRewind();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new GarageException(UNAVAILABLE, "The request was interrupted while a rewind restored the files");
            }
        }
    }

    /** Before a turn does anything else. */
    void begin(Turn turn) throws InterruptedException {
        while (session.spec().checkpoints()
                && !log.peek(state -> state.running == null || state.running.checkpointed)) {
            try {
                finishRewind();
                turn.record(capture());
            } catch (GarageException e) {
                if (!DiskReserve.isFullException(e)) {
                    throw new ModelException(new Failure(
                            Failure.Kind.INTERNAL,
                            "No checkpoint could be taken: " + e.getMessage(),
                            "List large folders in .gitignore, or work without `checkpoints`."));
                }
                Thread.sleep(TurnRunner.STORE_RETRY);
            }
        }
    }

    /** A copy of the workspace and its home, put back to the checkpoint if one is given. */
    Setup copying(@Nullable String id, String forkId) {
        String state = id == null ? null : saved(id).files();
        var workspaces = services.workspaces();
        return site -> {
            requireRestoredWorkspace();
            var forkStore = store(services, forkId);
            Threads.offload(() -> {
                site.files().copyIn(workspace(), ".", ".");
                copyIfThere(workspaces.area().home(session.workspace()), site.home());
                return site;
            });
            if (session.spec().checkpoints()) {
                files().copy(store, forkStore);
            }
            if (state != null) {
                files().capture(forkStore, site.files()); // A restore removes only what the latest capture holds.
                files().restore(forkStore, state, site.files());
            }
            services.mcp().copy(session.workspace().id(), site.workspaceId());
            return workspaces.envelope(session.workspace());
        };
    }

    /** The log as a fork inherits it: whole turns only, and without what was spent or set on this session alone. */
    List<LogEntry> past(@Nullable String id) {
        long end = id != null
                ? saved(id).seq()
                : log.peek(state -> state.running != null ? state.running.startSeq : state.seq + 1);
        var entries = services.store().entries(session.spec().id(), 1, end - 1);
        var state = new SessionState(0);
        entries.forEach(state::apply);
        return entries.stream()
                .filter(entry -> switch (entry.event()) {
                    case SessionEvent.Charged _,
                            SessionEvent.OwnKeyChanged _,
                            SessionEvent.ModeChanged _,
                            SessionEvent.EngineAttached _,
                            SessionEvent.Provisioning _ -> false;
                    case SessionEvent.MessageQueued queued -> state.hasEnded(queued.id());
                    default -> true;
                })
                .toList();
    }

    private void requireExclusiveWorkspace() {
        if (session.summary().busy()) {
            throw new GarageException(CONFLICT, "The session is busy; abort its turn first");
        }
        if (services.workspaces().isShared(session.workspace())) {
            throw new GarageException(CONFLICT, "Another session works in this workspace");
        }
    }

    /** A crash or a full disk may have come between the rewind's commit and its last file. */
    private void finishRewind() throws InterruptedException {
        log.getRewindLock().lockInterruptibly();
        try {
            var state = log.peek(current -> Optional.ofNullable(current.unrestored));
            if (state.isPresent()) {
                files().restore(store, state.get(), workspace());
                DiskReserve.runWithReserve(() -> log.append(new SessionEvent.Restored()));
            }
        } finally {
            log.getRewindLock().unlock();
        }
    }

    private SessionEvent capture() throws InterruptedException {
        return new SessionEvent.Checkpointed(Ids.fresh("cp_"), files().capture(store, workspace()));
    }

    private SessionState.Saved saved(@Nullable String id) {
        if (!session.spec().checkpoints()) {
            throw GarageException.invalid("This session was not created with `checkpoints: true`");
        }
        return log.peek(state -> id == null
                        ? state.checkpoints.values().stream().findFirst()
                        : Optional.ofNullable(state.checkpoints.get(id)))
                .orElseThrow(() -> new GarageException(
                        NOT_FOUND,
                        id == null ? "There is no checkpoint before the first message" : "No such checkpoint"));
    }

    private static void copyIfThere(Path from, Path to) {
        if (from.toFile().exists()) {
            new Folder(to).create();
            new Folder(to).copyIn(new Folder(from), ".", ".");
        }
    }

    private FileHistory files() {
        return services.engine().fileHistory();
    }

    private Folder workspace() {
        return session.sandbox().files();
    }
}
