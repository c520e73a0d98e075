package garage.server.glorp;

import static java.util.Objects.requireNonNullElse;

import garage.auth.ApiKey;
import garage.auth.Keys;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Both servers store the same hash of a key, so keys go on working. */
final class KeysImport {
    private record Stored(
            String id,
            String name,
            String keyHash,
            @Nullable String keyPrefix,
            List<String> scopes,
            Instant createdAt,
            @Nullable Instant lastUsed,
            @Nullable Instant expiresAt,
            @Nullable Boolean revoked,
            @Nullable String namespace) {}

    private KeysImport() {}

    /** @param listed the source's namespaces, of which not all may have arrived */
    static void run(Source source, Keys keys, Set<String> arrived, Set<String> listed, Report report) {
        report.attempt("keys", _ -> {
            var all = source.json("glorp-keys.json");
            if (all.isObject()) {
                throw GarageException.invalid("glorp-keys.json is not an array");
            }
            for (var row : all) {
                report.attempt(
                        "key " + row.path("name").asString("") + " ("
                                + row.path("id").asString("") + ")",
                        own -> {
                            var stored = JsonInput.bind(row.isObject() ? row : Json.object(), Stored.class);
                            boolean revoked = Boolean.TRUE.equals(stored.revoked());
                            String namespace = stored.namespace();
                            if (!stored.keyHash().matches("[0-9a-f]{64}")) {
                                throw GarageException.invalid("`keyHash` is not a SHA-256");
                            }
                            if (namespace != null && !arrived.contains(namespace) && !revoked) {
                                throw GarageException.invalid("Its namespace " + namespace
                                        + (listed.contains(namespace) ? " was skipped" : " is not listed"));
                            }
                            var key = new ApiKey(
                                    stored.id(),
                                    stored.name(),
                                    requireNonNullElse(stored.keyPrefix(), ""),
                                    scopes(stored),
                                    stored.createdAt(),
                                    stored.lastUsed(),
                                    stored.expiresAt(),
                                    revoked,
                                    namespace);
                            boolean isNew = keys.adopt(key, stored.keyHash());
                            own.count(Report.Kind.KEY, isNew);
                            if (isNew && !revoked) {
                                explain(stored.scopes(), key.scopes(), own);
                            }
                        });
            }
        });
    }

    /** The original took any word as a scope, and let every key do all but an admin's work. */
    private static List<Scope> scopes(Stored key) {
        var known = key.scopes().stream()
                .distinct()
                .flatMap(name -> Json.constant(Scope.class, name).stream())
                .filter(scope -> scope != Scope.ADMIN || key.namespace() == null)
                .toList();
        return known.isEmpty() ? List.of(Scope.RUN, Scope.READ) : known;
    }

    private static void explain(List<String> before, List<Scope> now, Report report) {
        var names = now.stream().map(Json::name).toList();
        if (!Set.copyOf(before).equals(Set.copyOf(names))) {
            report.note("Its scopes were " + before + ", and are " + names);
        } else if (now.equals(List.of(Scope.READ))) {
            report.note("It has only `read`, which Garage enforces: it can no longer start anything");
        }
    }
}
