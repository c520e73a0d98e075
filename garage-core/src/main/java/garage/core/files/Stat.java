package garage.core.files;

import java.time.Instant;

/** What is known of a file without reading it. {@code mode} holds the permission bits. */
public record Stat(FileKind kind, long size, Instant modified, int mode, int owner, int group, Stamp stamp) {
    /** Differs after any change that falls in a later tick of the file system's clock. No command can set it back. */
    public record Stamp(long size, long modifiedNanos, long changedNanos, long inode) {}
}
