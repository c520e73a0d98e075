package garage.core.usage;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.model.Usage;
import org.jspecify.annotations.Nullable;

/**
 * One request to a model, at the price of its time.
 *
 * @param price null if the model has none
 * @param estimated whether Garage had to guess at the tokens, because the reply was cut off or came without a count
 * @param pendingId the id of the estimate that this charge replaces in the {@link Ledger}; not stored
 */
@JsonInclude(NON_NULL)
public record Charge(
        Purpose purpose,
        String provider,
        String model,
        Usage usage,
        @Nullable Price price,
        boolean estimated,
        long durationMs,
        @JsonIgnore @Nullable String pendingId) {
    public enum Purpose {
        TURN,
        SUBAGENT,
        ENGINE,
        SUMMARY,
        TITLE;

        /** Whether it counts against {@code max_steps}. */
        public boolean isStep() {
            return this != SUMMARY && this != TITLE;
        }
    }

    public Charge(
            Purpose purpose,
            String provider,
            String model,
            Usage usage,
            @Nullable Price price,
            boolean estimated,
            long durationMs) {
        this(purpose, provider, model, usage, price, estimated, durationMs, null);
    }

    Charge withPendingId(String id) {
        return new Charge(purpose, provider, model, usage, price, estimated, durationMs, id);
    }

    public Totals totals() {
        return new Totals(
                usage.input(), usage.output(), price == null ? 0 : price.of(usage), price != null && !estimated);
    }
}
