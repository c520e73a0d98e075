package garage.core.model;

import static garage.core.ErrorCode.PROFILE_ERROR;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.store.Vault;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which model a session of one namespace runs on. Resolving reads only memory. Thread-safe. */
public final class NamespaceModels {
    private final Models models;
    private final Providers providers;
    private final Profiles profiles;

    NamespaceModels(Models models, Vault own, @Nullable Supplier<NamespaceModels> inherited) {
        this.models = models;
        providers = new Providers(models, own, inherited == null ? null : () -> inherited.get().providers);
        profiles = new Profiles(providers, models, own, inherited == null ? null : () -> inherited.get().profiles);
    }

    public Providers providers() {
        return providers;
    }

    public Profiles profiles() {
        return profiles;
    }

    /** With the namespace's profiles on it. */
    public void deleteProvider(String id) {
        providers.requireOwn(id);
        profiles.deleteIf(profile -> profile.providerId().equals(id));
        providers.delete(id);
    }

    public void requireKnown(@Nullable String provider, ErrorCode otherwise) {
        if (provider != null && providers.connection(provider) == null) {
            throw new GarageException(
                    otherwise,
                    Stream.concat(
                                    Provider.KNOWN.stream().map(Provider::id),
                                    providers.list().stream().map(Providers.Shown::id))
                            .distinct()
                            .collect(Collectors.joining(", ", "`provider` must be one of ", "")));
        }
    }

    /** Null passes. */
    public void requireProfile(@Nullable String id) {
        if (id != null) {
            profiles.get(id, PROFILE_ERROR);
        }
    }

    /** @throws ModelException saying what to set, if there is no model to run on */
    public Model resolve(ModelChoice choice, @Nullable Credentials own) {
        if (own != null) {
            var connection = providers.trusted(own.provider());
            if (connection == null) {
                throw unconfigured(
                        "There is no provider " + own.provider() + " at a URL that an admin gave",
                        "Store the key with the provider, in place of `credentials`.");
            }
            return models.on(connection, choice, own);
        }
        if (choice.profileId() != null) {
            var profile = profiles.follow(choice.profileId());
            if (profile == null) {
                throw unconfigured(
                        "The profile " + choice.profileId() + " has been deleted", "Give the session another profile.");
            }
            return of(profile);
        }
        if (choice.provider() != null) {
            return models.on(connection(choice.provider()), choice, null);
        }
        var active = models.settles(choice) ? null : profiles.active();
        if (active == null) {
            return models.resolve(choice, null);
        }
        return choice.model() == null ? of(active) : models.on(connection(active.providerId()), choice, null);
    }

    private Model of(Profile profile) {
        var reached = new LinkedHashMap<String, Profile>();
        gather(profile, reached);
        var chain = new ArrayList<>(List.of(endpoint(profile)));
        reached.values().stream().skip(1).forEach(other -> {
            var connection = providers.connection(other.providerId());
            if (connection != null && connection.isUsable()) {
                chain.add(endpoint(other));
            }
        });
        return models.model(chain, profile.engine());
    }

    /** Depth first, and each once, so that profiles may stand in for each other. */
    private void gather(@Nullable Profile profile, Map<String, Profile> reached) {
        if (profile != null
                && reached.size() <= Profile.MAX_FALLBACKS
                && reached.putIfAbsent(profile.id(), profile) == null) {
            profile.fallback().forEach(id -> gather(profiles.follow(id), reached));
        }
    }

    private Endpoint endpoint(Profile profile) {
        return models.endpoint(
                connection(profile.providerId()),
                profile.model(),
                profile.reasoning(),
                profile.adapter(),
                profile.contextLimit());
    }

    private Connection connection(String provider) {
        var connection = providers.connection(provider);
        if (connection == null) {
            throw unconfigured(
                    "The provider " + provider + " is gone", "Store it again, or give the session another profile.");
        }
        return connection;
    }

    private static ModelException unconfigured(String message, String hint) {
        return new ModelException(new Failure(Failure.Kind.CONFIG, message, hint));
    }
}
