package garage.server.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.Stream;

/** One parser under test. A target for a package-private parser is in that parser's package. */
public interface FuzzTarget {
    /** Bounds total allocation, so that copying which grows with the square of the input fails without a timing. */
    long MAX_ALLOCATION_PER_INPUT_BYTE = 8 << 10;

    /** Covers buffers of fixed size. */
    long BASE_ALLOCATION = 64 << 20;

    /** Returns valid inputs, which the fuzzers mutate. */
    List<byte[]> getSeeds() throws IOException;

    /** Parses {@code input}, and checks the parser's invariants. It may reject the input with a {@link GarageException}. */
    void parseInput(byte[] input) throws IOException;

    /** Returns the largest input that callers pass to the parser, or a size at which quadratic time is a hang. */
    default int getMaxInputLength() {
        return 256 << 10;
    }

    default void checkInput(byte[] input) throws IOException {
        long limit = BASE_ALLOCATION + MAX_ALLOCATION_PER_INPUT_BYTE * input.length;
        if (measureAllocation(input) > limit) {
            // The first run may have loaded classes, which allocates far more when Jazzer instruments them.
            long allocated = measureAllocation(input);
            checkInvariant(allocated <= limit, "parsing " + input.length + " bytes allocated " + allocated + " bytes");
        }
    }

    private long measureAllocation(byte[] input) throws IOException {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocatedBefore = threads.getCurrentThreadAllocatedBytes();
        try {
            parseInput(input);
        } catch (GarageException _) {
            // A rejection is a valid outcome, but its cost is bounded too.
        }
        return threads.getCurrentThreadAllocatedBytes() - allocatedBefore;
    }

    static List<byte[]> encodeSeeds(String... seeds) {
        return Stream.of(seeds).map(seed -> seed.getBytes(UTF_8)).toList();
    }

    static void checkInvariant(boolean condition, String failureMessage) {
        if (!condition) {
            throw new AssertionError(failureMessage);
        }
    }
}
