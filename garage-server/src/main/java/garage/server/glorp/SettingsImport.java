package garage.server.glorp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.files.Folder;
import garage.core.store.DataDirectory;
import garage.core.usage.PriceCatalog;
import garage.server.settings.Settings;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Brings {@code garage.json}, less the source's own paths, and the downloaded prices. */
final class SettingsImport {
    private static final String FILE = "garage.json";

    private static final List<String> PATHS = List.of("dataDir", "workspaceRoot", "templatesDir");

    private SettingsImport() {}

    static void run(Source source, DataDirectory data, Function<Path, Settings> settings, Report report) {
        var here = new Folder(data.root());
        if (source.has(name(source))) {
            report.attempt(
                    name(source),
                    own -> new Journal(data.control()).once(Report.Kind.SETTING, FILE, own, () -> {
                        var given = source.json(name(source));
                        if (here.stat(FILE).isPresent()) {
                            throw Journal.taken();
                        }
                        here.write(
                                FILE,
                                (accepted(given, new Folder(data.scratch()), settings, own)
                                                        .toPrettyString() + "\n")
                                        .getBytes(UTF_8),
                                0600);
                    }));
        }
        if (source.has(PriceCatalog.FILE) && here.stat(PriceCatalog.FILE).isEmpty()) {
            report.attempt(
                    PriceCatalog.FILE,
                    _ -> here.write(PriceCatalog.FILE, Json.bytes(source.json(PriceCatalog.FILE)), null));
        }
    }

    /** The folder that a setting names. If that is gone, the directory has been moved, with the folder in it. */
    static Path folder(Source source, String setting, String usual) {
        Path named;
        try {
            named = source.folder()
                    .resolve(requireNonNullElse(
                            Source.text(source.json(name(source)).path(setting)), usual));
        } catch (InvalidPathException | GarageException e) { // The report says what is wrong with the file.
            named = source.folder().resolve(usual);
        }
        return Files.exists(named) ? named : source.folder().resolve(named.getFileName());
    }

    /** Tries each in turn, since Garage does not start on a setting that the original passed over. */
    private static ObjectNode accepted(
            JsonNode given, Folder scratch, Function<Path, Settings> settings, Report report) {
        var accepted = Json.object();
        given.forEachEntry((name, value) -> {
            if (PATHS.contains(name)) {
                report.about(name).skip("Garage has folders of its own");
                return;
            }
            try {
                scratch.write(FILE, Json.bytes(accepted.set(name, value)), 0600);
                var _ = settings.apply(scratch.root());
            } catch (GarageException e) {
                accepted.remove(name);
                report.about(name)
                        .skip(e.getMessage()
                                .replaceFirst("^/.*?\\.json: (Line 1: )?", "")
                                .replaceFirst("; the names here.*", ""));
            }
        });
        scratch.delete(FILE);
        return accepted;
    }

    private static String name(Source source) {
        return source.has(FILE) ? FILE : "station.json";
    }
}
