package garage.tasks.mirror;

import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the steps in progress, in a namespace and in the server. A step is one scan, or one request of bounded size,
 * and permits go in order of arrival, so a large transfer takes turns with everyone else's.
 */
final class Permits {
    private static final int IN_SERVER = 12;
    private static final int IN_NAMESPACE = 4;

    private final Semaphore free;
    private final @Nullable Permits shared;

    private Permits(int count, @Nullable Permits shared) {
        this.free = new Semaphore(count, true);
        this.shared = shared;
    }

    static Permits ofServer() {
        return new Permits(IN_SERVER, null);
    }

    Permits forNamespace() {
        return new Permits(IN_NAMESPACE, this);
    }

    <T> T holding(Supplier<T> step) {
        try {
            free.acquire();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw MirrorException.stopped();
        }
        try {
            return shared == null ? step.get() : shared.holding(step);
        } finally {
            free.release();
        }
    }
}
