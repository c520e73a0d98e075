package garage.core.usage;

import static java.util.Objects.requireNonNullElse;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.model.Failure;
import garage.core.model.ModelException;
import garage.core.model.ModelInfo;
import garage.core.model.Usage;
import java.time.Clock;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.NavigableMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds a namespace to its caps. A call reserves the most that it can use, and begins only while what is spent and
 * reserved is under the cap. So however many run at once, the cap is passed by less than one call. Thread-safe.
 */
public final class Spending {
    private final Supplier<Limits> limits;
    private final Clock clock;

    // Guarded by this.
    private final NavigableMap<LocalDate, Totals> byDay;
    private Totals reserved = Totals.NONE;
    private int reservations;

    Spending(NavigableMap<LocalDate, Totals> byDay, Supplier<Limits> limits, Clock clock) {
        this.byDay = byDay;
        this.limits = limits;
        this.clock = clock;
    }

    public synchronized Totals total() {
        return byDay.values().stream().reduce(Totals.NONE, Totals::plus);
    }

    /** Of the tighter cap in this period, from 0 to 100. */
    public synchronized double percentLeft() {
        var caps = limits.get();
        var spent = spent(Totals.NONE);
        double tokens = caps.maxTokens() == null ? 0 : spent.tokens() / Math.max(1.0, caps.maxTokens());
        double cost = caps.maxCostUsd() == null ? 0 : spent.costUsd() / Math.max(1e-9, caps.maxCostUsd());
        return Math.max(0, 100 * (1 - Math.max(tokens, cost)));
    }

    /** Waits while calls in flight may yet use up the cap. What is returned must be told once what was really spent. */
    public synchronized Consumer<Totals> reserve(ModelInfo model, Usage most, @Nullable Price price)
            throws InterruptedException {
        while (true) {
            if (price == null && limits.get().maxCostUsd() != null) {
                throw unpriced(model);
            }
            String spent = reached(Totals.NONE);
            if (spent != null) {
                throw new ModelException(new Failure(
                        Failure.Kind.BUDGET, spent, "Wait for the next period, or have an admin raise the limit."));
            }
            if (reached(reserved) == null) {
                break;
            }
            wait();
        }
        var hold = Totals.ofMaximum(most, price);
        reserved = reserved.plus(hold);
        reservations++;
        return used -> settle(hold, used);
    }

    /** Counts a call that has no reservation, because an earlier process made it. */
    public synchronized void addSpent(Totals totals) {
        byDay.merge(today(), totals, Totals::plus);
    }

    /** Refuses new work once a cap is reached. */
    synchronized void requireLeft() {
        String spent = reached(Totals.NONE);
        if (spent != null) {
            var end = period().end(today());
            throw new GarageException(
                    ErrorCode.BUDGET_EXCEEDED,
                    spent,
                    end == null
                            ? null
                            : Duration.between(
                                    clock.instant(),
                                    end.atStartOfDay(ZoneOffset.UTC).toInstant()));
        }
    }

    synchronized void limitsChanged() {
        notifyAll();
    }

    static ModelException unpriced(ModelInfo model) {
        return new ModelException(new Failure(
                Failure.Kind.BUDGET,
                model.label() + " has no price, so it cannot run under a cap in dollars",
                "The operator can set one under `prices` in garage.json."));
    }

    private synchronized void settle(Totals hold, Totals used) {
        reserved = --reservations == 0
                ? Totals.NONE
                : reserved.plus(new Totals(-hold.tokensIn(), -hold.tokensOut(), -hold.costUsd(), true));
        byDay.merge(today(), used, Totals::plus);
        notifyAll();
    }

    /** Says which cap is reached with this much more, if one is. */
    private @Nullable String reached(Totals more) {
        var caps = limits.get();
        if (caps.maxTokens() == null && caps.maxCostUsd() == null) {
            return null;
        }
        var spent = spent(more);
        String cap = caps.maxTokens() != null && spent.tokens() >= caps.maxTokens()
                ? "max_tokens"
                : caps.maxCostUsd() != null && spent.costUsd() >= caps.maxCostUsd() ? "max_cost_usd" : null;
        return cap == null
                ? null
                : "This namespace's " + cap + " is spent"
                        + (period() == Limits.Period.TOTAL ? "" : " for the " + Json.name(period()));
    }

    private Totals spent(Totals more) {
        return byDay.tailMap(period().start(today())).values().stream().reduce(more, Totals::plus);
    }

    private Limits.Period period() {
        return requireNonNullElse(limits.get().period(), Limits.Period.TOTAL);
    }

    private LocalDate today() {
        return LocalDate.ofInstant(clock.instant(), ZoneOffset.UTC);
    }
}
