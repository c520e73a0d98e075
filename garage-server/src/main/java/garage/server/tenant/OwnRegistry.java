package garage.server.tenant;

import garage.core.net.Http;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import garage.templates.Companion;
import garage.templates.Entry;
import garage.templates.Library;
import garage.templates.RegistryLibrary;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Whichever registry a namespace has now, if any. Thread-safe. */
final class OwnRegistry implements Library {
    private final Vault vault;
    private final Http http;
    private final Clock clock;
    private final Map<Companion, Library> current = new HashMap<>();

    OwnRegistry(Vault vault, Http http, Clock clock) {
        this.vault = vault;
        this.http = http;
        this.clock = clock;
    }

    @Override
    public List<Entry> list() {
        return library().map(Library::list).orElse(List.of());
    }

    @Override
    public Optional<Entry> find(String name) {
        return library().flatMap(library -> library.find(name));
    }

    private Optional<Library> library() {
        return vault.get(Tenant.REGISTRY).filter(SecretParts::isWhole).map(this::of);
    }

    private synchronized Library of(Companion registry) {
        current.keySet().retainAll(Set.of(registry));
        return current.computeIfAbsent(registry, _ -> new RegistryLibrary(registry, false, http, clock));
    }
}
