package garage.core.resource;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import jdk.management.VirtualThreadSchedulerMXBean;
import org.jspecify.annotations.Nullable;

/**
 * Adds carrier threads while the existing ones make no progress. The JDK never preempts a virtual thread, so one long
 * computation on each carrier would stop every request. Known computations go through {@link CpuLimiter}; this covers
 * the rest. Run by one platform thread.
 */
public final class CarrierMonitor implements Runnable {
    public static final Duration PERIOD = Duration.ofMillis(50);

    /** The JDK's default for {@code jdk.virtualThreadScheduler.maxPoolSize}. */
    private static final int MAX_PARALLELISM = 256;

    private static final int PERIODS_BEFORE_RESET = 100;

    /** Loaded at the first stall, because the management classes would slow the start. */
    private @Nullable VirtualThreadSchedulerMXBean scheduler;

    private int initialParallelism;
    private int periodsSinceStall;
    private volatile boolean isProbePending;

    @Override
    public void run() {
        if (isProbePending) {
            periodsSinceStall = 0;
            increaseParallelism();
            return;
        }
        if (scheduler != null && ++periodsSinceStall == PERIODS_BEFORE_RESET) {
            scheduler.setParallelism(initialParallelism);
        }
        isProbePending = true;
        Thread.startVirtualThread(() -> isProbePending = false);
    }

    private void increaseParallelism() {
        if (scheduler == null) {
            scheduler = ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);
            initialParallelism = scheduler.getParallelism();
        }
        int parallelism = scheduler.getParallelism();
        if (isProbePending && parallelism < MAX_PARALLELISM) {
            scheduler.setParallelism(Math.min(2 * parallelism, MAX_PARALLELISM));
            Thread.startVirtualThread(() -> {}); // The pool starts a new carrier only when a task is submitted.
        }
    }
}
