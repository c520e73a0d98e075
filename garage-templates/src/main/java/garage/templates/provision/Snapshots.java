package garage.templates.provision;

import static java.util.Objects.requireNonNullElse;

import garage.core.Threads;
import garage.core.store.Cipher;
import garage.core.workspace.Setup;
import garage.core.workspace.WorkspaceRoot;
import java.io.File;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Every namespace's snapshots, within one bound on disk. The longest unused go first. Thread-safe. */
public final class Snapshots implements AutoCloseable {
    /** Copying would slow the first command of the sandbox that has just taken a spare. */
    private static final Duration STOCK_UP_AFTER = Duration.ofMillis(300);

    /** @param maxAge after which the steps are run again, since what they download changes */
    public record Limits(long maxBytes, Duration maxAge) {}

    private static final class Use {
        final Snapshot snapshot;
        int users;

        Use(Snapshot snapshot) {
            this.snapshot = snapshot;
        }
    }

    private final WorkspaceRoot root;
    private final Cipher cipher;
    private final Limits limits;
    private final boolean makesSpares;
    private final Clock clock;
    private final ScheduledExecutorService stocker =
            Executors.newSingleThreadScheduledExecutor(Threads.daemons("garage-spares-"));
    /** In order of use. Guarded by this. */
    private final Map<Path, Use> byPath = new LinkedHashMap<>(16, 0.75f, true);

    public Snapshots(WorkspaceRoot root, Cipher cipher, Limits limits, boolean makesSpares, Clock clock) {
        this.makesSpares = makesSpares;
        this.root = root;
        this.cipher = cipher;
        this.limits = limits;
        this.clock = clock;
        children(root.snapshots().toFile())
                .flatMap(Snapshots::children)
                .sorted(Comparator.comparingLong(File::lastModified))
                .forEach(folder -> {
                    var snapshot = new Snapshot(folder.toPath(), root);
                    if (snapshot.load()) {
                        byPath.put(folder.toPath(), new Use(snapshot));
                    } else {
                        snapshot.discard();
                    }
                });
    }

    /** Returns the snapshot of this identity, built first if need be. */
    SnapshotLease acquire(String namespace, String identity, Consumer<Setup.Progress> progress, SnapshotBuilder builder)
            throws InterruptedException {
        var use = take(root.snapshots()
                .resolve(namespace)
                .resolve(cipher.digest(identity).substring(0, 24)));
        try {
            use.snapshot.buildIfAbsent(builder, progress, clock);
        } catch (InterruptedException | RuntimeException e) {
            release(use);
            throw e;
        }
        return new SnapshotLease(use.snapshot, () -> scheduleSpares(use), () -> release(use));
    }

    public synchronized void forget(String namespace) {
        byPath.entrySet().removeIf(entry -> {
            boolean theirs = entry.getKey().startsWith(root.snapshots().resolve(namespace));
            if (theirs) {
                entry.getValue().snapshot.discard();
            }
            return theirs;
        });
    }

    /** Deletes the namespace's snapshots that no setup is using, and returns whether there were any. */
    public synchronized boolean evictUnused(String namespace) {
        return byPath.entrySet().removeIf(entry -> {
            boolean isEvicted =
                    entry.getValue().users == 0 && getNamespace(entry.getKey()).equals(namespace);
            if (isEvicted) {
                entry.getValue().snapshot.discard();
            }
            return isEvicted;
        });
    }

    /** Drops those that failed to build, are too old, or do not fit. A namespace within an equal share loses none for space. */
    public synchronized void trim() {
        // One that could never fit does not push the others out.
        var bytesByNamespace = new HashMap<String, Long>();
        byPath.forEach((path, use) -> {
            if (bytes(use) <= limits.maxBytes()) {
                bytesByNamespace.merge(getNamespace(path), bytes(use), Long::sum);
            }
        });
        long total =
                bytesByNamespace.values().stream().mapToLong(Long::longValue).sum();
        long equalShareBytes = limits.maxBytes() / Math.max(1, bytesByNamespace.size());
        for (var uses = byPath.entrySet().iterator(); uses.hasNext(); ) {
            var entry = uses.next();
            var use = entry.getValue();
            String namespace = getNamespace(entry.getKey());
            var marker = use.snapshot.marker();
            boolean oversized = bytes(use) > limits.maxBytes();
            boolean stale = marker == null
                    || clock.millis() - marker.builtAt() > limits.maxAge().toMillis();
            boolean isOverShare = bytesByNamespace.getOrDefault(namespace, 0L) > equalShareBytes;
            if (oversized || stale || (total > limits.maxBytes() && isOverShare)) {
                long freedBytes = oversized ? 0 : bytes(use);
                total -= freedBytes;
                bytesByNamespace.merge(namespace, -freedBytes, Long::sum);
                if (use.users == 0) { // Otherwise it goes when it is released.
                    use.snapshot.discard();
                    uses.remove();
                }
            }
        }
    }

    @Override
    public void close() {
        stocker.shutdownNow();
    }

    private void scheduleSpares(Use use) {
        if (makesSpares) {
            var _ = stocker.schedule(() -> stockUp(use), STOCK_UP_AFTER.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void stockUp(Use use) {
        synchronized (this) {
            use.users++;
        }
        try {
            use.snapshot.stockUp(limits.maxBytes());
        } finally {
            release(use);
        }
    }

    private synchronized Use take(Path path) {
        trim();
        var use = byPath.computeIfAbsent(path, _ -> new Use(new Snapshot(path, root)));
        use.users++;
        return use;
    }

    private synchronized void release(Use use) {
        use.users--;
        trim();
    }

    private long bytes(Use use) {
        var marker = use.snapshot.marker();
        return marker == null ? 0 : marker.bytes() * (1 + marker.spares(limits.maxBytes()));
    }

    private static String getNamespace(Path snapshotPath) {
        return snapshotPath.getName(snapshotPath.getNameCount() - 2).toString();
    }

    private static Stream<File> children(File folder) {
        return Stream.of(requireNonNullElse(folder.listFiles(), new File[0]));
    }
}
