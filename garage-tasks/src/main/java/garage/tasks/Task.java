package garage.tasks;

import garage.core.resource.MemoryAccount;
import garage.core.session.Session;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A task in memory: its record, and something to wait on. Thread-safe. */
final class Task {
    final MemoryAccount.Reservation memory;
    volatile TaskRecord record;
    /** Set until it has a session, or has failed to get one. */
    volatile @Nullable Thread provisioner;

    volatile boolean withdrawn;
    volatile boolean cancelled;

    private volatile CountDownLatch nextChange = new CountDownLatch(1);
    private @Nullable TaskStatus announced;

    Task(TaskRecord record, MemoryAccount.Reservation memory) {
        this.memory = memory;
        this.record = record;
    }

    /** Whether the session is a task's, and has its workspace. */
    static boolean isWorker(Session session) {
        return session.isEstablished() && session.spec().taskType() != null;
    }

    /** To be taken before looking at the task, so that no change is missed. */
    CountDownLatch nextChange() {
        return nextChange;
    }

    /** Wakes those who wait. Returns whether the status is a new one. */
    synchronized boolean changed(@Nullable TaskStatus status) {
        var reached = nextChange;
        nextChange = new CountDownLatch(1);
        reached.countDown();
        boolean isNew = status != announced;
        announced = status;
        return isNew;
    }
}
