package garage.core.model;

import org.jspecify.annotations.Nullable;

/** Is asked before each request to a provider, retries too, and is told what came of it. */
public interface Meter {
    int LARGE_BYTES = 1 << 20;

    interface Ticket {
        /**
         * Called exactly once.
         *
         * @param used null if the provider refused the request, or was not reached
         * @param estimated whether the provider's own count is missing or incomplete
         */
        void settle(@Nullable Usage used, boolean estimated);

        /** Reports what to bill if the process ends before {@link #settle}. Must not block or throw. */
        default void recordEstimate(Usage estimate) {}

        /**
         * Raises the call's memory reservation to {@code byteCount}, until {@link #settle}. Called for a request of over
         * {@link Meter#LARGE_BYTES}, and each time that a reply has grown by as much.
         *
         * @throws ModelException if the memory is not available
         */
        default void reserveMemory(long byteCount) {}
    }

    /**
     * @param most what the request can use at worst
     * @throws ModelException if it is not to be made
     */
    Ticket admit(ModelInfo model, Usage most) throws InterruptedException;
}
