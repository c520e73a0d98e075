package garage.server.glorp;

import garage.core.Threads;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Works on several things at once, so that their commits share a sync. */
final class Batch {
    private static final int AT_ONCE = 4;

    private Batch() {}

    /** The first failure stops what has not begun, and is thrown once the rest has ended. */
    static <T> void each(Collection<T> items, Consumer<T> work) {
        var waiting = new ConcurrentLinkedQueue<>(items);
        Threads.await(CompletableFuture.allOf(Stream.generate(() -> CompletableFuture.runAsync(
                        () -> {
                            try {
                                for (T item; (item = waiting.poll()) != null; ) {
                                    work.accept(item);
                                }
                            } finally {
                                waiting.clear();
                            }
                        },
                        Threads.PLATFORM))
                .limit(AT_ONCE)
                .toArray(CompletableFuture<?>[]::new)));
    }
}
