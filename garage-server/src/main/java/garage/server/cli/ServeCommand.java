package garage.server.cli;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.model.ModelChoice;
import garage.core.permission.PermissionMode;
import garage.core.sandbox.SandboxSettings;
import garage.server.ApiServer;
import garage.server.settings.Flags;
import garage.server.settings.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Serve the API until SIGINT or SIGTERM.", sortOptions = false)
final class ServeCommand implements Callable<Integer> {
    /** Nothing is lost by not waiting longer: whatever was acknowledged is on disk already. */
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(8);

    @Option(names = "--host", paramLabel = "HOST", description = "Address to listen on (default: 127.0.0.1).")
    @Nullable
    String host;

    @Option(names = "--port", paramLabel = "PORT", description = "Port to listen on (default: 4271).")
    @Nullable
    Integer port;

    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Option(
            names = "--workspace-root",
            paramLabel = "DIR",
            description = "Where workspaces are made (default: workspaces/ in the data directory).")
    @Nullable
    Path workspaceRoot;

    @Option(
            names = "--provider",
            paramLabel = "ID",
            description = "Default model provider (default: the first with a key in the environment).")
    @Nullable
    String provider;

    @Option(
            names = {"-m", "--model"},
            paramLabel = "NAME",
            description = "Default model.")
    @Nullable
    String model;

    @Option(names = "--auto-mode", description = "New sessions ask only before destructive commands.")
    boolean auto;

    @Option(names = "--bypass", description = "New sessions ask for no permission.")
    boolean bypass;

    @Option(
            names = "--sandbox",
            paramLabel = "MODE",
            description = "bubblewrap (default), or none to run commands unisolated, with no tenants.")
    SandboxSettings.@Nullable Mode sandbox;

    @Override
    public Integer call() throws InterruptedException {
        if (auto && bypass) {
            throw GarageException.invalid("Give --auto-mode or --bypass, not both");
        }
        var mode = bypass ? PermissionMode.BYPASS : auto ? PermissionMode.AUTO : null;
        var flags = new Flags(host, port, workspaceRoot, new ModelChoice(provider, model), mode, sandbox);
        var directory = data.open();
        var server = new ApiServer(directory, Settings.load(directory.root(), flags, System.getenv()), System.getenv());
        return untilSignalled(server::close);
    }

    static int untilSignalled(Runnable close) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(close)));
        new CountDownLatch(1).await();
        return 0;
    }

    private static void stop(Runnable close) {
        Threads.join(Thread.ofPlatform().start(close), STOP_PATIENCE);
        Runtime.getRuntime().halt(0); // The JVM would report the signal as a failure.
    }
}
