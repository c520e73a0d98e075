package garage.it;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

final class Wait {
    private Wait() {}

    static void until(String what, Callable<Boolean> condition) {
        forSome(what, () -> condition.call() ? Optional.of(true) : Optional.empty());
    }

    static <T> T forSome(String what, Callable<Optional<T>> probe) {
        var deadline = Instant.now().plusSeconds(60);
        while (Instant.now().isBefore(deadline)) {
            var found = on(probe);
            if (found.isPresent()) {
                return found.get();
            }
            pause(Duration.ofMillis(20));
        }
        throw new AssertionError("Timed out waiting for " + what);
    }

    static void pause(Duration time) {
        on(() -> {
            Thread.sleep(time);
            return time;
        });
    }

    /** Runs something that blocks, with any checked failure failing the test. */
    static <T> T on(Callable<T> work) {
        try {
            return work.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    static <T> CompletableFuture<T> inBackground(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, Thread::startVirtualThread);
    }
}
