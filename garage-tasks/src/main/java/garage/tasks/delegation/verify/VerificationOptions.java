package garage.tasks.delegation.verify;

import java.time.Duration;

/**
 * What the caller chose about the tests.
 *
 * @param network whether the tests may reach public hosts
 * @param timeout for each run of the tests
 */
public record VerificationOptions(
        boolean network,
        Duration timeout,
        boolean runsBaseline,
        boolean allowsTestChanges,
        KnownFailures knownFailures) {
    public static final VerificationOptions DEFAULT =
            new VerificationOptions(false, Duration.ofMinutes(30), true, false, new KnownFailures(""));

    public VerificationOptions withTestChangesAllowed(boolean allowed) {
        return new VerificationOptions(network, timeout, runsBaseline, allowed, knownFailures);
    }
}
