package garage.server.tenant;

import garage.core.GarageException;
import garage.core.sandbox.SandboxBudgets;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stops the commands of a namespace that grows past its disk budget, and shrinks database files. For one thread. */
public final class DiskMonitor implements Runnable {
    public static final Duration PERIOD = Duration.ofMillis(500);

    private static final Logger log = LoggerFactory.getLogger(DiskMonitor.class);
    private static final long MAX_FREE_DATABASE_BYTES = 16 << 20;
    private static final long MAX_FREE_DATABASE_BYTES_ON_FULL_DISK = 128 * 1024;
    private static final int PERIODS_BETWEEN_SHRINKS = 600;

    private final Tenants tenants;
    private final Commons commons;
    private final SandboxBudgets sandboxBudgets;
    private boolean wasFull;
    private long periodCount;

    public DiskMonitor(Tenants tenants) {
        this.tenants = tenants;
        commons = tenants.commons();
        sandboxBudgets = commons.engine().sandboxes().getBudgets();
        commons.data()
                .getReserve()
                .setCommandStopper(() -> sandboxBudgets
                        .listActiveNamespaces()
                        .forEach(namespace -> sandboxBudgets.stopCommands(namespace, "the server's disk is full")));
    }

    @Override
    public void run() {
        boolean isFull = commons.resources().disk().isFull();
        if (isFull != wasFull) {
            wasFull = isFull;
            log.warn(
                    isFull
                            ? "The disk is full: running turns wait and new work is refused until space is freed"
                            : "The disk has free space again");
        }
        boolean shouldShrink = ++periodCount % PERIODS_BETWEEN_SHRINKS == 0 || isFull;
        var activeNamespaces = sandboxBudgets.listActiveNamespaces();
        for (var tenant : tenants.opened()) {
            String namespace = tenant.namespace().id();
            try {
                var budget = tenant.allowance().getDiskBudget();
                if (budget.pollOverrun(activeNamespaces.contains(namespace))) {
                    log.warn("Namespace {} is over its disk budget. {}", namespace, budget.describeOverrun());
                    sandboxBudgets.stopCommands(namespace, "its namespace exceeded its disk budget");
                }
                if (shouldShrink) {
                    tenant.getDatabase()
                            .shrinkFile(isFull ? MAX_FREE_DATABASE_BYTES_ON_FULL_DISK : MAX_FREE_DATABASE_BYTES);
                }
            } catch (GarageException e) {
                log.debug("Cannot check the disk usage of namespace {}: {}", namespace, e.getMessage());
            }
        }
    }
}
