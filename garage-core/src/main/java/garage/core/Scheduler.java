package garage.core;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs chores at set times, each on a virtual thread. However many wait, they hold one virtual thread. Thread-safe. */
public final class Scheduler implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Scheduler.class);

    /** The wall clock can jump, as after a suspend. */
    private static final long MAX_NAP_MS = 60_000;

    private static final Duration RETRY = Duration.ofSeconds(30);

    public interface Chore {
        void run() throws InterruptedException;
    }

    private record Alarm(Instant at, String key, Chore chore) {}

    private final Clock clock;
    private final Map<String, Alarm> byKey = new HashMap<>();
    private final NavigableSet<Alarm> byTime =
            new TreeSet<>(Comparator.comparing(Alarm::at).thenComparing(Alarm::key));
    private boolean waiting;
    private boolean closed;

    public Scheduler(Clock clock) {
        this.clock = clock;
    }

    /** Replaces what was set under this key. A chore that fails is tried again. */
    public synchronized void set(String key, Instant at, Chore chore) {
        cancel(key);
        if (closed) {
            return;
        }
        var alarm = new Alarm(at, key, chore);
        byKey.put(key, alarm);
        byTime.add(alarm);
        if (!waiting) {
            waiting = true;
            Thread.startVirtualThread(this::await);
        }
        notifyAll();
    }

    public synchronized void cancel(String key) {
        var alarm = byKey.remove(key);
        if (alarm != null) {
            byTime.remove(alarm);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        byKey.clear();
        byTime.clear();
        notifyAll();
    }

    private synchronized void await() {
        try {
            while (!byTime.isEmpty()) {
                var first = byTime.first();
                var left = Duration.between(clock.instant(), first.at());
                if (left.isPositive()) {
                    wait(Math.min(left.toMillis() + 1, MAX_NAP_MS));
                } else {
                    cancel(first.key());
                    Thread.startVirtualThread(() -> run(first));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            waiting = false;
        }
    }

    private void run(Alarm alarm) {
        try {
            alarm.chore().run();
        } catch (InterruptedException | RuntimeException e) {
            synchronized (this) {
                if (!closed && !byKey.containsKey(alarm.key())) {
                    log.warn("The chore {} failed, and will be tried again: {}", alarm.key(), e.toString());
                    set(alarm.key(), clock.instant().plus(RETRY), alarm.chore());
                }
            }
        }
    }
}
