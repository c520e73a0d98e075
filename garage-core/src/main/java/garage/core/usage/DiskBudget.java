package garage.core.usage;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.files.FileSystemSpace;
import garage.core.resource.FairShare;
import garage.core.store.DiskReserve;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One namespace's disk usage against {@code max_disk_mb} or, without that limit, against its {@link FairShare} of the
 * file system. Thread-safe.
 */
public final class DiskBudget {
    /** How often a turn that waits for disk space checks again. */
    public static final Duration RETRY_INTERVAL = Duration.ofMillis(250);

    /** A measurement stays valid for this multiple of its duration, so that a large tree is not walked continuously. */
    private static final int VALIDITY_FACTOR = 10;

    private static final long MIN_GROWTH_BYTES = 1 << 20;

    /** The stored data of one namespace. */
    public interface Storage {
        /** In the data directory. */
        long measureDatabaseBytes();

        /** Under the workspace root. */
        long measureFileBytes();

        /** Deletes what can be rebuilt, and returns whether there was any. */
        boolean evictCaches();
    }

    /** @param fileSystemUsedBytes of the workspace root's whole file system, when the measurement started */
    private record Measurement(long databaseBytes, long fileBytes, long fileSystemUsedBytes, long expiryNanos) {
        long getTotalBytes() {
            return databaseBytes + fileBytes;
        }
    }

    private final ServerDisk disk;
    private final Storage storage;
    private final BooleanSupplier isMultiTenant;
    private final Supplier<@Nullable Long> maxDiskMb;
    private final ReentrantLock measurementLock = new ReentrantLock();
    private volatile Measurement measurement = new Measurement(0, 0, 0, System.nanoTime());
    private volatile boolean usedSinceLastPoll;
    private long bytesAtLastPoll = -1; // Used only by the thread that calls pollOverrun.

    DiskBudget(ServerDisk disk, Storage storage, BooleanSupplier isMultiTenant, Supplier<@Nullable Long> maxDiskMb) {
        this.disk = disk;
        this.storage = storage;
        this.isMultiTenant = isMultiTenant;
        this.maxDiskMb = maxDiskMb;
    }

    /** @throws GarageException if the disk is full or the budget is exhausted */
    public long requireRemainingBytes() {
        if (disk.isFull()) {
            throw DiskReserve.createFullException();
        }
        long remainingBytes = getRemainingBytes();
        if (remainingBytes <= 0) {
            throw new GarageException(LIMIT_EXCEEDED, describeOverrun() + "; delete some");
        }
        return remainingBytes;
    }

    /**
     * For a running turn. A full disk and the default budget also depend on other namespaces, so they pause the turn.
     *
     * @throws GarageException if {@code max_disk_mb} is exceeded
     */
    public void waitForSpace() throws InterruptedException {
        while (disk.isFull() || (maxDiskMb.get() == null && getRemainingBytes() <= 0)) {
            Thread.sleep(RETRY_INTERVAL);
        }
        if (maxDiskMb.get() != null && getRemainingBytes() <= 0) {
            throw new GarageException(LIMIT_EXCEEDED, describeOverrun() + "; delete some");
        }
    }

    /** Makes the next check that depends on a measurement take a new one. */
    public void invalidateMeasurement() {
        measurementLock.lock();
        try {
            var last = measurement;
            measurement =
                    new Measurement(last.databaseBytes, last.fileBytes, last.fileSystemUsedBytes, System.nanoTime());
        } finally {
            measurementLock.unlock();
        }
    }

