package garage.core.model;

import garage.core.GarageException;
import org.jspecify.annotations.Nullable;

/** The profile, or the provider and model, that someone asked for. What is left out falls to a default. */
public record ModelChoice(
        @Nullable String provider,
        @Nullable String model,
        @Nullable String profileId) {
    public static final ModelChoice DEFAULT = new ModelChoice(null, null);

    public ModelChoice {
        requireName(model);
    }

    public ModelChoice(@Nullable String provider, @Nullable String model) {
        this(provider, model, null);
    }

    public static ModelChoice ofProfile(@Nullable String id) {
        return new ModelChoice(null, null, id);
    }

    static void requireName(@Nullable String model) {
        if (model != null && (model.isBlank() || model.length() > 200)) {
            throw GarageException.invalid("`model` must have 1 to 200 characters");
        }
    }
}
