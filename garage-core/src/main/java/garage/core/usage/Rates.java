package garage.core.usage;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.GarageException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A model's prices as the catalog and the operator write them. Cache rates that are left out are those of input. */
@JsonInclude(NON_NULL)
@JsonNaming(SnakeCaseStrategy.class)
public record Rates(
        double input,
        double output,
        @JsonAlias("cacheRead") @Nullable Double cacheRead,
        @JsonAlias("cacheWrite") @Nullable Double cacheWrite,
        @Nullable List<Rates> tiers,
        @Nullable Threshold tier,
        @JsonProperty("context_over_200k") @Nullable Rates contextOver200k) {
    /** A tier's rates hold for a whole request whose input is longer than this. */
    public record Threshold(long size) {}

    public Rates {
        if (Stream.of(input, output, cacheRead, cacheWrite)
                .anyMatch(rate -> rate != null && !(rate >= 0 && rate <= 1e6))) {
            throw GarageException.invalid("a price must be from 0 to 1000000 dollars for a million tokens");
        }
    }

    Price forInput(long tokens) {
        var rates = tiers != null
                ? tiers.stream()
                        .filter(higher -> higher.tier != null && tokens > higher.tier.size())
                        .max(Comparator.comparingLong(
                                higher -> requireNonNull(higher.tier).size()))
                        .orElse(this)
                : contextOver200k != null && tokens > 200_000 ? contextOver200k : this;
        return new Price(
                rates.input,
                rates.output,
                requireNonNullElse(rates.cacheRead, rates.input),
                requireNonNullElse(rates.cacheWrite, rates.input));
    }
}
