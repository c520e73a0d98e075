package garage.server.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import garage.auth.Namespaces;
import garage.core.Json;
import garage.core.net.Http;
import garage.core.store.Cipher;
import garage.core.store.Vault;
import garage.server.client.Terminal;
import garage.server.tenant.Tenant;
import garage.templates.FolderLibrary;
import garage.templates.StoredLibrary;
import garage.templates.Template;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The verbs of {@code garage templates} that need no server. */
@Command(name = "templates")
final class TemplatesCommand {
    private record Row(String name, List<String> params, String description) {}

    private final Terminal terminal = Terminal.standard();

    @Command(
            description =
                    "Print a line for each template of the local data directory: name, params and description. Needs no server.",
            footer = "%nExamples:%n  garage templates list --namespace ns_acme")
    void list(
            @Option(
                            names = "--namespace",
                            paramLabel = "ID",
                            defaultValue = "default",
                            description = "Whose catalog (default: default).")
                    String namespace,
            @Option(names = "--json", description = "Print JSON, for a script.") boolean json,
            @Mixin DataDirectoryOption data) {
        var settings = data.settings();
        var clock = Clock.systemUTC();
        try (var directory = data.openExisting();
                var http = new Http(System.getenv(), settings.guard())) {
            String id =
                    new Namespaces(directory.control(), clock).get(namespace).id();
            var cipher = new Cipher(directory);
            var database = directory.database(id);
            var listing = Tenant.catalog(
                            new StoredLibrary(database, cipher),
                            directory.namespace(id),
                            new Vault(database, cipher),
                            settings.templates().libraries(http, clock),
                            http,
                            clock)
                    .list();
            var rows = listing.templates().stream()
                    .map(entry -> new Row(
                            entry.name(),
                            Json.orNone(entry.template().params()).stream()
                                    .map(Template.Param::name)
                                    .toList(),
                            requireNonNullElse(entry.template().description(), "")))
                    .toList();
            if (json) {
                terminal.json(rows);
            } else {
                rows.forEach(row -> terminal.result(String.join(
                        "\t",
                        row.name(),
                        row.params().isEmpty() ? "-" : String.join(",", row.params()),
                        row.description().replaceAll("\\p{Cntrl}", " "))));
            }
        }
    }

    @Command(
            description =
                    "Check template files, refusing any unknown field. Exits with 1 if one has a fault. Needs no server.",
            footer = "%nExamples:%n  garage templates check slides.json")
    int check(
            @Parameters(paramLabel = "PATH", description = "Files or folders (default: the server's templates folder).")
                    @Nullable
                    List<Path> paths,
            @Mixin DataDirectoryOption data) {
        var files = requireNonNullElseGet(
                        paths, () -> List.of(data.settings().templates().folder()))
                .stream()
                .flatMap(path -> Files.isDirectory(path)
                        ? FolderLibrary.fileNames(path).stream().map(path::resolve)
                        : Stream.of(path))
                .toList();
        int faults = 0;
        for (Path file : files) {
            var problems = FolderLibrary.read(file, true).problems();
            terminal.result(file + ": "
                    + (problems.isEmpty() ? "ok" : problems.getFirst().message()));
            faults += problems.size();
        }
        return faults == 0 ? 0 : 1;
    }
}
