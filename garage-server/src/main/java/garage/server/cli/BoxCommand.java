package garage.server.cli;

import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.model.ModelChoice;
import garage.core.net.Http;
import garage.core.sandbox.SandboxSettings;
import garage.server.box.Box;
import garage.server.box.BoxBuilder;
import garage.server.box.Deployment;
import garage.server.settings.Flags;
import garage.templates.Catalog;
import garage.templates.Entry;
import garage.templates.FolderLibrary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "box", description = "Ship one agent as a service that Glovebox clients can call.")
final class BoxCommand {
    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Command(
            description = "Write a template's box to a folder, ready to deploy. A rebuild keeps the key.",
            sortOptions = false)
    void build(
            @Parameters(paramLabel = "TEMPLATE", description = "A template's file, or its name in the catalog.")
                    String template,
            @Option(
                            names = "--out",
                            paramLabel = "DIR",
                            defaultValue = "dist",
                            description = "Where to (default: dist).")
                    Path out,
            @Option(names = "--name", paramLabel = "NAME", description = "The box's name, in place of the template's.")
                    @Nullable
                    String name,
            @Option(names = "--rotate-key", description = "Replace the key.") boolean rotateKey) {
        var built = BoxBuilder.build(find(template), out, name, rotateKey);
        var manifest = built.manifest();
        System.out.printf(
                "Built %s %s in %s, with %s key in %s (%s).%n",
                manifest.name(),
                manifest.version(),
                out,
                built.newKey() ? "a new" : "the same",
                BoxBuilder.KEY,
                manifest.keyFingerprint());
    }

    @Command(
            description = "Serve a built box until SIGINT or SIGTERM. GLOVEBOX_KEY must hold its key.",
            sortOptions = false)
    int serve(
            @Parameters(paramLabel = "DIR", description = "The folder that `box build` wrote.") Path folder,
            @Option(names = "--host", paramLabel = "HOST", description = "Address to listen on (default: 127.0.0.1).")
                    @Nullable
                    String host,
            @Option(
                            names = "--port",
                            paramLabel = "PORT",
                            description = "Port to listen on (default: GLOVEBOX_PORT, or 8080).")
                    @Nullable
                    Integer port,
            @Option(
                            names = "--provider",
                            paramLabel = "ID",
                            description = "Model provider (default: the first with a key in the environment).")
                    @Nullable
                    String provider,
            @Option(
                            names = {"-m", "--model"},
                            paramLabel = "NAME",
                            description = "Model.")
                    @Nullable
                    String model,
            @Option(
                            names = "--sandbox",
                            paramLabel = "MODE",
                            description = "bubblewrap (default), or none to run commands unisolated.")
                    SandboxSettings.@Nullable Mode sandbox)
            throws InterruptedException {
        var box = new Box(
                Deployment.load(folder, System.getenv()),
                data.root(),
                new Flags(host, port, null, new ModelChoice(provider, model), null, sandbox));
        return ServeCommand.untilSignalled(box::close);
    }

    /** A box trusts its template, so only the operator's are looked in, and none that a client has stored. */
    private Entry.Usable find(String template) {
        if (template.contains("/")
                || template.toLowerCase(Locale.ROOT).endsWith(".json")
                || Files.isRegularFile(Path.of(template))) {
            return BoxBuilder.read(Path.of(template), true);
        }
        var settings = data.settings();
        try (var http = new Http(System.getenv(), settings.guard())) {
            var layers = new ArrayList<>(settings.templates().libraries(http, Clock.systemUTC()));
            layers.addFirst(new FolderLibrary(data.root().resolve("namespaces/default/templates")));
            return new Catalog(layers).get(template, NOT_FOUND, BAD_REQUEST);
        }
    }
}
