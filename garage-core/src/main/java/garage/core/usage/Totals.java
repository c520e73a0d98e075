package garage.core.usage;

import garage.core.model.Usage;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Spend so far. The cost is unknown once any tokens lack a price or a count; {@code costUsd} is then that of the rest. */
@JsonNaming(SnakeCaseStrategy.class)
public record Totals(long tokensIn, long tokensOut, double costUsd, boolean costKnown) {
    public static final Totals NONE = new Totals(0, 0, 0, true);

    /** The most that a call can cost if it uses {@code maxUsage}. */
    static Totals ofMaximum(Usage maxUsage, @Nullable Price price) {
        return new Totals(maxUsage.input(), maxUsage.output(), price == null ? 0 : price.atMost(maxUsage), true);
    }

    public Totals plus(Totals other) {
        // Rounded to a billionth, so that binary fractions leave no tail of digits.
        return new Totals(
                tokensIn + other.tokensIn,
                tokensOut + other.tokensOut,
                Math.rint((costUsd + other.costUsd) * 1e9) / 1e9,
                costKnown && other.costKnown);
    }

    public long tokens() {
        return tokensIn + tokensOut;
    }
}
