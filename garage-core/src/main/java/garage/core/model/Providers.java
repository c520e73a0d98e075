package garage.core.model;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.NOT_CONFIGURED;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.Secret;
import garage.core.Text;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A namespace's stored providers, over the default namespace's and the environment's. Thread-safe. */
public final class Providers {
    static final int MAX = 50;

    private static final Vault.Key<Stored> KEY = new Vault.Key<>(
            "model_providers", Stored.class, SecretParts.at("providers.*.apiKey", "providers.*.headers.*"));

    record Stored(List<StoredProvider> providers) {}

    /** What is left out or blank stays as it was. {@code headers} replaces all of them, so an empty map removes them. */
    public record Change(
            String id,
            @Nullable String baseURL,
            @Nullable Secret apiKey,
            @Nullable Map<String, Secret> headers,
            @Nullable String basedOn,
            @Nullable Adapter adapter,
            @Nullable Integer contextLimit) {
        public Change {
            if (!id.matches("[A-Za-z0-9][\\w.-]{0,63}")) {
                throw GarageException.invalid(
                        "`id` must be 1 to 64 letters, digits, dots, dashes or underscores, starting with a letter or digit");
            }
            baseURL = baseURL == null || baseURL.isBlank() ? null : base(baseURL);
            apiKey = apiKey == null || apiKey.reveal().isBlank() || apiKey.isMask()
                    ? null
                    : new Credentials(id, apiKey, null).apiKey();
            headers = headers == null ? null : CustomHeaders.validate(headers, "`headers`");
            basedOn = basedOn == null || basedOn.isBlank() || (basedOn.equals(id) && Provider.known(id) != null)
                    ? null
                    : basedOn;
            if (basedOn != null && (Provider.known(basedOn) == null || Provider.known(id) != null)) {
                throw GarageException.invalid(Provider.KNOWN.stream()
                        .map(Provider::id)
                        .collect(Collectors.joining(
                                ", ", "`basedOn` is for a custom provider, and must be one of ", "")));
            }
            Profile.requireContext(contextLimit);
        }

        @Override
        public String toString() {
            return id;
        }

        private static String base(String text) {
            var url = Http.url(text, "`baseURL`");
            if (text.length() > 2000
                    || url.getUserInfo() != null
                    || url.getQuery() != null
                    || url.getFragment() != null) {
                throw GarageException.invalid(
                        "`baseURL` must have at most 2000 characters, and no login, query or fragment");
            }
            return url.toString().replaceFirst("(?<!/)/++$", "");
        }
    }

    @JsonNaming(SnakeCaseStrategy.class)
    public record Shown(
            String id,
            String type,
            @Nullable String basedOn,
            @Nullable Adapter adapter,
            @Nullable String baseUrl,
            @Nullable Integer contextLimit,
            boolean hasApiKey,
            List<String> headerNames) {
        static Shown of(StoredProvider stored) {
            return new Shown(
                    stored.id(),
                    Provider.known(stored.id()) != null ? "known" : "custom",
                    stored.basedOn(),
                    stored.adapter(),
                    stored.baseUrl(),
                    stored.contextLimit(),
                    stored.apiKey() != null && !stored.hasLostKey(),
                    stored.headers() == null
                            ? List.of()
                            : List.copyOf(stored.headers().keySet()));
        }
    }

    private final Models models;
    private final Vault vault;
    private final @Nullable Supplier<Providers> inherited;

    Providers(Models models, Vault vault, @Nullable Supplier<Providers> inherited) {
        this.models = models;
        this.vault = vault;
        this.inherited = inherited;
    }

    /** Its own, then those inherited. */
    public List<Shown> list() {
        var all = new LinkedHashMap<String, Shown>();
        own().forEach(stored -> all.put(stored.id(), Shown.of(stored)));
        if (inherited != null) {
            inherited.get().list().forEach(shown -> all.putIfAbsent(shown.id(), shown));
        }
        return List.copyOf(all.values());
    }

    public Shown put(Change change, boolean byAdmin) {
        var before = own(change.id());
        if (!byAdmin
                && change.baseURL() != null
                && (before == null || !change.baseURL().equals(before.baseUrl()))) {
            models.http().confinedTo(Network.PUBLIC).check(URI.create(change.baseURL()));
        }
        return Shown.of(merge(change, byAdmin));
    }

