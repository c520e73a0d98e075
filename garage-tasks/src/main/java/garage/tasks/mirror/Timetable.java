package garage.tasks.mirror;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import garage.core.Countdown;
import garage.core.Threads;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a namespace's pulls and pushes run. A session has one virtual thread for as long as it has work, so its
 * transfers never overlap, and what fails is tried again with backoff. Thread-safe: this guards every worker's state.
 */
final class Timetable implements AutoCloseable {
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(3);

    private final Pace pace;
    private final Predicate<String> pull;
    private final Predicate<String> push;
    private final Map<String, Worker> workers = new HashMap<>();
    private boolean closed;

    /** Each job takes a session, never throws, and returns false if it is to be tried again. */
    Timetable(Pace pace, Predicate<String> pull, Predicate<String> push) {
        this.pace = pace;
        this.pull = pull;
        this.push = push;
    }

    /** More calls do not put the push off, so a busy session is still mirrored. */
    synchronized void pushSoon(String session) {
        if (!closed) {
            worker(session).runWithin(pace.delay());
        }
    }

    /**
     * Returns whether the pull ended in the time that a listing waits. Unless {@code afresh}, an unfinished pull is
     * joined along with its deadline, so that a dead bucket delays one listing and not each.
     */
    synchronized CompletableFuture<Boolean> pull(String session, boolean afresh) {
        if (closed) {
            return CompletableFuture.completedFuture(false);
        }
        var worker = worker(session);
        var earlier = worker.wantedPull;
        if (earlier != null && !afresh) {
            return earlier;
        }
        var ended = new CompletableFuture<Boolean>()
                .completeOnTimeout(false, pace.listing().toMillis(), MILLISECONDS);
        if (earlier != null) {
            var _ = ended.thenAccept(earlier::complete);
        }
        worker.wantedPull = ended;
        worker.runWithin(Duration.ZERO);
        return ended;
    }

    /** Gives the session one push, at once and for a bounded time, in place of whatever was planned. */
    void pushLast(String session) {
        stop(session);
        var thread = Thread.ofVirtual().name("garage-mirror").start(() -> {
            var _ = push.test(session);
        });
        Threads.join(thread, pace.farewell());
        thread.interrupt();
        Threads.join(thread, TIME_TO_STOP);
    }

    void stop(String session) {
        Worker worker;
        synchronized (this) {
            worker = workers.remove(session);
        }
        if (worker != null) {
            end(List.of(worker));
        }
    }

    @Override
    public void close() {
        List<Worker> all;
        synchronized (this) {
            closed = true;
            all = List.copyOf(workers.values());
            workers.clear();
        }
        end(all);
    }

    private Worker worker(String session) {
        return workers.computeIfAbsent(session, _ -> {
            var worker = new Worker(session);
            worker.thread.start();
            return worker;
        });
    }

    private static void end(List<Worker> ending) {
        ending.forEach(worker -> worker.thread.interrupt());
        var time = new Countdown(TIME_TO_STOP);
        ending.forEach(worker -> Threads.join(worker.thread, time.left()));
    }

    private final class Worker {
        private final String session;
        private final Thread thread = Thread.ofVirtual().name("garage-mirror").unstarted(this::work);
        private final Semaphore bell = new Semaphore(0);
        private @Nullable Long dueNanos;
        private @Nullable CompletableFuture<Boolean> wantedPull;

        Worker(String session) {
            this.session = session;
        }

        void runWithin(Duration delay) {
            long due = System.nanoTime() + delay.toNanos();
            synchronized (Timetable.this) {
                if (dueNanos == null || due - dueNanos < 0) {
                    dueNanos = due;
                    bell.release();
                }
            }
        }

        private void work() {
            try {
                int failures = 0;
                while (awaitTurn()) {
                    boolean pulled = pullIfWanted();
                    if (push.test(session) && pulled) {
                        failures = 0;
                    } else {
                        runWithin(pace.backoff(failures++));
                    }
                }
            } catch (InterruptedException e) {
                // Stopped. What is owed is in the store.
            } finally {
                synchronized (Timetable.this) {
                    workers.remove(session, this);
                }
            }
        }

        /** Returns false, having retired, once nothing is planned. */
        private boolean awaitTurn() throws InterruptedException {
            while (true) {
                long left;
                synchronized (Timetable.this) {
                    if (dueNanos == null || !equals(workers.get(session))) {
                        workers.remove(session, this);
                        return false;
                    }
                    left = dueNanos - System.nanoTime();
                    if (left <= 0) {
                        dueNanos = null;
                        return true;
                    }
                    bell.drainPermits();
                }
                var _ = bell.tryAcquire(left, NANOSECONDS);
            }
        }

        @SuppressWarnings("ReferenceEquality") // A pull asked for since this one began is still wanted.
        private boolean pullIfWanted() {
            CompletableFuture<Boolean> ended;
            synchronized (Timetable.this) {
                ended = wantedPull;
            }
            if (ended == null) {
                return true;
            }
            boolean pulled = pull.test(session);
            synchronized (Timetable.this) {
                if (pulled && ended == wantedPull) {
                    wantedPull = null;
                }
            }
            ended.complete(true);
            return pulled;
        }
    }
}
