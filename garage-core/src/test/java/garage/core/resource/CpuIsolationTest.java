package garage.core.resource;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CpuIsolationTest {
    private static final int PROCESSOR_COUNT = Math.max(2, Runtime.getRuntime().availableProcessors());

    @Test
    void aNamespacesComputationsQueueWithoutDelayingAnotherNamespace() throws Exception {
        var startedCount = new AtomicInteger();
        var allThreadsTaken = new CountDownLatch(PROCESSOR_COUNT);
        var gate = new CompletableFuture<Boolean>();
        var backlog = Stream.generate(() -> computeIn("noisy", () -> {
                    startedCount.incrementAndGet();
                    allThreadsTaken.countDown();
                    return gate.join();
                }))
                .limit(4L * PROCESSOR_COUNT)
                .toList();
        try {
            allThreadsTaken.await();

            assertThat(computeIn("quiet", () -> Thread.currentThread().isVirtual())
                            .get(1, TimeUnit.MINUTES))
                    .isFalse();
            assertThat(startedCount).hasValue(PROCESSOR_COUNT);
        } finally {
            gate.complete(true);
        }
        assertThat(backlog.stream().map(CompletableFuture::join)).containsOnly(true);
    }

    @Test
    void virtualThreadsThatNeverYieldDoNotStopTheOthers() throws InterruptedException {
        var stopped = new AtomicBoolean();
        var allRunning = new CountDownLatch(2 * PROCESSOR_COUNT);
        var monitor = Threads.every(CarrierMonitor.PERIOD, "carrier-monitor", new CarrierMonitor());
        try {
            for (int index = 0; index < 2 * PROCESSOR_COUNT; index++) {
                Thread.startVirtualThread(() -> {
                    allRunning.countDown();
                    while (!stopped.get()) {
                        Thread.onSpinWait();
                    }
                });
            }

            assertThat(allRunning.await(1, TimeUnit.MINUTES)).isTrue();
        } finally {
            stopped.set(true);
            monitor.interrupt();
        }
    }

    private static CompletableFuture<Boolean> computeIn(String namespace, Supplier<Boolean> work) {
        return CompletableFuture.supplyAsync(
                () -> {
                    CpuLimiter.setNamespace(namespace);
                    return CpuLimiter.compute(work);
                },
                Thread::startVirtualThread);
    }
}
