package garage.server.fuzz;

import static garage.server.fuzz.FuzzTarget.checkInvariant;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.files.TrackedPaths;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

final class GitIndexFuzzTarget implements FuzzTarget {
    private static final int STAT_AND_ID_LENGTH = 60;

    @Override
    public List<byte[]> getSeeds() {
        return List.of(buildIndex(2, "src/a.c\0\0\0", "src/b.c\0\0\0"), buildIndex(4, "\0src/a.c\0", "\3b.c\0"));
    }

    private static byte[] buildIndex(int version, String... encodedPaths) {
        var index = ByteBuffer.allocate(256)
                .put("DIRC".getBytes(UTF_8))
                .putInt(version)
                .putInt(encodedPaths.length);
        for (String path : encodedPaths) {
            index.put(new byte[STAT_AND_ID_LENGTH])
                    .putShort((short) "src/a.c".length())
                    .put(path.getBytes(UTF_8));
        }
        return Arrays.copyOf(index.array(), index.position());
    }

    @Override
    public void parseInput(byte[] input) {
        TrackedPaths paths = TrackedPaths.none().inner("", _ -> input);
        checkInvariant(
                !paths.includes("src/b.c", false) || paths.includes("src", true),
                "a tracked file's directory is untracked");
    }
}
