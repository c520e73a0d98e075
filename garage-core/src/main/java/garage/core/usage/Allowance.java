package garage.core.usage;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static java.util.Objects.requireNonNullElse;

import garage.core.FairQueue;
import garage.core.GarageException;
import garage.core.RateLimit;
import garage.core.resource.MemoryAccount;
import garage.core.store.Vault;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** One namespace's limits, and the checks against them. Thread-safe. */
public final class Allowance {
    /** An open request or socket takes about 64 KiB for its buffers and its thread. */
    private static final long MAX_CONNECTIONS = Runtime.getRuntime().maxMemory() / (128 * 1024);

    private final AtomicInteger connectionCount = new AtomicInteger();
    private final String namespace;
    private final Vault vault;
    private final FairQueue turns;
    private final DiskBudget disk;
    private final MemoryAccount memory;
    private final Spending spending;
    private final RateLimit requests;
    private volatile Limits limits;

    public Allowance(
            String namespace,
            Vault vault,
            Ledger ledger,
            SharedResources resources,
            DiskBudget.Storage storage,
            Clock clock) {
        this.namespace = namespace;
        this.vault = vault;
        this.turns = resources.turns();
        limits = vault.get(Limits.KEY).orElse(Limits.NONE);
        spending = new Spending(ledger.byDay(), this::limits, clock);
        requests = new RateLimit(clock);
        disk = new DiskBudget(resources.disk(), storage, resources.isMultiTenant(), () -> limits.maxDiskMb());
        memory = resources.heap().createAccount(this::getMaxMemoryBytes);
    }

    public String getNamespace() {
        return namespace;
    }

    public DiskBudget getDiskBudget() {
        return disk;
    }

    public MemoryAccount getMemoryAccount() {
        return memory;
    }

    /** {@code max_memory_mb}, or {@link Long#MAX_VALUE} if it is not set. */
    public long getMaxMemoryBytes() {
        Long maxMemoryMb = limits.maxMemoryMb();
        return maxMemoryMb == null ? Long.MAX_VALUE : maxMemoryMb << 20;
    }

    public Limits limits() {
        return limits;
    }

    public synchronized void set(Limits next) {
        vault.put(Limits.KEY, next);
        limits = next;
        disk.invalidateMeasurement();
        spending.limitsChanged();
        turns.admit();
    }

    public Spending spending() {
        return spending;
    }

    /** Waits for the right to run a turn. */
    public FairQueue.Permit permit() throws InterruptedException {
        return turns.take(namespace, () -> requireNonNullElse(limits.maxRunning(), Integer.MAX_VALUE));
    }

    public void admitRequest() {
        Long rate = limits.requestsPerMinute();
        var wait = rate == null ? Duration.ZERO : requests.take(rate);
        if (wait.isPositive()) {
            throw new GarageException(LIMIT_EXCEEDED, "This namespace may make " + rate + " requests a minute", wait);
        }
    }

    /** Counts an open request or socket until the permit is closed. Closing it again has no effect. */
    public FairQueue.Permit acquireConnection() {
        if (connectionCount.incrementAndGet() > MAX_CONNECTIONS) {
            connectionCount.decrementAndGet();
            throw new GarageException(
                    LIMIT_EXCEEDED,
                    "This namespace may have " + MAX_CONNECTIONS + " open requests and sockets",
                    Duration.ofSeconds(1));
        }
        var closed = new AtomicBoolean();
        return () -> connectionCount.addAndGet(closed.getAndSet(true) ? 0 : -1);
    }

    /** For a message or a task. */
    public void admitWork() {
        spending.requireLeft();
        diskLeft();
        memory.checkResidentLimit();
    }

    /** @param others how many the namespace has already */
    public void admitSession(int others) {
        Integer most = limits.maxSessions();
        if (most != null && others >= most) {
            throw new GarageException(
                    LIMIT_EXCEEDED, "This namespace may have " + most + " sessions and tasks; delete some");
        }
    }

    /** In bytes. Refuses if there are none. */
    public long diskLeft() {
        return disk.requireRemainingBytes();
    }

    /** By a new measurement, for files that have just been written. */
    public void requireWithinDisk() {
        disk.invalidateMeasurement();
        diskLeft();
    }
}
