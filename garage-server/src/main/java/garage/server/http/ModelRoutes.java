package garage.server.http;

import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.model.Adapter;
import garage.core.model.NamespaceModels;
import garage.core.model.Profile;
import garage.core.model.Profiles;
import garage.core.model.Provider;
import garage.core.model.Providers;
import garage.core.model.Reasoning;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A namespace's model providers and profiles. */
final class ModelRoutes {
    @JsonNaming(SnakeCaseStrategy.class)
    record Known(
            String id,
            String label,
            String description,
            @Nullable String envVar,
            List<String> defaultModels,
            boolean needsApiKey,
            boolean reasoningCapable) {
        static Known of(Provider provider) {
            boolean keyed = !provider.has(Provider.Trait.NEEDS_NO_KEY);
            // Each has some model that reasons.
            return new Known(
                    provider.id(),
                    provider.label(),
                    "The models at " + provider.baseUrl(),
                    keyed ? provider.variable("API_KEY") : null,
                    provider.models(),
                    keyed,
                    true);
        }
    }

    record KnownAdapter(String id, String label, String description) {}

    record Catalog(List<Known> providers, List<KnownAdapter> adapters) {}

    record ProviderList(List<Providers.Shown> providers) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record ProfileView(
            String id,
            String label,
            String providerId,
            String model,
            Reasoning reasoning,
            String reasoningLabel,
            @Nullable Integer contextLimit,
            @Nullable List<String> inputModalities,
            @Nullable Instant lastUsedAt,
            @Nullable Adapter adapter,
            List<String> fallback,
            @Nullable String engine) {
        static ProfileView of(Profile profile, List<Providers.Shown> providers) {
            var providerLimit = providers.stream()
                    .filter(provider -> provider.id().equals(profile.providerId()))
                    .findFirst()
                    .map(Providers.Shown::contextLimit);
            return new ProfileView(
                    profile.id(),
                    profile.label(),
                    profile.providerId(),
                    profile.model(),
                    profile.reasoning(),
                    profile.reasoning().label(),
                    profile.contextLimit() != null ? profile.contextLimit() : providerLimit.orElse(null),
                    null,
                    profile.lastUsedAt(),
                    profile.adapter(),
                    profile.fallback(),
                    profile.engine());
        }
    }

    @JsonNaming(SnakeCaseStrategy.class)
    record ProfileList(List<ProfileView> profiles, @Nullable String activeProfileId) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Activated(String activeProfileId) {}

    record NewReasoning(@Nullable JsonNode reasoning) {}

    record Option(String label, Reasoning value) {}

    record Options(List<Option> options) {}

    private final Function<Call, NamespaceModels> of;

    ModelRoutes(Function<Call, NamespaceModels> of) {
        this.of = of;
    }

    List<Route> routes() {
        return List.of(
                Route.of("GET /models/catalog", Scope.READ, ModelRoutes::catalog),
                Route.of("GET /models/reasoning-options", Scope.READ, this::reasoningOptions),
                Route.of(
                        "GET /models/providers",
                        Scope.READ,
                        call -> call.reply(new ProviderList(providers(call).list()))),
                Route.of("POST /models/providers", Scope.RUN, this::putProvider),
                Route.of("DELETE /models/providers/{id}", Scope.RUN, call -> {
                    of.apply(call).deleteProvider(call.path("id"));
                    call.replyNothing();
                }),
                Route.of(
                        "GET /models/providers/{id}/models",
                        Scope.READ,
                        call -> call.reply(providers(call).modelsOf(call.path("id")))),
                Route.of("GET /models/profiles", Scope.READ, this::listProfiles),
                Route.of("POST /models/profiles", Scope.RUN, this::putProfile),
                Route.of("DELETE /models/profiles/{id}", Scope.RUN, call -> {
                    profiles(call).delete(call.path("id"));
                    call.replyNothing();
                }),
                Route.withoutBody(
                        "POST /models/profiles/{id}/activate",
                        Scope.RUN,
                        call -> call.reply(new Activated(
                                profiles(call).activate(call.path("id")).id()))),
                Route.of("POST /models/profiles/{id}/reasoning", Scope.RUN, this::setReasoning));
    }

    private static void catalog(Call call) throws IOException {
        call.reply(new Catalog(
                Provider.KNOWN.stream().map(Known::of).toList(),
                Stream.of(Adapter.values())
                        .map(adapter -> new KnownAdapter(adapter.id(), adapter.label(), adapter.description()))
                        .toList()));
    }

    private void reasoningOptions(Call call) throws IOException {
        String provider = call.query("provider");
        String model = call.query("model");
        if (provider == null || model == null) {
            throw GarageException.invalid("`provider` and `model` are required");
        }
        call.reply(new Options(providers(call).reasoningOptions(provider, model).stream()
                .map(value -> new Option(value.label(), value))
                .toList()));
    }

    private void putProvider(Call call) throws IOException {
        var provider = providers(call)
                .put(
                        call.readResource(Providers.Change.class, Providers.Shown.class),
                        call.principal().has(Scope.ADMIN));
        call.made(provider.id());
        call.reply(201, provider);
    }

    private void listProfiles(Call call) throws IOException {
        var all = profiles(call).list();
        var active = profiles(call).active();
        var providers = providers(call).list();
        call.reply(new ProfileList(
                all.stream().map(profile -> ProfileView.of(profile, providers)).toList(),
                active == null ? null : active.id()));
    }

    private void putProfile(Call call) throws IOException {
        var profile = profiles(call).put(call.readResource(Profile.Draft.class, ProfileView.class));
        call.made(profile.id());
        call.reply(201, ProfileView.of(profile, providers(call).list()));
    }

    private void setReasoning(Call call) throws IOException {
        var reasoning = Reasoning.read(call.body(NewReasoning.class).reasoning());
        call.reply(ProfileView.of(
                profiles(call).setReasoning(call.path("id"), reasoning),
                providers(call).list()));
    }

    private Providers providers(Call call) {
        return of.apply(call).providers();
    }

    private Profiles profiles(Call call) {
        return of.apply(call).profiles();
    }
}
