package garage.core.session;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.model.Failure;
import garage.core.model.ModelException;
import garage.core.resource.CpuLimiter;
import garage.core.store.DiskReserve;
import garage.core.store.Sql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a session's turns one at a time, each on a virtual thread. A turn's end and the next one's start are committed
 * together, so a message is never queued with nothing running. Guarded by the log's monitor.
 */
final class TurnRunner {
    private static final Logger logger = LoggerFactory.getLogger(TurnRunner.class);
    private static final int MAX_QUEUED = 100;
    private static final int MAX_QUEUED_CHARS = 32 << 20;
    static final Duration STORE_RETRY = Duration.ofSeconds(2);

    private final Session session;
    private final SessionLog log;
    private final SessionServices services;
    private @Nullable Turn turn;

    /** The newest thread that runs a turn or clears up after one. Each waits for the one before. */
    private @Nullable Thread thread;

    TurnRunner(Session session, SessionLog log, SessionServices services) {
        this.session = session;
        this.log = log;
        this.services = services;
    }

    void enqueue(SessionEvent.MessageQueued message, Consumer<Sql> along) {
        synchronized (log) {
            var state = log.state();
            if (state.queue.size() >= MAX_QUEUED
                    || state.queue.stream()
                                    .mapToLong(queued -> queued.message().size())
                                    .sum()
                            >= MAX_QUEUED_CHARS) {
                throw new GarageException(
                        LIMIT_EXCEEDED,
                        "This session has " + MAX_QUEUED + " messages, or 32 MB of them, waiting already",
                        Duration.ofSeconds(5));
            }
            log.append(
                    null,
                    state.running == null ? List.of(message, new SessionEvent.TurnStarted()) : List.of(message),
                    along);
            resume();
        }
    }

    /** Starts a thread for the turn that the log says is running, if it has none. */
    void resume() {
        synchronized (log) {
            if (turn == null && log.state().running != null) {
                var next = new Turn(session, services, null, null);
                turn = next;
                follow(() -> run(next));
            }
        }
    }

    /** The abort is committed first, so a crash cannot bring the turn back. Returns once its processes are gone. */
    void abort() {
        DiskReserve.runWithReserve(() -> interject(true, _ -> List.of()));
    }

    /**
     * Makes a change between turns, aborting the running one for it.
     *
     * @param evenIfNone whether to abort, and stop the sandbox, when there turns out to be no change
     */
    void interject(boolean evenIfNone, Function<SessionState, List<SessionEvent>> change) {
        Thread stopping;
        synchronized (log) {
            boolean busy = log.summary().busy();
            var events = evenIfNone && !busy ? List.<SessionEvent>of() : change.apply(log.state());
            if (!evenIfNone && (events.isEmpty() || !busy)) {
                if (!events.isEmpty()) {
                    log.append(null, events, _ -> {});
                }
                return;
            }
            if (busy) {
                var ending = log.state()
                        .cutShort(
                                ToolStatus.ABORTED,
                                "The user stopped this turn.",
                                new SessionEvent.TurnEnded(Outcome.ABORTED, null));
                commitEnd(Stream.concat(ending.stream(), events.stream()).toList());
            }
            stopping = stop();
            if (log.summary().busy()) {
                resume();
            }
        }
        Threads.awaitBriefly(stopping);
    }

    /** Gives up the running turn without recording anything. The thread returned ends when the sandbox has. */
    Thread stop() {
        synchronized (log) {
            if (turn != null) {
                turn.markOver();
                turn = null;
                requireNonNull(thread).interrupt();
            }
            return follow(() -> {
                session.mcp().close();
                session.sandbox().stop();
            });
        }
    }

    private Thread follow(Runnable work) {
        var before = thread != null && thread.isAlive() ? thread : null;
        thread = Thread.startVirtualThread(() -> {
            if (before != null) {
                awaitEnd(before);
            }
            work.run();
        });
        return thread;
    }

    /** An interrupt means that the waiting turn is over before it began, which the turn finds out for itself. */
    private static void awaitEnd(Thread before) {
        while (true) {
            try {
                before.join();
                return;
            } catch (InterruptedException e) {
                logger.debug("A turn was stopped while it waited to begin");
            }
        }
    }

    private void run(Turn running) {
        CpuLimiter.setNamespace(services.workspaces().area().namespace());
        try {
            runToEnd(running);
        } finally {
            running.releasePermit();
        }
        running.billLeftovers();
    }

    private void work(Turn running) throws InterruptedException {
        try (var _ = services.engine().sandboxes().retain(session.sandbox())) {
            running.takePermit();
            session.checkpoints().begin(running);
            services.agent().run(running);
        } finally {
            if (running.team().stop()) {
                session.sandbox().stop(); // A helper's command goes on after its thread has ended.
            }
        }
    }

    private void runToEnd(Turn running) {
        Failure failure = null;
        try {
            work(running);
        } catch (ModelException e) {
            failure = e.failure();
        } catch (InterruptedException | RuntimeException | Error e) {
            if (running.isOver()) {
                return;
            }
            String cause = e instanceof GarageException refusal
                    ? refusal.getMessage()
                    : "Garage failed while running the turn";
            logger.atError()
                    .setCause(e instanceof GarageException ? e.getCause() : e)
                    .log("A turn of session {} failed: {}", session.spec().id(), cause);
            failure = new Failure(Failure.Kind.INTERNAL, cause, "The server's log has the details.");
        }
        // With a full disk the ending cannot be stored. The session stays busy until it can.
        while (!end(running, failure)) {
            LockSupport.parkNanos(STORE_RETRY.toNanos());
        }
    }

    private boolean end(Turn running, @Nullable Failure failure) {
        synchronized (log) {
            if (running.isOver()) {
                return true;
            }
            try {
                var ending = new SessionEvent.TurnEnded(
                        failure == null
                                ? Outcome.OK
                                : failure.kind() == Failure.Kind.BUDGET ? Outcome.BUDGET : Outcome.ERROR,
                        failure);
                if (failure != null) { // Only then can calls be left open.
                    running.commitDeferred();
                    commitEnd(log.state().cutShort(ToolStatus.ERROR, "The turn failed.", ending));
                } else {
                    commitEnd(Stream.concat(running.deferred().stream(), Stream.of(ending))
                            .toList());
                }
            } catch (RuntimeException e) {
                if (!DiskReserve.isFullException(e)) {
                    logger.error(
                            "Cannot store the end of a turn of session {}: {}",
                            session.spec().id(),
                            e.toString());
                }
                return false;
            }
            running.deferred().clear();
            running.markOver();
            turn = null;
            resume();
            return true;
        }
    }

    private void commitEnd(List<SessionEvent> events) {
        var all = new ArrayList<>(events);
        if (!log.state().queue.isEmpty()) {
            all.add(new SessionEvent.TurnStarted());
        }
        log.append(null, all, _ -> {});
    }
}
