package garage.core;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Platform threads, for work that would hold a virtual thread's carrier: SQLite, long computations, slow disks. */
public final class Threads {
    public static final ExecutorService PLATFORM = Executors.newCachedThreadPool(daemons("garage-worker-"));

    private static final Logger log = LoggerFactory.getLogger(Threads.class);

    private Threads() {}

    public static ThreadFactory daemons(String prefix) {
        return Thread.ofPlatform()
                .daemon()
                .inheritInheritableThreadLocals(false)
                .name(prefix, 1)
                .factory();
    }

    /** Runs the work on a platform thread, passing on an interrupt, and returns only once the work has ended. */
    public static <T extends @Nullable Object> T offload(Supplier<T> work) {
        var result = new CompletableFuture<T>();
        var started = new CompletableFuture<Thread>();
        PLATFORM.execute(() -> {
            started.complete(Thread.currentThread());
            try {
                T value = work.get();
                synchronized (result) {
                    result.complete(value);
                }
            } catch (RuntimeException | Error e) {
                synchronized (result) {
                    result.completeExceptionally(e);
                }
            }
        });
        try {
            result.get();
        } catch (InterruptedException e) {
            var worker = started.join();
            synchronized (result) { // So that the interrupt cannot reach the worker's next job.
                if (!result.isDone()) {
                    worker.interrupt();
                }
            }
            Thread.currentThread().interrupt();
        } catch (ExecutionException e) {
            // await rethrows it.
        }
        return await(result);
    }

    /** For a loop that a fast peer may never let block: nothing preempts a virtual thread. */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void giveWay() {
        Thread.yield();
    }

    /** Waits through interrupts, and rethrows the failure itself. */
    public static <T extends @Nullable Object> T await(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** Waits for a thread that has been told to stop, but not for one that is stuck. */
    public static void awaitBriefly(Thread stopping) {
        join(stopping, Duration.ofSeconds(5));
    }

    /** An interrupt ends the wait, and stays set. */
    public static void join(Thread started, Duration limit) {
        try {
            started.join(limit);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Repeats the chore until the returned thread is interrupted. A failure is logged and does not stop it. */
    public static Thread every(Duration period, String name, Runnable chore) {
        return Thread.ofPlatform().daemon().name(name).start(() -> {
            while (true) {
                try {
                    Thread.sleep(period);
                    chore.run();
                } catch (InterruptedException e) {
                    return;
                } catch (RuntimeException e) {
                    log.error("{} failed", name, e);
                }
            }
        });
    }
}
