package garage.core.resource;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** The part of the heap that namespaces share, with one {@link MemoryAccount} for each. Thread-safe. */
public final class MemoryLimiter {
    private static final long MIN_GC_INTERVAL_NANOS = Duration.ofSeconds(1).toNanos();

    private final long capacityBytes;
    private final BooleanSupplier isMultiTenant;
    private final Set<MemoryAccount> accounts = ConcurrentHashMap.newKeySet();
    private final AtomicLong chargedBytes = new AtomicLong();
    private final ReentrantLock gcLock = new ReentrantLock();
    private long lastGcNanos = System.nanoTime() - MIN_GC_INTERVAL_NANOS; // Guarded by gcLock.

    public MemoryLimiter(long capacityBytes, BooleanSupplier isMultiTenant) {
        this.capacityBytes = capacityBytes;
        this.isMultiTenant = isMultiTenant;
    }

    /** The namespaces get three quarters of the maximum heap. The rest is for the server and the garbage collector. */
    public static MemoryLimiter ofHeap(BooleanSupplier isMultiTenant) {
        return new MemoryLimiter(getUsableHeapBytes(), isMultiTenant);
    }

    /** @param maxBytes a limit that applies in addition to the namespace's {@link FairShare} */
    public MemoryAccount createAccount(LongSupplier maxBytes) {
        return new MemoryAccount(this, maxBytes);
    }

    boolean isMultiTenant() {
        return isMultiTenant.getAsBoolean();
    }

    void addAccount(MemoryAccount account) {
        accounts.add(account);
    }

    void removeAccount(MemoryAccount account) {
        accounts.remove(account);
    }

    void addChargedBytes(long deltaBytes) {
        chargedBytes.addAndGet(deltaBytes);
    }

    /** The limit of an account that is charged {@code ownBytes}, at the other accounts' current usage. */
    long getShareBytes(long ownBytes) {
        return FairShare.getLimit(capacityBytes - chargedBytes.get() + ownBytes, isMultiTenant.getAsBoolean());
    }

    /** The limit of an account while no other account is charged. */
    long getMaxShareBytes() {
        return FairShare.getLimit(capacityBytes, isMultiTenant.getAsBoolean());
    }

    /** Starts evicting about {@code byteCount} of the other accounts' caches, and returns whether they have any. */
    boolean evictOtherCaches(MemoryAccount requester, long byteCount) {
        long evictedBytes = 0;
        for (var account : accounts) {
            if (!account.equals(requester) && evictedBytes < byteCount) {
                evictedBytes += account.evictCache(byteCount - evictedBytes);
            }
        }
        return evictedBytes > 0;
    }

    /** Checks the real heap, because the accounts hold estimates and do not include the server's own objects. */
    boolean hasFreeHeap(long byteCount) {
        if (getUsedHeapBytes() + byteCount < getUsableHeapBytes()) {
            return true;
        }
        gcLock.lock();
        try {
            if (System.nanoTime() - lastGcNanos > MIN_GC_INTERVAL_NANOS) {
                System.gc(); // The used heap includes garbage.
                lastGcNanos = System.nanoTime();
            }
        } finally {
            gcLock.unlock();
        }
        return getUsedHeapBytes() + byteCount < getUsableHeapBytes();
    }

    private static long getUsedHeapBytes() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private static long getUsableHeapBytes() {
        return Runtime.getRuntime().maxMemory() / 4 * 3;
    }
}
