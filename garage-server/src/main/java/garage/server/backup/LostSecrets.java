package garage.server.backup;

import static java.util.Objects.requireNonNullElse;

import garage.auth.Namespaces;
import garage.core.mcp.McpServers;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import garage.core.store.Documents;
import garage.core.store.Vault;
import garage.core.workspace.Workspaces;
import garage.tasks.Tasks;
import garage.tasks.crew.Secrets;
import garage.templates.StoredLibrary;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The stored secrets that the master key at hand cannot open, each with how to set it again. */
public final class LostSecrets {
    /** By the name of a vault's key, up to its first dot. */
    private static final Map<String, String> CURES = Map.of(
            "storage",
            "PUT /storage with `secret_access_key` and `enabled`",
            "model_providers",
            "POST /models/providers with `id` and `apiKey`",
            "template_registry",
            "PUT /namespaces/:id/template-registry",
            "repos",
            "POST /repos",
            "listener",
            "PUT /listeners/:id",
            "webhook_secret",
            "GET /webhook-secret makes a new one; give it to the receivers");

    /** @param namespace null for one of the server's own */
    public record Lost(@Nullable String namespace, String what, String cure) {
        public String line() {
            return String.join("\t", requireNonNullElse(namespace, "-"), what, cure);
        }
    }

    private LostSecrets() {}

    public static List<Lost> in(DataDirectory data) {
        var cipher = new Cipher(data);
        var all = new ArrayList<>(inVault(null, new Vault(data.control(), cipher)));
        for (var namespace : new Namespaces(data.control(), Clock.systemUTC()).list()) {
            if (data.hasDatabase(namespace.id())) {
                var database = data.database(namespace.id());
                all.addAll(inNamespace(namespace.id(), database, cipher));
                database.rest();
            }
        }
        return all;
    }

    public static List<Lost> inNamespace(String id, Database database, Cipher cipher) {
        var all = new ArrayList<>(inVault(id, new Vault(database, cipher)));
        new StoredLibrary(database, cipher)
                .lostSecrets()
                .forEach(loss -> all.add(new Lost(id, "template " + described(loss), "PUT /templates/" + loss.name())));
        McpServers.lostSecrets(database, cipher)
                .forEach(loss -> all.add(new Lost(id, "MCP server " + described(loss), "POST /workspaces/:id/mcp")));
        Workspaces.lostSecrets(database, cipher)
                .forEach(loss -> all.add(new Lost(
                        id,
                        "workspace " + described(loss),
                        "POST /workspaces with its `path`, and a `template` that has this `env`")));
        new Secrets(new Documents(database), cipher)
                .lost()
                .forEach(name ->
                        all.add(new Lost(id, "agent's secret " + name, "The agent asks for it when it needs it")));
        int callbacks = Tasks.lostCallbacks(database, cipher).size();
        if (callbacks > 0) {
            all.add(new Lost(id, "callback_url of tasks: " + callbacks, "Poll these tasks, or submit them again"));
        }
        return all;
    }

    private static List<Lost> inVault(@Nullable String namespace, Vault vault) {
        return vault.lostSecrets().stream()
                .map(loss -> new Lost(
                        namespace,
                        described(loss),
                        CURES.getOrDefault(loss.name().replaceFirst("\\..*", ""), "Store it again")))
                .toList();
    }

    private static String described(Cipher.Loss loss) {
        return (loss.name() + (loss.fields().isEmpty() ? "" : ": " + String.join(", ", loss.fields())))
                .replaceAll("\\p{Cntrl}", " ");
    }
}
