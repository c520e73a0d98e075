package garage.auth;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;

import garage.core.GarageException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Bounds password guesses, for each address and for all together. Thread-safe. */
final class LoginThrottle {
    private static final Duration WINDOW = Duration.ofMinutes(1);
    private static final int PER_ADDRESS = 5;
    private static final int IN_ALL = 100;

    private record Miss(String address, Instant at) {}

    private final Deque<Miss> misses = new ArrayDeque<>();

    /** Returns the check's verdict, or refuses to make it. */
    synchronized boolean attempt(String address, Instant now, BooleanSupplier check) {
        misses.removeIf(miss -> !miss.at().plus(WINDOW).isAfter(now));
        var counted = misses.size() >= IN_ALL
                ? List.copyOf(misses)
                : misses.stream().filter(miss -> miss.address().equals(address)).toList();
        if (counted.size() >= PER_ADDRESS) {
            throw new GarageException(
                    LIMIT_EXCEEDED,
                    "Too many failed logins; wait a minute",
                    Duration.between(now, counted.getFirst().at().plus(WINDOW)));
        }
        boolean passed = check.getAsBoolean();
        if (!passed) {
            misses.add(new Miss(address, now));
        }
        return passed;
    }
}
