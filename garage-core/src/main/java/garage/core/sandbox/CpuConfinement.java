package garage.core.sandbox;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import garage.core.Countdown;
import garage.core.files.Libc;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps a quarter of the processors, and at least one, free of namespaces whose commands oversubscribe the machine.
 * It sets CPU affinity, which needs no privilege or cgroup and, unlike a nice value, can be restored. For one thread.
 */
final class CpuConfinement {
    private static final int MASK_BYTES = 1024;
    private static final Duration CONFINEMENT_DURATION = Duration.ofSeconds(3);

    private record SandboxThread(long id, boolean isRunnable) {}

    /** When each confined namespace is released, unless it still oversubscribes the machine. */
    private final Map<String, Countdown> releaseTimers = new HashMap<>();

    void update(Map<String, List<ProcessTree>> treesByNamespace, boolean isMultiTenant) {
        releaseTimers.keySet().retainAll(treesByNamespace.keySet());
        if (releaseTimers.isEmpty() && (!isMultiTenant || treesByNamespace.isEmpty())) {
            return;
        }
        var allCpus = getServerAffinity();
        int cpuCount = allCpus.cardinality();
        int maxRunnableCount = cpuCount * 3 / 2;
        if (cpuCount < 2 || (releaseTimers.isEmpty() && readSystemRunnableCount() <= maxRunnableCount)) {
            return;
        }
        var confinedCpus = new BitSet();
        allCpus.stream().skip(Math.ceilDiv(cpuCount, 4)).forEach(confinedCpus::set);
        treesByNamespace.forEach((namespace, trees) -> {
            var timer = releaseTimers.get(namespace);
            var threads = trees.stream()
                    .filter(tree -> timer != null || tree.hasRunningCommands())
                    .flatMap(tree -> listThreads(tree.getRootPid()).stream())
                    .toList();
            if (isMultiTenant
                    && threads.stream().filter(SandboxThread::isRunnable).count() > maxRunnableCount) {
                releaseTimers.put(namespace, new Countdown(CONFINEMENT_DURATION));
                setAffinity(threads, confinedCpus);
            } else if (timer != null && timer.isOver()) {
                releaseTimers.remove(namespace);
                setAffinity(threads, allCpus);
            }
        });
    }

    /** The fourth field of {@code /proc/loadavg} is {@code runnable/total}. */
    private static int readSystemRunnableCount() {
        String[] fields = readProcFile("/proc/loadavg").split("[ /]", -1);
        return fields.length > 3 ? Integer.parseInt(fields[3]) : 0;
    }

    /** The threads of a process and of its descendants. */
    private static List<SandboxThread> listThreads(long rootPid) {
        var threads = new ArrayList<SandboxThread>();
        var pendingPids = new ArrayDeque<>(List.of(String.valueOf(rootPid)));
        while (!pendingPids.isEmpty()) {
            String taskDirectory = "/proc/" + pendingPids.remove() + "/task/";
            for (String threadId : requireNonNullElse(new File(taskDirectory).list(), new String[0])) {
                // The state follows the command's name, which is in parentheses and may contain any character.
                String stat = readProcFile(taskDirectory + threadId + "/stat");
                threads.add(new SandboxThread(Long.parseLong(threadId), stat.startsWith(") R", stat.lastIndexOf(')'))));
                Arrays.stream(readProcFile(taskDirectory + threadId + "/children")
                                .split(" ", -1))
                        .filter(pid -> !pid.isBlank())
                        .forEach(pendingPids::add);
            }
        }
        return threads;
    }

    private static BitSet getServerAffinity() {
        try (var arena = Arena.ofConfined()) {
            var mask = arena.allocate(MASK_BYTES, 8);
            Libc.SCHED_GETAFFINITY.call(arena, 0, MASK_BYTES, mask.address());
            return BitSet.valueOf(mask.toArray(JAVA_BYTE));
        }
    }

    /** Ignores threads that have exited. */
    private static void setAffinity(List<SandboxThread> threads, BitSet cpus) {
        try (var arena = Arena.ofConfined()) {
            var mask = arena.allocateFrom(JAVA_BYTE, Arrays.copyOf(cpus.toByteArray(), MASK_BYTES));
            threads.forEach(thread -> Libc.SCHED_SETAFFINITY.call(arena, thread.id(), MASK_BYTES, mask.address()));
        }
    }

    /** Returns an empty string if the process has exited. */
    private static String readProcFile(String path) {
        try {
            return Files.readString(Path.of(path), ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }
}
