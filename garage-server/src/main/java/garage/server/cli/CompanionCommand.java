package garage.server.cli;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.server.http.CompanionServer;
import garage.templates.companion.GitHubApp;
import garage.templates.companion.Publisher;
import garage.templates.companion.TokenPermissions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "companion",
        description = "Serve a template registry, and git tokens from a GitHub App.",
        sortOptions = false,
        footer =
                "%nEnvironment: COMPANION_KEY, GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY or GITHUB_APP_PRIVATE_KEY_FILE, GITHUB_APP_PERMISSIONS, GITHUB_API_URL.")
final class CompanionCommand implements Callable<Integer> {
    @Option(names = "--host", paramLabel = "HOST", description = "Address to listen on (default: 127.0.0.1).")
    String host = "127.0.0.1";

    @Option(names = "--port", paramLabel = "PORT", description = "Port to listen on (default: 8788).")
    int port = 8788;

    @Option(
            names = "--templates-dir",
            paramLabel = "DIR",
            description = "Default: companion-templates/ in the data directory.")
    @Nullable
    Path folder;

    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Override
    public Integer call() throws InterruptedException {
        var templates = folder != null ? folder : data.root().resolve("companion-templates");
        var server = new CompanionServer(host, port, variable("COMPANION_KEY"), new Publisher(templates), app());
        LoggerFactory.getLogger(CompanionCommand.class)
                .info("The companion is serving {} from {}", server.url(), templates);
        return ServeCommand.untilSignalled(server::close);
    }

    private static @Nullable GitHubApp app() {
        String id = variable("GITHUB_APP_ID");
        String file = variable("GITHUB_APP_PRIVATE_KEY_FILE");
        String key;
        try {
            key = file != null ? Files.readString(Path.of(file)) : variable("GITHUB_APP_PRIVATE_KEY");
        } catch (IOException e) {
            throw GarageException.invalid("GITHUB_APP_PRIVATE_KEY_FILE cannot be read: " + e);
        }
        if ((id == null) != (key == null)) {
            throw GarageException.invalid("Set both GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, or neither");
        }
        return id == null || key == null
                ? null
                : new GitHubApp(
                        id,
                        key,
                        TokenPermissions.parse(
                                requireNonNullElse(variable("GITHUB_APP_PERMISSIONS"), TokenPermissions.DEFAULT),
                                "GITHUB_APP_PERMISSIONS"),
                        Http.url(
                                requireNonNullElse(variable("GITHUB_API_URL"), "https://api.github.com"),
                                "GITHUB_API_URL"),
                        new Http(
                                System.getenv(),
                                new AddressGuard(Network.NONE, List.of(), AddressGuard::systemResolver)),
                        Clock.systemUTC());
    }

    private static @Nullable String variable(String name) {
        String value = System.getenv().getOrDefault(name, "").strip();
        return value.isEmpty() ? null : value;
    }
}
