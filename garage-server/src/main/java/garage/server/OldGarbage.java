package garage.server;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.function.IntSupplier;

/**
 * Java 25's serial collector lets its old generation grow to the heap's limit before it collects there, which by default is
 * half of the machine. This collects once the heap is well past twice what was last alive. For one thread.
 */
final class OldGarbage implements Runnable {
    static final Duration PERIOD = Duration.ofMillis(500);

    private static final long SLACK_BYTES = 128 << 20;

    /** A collection stops the server for about a millisecond for each live megabyte, and frees nothing while load is rising. */
    private static final long BYTES_OF_A_TURN = 128 << 10;

    private final IntSupplier runningTurns;
    private long alive;
    private double recentTurns;

    OldGarbage(IntSupplier runningTurns) {
        this.runningTurns = runningTurns;
    }

    @Override
    public void run() {
        // It halves in 35 seconds, so that the pause comes after a burst's callers have their answers.
        recentTurns = Math.max(runningTurns.getAsInt(), recentTurns * 0.99);
        if (used() > 2 * alive + SLACK_BYTES + recentTurns * BYTES_OF_A_TURN && isSerial()) {
            System.gc();
            alive = used();
        }
    }

    /** Not asked at the start, which the management classes would slow. */
    private static boolean isSerial() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .anyMatch(collector -> collector.getName().equals("MarkSweepCompact"));
    }

    private static long used() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
