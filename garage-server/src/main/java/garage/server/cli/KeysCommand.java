package garage.server.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import garage.auth.ApiKey;
import garage.auth.Keys;
import garage.auth.Namespace;
import garage.auth.Namespaces;
import garage.auth.Scope;
import garage.core.Json;
import garage.core.audit.AuditLog;
import garage.core.store.DataDirectory;
import garage.server.client.Terminal;
import java.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "keys",
        description = "Manage API keys. Needs no server, and takes effect at once on one that is running.",
        footer = "%nExamples:%n  export GLORP_API_KEY=$(garage keys add me --scopes admin)%n  garage keys list")
final class KeysCommand {
    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Command(description = "Make a key and print it. It is never shown again.")
    void add(
            @Parameters(paramLabel = "NAME") String name,
            @Option(
                            names = "--scopes",
                            split = ",",
                            paramLabel = "SCOPE",
                            description = "read, run or admin (default: run,read).")
                    @Nullable
                    List<Scope> scopes,
            @Option(names = "--namespace", paramLabel = "ID", description = "Bind the key to this namespace.") @Nullable
                    String namespace) {
        withKeys(data.open(), (keys, audit) -> {
            var minted = keys.mint(name, scopes, namespace, null);
            audit.accept("keys add", minted.key().id());
            System.err.println("Made " + minted.key().id() + " with scopes " + scopes(minted.key()) + ".");
            System.out.println(minted.secret().reveal());
        });
    }

    @Command(description = "Print a line for each key: id, prefix, name, scopes, namespace, last use and state.")
    void list(@Option(names = "--json", description = "Print JSON, for a script.") boolean json) {
        var terminal = Terminal.standard();
        if (json) {
            withKeys(data.openExisting(), (keys, _) -> terminal.json(keys.list()));
            return;
        }
        withKeys(data.openExisting(), (keys, _) -> keys.list().forEach(key -> terminal.result(formatKey(key))));
    }

    @Command(description = "Revoke a key.")
    void revoke(@Parameters(paramLabel = "ID") String id) {
        withKeys(data.openExisting(), (keys, audit) -> {
            keys.revoke(id);
            audit.accept("keys revoke", id);
        });
        System.err.println("Revoked " + id + ".");
    }

    /** The second thing given records an action on a key in the audit log. */
    private static void withKeys(DataDirectory directory, BiConsumer<Keys, BiConsumer<String, String>> use) {
        try (directory) {
            var clock = Clock.systemUTC();
            use.accept(
                    new Keys(directory, new Namespaces(directory.control(), clock), clock),
                    (action, id) -> new AuditLog(directory.database(Namespace.DEFAULT.id()), clock)
                            .record(new AuditLog.Act("command line", null, action, "/keys/" + id, true, null), true));
        }
    }

    static String formatKey(ApiKey key) {
        return String.join(
                "\t",
                key.id(),
                key.keyPrefix(),
                key.name(),
                scopes(key),
                requireNonNullElse(key.namespace(), "-"),
                Objects.toString(key.lastUsed(), "never"),
                key.revoked() ? "revoked" : key.expiresAt() != null ? "until " + key.expiresAt() : "active");
    }

    private static String scopes(ApiKey key) {
        return key.scopes().stream().map(Json::name).collect(joining(","));
    }
}
