package garage.core.sandbox;

import static garage.core.ErrorCode.CONFLICT;
import static java.util.stream.Collectors.joining;

import garage.core.FairQueue;
import garage.core.GarageException;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.files.Mount;
import garage.core.net.Http;
import garage.core.sandbox.git.GitGuard;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Makes the server's sandboxes, and keeps those that have started within their limits. */
public final class Sandboxes implements AutoCloseable {
    /** The name of the mount that puts a managed workspace at the constant path. A box's mounts have non-empty names. */
    static final String MANAGED_MOUNT = "";

    private static final Duration WATCH_PERIOD = Duration.ofMillis(200);

    /** Nobody is at a terminal, so nothing may wait for one. */
    private static final Map<String, String> UNATTENDED = Map.of(
            "LANG", "C.UTF-8",
            "TERM", "dumb",
            "SHELL", "/bin/bash",
            "USER", "agent",
            "EDITOR", "true",
            "GIT_EDITOR", "true",
            "PAGER", "cat",
            "GIT_PAGER", "cat",
            "GIT_TERMINAL_PROMPT", "0",
            "GLORP_SANDBOX", "1");

    private record Launch(String namespace, ProcessTree tree) {}

    private final SandboxSettings settings;
    private final Path scratch;
    private final List<Path> serverDirectories;
    private final Launcher launcher;
    private final Http http;
    private final GitTokens gitTokens;
    private final Map<String, String> common = new HashMap<>(UNATTENDED);
    private final Map<Sandbox, Launch> started = new ConcurrentHashMap<>();
    private final Set<Sandbox> retained = ConcurrentHashMap.newKeySet();
    private final SandboxBudgets budgets = new SandboxBudgets();
    private final Thread watch;
    /** Launching is where a burst of turns queues, so one namespace's burst must not stand in front of the others. */
    private final FairQueue launches = new FairQueue(4 * Runtime.getRuntime().availableProcessors());

    /** @param hidden the server's own folders, which no sandbox may see */
    public Sandboxes(SandboxSettings settings, Path scratch, List<Path> hidden, Http http, GitTokens gitTokens) {
        this.settings = settings;
        this.http = http;
        this.gitTokens = gitTokens;
        this.scratch = scratch;
        this.serverDirectories = hidden;
        launcher = new Launcher(
                settings,
                scratch,
                Stream.concat(hidden.stream(), settings.layout().hidden().stream())
                        .toList());
        if (isolates()) {
            common.putAll(Gateway.proxyVariables(http));
        }
        settings.toolchains()
                .variables()
                .forEach((name, value) -> common.merge(
                        name, value, (existing, added) -> name.endsWith("_OPTS") ? existing + " " + added : added));
        watch = Threads.every(WATCH_PERIOD, "garage-sandbox-watch", this::police);
    }

    public boolean isolates() {
        return settings.mode() != SandboxSettings.Mode.NONE;
    }

    public SandboxBudgets getBudgets() {
        return budgets;
    }

    public int running() {
        return started.size();
    }

    /** Starts nothing yet. {@code home} is made when the first command runs. */
    public Sandbox open(
            String namespace,
            Folder workspace,
            Path home,
            Map<String, String> environment,
            Supplier<Envelope> envelope) {
        var files = isAttached(workspace)
                ? new Folder(
                        workspace.root(), List.of(), path -> GitGuard.checkWritable(workspace.root(), path, scratch))
                : mountAtConstantPath(settings.layout().view(workspace, home, isolates()));
        return new Sandbox(this, namespace, files, home, environment, envelope, new Gateway(envelope, http, gitTokens));
    }

    /**
     * Returns the variables that make {@code $GLORP_WORKSPACE} and the initial {@code $PWD} equal the path that the API
     * reports for a session. The working directory remains the constant path. The result is empty if the reported
     * path has a dot segment, which must not reach build tools through {@code $PWD}.
     */
    public Map<String, String> getReportedPathVariables(Path workspace) {
        return isolates()
                        && settings.layout().places().isEmpty()
                        && isManaged(workspace)
                        && !workspace.toString().contains("/.")
                ? Map.of("GLORP_WORKSPACE", workspace.toString(), "BASH_ENV", "/etc/" + EtcCopy.BASH_STARTUP)
                : Map.of();
    }

    /** Attached directories, and those for which a box's layout names a path, are returned unchanged. */
    private Folder mountAtConstantPath(Folder workspace) {
        return launcher.getManagedWorkspacePath()
                .filter(_ -> workspace.mounts().isEmpty() && isManaged(workspace.root()))
                .map(path ->
                        new Folder(workspace.root(), List.of(new Mount(MANAGED_MOUNT, path, workspace.root(), true))))
                .orElse(workspace);
    }

    /** Whether it is a directory of the user's, in which they run git outside the sandbox. */
    private boolean isAttached(Folder workspace) {
        return isolates() && settings.layout().places().isEmpty() && !isManaged(workspace.root());
    }

    private boolean isManaged(Path workspace) {
        return serverDirectories.stream().anyMatch(workspace::startsWith);
    }

