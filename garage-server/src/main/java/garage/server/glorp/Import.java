package garage.server.glorp;

import static java.util.Objects.requireNonNullElse;

import garage.auth.Keys;
import garage.auth.Namespace;
import garage.auth.Namespaces;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.files.Folder;
import garage.core.mcp.McpServers;
import garage.core.model.Models;
import garage.core.model.TokenLimits;
import garage.core.net.Http;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import garage.core.store.Vault;
import garage.core.workspace.Area;
import garage.core.workspace.WorkspaceRoot;
import garage.core.workspace.Workspaces;
import garage.server.settings.Settings;
import garage.server.tenant.Tenant;
import garage.tasks.mirror.Mirror;
import garage.templates.Companion;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Takes over a Glorp Garage data directory. It makes no request, starts no turn and replaces nothing. Whatever cannot be
 * taken is skipped on its own, to be tried again by a repeat.
 */
public final class Import {
    private static final List<String> SIGNS = List.of(
            "glorp-keys.json",
            "namespaces.json",
            "credentials.json",
            "credentials.db",
            "workspaces.json",
            "tasks.json",
            "sessions",
            "station.json",
            "storage.json");

    /** Garage has these too. */
    private static final List<String> WEAK_SIGNS = List.of("templates", "garage.json");

    /** What the parts of one namespace's import share. */
    record Target(
            String namespace, Database database, Journal journal, Cipher cipher, Settings settings, Report report) {
        boolean isDefault() {
            return namespace.equals(Namespace.DEFAULT.id());
        }
    }

    private final Source source;
    private final DataDirectory data;
    private final Settings settings;
    private final Report report;
    private final Clock clock = Clock.systemUTC();
    private final Cipher cipher;
    private final Journal journal;
    private final Namespaces namespaces;

    private Import(Source source, DataDirectory data, Settings settings, Report report) {
        this.source = source;
        this.data = data;
        this.settings = settings;
        this.report = report;
        cipher = new Cipher(data);
        journal = new Journal(data.control());
        namespaces = new Namespaces(data.control(), clock);
    }

    /**
     * @param sandboxes the source's workspace root, if its files do not say where that is
     * @param settings reads those of a data directory
     */
    public static Report run(
            Path from,
            @Nullable Path sandboxes,
            Path to,
            Function<Path, Settings> settings,
            Map<String, String> environment) {
        var source = source(Folder.real(from), sandboxes);
        requireApart(source, to);
        requireApart(source, settings.apply(to).workspaceRoot());
        var report = new Report();
        try (var data = new DataDirectory(to)) {
            data.lock();
            SettingsImport.run(source, data, settings, report);
            new Import(source, data, settings.apply(data.root()), report).everything(environment);
        }
        return report;
    }

    /** Whether Glorp Garage has kept its data in this folder, and Garage has not. */
    public static boolean isOriginals(Path folder) {
        var source = new Source(folder, folder);
        return SIGNS.stream().anyMatch(source::has) && !source.has(DataDirectory.CONTROL);
    }

    private static Source source(Path folder, @Nullable Path sandboxes) {
        var bare = new Source(folder, folder.resolve("workspaces"));
        boolean hasGlorpData = SIGNS.stream().anyMatch(bare::has);
        if (bare.has(DataDirectory.CONTROL)) {
            throw GarageException.invalid(
                    hasGlorpData
                            ? folder + " holds Garage's " + DataDirectory.CONTROL
                                    + " beside Glorp Garage's files, and an"
                                    + " import would leave out Garage's data. Save that with garage backup, then move "
                                    + DataDirectory.CONTROL + " out of the directory"
                            : folder + " is not a Glorp Garage data directory, but a Garage one. Use garage backup and"
                                    + " garage restore");
        }
        if (!hasGlorpData && WEAK_SIGNS.stream().noneMatch(bare::has)) {
            throw GarageException.invalid(folder + " is not a Glorp Garage data directory");
        }
        if (sandboxes != null && !Files.isDirectory(sandboxes)) {
            throw GarageException.invalid("--source-workspace-root must name a folder");
        }
        return new Source(
                folder,
                Folder.real(
                        sandboxes != null ? sandboxes : SettingsImport.folder(bare, "workspaceRoot", "workspaces")));
    }

    private static void requireApart(Source source, Path target) {
        Path real = Folder.real(target);
        for (Path theirs : List.of(source.folder(), source.sandboxes())) {
            if (real.startsWith(theirs) || theirs.startsWith(real)) {
                throw GarageException.invalid(
                        real + " overlaps Glorp Garage's " + theirs
                                + ", which an import leaves alone. Give another --data-dir or --workspace-root; GLORP_DATA_DIR may still name the old one");
            }
        }
    }

