package garage.core;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntSupplier;

/**
 * Permits shared among owners. A freed permit goes to the waiting owner who holds fewest, and an owner who holds none gets
 * one even when all are taken, so nobody's backlog delays another's first. Thread-safe.
 */
public final class FairQueue {
    public interface Permit extends AutoCloseable {
        @Override
        void close();
    }

    private final class Lane {
        final Deque<CountDownLatch> waiting = new ArrayDeque<>();
        IntSupplier limit = () -> Integer.MAX_VALUE;
        int held;

        boolean mayGoOn() {
            return !waiting.isEmpty() && held < limit.getAsInt() && (held == 0 || taken < capacity);
        }
    }

    private final int capacity;
    private final Map<String, Lane> lanes = new LinkedHashMap<>();
    private int taken;

    public FairQueue(int capacity) {
        this.capacity = capacity;
    }

    /** @param limit how many this owner may hold. Call {@link #admit} after it has risen. */
    public Permit take(String owner, IntSupplier limit) throws InterruptedException {
        var turn = new CountDownLatch(1);
        Lane lane;
        synchronized (this) {
            lane = lanes.computeIfAbsent(owner, _ -> new Lane());
            lane.limit = limit;
            lane.waiting.add(turn);
            admit();
        }
        try {
            turn.await();
        } catch (InterruptedException e) {
            synchronized (this) {
                if (!lane.waiting.remove(turn)) {
                    release(lane);
                }
            }
            throw e;
        }
        return () -> release(lane);
    }

    public synchronized int taken() {
        return taken;
    }

    public synchronized int waiting() {
        return lanes.values().stream().mapToInt(lane -> lane.waiting.size()).sum();
    }

    public synchronized void admit() {
        lanes.values().removeIf(lane -> lane.held == 0 && lane.waiting.isEmpty());
        for (Lane next;
                (next = lanes.values().stream()
                                .filter(Lane::mayGoOn)
                                .min(Comparator.comparingInt(lane -> lane.held))
                                .orElse(null))
                        != null; ) {
            next.held++;
            taken++;
            next.waiting.remove().countDown();
        }
    }

    private synchronized void release(Lane lane) {
        lane.held--;
        taken--;
        admit();
    }
}
