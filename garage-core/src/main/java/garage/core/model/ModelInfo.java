package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/** @param basedOn the known provider that a custom one behaves as */
@JsonInclude(NON_NULL)
public record ModelInfo(
        String provider,
        String name,
        int contextLimit,
        @Nullable String basedOn) {
    public ModelInfo(String provider, String name, int contextLimit) {
        this(provider, name, contextLimit, null);
    }

    public static String label(String provider, String name) {
        return provider + " · " + name;
    }

    public String label() {
        return label(provider, name);
    }

    /** Whose price list applies. */
    public String vendor() {
        return requireNonNullElse(basedOn, provider);
    }
}
