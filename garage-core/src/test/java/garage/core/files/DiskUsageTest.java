package garage.core.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskUsageTest {
    private static final long MEGABYTE = 1 << 20;

    @TempDir
    Path root;

    @Test
    void countsEveryBranchOfADeepTree() throws IOException {
        Path fork = root.resolve("d/".repeat(100));
        writeMegabyte(fork.resolve("a/".repeat(100) + "file"));
        writeMegabyte(fork.resolve("b/".repeat(100) + "file"));
        writeMegabyte(root.resolve("z/file"));

        assertThat(DiskUsage.measureBytes(root)).isBetween(4 * MEGABYTE, 5 * MEGABYTE); // With 301 directories.
    }

    @Test
    void countsAnUnreadableDirectoryAndKeepsItsMode() throws IOException {
        writeMegabyte(root.resolve("locked/file"));
        Files.setPosixFilePermissions(root.resolve("locked"), PosixFilePermissions.fromString("---------"));

        assertThat(DiskUsage.measureBytes(root)).isGreaterThan(MEGABYTE);
        assertThat(Files.getPosixFilePermissions(root.resolve("locked"))).isEmpty();
    }

    @Test
    void countsOnlyAllocatedBlocksAndFollowsNoLink() throws IOException {
        writeMegabyte(root.resolve("tree/file"));
        writeMegabyte(root.resolve("outside/file"));
        Files.createLink(root.resolve("tree/hard"), root.resolve("tree/file"));
        Files.createSymbolicLink(root.resolve("tree/symbolic"), root.resolve("outside"));
        try (var sparse = new RandomAccessFile(root.resolve("tree/sparse").toFile(), "rw")) {
            sparse.setLength(100 * MEGABYTE);
        }

        assertThat(DiskUsage.measureBytes(root.resolve("tree"))).isBetween(MEGABYTE, MEGABYTE + 100_000);
        assertThat(DiskUsage.measureBytes(root.resolve("absent"))).isZero();
    }

    private static void writeMegabyte(Path file) throws IOException {
        var content = new byte[(int) MEGABYTE];
        new Random(1).nextBytes(content);
        Files.createDirectories(Folder.above(file).root());
        Files.write(file, content);
    }
}
