package garage.server.backup;

import java.time.Instant;

/**
 * An archive's first entry.
 *
 * @param masterKey where the key was, on the machine that made the archive
 */
public record Manifest(int format, String version, Instant createdAt, String masterKey) {
    static final int FORMAT = 1;
    static final String ENTRY = "backup.json";

    /** The last entry, without which an archive is not whole. */
    static final String END = "backup.end";
}
