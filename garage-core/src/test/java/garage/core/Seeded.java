package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Property tests: the same cases on every run, and a failure names its seed. */
public final class Seeded {
    public interface Property {
        void check(Random random) throws Exception;
    }

    private Seeded() {}

    public static void forAll(int cases, Property property) {
        for (int seed = 0; seed < cases; seed++) {
            try {
                property.check(new Random(seed * 0x9E3779B97F4A7C15L));
            } catch (Exception | AssertionError e) {
                throw new AssertionError("Case " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    @SafeVarargs
    public static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** Up to {@code most} of the pieces, joined. */
    public static String text(Random random, int most, String... pieces) {
        return Stream.generate(() -> pick(random, pieces))
                .limit(random.nextInt(most + 1))
                .collect(joining());
    }

    /** The real git, as the judge of what a diff or an ignore file means. */
    public static String git(Path folder, String... arguments) throws IOException {
        var builder = new ProcessBuilder(
                Stream.concat(Stream.of("git"), Stream.of(arguments)).toList());
        builder.environment().putAll(Map.of("GIT_CONFIG_GLOBAL", "/dev/null", "GIT_CONFIG_NOSYSTEM", "1"));
        try (var out = builder.directory(folder.toFile()).start().getInputStream()) {
            return new String(out.readAllBytes(), UTF_8);
        }
    }
}