    private void everything(Map<String, String> environment) {
        var root = new WorkspaceRoot(settings.workspaceRoot(), data.root());
        data.noteWorkspaceRoot(root.path());
        var tenants = new LinkedHashMap<String, JsonNode>();
        report.attempt("namespaces", _ -> tenants.putAll(source.table("namespaces.json", "namespaces")));
        var arrived = new LinkedHashSet<>(List.of(Namespace.DEFAULT.id()));
        tenants.forEach((id, row) -> report.attempt("namespace " + id, own -> {
            namespace(id, row, root, own);
            arrived.add(id);
        }));
        report.attempt(
                "namespaces",
                _ -> Source.names(source.folder().resolve("namespaces")).stream()
                        .filter(id -> !tenants.containsKey(id))
                        .forEach(id -> report.about("namespaces/" + id).skip("namespaces.json does not list it")));
        KeysImport.run(source, new Keys(data, namespaces, clock), arrived, tenants.keySet(), report);
        report.attempt("storage", this::storage);
        try (var http = new Http(environment, settings.guard())) {
            var models = new Models(settings.models(), environment, http, (_, _) -> TokenLimits.UNKNOWN, Set.of());
            for (String id : arrived) {
                var target = new Target(
                        id, data.database(id), new Journal(data.database(id)), cipher, settings, report.about(id));
                var part = target.isDefault() ? source : source.tenant(id);
                var profiles = new ModelsImport(part, target, models, data).run();
                if (!target.isDefault()) {
                    TemplatesImport.run(
                            part.folder().resolve("templates"),
                            data.namespace(id).resolve("templates"),
                            target.journal(),
                            target.report());
                }
                var mcp = new McpServers(target.database(), cipher, http, clock);
                var workspaces = new Workspaces(
                        target.database(), cipher, new Area(root, id, target.isDefault()), mcp::forget, clock);
                new SessionsImport(part, target, profiles)
                        .run(new WorkspacesImport(part, target, workspaces, mcp, tenants.keySet()));
                data.rest();
            }
        }
        TemplatesImport.run(
                SettingsImport.folder(source, "templatesDir", "templates"),
                settings.templates().folder(),
                journal,
                report);
        TemplatesImport.run(
                source.folder().resolve("companion-templates"),
                data.root().resolve("companion-templates"),
                journal,
                report);
        try (var open = new Folder(root.path()).open()) {
            open.syncFileSystem(); // The source may be deleted next.
        }
    }

    /** Never merges: the keys of one tenant must not open the data of another that has the same id. */
    private void namespace(String id, JsonNode row, WorkspaceRoot root, Report own) {
        if (!id.matches("ns_[a-z0-9][a-z0-9-]{0,80}")) {
            throw GarageException.invalid("This is not a namespace's id");
        }
        var created = Instant.ofEpochMilli(Source.time(row.path("createdAt"), 0));
        var here = namespaces.list().stream()
                .filter(other -> other.id().equals(id))
                .findFirst();
        boolean isNew = journal.mark(Report.Kind.NAMESPACE, id).isEmpty();
        if (!isNew && here.isEmpty()) {
            throw GarageException.invalid("It was imported before, and has been deleted since");
        }
        if (here.map(other -> isNew || !other.createdAt().equals(created))
                .orElse(data.hasDatabase(id) || Files.exists(root.area(id)))) {
            throw GarageException.invalid(
                    "Garage has another namespace of this id, or the files of one, so nothing of this one was taken");
        }
        if (isNew) {
            String slug = id.substring("ns_".length());
            namespaces.adopt(
                    new Namespace(id, requireNonNullElse(Source.text(row.path("name")), slug), slug, created),
                    journal.noting(Report.Kind.NAMESPACE, id, ""));
        }
        own.count(Report.Kind.NAMESPACE, isNew);
        var vault = new Vault(data.database(id), cipher);
        if (row.hasNonNull("templateRegistry") && vault.get(Tenant.REGISTRY).isEmpty()) {
            own.attempt("template registry", _ -> {
                var given = JsonInput.bind(row.get("templateRegistry"), Companion.class);
                vault.put(Tenant.REGISTRY, Companion.of(given.url(), given.headers(), "`url`"));
            });
        }
    }

    private void storage(Report own) {
        var stored = source.json("storage.json");
        if (stored.isMissingNode()) {
            return;
        }
        journal.once(Report.Kind.SETTING, "storage", own, () -> {
            var change = Json.object();
            stored.forEachEntry(
                    (name, value) -> change.set(name.replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT), value));
            try (var mirror = new Mirror(new Vault(data.control(), cipher), clock)) {
                if (mirror.settings().bucket() != null) {
                    throw Journal.taken();
                }
                mirror.update(change);
            }
        });
    }
}
