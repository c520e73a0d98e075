package garage.core.model;

import org.jspecify.annotations.Nullable;

/** A model's context length and maximum output, in tokens. Null where the catalog does not list one. */
public record TokenLimits(
        @Nullable Integer context, @Nullable Integer output) {
    public static final TokenLimits UNKNOWN = new TokenLimits(null, null);
}
