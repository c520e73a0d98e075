package garage.tasks;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;

import garage.core.GarageException;
import garage.core.session.Command;
import garage.core.session.NewSession;
import garage.core.session.Session;
import garage.core.session.Sessions;
import garage.core.store.SecretParts;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a stored task to its worker, on a thread of its own: sets up the workspace, then sends the prompt. Thread-safe. */
final class Launcher {
    private static final Logger log = LoggerFactory.getLogger(Launcher.class);
    private static final int MAX_QUEUED = 10_000;
    private static final Duration STORE_RETRY = Duration.ofSeconds(2);

    private final TaskStore store;
    private final Sessions sessions;
    private final Function<String, TaskKind> kinds;
    private final Announcer announcer;
    private final AtomicInteger queued = new AtomicInteger();
    private volatile boolean closed;

    Launcher(TaskStore store, Sessions sessions, Function<String, TaskKind> kinds, Announcer announcer) {
        this.store = store;
        this.sessions = sessions;
        this.kinds = kinds;
        this.announcer = announcer;
    }

    void requireRoom() {
        if (queued.get() >= MAX_QUEUED) {
            throw new GarageException(
                    LIMIT_EXCEEDED,
                    "This namespace has " + MAX_QUEUED + " tasks waiting for a workspace already",
                    Duration.ofSeconds(10));
        }
    }

    /** The task's id must be reserved among the sessions. */
    void launch(Task task, Supplier<Submission> submission, boolean afterRestart) {
        queued.incrementAndGet();
        var thread = Thread.ofVirtual().unstarted(() -> {
            try {
                provision(task, submission.get(), afterRestart);
            } catch (InterruptedException | RuntimeException | Error e) {
                fail(task, e);
            } finally {
                sessions.release(task.record.id());
                queued.decrementAndGet();
                task.provisioner = null;
            }
        });
        task.provisioner = thread;
        thread.start();
    }

    /** Returns when the task's thread has ended. */
    void stop(Task task) {
        for (Thread working; (working = task.provisioner) != null; LockSupport.parkNanos(5_000_000)) {
            working.interrupt();
            sessions.stopSetup(task.record.id());
        }
    }

    String sendPrompt(Session session, Submission submission) {
        return session.enqueue(
                Command.Send.of(submission.prompt(), null, false, false),
                (sql, _) -> store.sent(session.spec().id()).accept(sql));
    }

    /** A task that is cut off by a shutdown has not failed: the next server provisions it again. */
    void fail(Task task, Throwable cause) {
        while (!closed && !task.withdrawn) {
            if (!(cause instanceof GarageException) && !task.cancelled) {
                log.error("Task {} could not be provisioned", task.record.id(), cause);
            }
            var failed = task.record.failed(
                    task.cancelled
                            ? TaskRecord.CANCELLED
                            : cause instanceof GarageException refusal
                                    ? refusal.getMessage()
                                    : "Garage failed; the server's log has the details");
            try {
                var view = kinds.apply(failed.type()).project(failed, TaskView.of(failed), null);
                store.fail(failed, announcer.notifying(failed, view));
                task.record = failed;
                announcer.changed(task, TaskStatus.FAILED);
                return;
            } catch (GarageException e) {
                LockSupport.parkNanos(STORE_RETRY.toNanos()); // The disk is full.
            }
        }
    }

    void close() {
        closed = true;
    }

    private void provision(Task task, Submission submission, boolean afterRestart) throws InterruptedException {
        String id = task.record.id();
        var kind = kinds.apply(task.record.type());
        if (sessions.find(id).filter(Task::isWorker).isEmpty()) {
            SecretParts.requireWhole(submission.params(), "The task's `params`");
            var setup = kind.setup(task.record, submission, afterRestart);
            sessions.create(new NewSession(
                    id,
                    null,
                    kind.model(task.record),
                    submission.mode(),
                    null,
                    setup,
                    submission.budget(),
                    submission.type(),
                    false));
        }
        if (!submission.deferred() && !task.cancelled && !task.withdrawn) {
            sendPrompt(sessions.get(id), submission);
        }
    }
}
