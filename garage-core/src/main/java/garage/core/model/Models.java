package garage.core.model;

import static garage.core.ErrorCode.BAD_REQUEST;
import static java.util.Objects.requireNonNullElse;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Secret;
import garage.core.net.Http;
import garage.core.store.Vault;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The models that the operator's settings and keys offer. Each namespace adds its own through {@link #of}. */
public final class Models {
    private static final int CONTEXT_LIMIT = 128_000;

    private final Map<String, Connection> environment = new LinkedHashMap<>();
    private final ModelSettings settings;
    private final Http http;
    private final BiFunction<String, String, TokenLimits> catalogLimits;
    private final OllamaContextLengths ollamaContextLengths;
    private final Set<String> engines;

    /**
     * @param catalogLimits by vendor and model. It is asked at every resolution, so it must not wait.
     * @param engines those that a profile may name
     */
    public Models(
            ModelSettings settings,
            Map<String, String> variables,
            Http http,
            BiFunction<String, String, TokenLimits> catalogLimits,
            Set<String> engines) {
        this.settings = settings;
        this.http = http;
        this.catalogLimits = catalogLimits;
        ollamaContextLengths = new OllamaContextLengths(http, settings.idleTimeout());
        this.engines = Set.copyOf(engines);
        for (var provider : Provider.KNOWN) {
            String base =
                    variables.getOrDefault(provider.variable("BASE_URL"), "").strip();
            String key =
                    variables.getOrDefault(provider.variable("API_KEY"), "").strip();
            if (!key.isEmpty() && !Credentials.isSendable(key)) {
                throw GarageException.invalid(provider.variable("API_KEY") + " must be printable ASCII with no spaces");
            }
            String url = Http.url(base.isEmpty() ? provider.baseUrl() : base, provider.variable("BASE_URL"))
                    .toString()
                    .replaceFirst("(?<!/)/++$", "");
            boolean named = !base.isEmpty()
                    || !key.isEmpty()
                    || provider.id().equals(settings.defaults().provider());
            String headersVariable = provider.variable("CUSTOM_HEADERS");
            environment.put(
                    provider.id(),
                    new Connection(
                            provider.id(),
                            provider,
                            null,
                            url,
                            true,
                            Secret.of(key),
                            CustomHeaders.parse(variables.getOrDefault(headersVariable, ""), headersVariable),
                            named && provider.has(Provider.Trait.NEEDS_NO_KEY),
                            null));
        }
        requireKnown(settings.defaults().provider(), BAD_REQUEST);
    }

    /** @param inherited the default namespace's, or null for that namespace itself */
    public NamespaceModels of(Vault own, @Nullable Supplier<NamespaceModels> inherited) {
        return new NamespaceModels(this, own, inherited);
    }

    private void requireKnown(@Nullable String provider, ErrorCode otherwise) {
        if (provider != null && !environment.containsKey(provider)) {
            throw new GarageException(
                    otherwise, "`provider` must be one of " + String.join(", ", environment.keySet()));
        }
    }

    /**
     * By the environment alone.
     *
     * @throws ModelException saying what to set, if there is no model to run on
     */
    public Model resolve(ModelChoice choice, @Nullable Credentials own) {
        String asked = own != null ? own.provider() : choice.provider();
        var connection = asked != null ? connection(asked) : defaultConnection();
        if (connection == null) {
            throw unconfigured(
                    "No model provider is set up", "ANTHROPIC_API_KEY, OPENAI_API_KEY or another provider's key");
        }
        return on(connection, choice, own);
    }

    Model on(Connection connection, ModelChoice choice, @Nullable Credentials own) {
        // A model's name means something only to the provider that it was chosen with.
        String name = own == null ? null : own.model();
        if (name == null && (choice.provider() == null || connection.id().equals(choice.provider()))) {
            name = choice.model();
        }
        var usual = defaultConnection();
        if (name == null && usual != null && usual.id().equals(connection.id())) {
            name = settings.defaults().model();
        }
        if (name == null) {
            if (connection.vendor() == null) {
                throw new ModelException(new Failure(
                        Failure.Kind.CONFIG,
                        connection.id() + " has no default model",
                        "Give the session a `model` or a profile."));
            }
            name = connection.vendor().models().getFirst();
        }
        var keyed = own == null ? connection : connection.withKey(own.apiKey());
        return model(List.of(endpoint(keyed, name, new Reasoning.Off(), null, null)), null);
    }

    Model model(List<Endpoint> chain, @Nullable String engine) {
        return new Model(chain, settings.idleTimeout(), engine);
    }

    Endpoint endpoint(
            Connection connection,
            String name,
            Reasoning reasoning,
            @Nullable Adapter adapter,
            @Nullable Integer contextLimit) {
        var provider = connection.behaviour(adapter);
        if (!connection.isUsable()) {
            var vendor = requireNonNullElse(connection.vendor(), provider);
            throw connection.isLocalVendor()
                    ? unconfigured("The server does not offer " + connection.id(), vendor.variable("BASE_URL"))
                    : environment.containsKey(connection.id())
                            ? unconfigured("There is no key for " + connection.id(), vendor.variable("API_KEY"))
                            : new ModelException(new Failure(
                                    Failure.Kind.CONFIG,
                                    "There is no key for " + connection.id(),
                                    "Store the provider with an `apiKey`."));
        }
        String vendor = connection.vendor() == null
                ? connection.id()
                : connection.vendor().id();
        Integer configuredLimit = contextLimit != null ? contextLimit : connection.contextLimit();
        boolean queriesLimit = provider.has(Provider.Trait.TRUNCATES_SILENTLY);
        Integer knownLimit =
                queriesLimit ? ollamaContextLengths.getCachedLimit(connection, name, configuredLimit) : configuredLimit;
        var listed = catalogLimits.apply(vendor, name);
        int limit = knownLimit != null
                ? knownLimit
                : listed.context() != null && listed.context() >= Profile.LEAST_CONTEXT
                        ? listed.context()
                        : CONTEXT_LIMIT;
        return new Endpoint(
                provider,
                connection.format(adapter, name),
                new ModelInfo(connection.id(), name, limit, vendor.equals(connection.id()) ? null : vendor),
                reasoning,
                Math.min(settings.maxOutputTokens(), requireNonNullElse(listed.output(), Integer.MAX_VALUE)),
                connection,
                connection.through(http),
                queriesLimit ? () -> ollamaContextLengths.fetchLimit(connection, name, configuredLimit) : null);
    }

    @Nullable
    Connection connection(String provider) {
        return environment.get(provider);
    }

    /** Whether the environment settles this choice, ahead of any active profile. */
    boolean settles(ModelChoice choice) {
        var defaults = settings.defaults();
        return (choice.model() != null || defaults.provider() != null || defaults.model() != null) && hasDefaultModel();
    }

    /** Whether the environment alone gives sessions a model. */
    boolean hasDefaultModel() {
        var connection = defaultConnection();
        return connection != null && connection.isUsable();
    }

    Http http() {
        return http;
    }

    Set<String> engines() {
        return engines;
    }

    private @Nullable Connection defaultConnection() {
        String named = settings.defaults().provider();
        return named != null
                ? environment.get(named)
                : environment.values().stream()
                        .filter(connection -> !connection.apiKey().isEmpty())
                        .findFirst()
                        .orElse(null);
    }

    private static ModelException unconfigured(String message, String variables) {
        return new ModelException(
                new Failure(
                        Failure.Kind.CONFIG,
                        message,
                        "Set " + variables
                                + " in the server's environment and restart it, store a provider and a profile, or give the session its own `credentials`."));
    }
}
