package garage.core.sandbox;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Redactor;
import garage.core.Secret;
import garage.core.SecretDetector;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.files.Mount;
import garage.core.net.EgressProxy;
import garage.core.net.Http;
import garage.core.net.OwnRequest;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The only way to touch a workspace: its files, and commands run in it. Processes start with the first command and
 * last until {@link #stop}; the next command then starts afresh. Thread-safe.
 */
public final class Sandbox {
    /** Linux refuses a longer argument. */
    private static final int MAX_COMMAND_BYTES = 128 * 1024 - 1;

    private static final int MAX_KEPT = 32;

    public interface Service {
        void handle(OwnRequest request) throws IOException, InterruptedException;
    }

    public interface Registration extends AutoCloseable {
        @Override
        void close();
    }

    private final Sandboxes owner;
    private final String namespace;
    private final Folder files;
    private final Path home;
    private final Map<String, String> environment;
    private final Supplier<Envelope> envelope;
    private final Gateway gateway;
    private final Map<String, Job> kept = new ConcurrentHashMap<>();
    private final AtomicInteger commands = new AtomicInteger();
    private volatile @Nullable ProcessTree tree;
    private volatile long lastUsedNanos;
    private volatile boolean idle;

    Sandbox(
            Sandboxes owner,
            String namespace,
            Folder files,
            Path home,
            Map<String, String> environment,
            Supplier<Envelope> envelope,
            Gateway gateway) {
        this.envelope = envelope;
        this.gateway = gateway;
        this.owner = owner;
        this.namespace = namespace;
        this.files = files;
        this.home = home;
        this.environment = environment;
    }

    public Folder files() {
        return files;
    }

    /** Masks the secrets that its commands can read. Their output has passed through it already. */
    public Redactor getRedactor() {
        return gateway.getRedactor();
    }

    /** Returns {@link #files} with the sandbox's {@code /tmp}. Without isolation that is the host's, and is left out. */
    public Folder getToolFiles() {
        return owner.isolates() ? files.withMount(Mount.ofSandboxDirectory("/tmp", this::locateTmp)) : files;
    }

    private Path locateTmp() {
        try {
            var started = enter();
            lastUsedNanos = System.nanoTime();
            commands.decrementAndGet();
            return started.inside("/tmp");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GarageException(UNAVAILABLE, "The call was interrupted while the sandbox started");
        }
    }

    public boolean isReadOnly() {
        return envelope.get().readOnly();
    }

    /** For what the server fetches on the sandbox's behalf. */
    public Http http() {
        return gateway.http();
    }

    public CommandResult run(String command, Duration timeout) throws InterruptedException {
        return run(command, Map.of(), timeout);
    }

    /** Runs a bash command in the workspace. After an interrupt it goes on until the sandbox is stopped. */
    public CommandResult run(String command, Map<String, String> variables, Duration timeout)
            throws InterruptedException {
        return run(command, variables, timeout, _ -> {});
    }

    /** @param outputListener receives all of stdout and stderr as it arrives, on another thread, and must not throw */
    public CommandResult run(
            String command, Map<String, String> variables, Duration timeout, Consumer<byte[]> outputListener)
            throws InterruptedException {
        var result = start(_ -> command, variables, outputListener).finish(timeout);
        String refusals = gateway.takeRefusals();
        outputListener.accept(refusals.getBytes(UTF_8));
        return result.withNotes(refusals);
    }

    /** The hosts that its commands have connected to through the egress proxy. */
    public Set<String> getReachedHosts() {
        return gateway.getReachedHosts();
    }

    /** See {@link SecretInjector}. */
    public String createSecretPlaceholder(Secret secret) {
        var injector = gateway.getSecretInjector();
        TrustFiles.writeFiles(new Folder(home), injector.getInterceptor());
        return injector.createPlaceholder(secret);
    }

    /** Starts a command and leaves it running. */
    public Job start(String command, Map<String, String> variables) throws InterruptedException {
        return start(_ -> command, variables, _ -> {});
    }

    /** Starts a command, and returns an id under which it can be found again. */
    public String startAndKeep(String command) throws InterruptedException {
        if (kept.size() >= MAX_KEPT) {
            kept.values().removeIf(job -> !job.isRunning());
        }
        if (kept.size() >= MAX_KEPT) {
            throw new GarageException(
                    LIMIT_EXCEEDED, MAX_KEPT + " commands are running in the background already; stop one");
        }
        String id = Ids.fresh("job_").substring(0, 10);
        kept.put(id, start(command, Map.of()));
        return id;
    }

    public Job kept(String id) {
        return Optional.ofNullable(kept.get(id))
                .orElseThrow(() -> new GarageException(
                        NOT_FOUND, "No background command has this id. A restart of the server ends them all."));
    }

    /** Starts a command to converse with over its stdin and stdout. */
    public Attached attach(String command, Map<String, String> variables) throws InterruptedException {
        record Streams(InputStream out, OutputStream in) {}
        // Other commands of the sandbox can read this one's arguments and environment.
        SecretDetector.findInText(command).forEach(getRedactor()::add);
        variables.forEach(
                (name, value) -> SecretDetector.findInVariable(name, value).forEach(getRedactor()::add));
        var streams = new CompletableFuture<Streams>();
        var done = new CountDownLatch(1);
        String name = Ids.fresh("attach-");
        try (var _ = serve(name, request -> {
            if (streams.complete(new Streams(request.body(), request.reply(200, "application/octet-stream")))) {
                done.await();
            }
        })) {
            var job = start(
                    dial -> "exec " + dial + " attach " + name + " " + Text.shellWord(command), variables, _ -> {});
            while (!streams.isDone()) {
                if (job.await(Duration.ofMillis(2)) && !streams.isDone()) {
                    throw new GarageException(
                            UNAVAILABLE,
                            "The command did not start: " + job.take().stderr());
                }
            }
            return new Attached(job, streams.join().out(), streams.join().in(), done::countDown);
        }
    }

    /** Answers the sandbox's requests for {@code /name} and beneath it, whatever its network, until the registration is closed. */
    public Registration serve(String name, Service service) {
        return gateway.register(name, service);
    }

    /** Where a command finds a service. There is such a place only while the sandbox isolates. */
    public URI urlOf(String name) {
        if (!owner.isolates()) {
            throw GarageException.invalid("This needs the sandbox, which is off");
        }
        return URI.create("http://127.0.0.1:" + EgressProxy.PORT + "/" + name);
    }

    /** @param line given how to run {@code garage-dial.pl} */
    private Job start(UnaryOperator<String> line, Map<String, String> variables, Consumer<byte[]> outputListener)
            throws InterruptedException {
        var started = enter();
        try {
            String command = line.apply(started.dial());
            if (command.indexOf('\0') >= 0 || command.getBytes(UTF_8).length > MAX_COMMAND_BYTES) {
                throw GarageException.invalid(
                        "A command must be under 128 KiB and hold no NUL; put a longer script in a file");
            }
            var all = owner.environment(files, home);
            all.putAll(gateway.gitVariables(started.dial() + " credential"));
            if (gateway.getSecretInjector().hasSecrets()) {
                TrustFiles.addVariables(all);
            }
            String homeInside = all.getOrDefault("HOME", "");
            // Added to and not replaced, or a template that sets a heap size would cut Maven off from the proxy.
            envelope.get()
                    .usableEnv()
                    .forEach((name, value) -> all.merge(
                            name,
                            value,
                            (ours, theirs) -> name.endsWith("_OPTS")
                                    ? ours + " " + theirs
                                    : name.equals("PATH")
                                            ? theirs.replace("$HOME", homeInside)
                                                    .replace("$PATH", ours)
                                            : theirs));
            all.putAll(environment);
            all.putAll(variables);
            return started.link().start(command, all, getRedactor(), outputListener);
        } finally {
            lastUsedNanos = System.nanoTime();
            commands.decrementAndGet();
        }
    }

    /** Ends every process in the sandbox, and returns when they are gone. */
    public synchronized void stop() {
        var stopping = tree;
        if (stopping != null) {
            tree = null;
            owner.forget(this);
            stopping.kill("its sandbox was stopped");
            stopping.awaitEnd();
        }
    }

    /** Ends the processes if they are past a limit. Returns whether there are none to watch. */
    boolean police(SandboxSettings limits) {
        var watched = tree;
        if (watched == null || idle) {
            return true;
        }
        long lastUse = lastUsedNanos;
        var use = watched.measure();
        if (use.threads() == 0) {
            watched.kill("its sandbox could no longer be watched");
        } else if (use.threads() > limits.maxProcesses()) {
            watched.kill("its sandbox ran more than " + limits.maxProcesses() + " processes and threads");
        } else if (use.bytes() >> 20 > limits.maxMemoryMb()) {
            watched.kill("its sandbox used more than " + limits.maxMemoryMb() + " MB of memory");
        } else if (use.threads() <= 1) {
            synchronized (this) {
                idle = commands.get() == 0 && !watched.link().isBusy() && lastUse == lastUsedNanos;
            }
        }
        return idle;
    }

    long lastUsedNanos() {
        return lastUsedNanos;
    }

    synchronized void stopIfIdle() {
        if (idle) {
            stop();
        }
    }

    private synchronized ProcessTree enter() throws InterruptedException {
        var current = tree;
        if (current == null || !current.link().isOpen()) {
            current = owner.start(this, namespace, home, envelope.get(), gateway);
            tree = current;
        }
        idle = false;
        commands.incrementAndGet();
        return current;
    }
}
