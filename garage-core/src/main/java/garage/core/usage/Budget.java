package garage.core.usage;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.model.Failure;
import garage.core.model.ModelException;
import garage.core.model.ModelInfo;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What one session or task may spend in all its turns. Minutes are those of model calls and tools, and not of waiting. */
@JsonInclude(NON_NULL)
@JsonNaming(SnakeCaseStrategy.class)
public record Budget(
        @Nullable Long maxTokens,
        @Nullable Double maxCostUsd,
        @Nullable Long maxSteps,
        @Nullable Double maxMinutes) {
    public Budget {
        Limits.requireAtLeast(0, "max_tokens", maxTokens);
        Limits.requireAtLeast(0, "max_cost_usd", maxCostUsd);
        Limits.requireAtLeast(0, "max_steps", maxSteps);
        Limits.requireAtLeast(0, "max_minutes", maxMinutes);
    }

    public Budget share(int among) {
        return new Budget(
                maxTokens == null ? null : maxTokens / among,
                maxCostUsd == null ? null : maxCostUsd / among,
                maxSteps == null ? null : maxSteps / among,
                maxMinutes == null ? null : maxMinutes / among);
    }

    public Budget less(Totals spent, int steps) {
        return new Budget(
                maxTokens == null ? null : Math.max(0, maxTokens - spent.tokens()),
                maxCostUsd == null ? null : Math.max(0, maxCostUsd - spent.costUsd()),
                maxSteps == null ? null : Math.max(0, maxSteps - steps),
                maxMinutes);
    }

    /** @throws ModelException if no further call may be made */
    public void requireLeft(Totals spent, int steps, long workedMs, ModelInfo model, @Nullable Price price) {
        if (maxCostUsd != null && price == null) {
            throw Spending.unpriced(model);
        }
        String limit = findReachedLimit(spent, steps, workedMs);
        if (limit != null) {
            throw new ModelException(new Failure(
                    Failure.Kind.BUDGET, "The budget's " + limit + " is spent", "Start again with a larger `budget`."));
        }
    }

    /** Returns the name of the first limit that these amounts reach, or null. */
    @Nullable
    String findReachedLimit(Totals spent, int steps, long workedMs) {
        if (maxTokens != null && spent.tokens() >= maxTokens) {
            return "max_tokens";
        }
        if (maxCostUsd != null && spent.costUsd() >= maxCostUsd) {
            return "max_cost_usd";
        }
        if (maxSteps != null && steps >= maxSteps) {
            return "max_steps";
        }
        return maxMinutes != null && workedMs >= maxMinutes * 60_000 ? "max_minutes" : null;
    }
}
