package garage.server.cli;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.model.ModelChoice;
import garage.server.client.Client;
import garage.server.client.EmbeddedServer;
import garage.server.client.Terminal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that calls the API, perhaps of a server of its own. SIGINT and SIGTERM interrupt it, and wait for it to tidy up. */
abstract class ClientCommand implements Callable<Integer> {
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(30);

    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Option(
            names = "--provider",
            paramLabel = "ID",
            description = "The embedded server's model provider (default: the first with a key in the environment).")
    @Nullable
    String provider;

    @Option(
            names = {"-m", "--model"},
            paramLabel = "NAME",
            description = "The embedded server's model.")
    @Nullable
    String model;

    /** Returns the exit code. */
    abstract int run(Terminal terminal) throws IOException, InterruptedException;

    @Override
    public final Integer call() {
        // A thread that asks for a logger while another initializes SLF4J gets a substitute, and SLF4J prints a
        // warning.
        LoggerFactory.getILoggerFactory();
        var ended = new CompletableFuture<Integer>();
        // Only on a virtual thread does an interrupt end a read from a socket.
        var thread = Thread.ofVirtual().unstarted(() -> {
            try {
                ended.complete(run(Terminal.standard()));
            } catch (InterruptedException e) {
                ended.complete(130); // The JVM is on its way out already, with the signal's own code.
            } catch (IOException | UncheckedIOException e) {
                ended.completeExceptionally(GarageException.invalid("A file cannot be read or written: " + e));
            } catch (RuntimeException | Error e) {
                ended.completeExceptionally(e);
            }
        });
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            thread.interrupt();
            ended.exceptionally(_ -> 1)
                    .completeOnTimeout(1, STOP_PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
        }));
        thread.start();
        return Threads.await(ended);
    }

    /** The server that the environment names, if any. */
    final Optional<Client> remote() {
        var named = Client.named(System.getenv());
        if (named.isPresent() && (provider != null || model != null)) {
            throw GarageException.invalid(
                    "--provider and --model are for an embedded server, but GLORP_ENDPOINT is set");
        }
        return named;
    }

    final EmbeddedServer.Setup setup() {
        return new EmbeddedServer.Setup(data.root(), new ModelChoice(provider, model), System.getenv());
    }

    final EmbeddedServer.Setup setupWithModel() {
        var setup = setup();
        if (!setup.hasModel()) {
            throw GarageException.invalid(
                    "There is no model to run on. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or another"
                            + " provider's key; if --provider or garage.json names a provider, set that one's");
        }
        return setup;
    }
}
