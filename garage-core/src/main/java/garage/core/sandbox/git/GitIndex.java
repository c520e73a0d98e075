package garage.core.sandbox.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;

import garage.core.GarageException;
import garage.core.Ids;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The entries of an index file of version 2 to 4, as gitformat-index(5) describes it. Paths have one char for each byte.
 *
 * @param idLength 20 for SHA-1, 32 for SHA-256
 * @param isComplete false for a split or sparse index, whose entries are not all in the file
 */
record GitIndex(List<Entry> entries, int idLength, boolean isComplete) {
    static final int MAX_BYTES = 64 << 20;

    private static final int SIGNATURE = 0x44495243;
    private static final int MODE_OFFSET = 24;
    private static final int STAT_LENGTH = 40;
    private static final int EXTENDED_FLAG = 0x4000;
    private static final int NAME_LENGTH_MASK = 0xfff;
    private static final int GITLINK_MODE = 0160000;
    private static final Pattern UNSAFE_SEGMENT =
            Pattern.compile("(?:\\A|/)(?:\\.{0,2}|\\.git[. ]*|git~1)(?:/|\\z)", Pattern.CASE_INSENSITIVE);

    /** @param header the stat data, the object id and the flags */
    @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
    record Entry(byte[] header, String path) {
        boolean isGitlink() {
            return (ByteBuffer.wrap(header).getInt(MODE_OFFSET) & 0170000) == GITLINK_MODE;
        }
    }

    static GitIndex parse(byte[] bytes, int idLength) {
        try {
            var input = ByteBuffer.wrap(bytes, 0, bytes.length - idLength);
            checkFormat(input.getInt() == SIGNATURE);
            int version = input.getInt();
            checkFormat(version >= 2 && version <= 4);
            var entries = new ArrayList<Entry>();
            String path = "";
            long totalPathLength = 0;
            for (int remaining = input.getInt(); remaining > 0; remaining--) {
                int start = input.position();
                int flags = input.getShort(start + STAT_LENGTH + idLength);
                var header = new byte[STAT_LENGTH + idLength + ((flags & EXTENDED_FLAG) == 0 ? 2 : 4)];
                input.get(header);
                int sharedLength = version == 4 ? path.length() - readVariableInteger(input) : 0;
                path = path.substring(0, sharedLength) + readString(input);
                totalPathLength += path.length();
                checkFormat(Math.min(path.length(), NAME_LENGTH_MASK) == (flags & NAME_LENGTH_MASK)
                        && totalPathLength <= MAX_BYTES);
                entries.add(new Entry(header, path));
                if (version < 4) {
                    input.position(start + Math.ceilDiv(input.position() - start, 8) * 8);
                }
            }
            boolean isComplete = true;
            while (input.hasRemaining()) { // An extension whose name starts with a capital letter is optional.
                isComplete &= Character.isUpperCase(input.getInt() >>> 24);
                int length = input.getInt();
                checkFormat(length >= 0);
                input.position(input.position() + length);
            }
            return new GitIndex(entries, idLength, isComplete);
        } catch (BufferUnderflowException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw GarageException.invalid("The git index is damaged");
        }
    }

    /** Whether a checkout from this index would write outside the work tree, or into a git directory. */
    boolean hasUnsafePath() {
        return entries.stream()
                .anyMatch(entry -> UNSAFE_SEGMENT.matcher(entry.path()).find());
    }

    Set<String> getGitlinks() {
        return entries.stream().filter(Entry::isGitlink).map(Entry::path).collect(toSet());
    }

    GitIndex retainGitlinks(Set<String> allowedPaths) {
        return new GitIndex(
                entries.stream()
                        .filter(entry -> !entry.isGitlink() || allowedPaths.contains(entry.path()))
                        .toList(),
                idLength,
                isComplete);
    }

    /** Returns a digest of everything but the stat data, which a mere {@code git status} refreshes. */
    String computeDigest() {
        var digest = Ids.digester("SHA-256");
        for (var entry : entries) {
            digest.update(entry.header(), MODE_OFFSET, Integer.BYTES);
            digest.update(entry.header(), STAT_LENGTH, entry.header().length - STAT_LENGTH);
            digest.update(entry.path().getBytes(ISO_8859_1));
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    /** Writes no extension, since one can make git read entries that {@link #parse} did not see. */
    byte[] serialize() {
        boolean isExtended = entries.stream().anyMatch(entry -> entry.header().length > STAT_LENGTH + idLength + 2);
        var output = new ByteArrayOutputStream();
        output.writeBytes(ByteBuffer.allocate(12)
                .putInt(SIGNATURE)
                .putInt(isExtended ? 3 : 2)
                .putInt(entries.size())
                .array());
        for (var entry : entries) {
            int headerLength = entry.header().length;
            int paddedLength = Math.ceilDiv(headerLength + entry.path().length() + 1, 8) * 8;
            output.writeBytes(entry.header());
            output.writeBytes(Arrays.copyOf(entry.path().getBytes(ISO_8859_1), paddedLength - headerLength));
        }
        output.writeBytes(Ids.digester(idLength == 20 ? "SHA-1" : "SHA-256").digest(output.toByteArray()));
        return output.toByteArray();
    }

    private static int readVariableInteger(ByteBuffer input) {
        int value = -1;
        byte next;
        do {
            next = input.get();
            value = ((value + 1) << 7) | (next & 0x7f);
        } while (next < 0);
        return value;
    }

    private static String readString(ByteBuffer input) {
        int start = input.position();
        int length = 0;
        while (input.get() != 0) {
            length++;
        }
        var bytes = new byte[length];
        input.get(start, bytes);
        return new String(bytes, ISO_8859_1);
    }

    private static void checkFormat(boolean condition) {
        if (!condition) {
            throw new IllegalArgumentException();
        }
    }
}