    /** As {@link #put}, but looks up no name: a URL that no admin gave is checked at each request anyway. */
    public void adopt(Change change, boolean byAdmin) {
        merge(change, byAdmin);
    }

    /** Asks the provider itself. */
    public ModelList modelsOf(String id) {
        var connection = connection(id);
        if (connection == null) {
            throw missing(id);
        }
        if (!connection.isUsable()) {
            throw new GarageException(NOT_CONFIGURED, id + " is not set up: store it with an `apiKey` or a `baseURL`");
        }
        return ModelList.fetch(connection, models.http());
    }

    /** "Off" first; none for a model that does not reason. A provider that is not known counts as OpenAI. */
    public List<Reasoning> reasoningOptions(String id, String model) {
        ModelChoice.requireName(model);
        var connection = connection(id);
        var options = ReasoningOptions.of(connection == null ? Provider.OPENAI : connection.behaviour(null), model);
        return options.isEmpty()
                ? options
                : Stream.concat(Stream.of(new Reasoning.Off()), options.stream())
                        .toList();
    }

    void requireOwn(String id) {
        if (own(id) == null) {
            throw inherited != null && inherited.get().own(id) != null
                    ? new GarageException(FORBIDDEN, "The provider " + id + " belongs to the default namespace")
                    : missing(id);
        }
    }

    synchronized void delete(String id) {
        vault.put(
                KEY,
                new Stored(
                        own().stream().filter(stored -> !stored.id().equals(id)).toList()));
    }

    @Nullable
    Connection connection(String id) {
        var stored = own(id);
        return stored == null ? inheritedConnection(id) : resolved(stored);
    }

    /** Where a key may go that was not stored together with a URL. */
    @Nullable
    Connection trusted(String id) {
        return trusted(id, connection(id));
    }

    private @Nullable Connection trusted(String id, @Nullable Connection connection) {
        return connection == null || connection.trusted() ? connection : models.connection(id);
    }

    private @Nullable Connection inheritedConnection(String id) {
        return inherited == null ? models.connection(id) : inherited.get().connection(id);
    }

    private @Nullable Connection resolved(StoredProvider stored) {
        var beneath = inheritedConnection(stored.id());
        if ((stored.apiKey() != null || stored.headers() != null) && stored.baseUrl() == null) {
            beneath = trusted(stored.id(), beneath);
        }
        // A vendor lends its address and its ways, but not its key: under another name that would escape its prices.
        var vendor = stored.basedOn() == null ? null : models.connection(stored.basedOn());
        if (vendor != null && (beneath == null || !Objects.equals(beneath.vendor(), vendor.vendor()))) {
            beneath = vendor.withoutSecrets(vendor.keyless());
        }
        return stored.over(beneath);
    }

    private synchronized StoredProvider merge(Change change, boolean byAdmin) {
        var all = new LinkedHashMap<String, StoredProvider>();
        own().forEach(stored -> all.put(stored.id(), stored));
        var merged =
                all.getOrDefault(change.id(), StoredProvider.empty(change.id())).with(change, byAdmin);
        var connection = resolved(merged);
        if (connection == null) {
            throw GarageException.invalid("A custom provider needs a `baseURL` or a `basedOn`");
        }
        if (byAdmin && connection.isLocalVendor() && !connection.isUsable()) { // To store it is to offer it.
            merged = merged.with(new Change(change.id(), connection.baseUrl(), null, null, null, null, null), true);
        }
        all.put(change.id(), merged);
        if (all.size() > MAX) {
            throw new GarageException(LIMIT_EXCEEDED, "A namespace may store at most " + MAX + " providers");
        }
        vault.put(KEY, new Stored(List.copyOf(all.values())));
        return merged;
    }

    private List<StoredProvider> own() {
        return vault.get(KEY).map(Stored::providers).orElse(List.of());
    }

    private @Nullable StoredProvider own(String id) {
        return own().stream()
                .filter(stored -> stored.id().equals(id))
                .findFirst()
                .orElse(null);
    }

    private static GarageException missing(String id) {
        return new GarageException(NOT_FOUND, "There is no provider " + Text.head(id, 64));
    }
}
