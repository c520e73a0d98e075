package garage.tasks.delegation.verify;

import static garage.core.ErrorCode.BAD_REQUEST;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.net.Network;
import garage.core.sandbox.CommandResult;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.Sandbox;
import garage.core.workspace.Setup;
import garage.tasks.delegation.verify.detect.BuildTool;
import garage.tasks.delegation.verify.detect.ProjectDetector;
import garage.tasks.delegation.verify.detect.ProjectFiles;
import garage.templates.provision.Checkout;
import garage.templates.provision.SetupSteps;
import garage.templates.provision.SnapshotLease;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A repository at its base commit, with the set-up that installs its dependencies. It holds the snapshots that its
 * checkouts are copied from until it is closed. Used by one thread.
 */
public final class ProjectEnvironment implements AutoCloseable {
    /** For each command, unless a template sets its own. */
    public static final Duration SETUP_TIMEOUT = Duration.ofMinutes(30);

    private static final String HOSTS_FILE = "hosts";
    private static final String SETUP_LOG_FILE = "setup.log";
    private static final Duration REGISTRY_COMMAND_TIMEOUT = Duration.ofSeconds(20);
    private static final Pattern HOST_NAME = Pattern.compile("[\\w.-]{1,253}");
    private static final Pattern URL_HOST = Pattern.compile("https?://(?:[^/@\\s]{0,500}@)?([\\w.-]{1,253})");

    /**
     * @param steps the template's steps, and the caller's set-up command
     * @param detectsSetup whether the set-up is detected in each tree, in place of {@code steps}
     * @param testCommand null to detect one
     */
    public record Definition(
            Checkout checkout,
            SetupSteps steps,
            boolean detectsSetup,
            @Nullable String testCommand) {}

    private final Definition definition;
    private final CheckoutService checkouts;
    private final RunLogs logs;
    private final SnapshotLease source;
    private final @Nullable String testCommand;
    private @Nullable SnapshotLease prepared;

    public ProjectEnvironment(
            Definition definition, CheckoutService checkouts, RunLogs logs, Consumer<Setup.Progress> progress)
            throws InterruptedException {
        this.definition = definition;
        this.checkouts = checkouts;
        this.logs = logs;
        source = checkouts.acquireSource(definition.checkout(), progress);
        try {
            // From the base commit, so that the worker cannot choose it.
            testCommand = definition.testCommand() != null
                    ? definition.testCommand()
                    : Threads.offload(() -> ProjectDetector.detectTestCommand(source.getFiles()))
                            .orElse(null);
        } catch (RuntimeException e) {
            source.close();
            throw e;
        }
    }

    /** Null if none was given or detected. */
    public @Nullable String getTestCommand() {
        return testCommand;
    }

    /** The id of the base commit's files in the file history of each checkout. */
    public String getSourceState() {
        return CheckoutService.getState(source);
    }

    /** The template's variables and those of the detected set-up, with no git tokens. */
    public Envelope createEnvelope(Network network, boolean readOnly) {
        return addDetectedVariables(definition.steps().getEnvelope()).confined(network, readOnly);
    }

    /** Fills {@code site} with the base commit alone. */
    public void copySourceTo(Setup.Site site) {
        source.copyTo(site);
    }

    /** Fills {@code site} with the base commit as its set-up left it. */
    public void copyPreparedTo(Setup.Site site) throws InterruptedException, EnvironmentException {
        getPrepared(site.progress()).copyTo(site);
    }

    /** The hosts that the base's set-up reached, and the package managers' registries. */
    public Network getRecordedNetwork() throws InterruptedException, EnvironmentException {
        var metadata = getPrepared(_ -> {}).getMetadata();
        return metadata.stat(HOSTS_FILE).isEmpty()
                ? Network.NONE
                : new Network(metadata.readText(HOSTS_FILE, 1 << 20).lines().toList());
    }

