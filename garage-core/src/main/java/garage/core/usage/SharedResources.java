package garage.core.usage;

import garage.core.FairQueue;
import garage.core.resource.MemoryLimiter;
import java.util.function.BooleanSupplier;

/**
 * The server's capacity, which the namespaces' budgets divide.
 *
 * @param turns the permits for running turns
 * @param isMultiTenant whether a namespace other than the default one exists
 */
public record SharedResources(FairQueue turns, MemoryLimiter heap, ServerDisk disk, BooleanSupplier isMultiTenant) {}
