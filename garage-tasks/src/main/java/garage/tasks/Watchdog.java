package garage.tasks;

import garage.core.model.ModelException;
import garage.core.session.Turn;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Interrupts work that takes too long or falls silent. Time spent waiting for a person does not count. */
public final class Watchdog {
    private static final Duration TICK = Duration.ofMillis(200);

    public enum Alarm {
        TIMEOUT,
        STALLED
    }

    public interface Work {
        void run() throws InterruptedException;
    }

    private final Thread watched = Thread.currentThread();
    private @Nullable Alarm fired;
    private boolean over;

    private Watchdog() {}

    /** The time counts from the turn's last record of progress, so a restart does not renew it. Returns null if the work ended by itself. */
    public static @Nullable Alarm guard(Turn turn, long timeoutMs, long stallMs, Work work)
            throws InterruptedException {
        long used = turn.sinceProgress().orElse(Duration.ZERO).toMillis();
        if (used >= timeoutMs) {
            return Alarm.TIMEOUT;
        }
        var watchdog = new Watchdog();
        var watcher = Thread.startVirtualThread(() -> watchdog.watch(turn, timeoutMs - used, stallMs));
        try {
            work.run();
        } catch (InterruptedException | CancellationException | ModelException e) {
            if (watchdog.standDown() == null) {
                throw e;
            }
        } finally {
            watcher.interrupt();
            watchdog.standDown();
        }
        return watchdog.standDown();
    }

    /** No interrupt of its own is pending afterwards. */
    private synchronized @Nullable Alarm standDown() {
        over = true;
        if (fired != null) {
            var _ = Thread.interrupted();
        }
        return fired;
    }

    private void watch(Turn turn, long timeoutMs, long stallMs) {
        long running = 0;
        long silent = 0;
        long lastActivityCount = turn.getActivityCount();
        try {
            while (running < timeoutMs && silent < stallMs) {
                long began = System.nanoTime();
                Thread.sleep(TICK);
                var now = turn.standing().summary();
                long passed = now.openSlot() != 0 ? 0 : TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
                running += passed;
                long activityCount = turn.getActivityCount();
                // A tool has a timeout of its own.
                silent = activityCount == lastActivityCount && !turn.isRunningTool() ? silent + passed : 0;
                lastActivityCount = activityCount;
            }
        } catch (InterruptedException | CancellationException e) {
            return;
        }
        synchronized (this) {
            if (!over) {
                fired = running >= timeoutMs ? Alarm.TIMEOUT : Alarm.STALLED;
                watched.interrupt();
            }
        }
    }
}