    /** Fills {@code site} with the patched tree, set up as far as that works, and shown by {@code git diff}. */
    public void copyForReview(Setup.Site site, Path patch) throws InterruptedException, EnvironmentException {
        getPrepared(site.progress()); // If the base's set-up fails, site must still be empty.
        copyPatchedTo(site, List.of(patch));
        var sandbox = checkouts.openSandbox(site, createPatchedSetupEnvelope(Network.NONE));
        try {
            sandbox.run("git add --intent-to-add .", SETUP_TIMEOUT);
        } finally {
            sandbox.stop();
        }
        if (hasSetup(site)) {
            setUpPatched(site, "the patch under review");
        }
    }

    /** Fills {@code site} with the base commit and the patches, in order. */
    void copyPatchedTo(Setup.Site site, List<Path> patches) throws InterruptedException {
        source.copyTo(site);
        for (Path patch : patches) {
            checkouts.requireApplied(site, patch);
        }
    }

    boolean hasSetup(Setup.Site site) {
        return !definition.steps().isEmpty()
                || !listDetectedCommands(site.files()).isEmpty();
    }

    /**
     * Runs the set-up on a tree from {@link #copyPatchedTo}. That executes the worker's code, so it gets the recorded
     * hosts only, placeholders for secrets, no git token, and a copy of the base's package caches.
     *
     * @param title says in the log which tree this is
     * @return the failure, if it fails
     */
    Optional<String> setUpPatched(Setup.Site site, String title) throws InterruptedException, EnvironmentException {
        var commands = listDetectedCommands(site.files());
        var baseHome = getPrepared(_ -> {}).getHome();
        Threads.offload(() -> {
            PackageCaches.copyCaches(baseHome, new Folder(site.home()));
            return site;
        });
        var sandbox = checkouts.openSandbox(site, createPatchedSetupEnvelope(getRecordedNetwork()));
        try (var log = logs.openLog(RunLogs.Kind.SETUP)) {
            log.accept(("\n[Garage: set-up of " + title + "]\n").getBytes(UTF_8));
            try {
                definition.steps().runStepsWithPlaceholders(sandbox, log);
                runDetectedCommands(sandbox, commands, log);
                return Optional.empty();
            } catch (GarageException e) {
                return Optional.of(getSetupFailure(e));
            } finally {
                sandbox.stop();
            }
        }
    }

    /** Whether the base's set-up, too, changes this file or creates its top directory, as it may node_modules. */
    boolean isChangedBySetup(String path) {
        var before = new ProjectFiles(source.getFiles());
        var after = new ProjectFiles(requireNonNullElse(prepared, source).getFiles());
        String top = path.split("/", 2)[0];
        return (after.hasAny(top) && !before.hasAny(top))
                || before.hasAny(path) != after.hasAny(path)
                || !before.readText(path).equals(after.readText(path));
    }

    /** Returns the snapshot of the base commit after its set-up, which is that of the source if there is no set-up. */
    SnapshotLease getPrepared(Consumer<Setup.Progress> progress) throws InterruptedException, EnvironmentException {
        if (prepared != null) {
            return prepared;
        }
        var tools = Threads.offload(() -> ProjectDetector.selectTools(source.getFiles(), testCommand));
        if (definition.steps().isEmpty() && (!definition.detectsSetup() || tools.isEmpty())) {
            return source;
        }
        var commands = listDetectedCommands(source.getFiles());
        var failure = new AtomicReference<@Nullable String>();
        try {
            String identity = Json.text(List.of(
                    "prepared",
                    definition.checkout().getIdentity(),
                    definition.steps().resolveIdentity(),
                    commands));
            var lease = checkouts.getProvisioner().acquireSnapshot(identity, progress, (site, metadata) -> {
                source.copyTo(site);
                try {
                    metadata.write(HOSTS_FILE, setUpBase(site, commands, tools).getBytes(UTF_8), null);
                } catch (GarageException e) {
                    failure.set(getSetupFailure(e));
                    throw e;
                }
                logs.saveLog(RunLogs.Kind.SETUP, metadata, SETUP_LOG_FILE);
            });
            prepared = lease;
            logs.restoreLog(RunLogs.Kind.SETUP, lease.getMetadata(), SETUP_LOG_FILE);
            return lease;
        } catch (GarageException e) {
            if (failure.get() == null) {
                throw e;
            }
            throw new EnvironmentException("The " + (definition.detectsSetup() ? "detected " : "")
                    + "set-up fails on the base commit. Give one that works with `setup_command` (--setup) or"
                    + " `template` (--template), or turn it off with `--setup none`. " + failure.get());
        }
    }

