package garage.core.usage;

import garage.core.model.ModelInfo;
import garage.core.model.TokenLimits;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a model costs: by the operator's word, or else by the catalog's. No tenant or workspace has a say. */
public record Prices(Map<String, Rates> operators, PriceCatalog catalog) {
    private static final Map<String, String> CATALOG_NAMES =
            Map.of("gemini", "google", "kimi", "moonshotai", "glm", "zai", "mimo", "xiaomi");
    private static final Pattern DATE = Pattern.compile("-\\d{4}-?\\d{2}-?\\d{2}$");

    public @Nullable Price of(ModelInfo model, long inputTokens) {
        return find(operators, model.provider(), model.name())
                .or(() -> find(operators, model.vendor(), model.name()))
                .or(() -> listed(catalog.index().rates(), model.vendor(), model.name()))
                .map(rates -> rates.forInput(inputTokens))
                .orElse(null);
    }

    public TokenLimits getTokenLimits(String vendor, String name) {
        return listed(catalog.index().limits(), vendor, name).orElse(TokenLimits.UNKNOWN);
    }

    /** What runs on the operator's own machine has neither the price nor the context that a vendor gives the same name. */
    private static <T> Optional<T> listed(Map<String, T> list, String vendor, String name) {
        return vendor.equals("ollama")
                ? Optional.empty()
                : find(list, CATALOG_NAMES.getOrDefault(vendor, vendor), name);
    }

    private static <T> Optional<T> find(Map<String, T> list, String provider, String name) {
        if (list.isEmpty()) {
            return Optional.empty();
        }
        String undated = DATE.matcher(name).replaceFirst("");
        return Stream.of(provider + "/" + name, provider + "/" + undated, name, undated)
                .flatMap(key -> Stream.ofNullable(list.get(key)))
                .findFirst();
    }
}