    /**
     * Called periodically. Returns whether the namespace exceeds its budget and has grown since the previous call.
     *
     * @param hasRunningCommands whether the usage can change without any request
     */
    public boolean pollOverrun(boolean hasRunningCommands) {
        if (!(usedSinceLastPoll || hasRunningCommands) || !canExceedLimit()) {
            return false;
        }
        if (refreshMeasurement()) {
            usedSinceLastPoll = false;
        }
        var current = measurement;
        boolean isOverLimit = calculateRemainingBytes(current) <= 0;
        boolean hasGrown = current.getTotalBytes() >= bytesAtLastPoll + MIN_GROWTH_BYTES;
        // The first measurement of the default budget says nothing about growth: another namespace may have lowered it.
        boolean isOverrun = isOverLimit && hasGrown && (bytesAtLastPoll >= 0 || maxDiskMb.get() != null);
        if (!isOverLimit || hasGrown || current.getTotalBytes() < bytesAtLastPoll) {
            bytesAtLastPoll = current.getTotalBytes();
        }
        return isOverrun;
    }

    public String describeOverrun() {
        Long limitMb = maxDiskMb.get();
        return "This namespace's files and database take " + Math.ceilDiv(measurement.getTotalBytes(), 1 << 20)
                + " MB, more than "
                + (limitMb != null
                        ? "its max_disk_mb of " + limitMb + " MB"
                        : "three quarters of the disk space that other namespaces leave");
    }

    /** The default budget relies on the periodic measurement until it is exceeded, so it delays no request. */
    private long getRemainingBytes() {
        usedSinceLastPoll = true;
        if (maxDiskMb.get() != null || calculateRemainingBytes(measurement) <= 0) {
            refreshMeasurement();
        }
        return calculateRemainingBytes(measurement);
    }

    private long calculateRemainingBytes(Measurement usage) {
        Long limitMb = maxDiskMb.get();
        if (limitMb != null) {
            return (limitMb << 20) - usage.getTotalBytes();
        }
        if (!isMultiTenant.getAsBoolean()) {
            return Long.MAX_VALUE;
        }
        var workspaceSpace = FileSystemSpace.of(disk.workspaceRoot());
        return disk.isOneFileSystem()
                ? calculateRemainingShare(usage.getTotalBytes(), workspaceSpace)
                : Math.min(
                        calculateRemainingShare(usage.fileBytes, workspaceSpace),
                        calculateRemainingShare(usage.databaseBytes, FileSystemSpace.of(disk.dataDirectory())));
    }

    /** A namespace uses no more than all users of the file system together, which usually makes a measurement unnecessary. */
    private boolean canExceedLimit() {
        long usedBytes = FileSystemSpace.of(disk.workspaceRoot()).usedBytes();
        long databaseBytes = disk.isOneFileSystem()
                ? 0
                : FileSystemSpace.of(disk.dataDirectory()).usedBytes();
        return calculateRemainingBytes(new Measurement(databaseBytes, usedBytes, 0, 0)) <= 0;
    }

    private static long calculateRemainingShare(long usedBytes, FileSystemSpace space) {
        return FairShare.getLimit(usedBytes + space.availableBytes(), true) - usedBytes;
    }

    /** Returns whether it took a new measurement. */
    private boolean refreshMeasurement() {
        measurementLock.lock();
        try {
            var last = measurement;
            long growthBytes = FileSystemSpace.of(disk.workspaceRoot()).usedBytes() - last.fileSystemUsedBytes;
            long remainingBytes = calculateRemainingBytes(last);
            boolean mayHaveExceeded = remainingBytes > 0 && growthBytes > Math.max(remainingBytes, MIN_GROWTH_BYTES);
            if (System.nanoTime() - last.expiryNanos < 0 && !mayHaveExceeded) {
                return false;
            }
            var next = measure();
            measurement = calculateRemainingBytes(next) <= 0 && storage.evictCaches() ? measure() : next;
            return true;
        } finally {
            measurementLock.unlock();
        }
    }

    private Measurement measure() {
        long startNanos = System.nanoTime();
        long fileSystemUsedBytes = FileSystemSpace.of(disk.workspaceRoot()).usedBytes();
        long fileBytes = Threads.offload(storage::measureFileBytes);
        long databaseBytes = storage.measureDatabaseBytes();
        long endNanos = System.nanoTime();
        return new Measurement(
                databaseBytes, fileBytes, fileSystemUsedBytes, endNanos + VALIDITY_FACTOR * (endNanos - startNanos));
    }
}
