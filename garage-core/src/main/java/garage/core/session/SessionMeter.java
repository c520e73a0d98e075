package garage.core.session;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.model.Failure;
import garage.core.model.Meter;
import garage.core.model.ModelException;
import garage.core.model.ModelInfo;
import garage.core.model.Usage;
import garage.core.resource.MemoryAccount;
import garage.core.usage.Charge;
import garage.core.usage.Price;
import garage.core.usage.Totals;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Checks each of a session's model calls against its budget and its namespace's, and bills it. */
final class SessionMeter implements Meter {
    private final Session session;
    private final SessionServices services;
    private final Charge.Purpose purpose;
    private final Runnable beforeEach;
    private final Consumer<Charge> bill;

    SessionMeter(
            Session session,
            SessionServices services,
            Charge.Purpose purpose,
            Runnable beforeEach,
            Consumer<Charge> bill) {
        this.session = session;
        this.services = services;
        this.purpose = purpose;
        this.beforeEach = beforeEach;
        this.bill = bill;
    }

    @Override
    public Ticket admit(ModelInfo model, Usage most) throws InterruptedException {
        beforeEach.run();
        var maxPrice = services.engine().prices().of(model, most.input());
        var releaseBudget = reserveBudget(model, most, maxPrice);
        try {
            checkResources();
            var releaseSpending = services.allowance().spending().reserve(model, most, maxPrice);
            return new CallTicket(model, charge -> {
                releaseSpending.accept(charge == null ? Totals.NONE : charge.totals());
                releaseBudget.accept(charge);
            });
        } catch (InterruptedException | RuntimeException e) {
            releaseBudget.accept(null);
            throw e;
        }
    }

    private Consumer<@Nullable Charge> reserveBudget(ModelInfo model, Usage maxUsage, @Nullable Price maxPrice)
            throws InterruptedException {
        var tracker = session.getBudgetTracker();
        if (tracker == null) {
            return _ -> {};
        }
        long workedMillis;
        synchronized (session.log()) {
            workedMillis = session.log().state().workedMs;
        }
        return tracker.reserve(purpose, model, maxUsage, maxPrice, workedMillis);
    }

    private void checkResources() throws InterruptedException {
        try {
            services.allowance().getDiskBudget().waitForSpace();
            services.allowance().getMemoryAccount().checkResidentLimit();
        } catch (GarageException e) {
            throw new ModelException(new Failure(
                    Failure.Kind.BUDGET,
                    e.getMessage(),
                    "Delete sessions or files, or have an admin raise the limit."));
        }
    }

    /** Holds one call's reservations, and its estimate in the ledger, until it is settled. */
    private final class CallTicket implements Ticket {
        private final String pendingId = Ids.fresh("call_");
        private final long startMillis = services.engine().clock().millis();
        private final MemoryAccount.Reservation memory =
                services.allowance().getMemoryAccount().createTransientReservation();
        private final ModelInfo model;
        private final Consumer<@Nullable Charge> releaseReservations;

        CallTicket(ModelInfo model, Consumer<@Nullable Charge> releaseReservations) {
            this.model = model;
            this.releaseReservations = releaseReservations;
        }

        @Override
        public void recordEstimate(Usage estimate) {
            services.ledger().savePending(session.bill(createCharge(estimate, true)));
        }

        @Override
        public void reserveMemory(long byteCount) {
            try {
                services.allowance().getMemoryAccount().grow(memory, byteCount);
            } catch (GarageException e) {
                throw new ModelException(new Failure(
                        Failure.Kind.INTERNAL,
                        "The server is too short of memory for a model call of this size",
                        e.getMessage(),
                        "Try again later.",
                        null));
            }
        }

        @Override
        public void settle(@Nullable Usage used, boolean estimated) {
            memory.close();
            var charge = used == null ? null : createCharge(used, estimated);
            releaseReservations.accept(charge);
            if (charge == null) {
                services.ledger().discardPending(pendingId);
            } else {
                bill.accept(charge);
            }
        }

        private Charge createCharge(Usage usage, boolean estimated) {
            return new Charge(
                    purpose,
                    model.provider(),
                    model.name(),
                    usage,
                    services.engine().prices().of(model, usage.input()),
                    estimated,
                    services.engine().clock().millis() - startMillis,
                    pendingId);
        }
    }
}
