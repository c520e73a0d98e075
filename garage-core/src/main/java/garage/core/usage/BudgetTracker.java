package garage.core.usage;

import garage.core.model.ModelException;
import garage.core.model.ModelInfo;
import garage.core.model.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Enforces one session's {@link Budget} across concurrent model calls. A call reserves the most that it can use, and starts
 * only while the spent and reserved amounts are under the budget, so the budget is exceeded by less than one call. Thread-safe.
 */
public final class BudgetTracker {
    private record Reservation(Totals totals, int stepCount) {}

    private final Budget budget;

    // Guarded by this. Charges are counted when they are settled, which is before they are committed.
    private final List<Reservation> reservations = new ArrayList<>();
    private Totals spent;
    private int stepCount;

    /** {@code spent} and {@code stepCount} must include every call made so far. */
    public BudgetTracker(Budget budget, Totals spent, int stepCount) {
        this.budget = budget;
        this.spent = spent;
        this.stepCount = stepCount;
    }

    /**
     * Waits while the calls in flight may still use up the budget.
     *
     * @return must be called exactly once, with the call's charge or with null if it was free
     * @throws ModelException if the budget is spent
     */
    public Consumer<@Nullable Charge> reserve(
            Charge.Purpose purpose, ModelInfo model, Usage maxUsage, @Nullable Price price, long workedMillis)
            throws InterruptedException {
        var reservation = new Reservation(Totals.ofMaximum(maxUsage, price), purpose.isStep() ? 1 : 0);
        synchronized (this) {
            budget.requireLeft(spent, stepCount, workedMillis, model, price);
            while (isFullyReserved()) {
                wait();
                budget.requireLeft(spent, stepCount, workedMillis, model, price);
            }
            reservations.add(reservation);
        }
        return charge -> settle(reservation, charge);
    }

    private synchronized void settle(Reservation reservation, @Nullable Charge charge) {
        reservations.remove(reservation);
        if (charge != null) {
            spent = spent.plus(charge.totals());
            stepCount += reservation.stepCount();
        }
        notifyAll();
    }

    private boolean isFullyReserved() {
        var totals = reservations.stream().map(Reservation::totals).reduce(spent, Totals::plus);
        int steps = stepCount
                + reservations.stream().mapToInt(Reservation::stepCount).sum();
        return budget.findReachedLimit(totals, steps, 0) != null;
    }
}
