package garage.core.resource;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.Countdown;
import garage.core.GarageException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;

/**
 * One namespace's estimated heap usage. An allocation whose size a tenant controls is reserved here first. No lock is
 * held while a reservation waits or a cache is evicted. Thread-safe.
 */
public final class MemoryAccount implements AutoCloseable {
    /** Requests up to this size need no reservation, so that abort and delete work at the limit. */
    private static final int MAX_UNRESERVED_REQUEST_BYTES = 128 * 1024;

    /** A message is held as bytes, as text, as a stored event and as a request to the model. */
    private static final int COPIES_PER_REQUEST = 6;

    private static final long MIN_HEAP_CHECK_BYTES = 1 << 20;
    private static final long THROTTLE_BYTES_PER_SECOND = 100 << 20;
    private static final Duration RESERVATION_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    /** Bytes that count against the account until it is closed. Closing it again has no effect. */
    public final class Reservation implements AutoCloseable {
        private final AtomicLong counter;
        private long byteCount;
        private boolean closed;

        private Reservation(AtomicLong counter) {
            this.counter = counter;
        }

        /** Sets the size without a check, for memory that is already allocated. */
        public void resize(long newByteCount) {
            synchronized (MemoryAccount.this) {
                if (!closed) {
                    counter.addAndGet(newByteCount - byteCount);
                    limiter.addChargedBytes(registered ? newByteCount - byteCount : 0);
                    byteCount = newByteCount;
                }
            }
        }

        /** Returns false, without waiting or changing the size, if growth to this size would exceed the limit. */
        public boolean tryResize(long newByteCount) {
            synchronized (MemoryAccount.this) {
                boolean fits = newByteCount <= byteCount || getExcessBytes(newByteCount - byteCount) <= 0;
                if (fits) {
                    resize(newByteCount);
                }
                return fits;
            }
        }

        public long getByteCount() {
            synchronized (MemoryAccount.this) {
                return byteCount;
            }
        }

        @Override
        public void close() {
            synchronized (MemoryAccount.this) {
                resize(0);
                closed = true;
            }
        }
    }

    private final MemoryLimiter limiter;
    private final LongSupplier maxBytes;
    private final AtomicLong residentBytes = new AtomicLong();
    private final AtomicLong transientBytes = new AtomicLong();
    private final ByteRateLimiter allocationRate =
            new ByteRateLimiter(THROTTLE_BYTES_PER_SECOND, THROTTLE_BYTES_PER_SECOND, System::nanoTime);
    private volatile LongUnaryOperator cacheEvictor = _ -> 0;
    private boolean registered; // Guarded by this.

    MemoryAccount(MemoryLimiter limiter, LongSupplier maxBytes) {
        this.limiter = limiter;
        this.maxBytes = maxBytes;
    }

    /** Makes the account count against the other namespaces' shares, until it is closed. */
    public synchronized void register() {
        registered = true;
        limiter.addChargedBytes(getUsedBytes());
        limiter.addAccount(this);
    }

    /** @param evictor takes the bytes to free, starts freeing them without blocking, and returns how many it will free */
    public void setCacheEvictor(LongUnaryOperator evictor) {
        cacheEvictor = evictor;
    }

    public long getUsedBytes() {
        return residentBytes.get() + transientBytes.get();
    }

    /** An empty reservation for state that outlives a request. No caller waits for its release. */
    public Reservation createResidentReservation() {
        return new Reservation(residentBytes);
    }

    /** An empty reservation for memory that is released when a request or a model call ends. */
    public Reservation createTransientReservation() {
        return new Reservation(transientBytes);
    }

    /** Reserves what parsing and storing a request body of {@code bodyBytes} takes. */
    public Reservation reserveForRequest(long bodyBytes) {
        return bodyBytes <= MAX_UNRESERVED_REQUEST_BYTES
                ? createTransientReservation()
                : reserve(COPIES_PER_REQUEST * bodyBytes);
    }

