package garage.core;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs work one at a time for each key, and keeps nothing for a key that is not in use. Not reentrant. */
public final class KeyedLocks {
    private final Map<String, CompletableFuture<@Nullable Void>> lastInLine = new ConcurrentHashMap<>();

    public void hold(String key, Runnable work) {
        holding(key, () -> {
            work.run();
            return key;
        });
    }

    public <T> T holding(String key, Supplier<T> work) {
        var released = new CompletableFuture<@Nullable Void>();
        var ahead = lastInLine.put(key, released);
        try {
            if (ahead != null) {
                ahead.join();
            }
            return work.get();
        } finally {
            lastInLine.remove(key, released);
            released.complete(null);
        }
    }
}
