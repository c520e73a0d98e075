package garage.server.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A quick, seeded run of every fuzz target. {@code -Dfuzz.scale=N} makes it N times as long. */
class ParserFuzzTest {
    private static final int SCALE = Integer.getInteger("fuzz.scale", 1);
    private static final Duration HANG_TIMEOUT = Duration.ofSeconds(Integer.getInteger("fuzz.timeoutSeconds", 60));

    private final Random random = new Random(1);

    static Set<String> getTargetNames() {
        return FuzzTargets.BY_NAME.keySet();
    }

    @ParameterizedTest
    @MethodSource("getTargetNames")
    void parsesOrRejectsMutatedInput(String targetName) throws IOException {
        FuzzTarget target = FuzzTargets.BY_NAME.get(targetName);
        List<byte[]> seeds = target.getSeeds();
        for (byte[] seed : seeds) {
            target.parseInput(seed);
        }
        for (int iteration = 0; iteration < 300 * SCALE; iteration++) {
            var input = new StringBuilder(chooseSeed(seeds));
            for (int count = random.nextInt(1, 6); count > 0; count--) {
                int start = random.nextInt(input.length() + 1);
                String donor = chooseSeed(seeds);
                int donorStart = random.nextInt(donor.length());
                String replacement = switch (random.nextInt(3)) {
                    case 0 -> "";
                    case 1 -> Character.toString(random.nextInt(256));
                    default -> donor.substring(donorStart, Math.min(donor.length(), donorStart + random.nextInt(40)));
                };
                input.replace(start, start + random.nextInt(4), replacement);
            }
            checkInput(target, input.toString(), input.toString());
        }
    }

    /** Repeating one fragment of a valid input exposes deep recursion and superlinear time or allocation. */
    @ParameterizedTest
    @MethodSource("getTargetNames")
    void parsesOrRejectsRepeatedFragments(String targetName) throws IOException {
        FuzzTarget target = FuzzTargets.BY_NAME.get(targetName);
        List<byte[]> seeds = target.getSeeds();
        for (int iteration = 0; iteration < 15 * SCALE; iteration++) {
            String seed = chooseSeed(seeds);
            int start = random.nextInt(seed.length());
            int end = Math.min(seed.length(), start + 1 + random.nextInt(1 << random.nextInt(7)));
            int addedLength = (target.getMaxInputLength() - seed.length()) >> (5 * random.nextInt(3));
            int repeatCount = addedLength / (end - start);
            String input =
                    seed.substring(0, start) + seed.substring(start, end).repeat(repeatCount) + seed.substring(start);
            String prefix = seed.substring(Math.max(0, start - 40), start);
            checkInput(
                    target,
                    input,
                    "<%s> %d times after <%s>".formatted(seed.substring(start, end), repeatCount, prefix));
        }
    }

    private String chooseSeed(List<byte[]> seeds) {
        return new String(seeds.get(random.nextInt(seeds.size())), ISO_8859_1);
    }

    private static void checkInput(FuzzTarget target, String input, String description) {
        try {
            assertTimeoutPreemptively(HANG_TIMEOUT, () -> target.checkInput(input.getBytes(ISO_8859_1)));
        } catch (Exception | AssertionError | StackOverflowError e) {
            throw new AssertionError("failed on the input " + description, e);
        }
    }
}
