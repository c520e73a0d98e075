package garage.core.resource;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNullElse;

import garage.core.FairQueue;
import garage.core.GarageException;
import garage.core.Threads;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs computations whose size a tenant controls on platform threads, which the kernel preempts. All namespaces share
 * one thread for each processor, and a namespace with no running computation never queues behind another.
 */
public final class CpuLimiter {
    /** Smaller inputs take about a millisecond, and are processed on the calling thread. */
    private static final long MAX_INLINE_BYTES = 256 * 1024;

    private static final FairQueue THREADS =
            new FairQueue(Math.max(2, Runtime.getRuntime().availableProcessors()));

    /** Inherited, so that subagents, parallel tool calls and workspace setups keep the namespace that started them. */
    private static final InheritableThreadLocal<@Nullable String> NAMESPACE = new InheritableThreadLocal<>();

    private CpuLimiter() {}

    /** Attributes the computations of the current thread, and of the virtual threads that it starts, to {@code namespace}. */
    public static void setNamespace(@Nullable String namespace) {
        NAMESPACE.set(namespace);
    }

    /** {@code work} must not wait for a client or the network. A nested call runs on the calling thread. */
    public static <T extends @Nullable Object> T compute(Supplier<T> work) {
        if (!Thread.currentThread().isVirtual()) {
            return work.get();
        }
        try (var _ = THREADS.take(requireNonNullElse(NAMESPACE.get(), ""), () -> Integer.MAX_VALUE)) {
            return Threads.offload(work);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GarageException(UNAVAILABLE, "The computation was interrupted before it started");
        }
    }

    /** For work that is linear in {@code inputBytes}. */
    public static <T extends @Nullable Object> T computeIfLarge(long inputBytes, Supplier<T> work) {
        return inputBytes > MAX_INLINE_BYTES ? compute(work) : work.get();
    }
}
