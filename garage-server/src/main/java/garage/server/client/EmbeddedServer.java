package garage.server.client;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import garage.auth.Keys;
import garage.auth.Namespaces;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Threads;
import garage.core.model.ModelChoice;
import garage.core.model.Provider;
import garage.core.sandbox.Layout;
import garage.core.store.DataDirectory;
import garage.core.usage.PriceCatalog;
import garage.server.ApiServer;
import garage.server.settings.Flags;
import garage.server.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A server inside this process, on loopback, whose one key is held by {@link #client}. */
public final class EmbeddedServer implements AutoCloseable {

    /** @param home the user's data directory. It is only read, so a real server may be using it. */
    public record Setup(Path home, ModelChoice model, Map<String, String> environment) {
        /** Whether a turn would find a model to run on. */
        public boolean hasModel() {
            String named = settings(home).models().defaults().provider();
            return Provider.KNOWN.stream()
                    .filter(provider -> named == null || provider.id().equals(named))
                    .anyMatch(provider -> (named != null && provider.has(Provider.Trait.NEEDS_NO_KEY))
                            || !environment
                                    .getOrDefault(provider.variable("API_KEY"), "")
                                    .isBlank());
        }

        private Settings settings(Path data) {
            var variables = new HashMap<>(environment);
            variables.put("GLORP_GARAGE_AUTH", "on");
            variables.putIfAbsent("GLORP_GARAGE_TITLES", "off");
            variables.remove("GARAGE_ADMIN_USER");
            return Settings.loadEmbedded(
                            home, new Flags("127.0.0.1", 0, data.resolve("workspaces"), model, null, null), variables)
                    .withoutSpareWorkspaces();
        }
    }

    /**
     * The caller's directory that the server works on.
     *
     * @param root a real path
     * @param isCopied whether sandboxes get a copy of it, and must not see the original
     */
    public record Project(Path root, boolean isCopied) {}

    private final Path folder;
    private final Settings settings;
    private final ApiServer server;
    private final Client client;

    public EmbeddedServer(Setup setup, Path folder) throws IOException {
        this(setup, folder, null);
    }

    /** @param folder where it keeps its data */
    public EmbeddedServer(Setup setup, Path folder, @Nullable Project project) throws IOException {
        this.folder = folder;
        var configured = setup.settings(folder);
        var sandbox = configured
                .sandbox()
                .addToolchains(CallerToolchains.discover(setup.environment(), setup.home(), project));
        settings = configured.with(
                project != null && project.isCopied()
                        ? sandbox.with(new Layout(Map.of(), List.of(project.root())))
                        : sandbox);
        requireHidden(setup.home());
        logFrom(Level.WARN);
        var data = new DataDirectory(folder);
        Path prices = setup.home().resolve(PriceCatalog.FILE);
        if (Files.isReadable(prices)) {
            Files.copy(prices, folder.resolve(PriceCatalog.FILE), COPY_ATTRIBUTES, REPLACE_EXISTING);
        }
        var clock = Clock.systemUTC();
        // On other threads, so that an interrupt cannot leave a server half started, or half stopped.
        var key = CompletableFuture.supplyAsync(
                () -> new Keys(data, new Namespaces(data.control(), clock), clock)
                        .mint("command line", List.of(Scope.ADMIN), null, null),
                Threads.PLATFORM);
        server = Threads.await(
                key.thenApplyAsync(_ -> new ApiServer(data, settings, setup.environment()), Threads.PLATFORM));
        client = Client.direct(server.url(), key.join().secret().reveal(), "");
    }

    public Client client() {
        return client;
    }

    /** Gives the first download of prices up to 20 seconds, since a cost limit refuses a model that has none. */
    public void awaitPrices() throws InterruptedException {
        for (int i = 0;
                i < 200 && settings.spend().priceCatalog() != null && !Files.exists(folder.resolve(PriceCatalog.FILE));
                i++) {
            Thread.sleep(100);
        }
    }

    @Override
    public void close() {
        logFrom(Level.OFF); // Whatever is cut short would complain.
        Threads.await(CompletableFuture.runAsync(server::close, Threads.PLATFORM));
    }

    /** A server covers only its own folders, and the user's data directory is not one of this server's. */
    private void requireHidden(Path home) {
        if (Files.exists(home)) {
            settings.shownFolderHolding(home).ifPresent(shown -> {
                throw GarageException.invalid("The data directory " + home + " lies in " + shown
                        + ", which an embedded server's sandbox could read. Give another --data-dir");
            });
        }
    }

    private static void logFrom(Level level) {
        ((Logger) LoggerFactory.getLogger("garage")).setLevel(level);
    }
}
