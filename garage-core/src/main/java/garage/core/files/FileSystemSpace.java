package garage.core.files;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import garage.core.GarageException;
import java.lang.foreign.Arena;
import java.nio.file.Path;

/**
 * The capacity of a file system, from {@code statvfs}.
 *
 * @param usedBytes also covers used inodes, at {@link DiskUsage#MIN_FILE_BYTES} each
 * @param availableBytes what an unprivileged process can write; lower if few inodes are free
 */
public record FileSystemSpace(long totalBytes, long usedBytes, long availableBytes) {
    private static final long BYTES_PER_FREE_INODE = 256 * 1024;

    public static FileSystemSpace of(Path directory) {
        try (var arena = Arena.ofConfined()) {
            var status = arena.allocate(128, 8);
            int result = Libc.STATVFS.call(
                    arena, arena.allocateFrom(directory.toString()).address(), status.address());
            if (result < 0) {
                throw new GarageException(
                        UNAVAILABLE, "Cannot read the free space of " + directory + " (errno " + -result + ")");
            }
            double blockBytes = status.get(JAVA_LONG, 8); // f_frsize
            long blockCount = status.get(JAVA_LONG, 16); // f_blocks
            long freeBlockCount = status.get(JAVA_LONG, 24); // f_bfree
            long availableBlockCount = status.get(JAVA_LONG, 32); // f_bavail
            long inodeCount = status.get(JAVA_LONG, 40); // f_files
            long freeInodeCount = status.get(JAVA_LONG, 48); // f_ffree
            // A file system reports a count of 0 for a resource that it does not limit.
            double unlimited = Long.MAX_VALUE / 8.0;
            double availableBytes = Math.min(
                    blockCount <= 0 ? unlimited : availableBlockCount * blockBytes,
                    inodeCount <= 0 ? unlimited : (double) freeInodeCount * BYTES_PER_FREE_INODE);
            return new FileSystemSpace(
                    (long) (blockCount * blockBytes),
                    (long) Math.max(
                            (blockCount - freeBlockCount) * blockBytes,
                            (double) (inodeCount - freeInodeCount) * DiskUsage.MIN_FILE_BYTES),
                    (long) Math.min(availableBytes, unlimited));
        }
    }
}
