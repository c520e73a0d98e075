package garage.core.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.model.ModelInfo;
import garage.core.model.Usage;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BudgetTrackerTest {
    private static final ModelInfo MODEL = new ModelInfo("p", "m", 1000);
    private static final Price PRICE = new Price(1e6, 1e6, 0, 0);
    private static final Usage USAGE = new Usage(90, 10, 0, 0);
    private static final Charge CHARGE = new Charge(Charge.Purpose.SUBAGENT, "p", "m", USAGE, PRICE, false, 0);

    static Stream<Budget> createBudgetsForTwoCalls() {
        return Stream.of(
                new Budget(150L, null, null, null),
                new Budget(null, 150.0, null, null),
                new Budget(null, null, 2L, null));
    }

    @ParameterizedTest
    @MethodSource("createBudgetsForTwoCalls")
    void waitingCallFailsOnceOthersSpendBudget(Budget budget) throws Exception {
        var tracker = new BudgetTracker(budget, Totals.NONE, 0);
        var first = reserve(tracker);
        var second = reserve(tracker);
        var third = startWaitingCall(tracker);

        first.accept(CHARGE);
        second.accept(CHARGE);

        assertThatThrownBy(third::get).hasMessageContaining("is spent");
    }

    @Test
    void waitingCallStartsOnceReservationIsReleased() throws Exception {
        var tracker = new BudgetTracker(new Budget(150L, null, null, null), CHARGE.totals(), 1);
        var first = reserve(tracker);
        var second = startWaitingCall(tracker);

        first.accept(null);

        second.get().accept(CHARGE);
        assertThatThrownBy(() -> reserve(tracker)).hasMessageContaining("max_tokens");
    }

    private static Consumer<@Nullable Charge> reserve(BudgetTracker tracker) throws InterruptedException {
        return tracker.reserve(Charge.Purpose.SUBAGENT, MODEL, USAGE, PRICE, 0);
    }

    private static FutureTask<Consumer<@Nullable Charge>> startWaitingCall(BudgetTracker tracker) {
        var call = new FutureTask<>(() -> reserve(tracker));
        var thread = Thread.ofPlatform().daemon().start(call);
        while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
            Thread.onSpinWait();
        }
        assertThat(call).isNotDone();
        return call;
    }
}
