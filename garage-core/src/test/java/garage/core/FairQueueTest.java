package garage.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FairQueueTest {
    @Test
    void aFreedPermitGoesToWhoeverHoldsFewestAndAFirstOneIsNeverWaitedFor() throws Exception {
        var queue = new FairQueue(3);
        var held = new ArrayDeque<FairQueue.Permit>();
        for (int n = 0; n < 3; n++) {
            held.add(queue.take("busy", () -> 100));
        }
        var order = new LinkedBlockingQueue<String>();
        var first = waiting(queue, "busy", order);
        queue.take("quiet", () -> 100);
        var second = waiting(queue, "quiet", order);

        held.remove().close();
        assertThat(order).isEmpty();
        queue.take("third", () -> 100).close();
        held.remove().close();
        held.remove().close();
        first.join();
        second.join();
        assertThat(order).containsExactlyInAnyOrder("busy", "quiet");
    }

    @Test
    void theLesserHolderOvertakesAnEarlierWaiter() throws Exception {
        var queue = new FairQueue(4);
        var permit = queue.take("busy", () -> 100);
        for (String owner : List.of("busy", "busy", "quiet")) {
            queue.take(owner, () -> 100);
        }
        var order = new LinkedBlockingQueue<String>();
        var earlier = waiting(queue, "busy", order);
        waiting(queue, "quiet", order);
        permit.close();
        assertThat(order.take()).isEqualTo("quiet");
        earlier.interrupt();
        earlier.join();
        assertThat(order).isEmpty();
    }

    @Test
    void noLimitIsPassedAndNoPermitIsLostThroughInterrupts() {
        Seeded.forAll(20, random -> {
            var queue = new FairQueue(4);
            var inside = new AtomicInteger();
            var most = new AtomicInteger();
            var threads = Stream.generate(() -> Thread.startVirtualThread(() -> {
                        try (var _ = queue.take("one", () -> 2)) {
                            most.accumulateAndGet(inside.incrementAndGet(), Math::max);
                            Threads.giveWay();
                            inside.decrementAndGet();
                        } catch (InterruptedException e) {
                            // It never had a permit.
                        }
                    }))
                    .limit(200)
                    .toList();
            threads.stream().filter(_ -> random.nextBoolean()).forEach(Thread::interrupt);
            for (var thread : threads) {
                assertThat(thread.join(Duration.ofSeconds(30))).isTrue();
            }
            assertThat(most.get()).isBetween(1, 2);
        });
    }

    private static Thread waiting(FairQueue queue, String owner, Queue<String> order) {
        var thread = Thread.ofPlatform().daemon().start(() -> {
            try {
                queue.take(owner, () -> 100);
                order.add(owner);
            } catch (InterruptedException e) {
                // It gave up.
            }
        });
        while (thread.getState() != Thread.State.WAITING) {
            assertThat(thread.isAlive()).isTrue();
        }
        return thread;
    }
}