    /**
     * Delays a client's large request while the server has several namespaces. Garbage collection pauses all of them, so
     * the rate of allocation is limited as well as its total.
     *
     * @throws GarageException if the delay would exceed the reservation timeout
     */
    public void throttle(long byteCount) {
        if (byteCount < MIN_HEAP_CHECK_BYTES || !limiter.isMultiTenant()) {
            return;
        }
        var delay = allocationRate
                .acquire(byteCount, RESERVATION_TIMEOUT)
                .orElseThrow(() -> new GarageException(
                        LIMIT_EXCEEDED,
                        "This namespace's large requests and replies may use " + (THROTTLE_BYTES_PER_SECOND >> 20)
                                + " MB of memory a second",
                        RESERVATION_TIMEOUT));
        try {
            Thread.sleep(delay);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Applies {@link #throttle}, evicts caches if necessary, and waits briefly for the namespace's other requests to end.
     *
     * @throws GarageException if {@code byteCount} does not fit
     */
    public Reservation reserve(long byteCount) {
        if (byteCount <= getMaxLimitBytes()) {
            throttle(byteCount);
        }
        var reservation = createTransientReservation();
        grow(reservation, byteCount);
        return reservation;
    }

    /** As {@link #reserve}, but is not throttled, and raises an existing reservation to {@code newByteCount}. */
    public void grow(Reservation reservation, long newByteCount) {
        long oldByteCount = reservation.getByteCount();
        long addedBytes = newByteCount - oldByteCount;
        if (addedBytes <= 0) {
            return;
        }
        if (newByteCount > getMaxLimitBytes()) {
            throw createLimitException(newByteCount);
        }
        var timeout = new Countdown(RESERVATION_TIMEOUT);
        while (!reservation.tryResize(newByteCount)) {
            boolean mayFitLater = evictCaches(getExcessBytes(addedBytes)) || transientBytes.get() > oldByteCount;
            if (!mayFitLater || !waitForRelease(timeout)) {
                throw createLimitException(newByteCount);
            }
        }
        while (addedBytes >= MIN_HEAP_CHECK_BYTES && !limiter.hasFreeHeap(addedBytes)) {
            evictCaches(addedBytes);
            if (!waitForRelease(timeout)) {
                reservation.resize(oldByteCount);
                throw new GarageException(
                        UNAVAILABLE,
                        "The server is too short of memory for a request that needs " + toMegabytes(newByteCount)
                                + " MB",
                        RESERVATION_TIMEOUT);
            }
        }
    }

    /** Refuses new work if the namespace's resident state exceeds its limit even after eviction. */
    public void checkResidentLimit() {
        var timeout = new Countdown(RESERVATION_TIMEOUT);
        for (long excessBytes; (excessBytes = getExcessBytes(-transientBytes.get())) > 0; ) {
            if (!evictCaches(excessBytes) || !waitForRelease(timeout)) {
                throw createLimitException(0);
            }
        }
    }

    @Override
    public synchronized void close() {
        limiter.addChargedBytes(registered ? -getUsedBytes() : 0);
        registered = false;
        limiter.removeAccount(this);
    }

    long evictCache(long byteCount) {
        return cacheEvictor.applyAsLong(byteCount);
    }

    /** Other namespaces' caches are evicted only if that can raise this namespace's limit. */
    private boolean evictCaches(long byteCount) {
        return byteCount <= 0
                || evictCache(byteCount) > 0
                || (getLimitBytes() < getMaxLimitBytes() && limiter.evictOtherCaches(this, byteCount));
    }

    private long getExcessBytes(long addedBytes) {
        return getUsedBytes() + addedBytes - getLimitBytes();
    }

    private long getLimitBytes() {
        return Math.min(maxBytes.getAsLong(), limiter.getShareBytes(getUsedBytes()));
    }

    private long getMaxLimitBytes() {
        return Math.min(maxBytes.getAsLong(), limiter.getMaxShareBytes());
    }

    /** Returns false at the timeout or an interrupt. */
    private static boolean waitForRelease(Countdown timeout) {
        LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        return !timeout.isOver() && !Thread.currentThread().isInterrupted();
    }

    private GarageException createLimitException(long requestedBytes) {
        return new GarageException(
                LIMIT_EXCEEDED,
                "This namespace is short of memory: it uses %d MB of its %d MB of the server's heap%s"
                        .formatted(
                                toMegabytes(getUsedBytes()),
                                Math.max(0, getLimitBytes()) >> 20,
                                requestedBytes == 0
                                        ? ""
                                        : ", and this request needs " + toMegabytes(requestedBytes) + " MB"),
                RESERVATION_TIMEOUT);
    }

    private static long toMegabytes(long byteCount) {
        return Math.ceilDiv(byteCount, 1 << 20);
    }
}