    /** Runs a command in a real sandbox, and returns what is wrong if that fails. */
    public Optional<String> probe() throws InterruptedException {
        var folder = new Folder(scratch.resolve("probe"));
        folder.create();
        var sandbox = open("", folder, folder.root(), Map.of(), () -> Envelope.DEFAULT);
        try {
            var result = sandbox.run("true", Duration.ofSeconds(30));
            return result.succeeded()
                    ? Optional.empty()
                    : Optional.of(Bubblewrap.explain("bash failed: " + result.stderr()));
        } catch (GarageException e) {
            return Optional.of(e.getMessage());
        } finally {
            sandbox.stop();
        }
    }

    @Override
    public void close() {
        watch.interrupt();
        try (var stopping = Executors.newVirtualThreadPerTaskExecutor()) {
            started.keySet().forEach(sandbox -> stopping.execute(sandbox::stop));
        }
    }

    ProcessTree start(Sandbox sandbox, String namespace, Path home, Envelope envelope, Gateway gateway)
            throws InterruptedException {
        if (!isolates() && envelope.readOnly()) {
            throw GarageException.invalid("A workspace can be kept read-only only by the sandbox, which is off");
        }
        try (var _ = launches.take(namespace, () -> Integer.MAX_VALUE)) {
            var gitGuard = isAttached(sandbox.files()) && !envelope.readOnly() ? createGitGuard(sandbox) : null;
            try {
                var tree = launcher.launch(sandbox.files(), home, envelope, gateway, gitGuard);
                started.put(sandbox, new Launch(namespace, tree));
                budgets.register(namespace, tree);
                return tree;
            } catch (RuntimeException e) {
                if (gitGuard != null) {
                    gitGuard.close();
                }
                throw e;
            }
        }
    }

    private GitGuard createGitGuard(Sandbox sandbox) {
        Path root = sandbox.files().root();
        var overlappingTrees = started.entrySet().stream()
                .filter(entry -> entry.getKey().files().root().startsWith(root)
                        || root.startsWith(entry.getKey().files().root()))
                .map(entry -> entry.getValue().tree())
                .filter(tree -> tree.getGitGuard().isPresent())
                .toList();
        // A repository that a command has just planted must not be taken for one of the user's.
        overlappingTrees.forEach(tree -> tree.getGitGuard().ifPresent(GitGuard::checkWorkspace));
        var guard = new GitGuard(root, scratch, settings.toolchains().readOnlyPaths());
        if (!BubblewrapVersion.getInstalled().resolvesMountPointsSafely()) {
            for (var tree : overlappingTrees) {
                if (tree.hasRunningCommands()
                        && !tree.getGitGuard().orElseThrow().protectsMountPointsOf(guard)) {
                    guard.close();
                    throw new GarageException(
                            CONFLICT,
                            "A command of another session could change the mount points in " + root
                                    + ". Wait for it to end, or upgrade bubblewrap to 0.12.0 or later");
                }
            }
        }
        return guard;
    }

    /** Exempts {@code sandbox} from eviction while it is idle, until the registration is closed. */
    public Sandbox.Registration retain(Sandbox sandbox) {
        retained.add(sandbox);
        return () -> retained.remove(sandbox);
    }

    void forget(Sandbox sandbox) {
        started.remove(sandbox);
    }

    /** Built from nothing: the server's own environment holds keys. */
    Map<String, String> environment(Folder workspace, Path home) {
        var environment = new HashMap<>(common);
        environment.put(
                "PATH",
                settings.toolchains().path().stream()
                                .map(directory -> Path.of(workspace.shown()).resolve(directory) + ":")
                                .collect(joining())
                        + Launcher.PATH);
        environment.put("HOME", launcher.homeInside(home));
        environment.put("GLORP_WORKSPACE", workspace.shown());
        for (var mount : workspace.mounts()) {
            if (!mount.name().equals(MANAGED_MOUNT)) {
                environment.putIfAbsent("GARAGE_MOUNT_" + mount.name().toUpperCase(Locale.ROOT), mount.path());
            }
        }
        return environment;
    }

    private void police() {
        var idleByNamespace = new HashMap<String, List<Sandbox>>();
        started.forEach((sandbox, launch) -> {
            if (sandbox.police(settings) && !retained.contains(sandbox)) {
                idleByNamespace
                        .computeIfAbsent(launch.namespace(), _ -> new ArrayList<>())
                        .add(sandbox);
            }
        });
        budgets.enforce();
        evictIdleSandboxes(idleByNamespace.values());
    }

    /** Each eviction takes the least recently used sandbox of the namespace that has the most idle ones. */
    private void evictIdleSandboxes(Collection<List<Sandbox>> idleByNamespace) {
        int idleCount = idleByNamespace.stream().mapToInt(List::size).sum();
        for (; idleCount > settings.maxIdle(); idleCount--) {
            var candidates = Collections.max(idleByNamespace, Comparator.comparingInt(List::size));
            var oldest = Collections.min(candidates, Comparator.comparingLong(Sandbox::lastUsedNanos));
            candidates.remove(oldest);
            Thread.startVirtualThread(() -> {
                if (!retained.contains(oldest)) {
                    oldest.stopIfIdle();
                }
            });
        }
    }
}