    @Override
    public void close() {
        source.close();
        if (prepared != null) {
            prepared.close();
        }
    }

    /** Returns the hosts to record, one on each line. */
    private String setUpBase(Setup.Site site, List<String> commands, List<BuildTool> tools)
            throws InterruptedException {
        var steps = definition.steps();
        var sandbox = checkouts.openSandbox(
                site, addDetectedVariables(steps.getEnvelope().forSetup(steps.getNetwork())));
        logs.deleteLog(RunLogs.Kind.SETUP);
        try (var log = logs.openLog(RunLogs.Kind.SETUP)) {
            try {
                steps.runSteps(sandbox, site.progress(), log);
                for (String command : commands) {
                    site.progress().accept(new Setup.Progress(1, 1, "install the dependencies", Setup.State.STARTED));
                    runDetectedCommands(sandbox, List.of(command), log);
                    site.progress().accept(new Setup.Progress(1, 1, "install the dependencies", Setup.State.FINISHED));
                }
                var hosts = queryRegistryHosts(sandbox, tools);
                hosts.addAll(sandbox.getReachedHosts());
                return hosts.stream()
                        .filter(host -> HOST_NAME.matcher(host).matches()
                                && steps.getNetwork().allows(host))
                        .collect(joining("\n"));
            } finally {
                sandbox.stop();
            }
        }
    }

    private Envelope createPatchedSetupEnvelope(Network network) {
        return addDetectedVariables(definition.steps().getEnvelope().forSetup(network))
                .confined(network, false);
    }

    private Envelope addDetectedVariables(Envelope envelope) {
        return definition.detectsSetup()
                ? new Envelope(Network.PUBLIC, ProjectDetector.ENVIRONMENT, List.of(), null).with(envelope)
                : envelope;
    }

    /** A patch may add the project's first dependency, from a registry that the base's set-up had no need to reach. */
    private static Set<String> queryRegistryHosts(Sandbox sandbox, List<BuildTool> tools) throws InterruptedException {
        var hosts = new TreeSet<String>();
        for (var tool : tools) {
            String command = tool.registryCommand();
            if (command != null) {
                var result = sandbox.run(command, REGISTRY_COMMAND_TIMEOUT);
                URL_HOST.matcher(result.stdout())
                        .results()
                        .limit(10)
                        .forEach(url -> hosts.add(url.group(1).toLowerCase(Locale.ROOT)));
            }
        }
        return hosts;
    }

    private List<String> listDetectedCommands(Folder checkout) {
        return !definition.detectsSetup()
                ? List.of()
                : Threads.offload(() -> ProjectDetector.selectTools(checkout, testCommand)).stream()
                        .flatMap(tool -> Stream.ofNullable(tool.setupCommand()))
                        .toList();
    }

    private void runDetectedCommands(Sandbox sandbox, List<String> commands, LogWriter log)
            throws InterruptedException {
        for (String command : commands) {
            log.accept(("$ " + command + "\n").getBytes(UTF_8));
            CommandResult result;
            try (var _ = checkouts.acquirePermit()) {
                result = TestRunner.runCommand(sandbox, command, SETUP_TIMEOUT, log);
            }
            if (!result.succeeded()) {
                throw GarageException.invalid((result.stoppedBecause() == null
                                ? "Exit code " + result.exitCode()
                                : "It was killed: " + result.stoppedBecause())
                        + "\n" + TestRunner.getOutputTail(result).strip());
            }
        }
    }

    /** Rethrows an error that is the server's, and not the set-up's. */
    private static String getSetupFailure(GarageException error) {
        if (error.code() != BAD_REQUEST) {
            throw error;
        }
        return error.getMessage();
    }
}
