package garage.core.model;

import garage.core.GarageException;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A model with its settings, under a name that sessions choose it by.
 *
 * @param fallback the profiles that take over when this one's provider cannot serve
 * @param engine the coding CLI that runs the turns, or null for Garage's own agent
 * @param formerIds what it was called before its reasoning changed, which sessions may still call it
 */
public record Profile(
        String providerId,
        String model,
        String label,
        Reasoning reasoning,
        @Nullable Integer contextLimit,
        @Nullable Adapter adapter,
        List<String> fallback,
        @Nullable String engine,
        String id,
        List<String> formerIds,
        @Nullable Instant lastUsedAt) {
    static final int LEAST_CONTEXT = 1024;
    static final int MAX_FALLBACKS = 8;

    private static final int MAX_FORMER_IDS = 16;

    /** A profile as a client describes it. */
    public record Draft(
            String providerId,
            String model,
            @Nullable String label,
            @Nullable JsonNode reasoning,
            @Nullable Integer contextLimit,
            @Nullable Adapter adapter,
            @Nullable List<String> fallback,
            @Nullable String engine,
            @Nullable Boolean activate) {
        public Draft {
            ModelChoice.requireName(model);
            requireContext(contextLimit);
            if (label != null && label.length() > 200) {
                throw GarageException.invalid("`label` may have at most 200 characters");
            }
            if (fallback != null && fallback.size() > MAX_FALLBACKS) {
                throw GarageException.invalid("`fallback` may name at most " + MAX_FALLBACKS + " profiles");
            }
        }

        Profile profile() {
            var thinking = Reasoning.read(reasoning);
            return new Profile(
                    providerId,
                    model,
                    label == null || label.isBlank() ? ModelInfo.label(providerId, model) : label,
                    thinking,
                    contextLimit,
                    adapter,
                    fallback == null ? List.of() : fallback.stream().distinct().toList(),
                    engine,
                    idOf(providerId, model, thinking, engine),
                    List.of(),
                    null);
        }
    }

    static void requireContext(@Nullable Integer limit) {
        if (limit != null && (limit < LEAST_CONTEXT || limit > 100_000_000)) {
            throw GarageException.invalid("`contextLimit` must be from " + LEAST_CONTEXT + " to 100000000");
        }
    }

    Profile thinking(Reasoning changed) {
        String renamed = idOf(providerId, model, changed, engine);
        var former = Stream.concat(Stream.of(id), formerIds.stream())
                .filter(old -> !old.equals(renamed))
                .limit(MAX_FORMER_IDS)
                .toList();
        return new Profile(
                providerId,
                model,
                label,
                changed,
                contextLimit,
                adapter,
                fallback,
                engine,
                renamed,
                former,
                lastUsedAt);
    }

    Profile with(List<String> newFallback, List<String> newFormerIds, @Nullable Instant usedAt) {
        return new Profile(
                providerId,
                model,
                label,
                reasoning,
                contextLimit,
                adapter,
                newFallback,
                engine,
                id,
                newFormerIds,
                usedAt);
    }

    private static String idOf(String providerId, String model, Reasoning reasoning, @Nullable String engine) {
        return (providerId + "__" + model + reasoning.suffix() + (engine == null ? "" : "__" + engine))
                .replaceAll("[^A-Za-z0-9_-]", "-");
    }
}
