package garage.core.sandbox;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.sun.management.OperatingSystemMXBean;
import garage.core.resource.FairShare;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Limits the memory, threads and processors that all sandboxes of one namespace use together. Thread-safe. */
public final class SandboxBudgets {
    /** The machine's capacity for sandboxes. Loaded on first use, because the management classes would slow the start. */
    private static final class Capacity {
        /** The JDK takes a container's memory limit into account. */
        static final long MEMORY_BYTES =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize() / 10 * 9;

        static final long THREAD_COUNT = Stream.of("pid_max", "threads-max")
                        .mapToLong(Capacity::readKernelLimit)
                        .min()
                        .orElseThrow()
                / 10
                * 9;

        private static long readKernelLimit(String name) {
            try {
                return Long.parseLong(
                        Files.readAllLines(Path.of("/proc/sys/kernel", name)).getFirst());
            } catch (IOException | NumberFormatException e) {
                return Integer.MAX_VALUE;
            }
        }
    }

    /** Below these totals no machine is short, so its capacity is not loaded. */
    private static final long NEGLIGIBLE_BYTES = 64 << 20;

    private static final long NEGLIGIBLE_THREAD_COUNT = 256;

    private final Map<ProcessTree, String> namespaceByTree = new ConcurrentHashMap<>();
    private final Map<String, LongSupplier> memoryLimits = new ConcurrentHashMap<>();
    private final CpuConfinement cpuConfinement = new CpuConfinement();
    private volatile BooleanSupplier isMultiTenant = () -> false;

    SandboxBudgets() {}

    public void setMultiTenantCheck(BooleanSupplier isMultiTenant) {
        this.isMultiTenant = isMultiTenant;
    }

    /** @param maxBytes what {@code max_memory_mb} leaves for the sandboxes, in addition to the {@link FairShare} */
    public void setMemoryLimit(String namespace, LongSupplier maxBytes) {
        memoryLimits.put(namespace, maxBytes);
    }

    public void removeMemoryLimit(String namespace) {
        memoryLimits.remove(namespace);
    }

    /** The namespaces that have a foreground or background process. */
    public List<String> listActiveNamespaces() {
        return namespaceByTree.entrySet().stream()
                .filter(entry -> entry.getKey().hasRunningCommands())
                .map(Map.Entry::getValue)
                .distinct()
                .toList();
    }

    /** Kills each of the namespace's sandboxes that has a foreground or background process. */
    public void stopCommands(String namespace, String reason) {
        namespaceByTree.forEach((tree, owner) -> {
            if (owner.equals(namespace) && tree.hasRunningCommands()) {
                tree.kill(reason);
            }
        });
    }

    void register(String namespace, ProcessTree tree) {
        namespaceByTree.put(tree, namespace);
    }

    /** Called by one thread, after it has measured the sandboxes. */
    void enforce() {
        namespaceByTree.keySet().removeIf(tree -> !tree.link().isOpen());
        var treesByNamespace = Map.copyOf(namespaceByTree).entrySet().stream()
                .collect(groupingBy(Map.Entry::getValue, mapping(Map.Entry::getKey, toList())));
        ToLongFunction<ProcessTree> getBytes = tree -> tree.getLastUse().bytes();
        ToLongFunction<ProcessTree> getThreadCount = tree -> tree.getLastUse().threads();
        treesByNamespace.forEach((namespace, trees) -> killLargestUntilWithin(
                trees,
                getBytes,
                memoryLimits.getOrDefault(namespace, () -> Long.MAX_VALUE).getAsLong(),
                "its namespace used more memory than max_memory_mb allows"));
        long heapBytes = Runtime.getRuntime().totalMemory();
        enforceFairShare(
                treesByNamespace, getBytes, NEGLIGIBLE_BYTES, () -> Capacity.MEMORY_BYTES - heapBytes, "memory");
        enforceFairShare(
                treesByNamespace,
                getThreadCount,
                NEGLIGIBLE_THREAD_COUNT,
                () -> Capacity.THREAD_COUNT,
                "processes and threads");
        cpuConfinement.update(treesByNamespace, isMultiTenant.getAsBoolean());
    }

    /** If any namespace exceeds its share, the one with the highest usage does. */
    private void enforceFairShare(
            Map<String, List<ProcessTree>> treesByNamespace,
            ToLongFunction<ProcessTree> getUsage,
            long negligibleUsage,
            LongSupplier capacity,
            String resourceName) {
        long totalUsage = treesByNamespace.values().stream()
                .mapToLong(trees -> sumUsage(trees, getUsage))
                .sum();
        if (totalUsage > negligibleUsage) {
            var trees = treesByNamespace.values().stream()
                    .max(Comparator.comparingLong(candidate -> sumUsage(candidate, getUsage)))
                    .orElseThrow();
            long othersUsage = totalUsage - sumUsage(trees, getUsage);
            killLargestUntilWithin(
                    trees,
                    getUsage,
                    FairShare.getLimit(capacity.getAsLong() - othersUsage, isMultiTenant.getAsBoolean()),
                    "its namespace used more than its share of the machine's " + resourceName);
        }
    }

    private static void killLargestUntilWithin(
            List<ProcessTree> trees, ToLongFunction<ProcessTree> getUsage, long limit, String reason) {
        while (sumUsage(trees, getUsage) > Math.max(0, limit)) {
            trees.stream()
                    .filter(tree -> tree.link().isOpen())
                    .max(Comparator.comparingLong(getUsage))
                    .ifPresent(tree -> tree.kill(reason));
        }
    }

    private static long sumUsage(List<ProcessTree> trees, ToLongFunction<ProcessTree> getUsage) {
        return trees.stream()
                .filter(tree -> tree.link().isOpen())
                .mapToLong(getUsage)
                .sum();
    }
}
