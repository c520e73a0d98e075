package garage.server.glorp;

import garage.auth.Namespace;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.files.Folder;
import garage.core.model.Models;
import garage.core.model.NamespaceModels;
import garage.core.model.Profile;
import garage.core.model.Providers;
import garage.core.model.Reasoning;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import garage.core.store.Vault;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One namespace's providers and profiles. */
final class ModelsImport {
    private static final String FILE = "credentials.json";
    private static final String DATABASE = "credentials.db";

    private final Source source;
    private final Import.Target target;
    private final DataDirectory data;
    private final NamespaceModels models;

    /** The same without what it inherits, which its own may override. */
    private final NamespaceModels own;

    private final Map<String, String> profileIds = new HashMap<>();

    ModelsImport(Source source, Import.Target target, Models server, DataDirectory data) {
        this.source = source;
        this.target = target;
        this.data = data;
        var vault = new Vault(target.database(), target.cipher());
        var beneath = server.of(new Vault(data.database(Namespace.DEFAULT.id()), target.cipher()), null);
        own = server.of(vault, null);
        models = target.isDefault() ? own : server.of(vault, () -> beneath);
    }

    /** Returns what each of the source's profile ids is called here. */
    Map<String, String> run() {
        target.report().attempt("providers and profiles", report -> {
            var document = document(report);
            Source.table(document, FILE, "providers")
                    .forEach((id, row) -> target.report().attempt("provider " + id, each -> provider(id, row, each)));
            boolean hadNone = own.profiles().list().isEmpty();
            for (var row : document.path("profiles")) {
                target.report().attempt("profile " + row.path("id").asString(""), each -> profile(row, each));
            }
            models.profiles().list().forEach(profile -> profileIds.putIfAbsent(profile.id(), profile.id()));
            // In the source, the first profile is active unless another was chosen.
            String active = profileIds.getOrDefault(
                    document.path("activeProfileId").asString(""),
                    own.profiles().list().stream().findFirst().map(Profile::id).orElse(null));
            if (hadNone
                    && active != null
                    && models.profiles().list().stream()
                            .anyMatch(profile -> profile.id().equals(active))) {
                models.profiles().activate(active);
            }
        });
        return profileIds;
    }

    private void provider(String id, JsonNode row, Report report) {
        target.journal().once(Report.Kind.PROVIDER, id, report, () -> {
            if (own.providers().list().stream()
                    .anyMatch(provider -> provider.id().equals(id))) {
                throw Journal.taken();
            }
            var change = JsonInput.bind(object(row).put("id", id), Providers.Change.class);
            models.providers().adopt(change, target.isDefault());
            if (!target.isDefault() && change.baseURL() != null) {
                report.note("Its URL is a tenant's, so it must be public or in `allowPrivateHosts`"
                        + (change.apiKey() == null ? ", and it is sent no inherited key" : ""));
            }
        });
    }

    private void profile(JsonNode row, Report report) {
        var draft = JsonInput.bind(
                object(row).retain("providerId", "model", "label", "reasoning", "contextLimit"), Profile.Draft.class);
        String theirs = row.path("id").asString(draft.providerId() + "__" + draft.model());
        String id = target.journal().mark(Report.Kind.PROFILE, theirs).orElse(null);
        boolean isNew = id == null;
        if (id == null) {
            var reasoning = Reasoning.read(draft.reasoning());
            var same = own.profiles().list().stream()
                    .filter(profile -> profile.providerId().equals(draft.providerId())
                            && profile.model().equals(draft.model())
                            && profile.reasoning().equals(reasoning)
                            && profile.engine() == null)
                    .findFirst();
            isNew = same.isEmpty();
            id = same.orElseGet(() -> models.profiles().put(draft)).id();
            target.database().write(target.journal().noting(Report.Kind.PROFILE, theirs, id));
            if (!id.equals(theirs)) {
                report.note("Its id is now " + id);
            }
            if (row.hasNonNull("titleModel")) {
                report.about("titleModel").skip("Titles come from the session's own model");
            }
        }
        profileIds.put(theirs, id);
        report.count(Report.Kind.PROFILE, isNew);
    }

    /** A variable chose between the two stores, so the one written last is taken to be in use. */
    private JsonNode document(Report report) {
        boolean inDatabase =
                source.has(DATABASE) && Math.max(modified(DATABASE), modified(DATABASE + "-wal")) > modified(FILE);
        if (source.has(DATABASE) && source.has(FILE)) {
            report.about(inDatabase ? FILE : DATABASE).skip((inDatabase ? DATABASE : FILE) + " is newer");
        }
        return inDatabase ? fromDatabase() : source.json(FILE);
    }

    /** From a copy, since even to read makes SQLite write beside a file. */
    private JsonNode fromDatabase() {
        var scratch = new Folder(data.scratch().resolve("credentials"));
        scratch.create();
        try (var copy = new Database(scratch.root().resolve(DATABASE))) {
            Stream.of(DATABASE, DATABASE + "-wal")
                    .filter(source::has)
                    .forEach(name -> scratch.copyIn(new Folder(Folder.real(source.folder())), name, name));
            return copy.read(sql -> sql.one("SELECT doc FROM credentials_doc", row -> row.getBytes(1)))
                    .map(json -> Source.parse(json, DATABASE))
                    .orElse(Json.MAPPER.missingNode());
        } catch (IllegalStateException e) {
            throw GarageException.invalid(DATABASE + " has no table credentials_doc with a column doc");
        } finally {
            scratch.remove();
        }
    }

    private long modified(String name) {
        return source.folder().resolve(name).toFile().lastModified();
    }

    private static ObjectNode object(JsonNode row) {
        return row instanceof ObjectNode object ? object.deepCopy() : Json.object();
    }
}
