package garage.core.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The paths in a repository's index, of version 2 to 4, read when first asked for. A damaged index tracks nothing. */
public final class TrackedPaths {
    private static final int MAX_INDEX_BYTES = 16 << 20;
    private static final int SIGNATURE = 0x44495243;
    private static final int STAT_BYTES = 40;
    private static final int EXTENDED = 0x4000;
    private static final int NAME_LENGTH = 0xfff;

    private final String base;
    private final int limit;
    private final IntFunction<byte[]> index;
    private @Nullable NavigableSet<String> paths;

    private TrackedPaths(String base, int limit, IntFunction<byte[]> index) {
        this.base = base;
        this.limit = limit;
        this.index = index;
    }

    public static TrackedPaths none() {
        return new TrackedPaths("", 2 * MAX_INDEX_BYTES, _ -> new byte[0]);
    }

    /** Those of a repository further in. Each level may read half as much, since all are held at once. */
    public TrackedPaths inner(String innerBase, IntFunction<byte[]> readAtMost) {
        return new TrackedPaths(innerBase, limit / 2, readAtMost);
    }

    /** A folder is included if it is a submodule, or if anything beneath it is. */
    public boolean includes(String path, boolean isFolder) {
        if (paths == null) {
            byte[] bytes = index.apply(limit);
            paths = parse(bytes, 20);
            if (paths.isEmpty()) { // Only the config tells SHA-1 from SHA-256.
                paths = parse(bytes, 32);
            }
        }
        String own = path.substring(base.length());
        String next = isFolder ? paths.ceiling(own + "/") : null;
        return paths.contains(own) || (next != null && next.startsWith(own + "/"));
    }

    private NavigableSet<String> parse(byte[] bytes, int idBytes) {
        var paths = new TreeSet<String>();
        var in = ByteBuffer.wrap(bytes);
        try {
            check(in.getInt() == SIGNATURE);
            boolean sharesPrefixes = in.getInt() == 4;
            String path = "";
            long total = 0;
            for (int left = in.getInt(); left > 0; left--) {
                int start = in.position();
                int flags = in.position(start + STAT_BYTES + idBytes).getShort();
                if ((flags & EXTENDED) != 0) {
                    in.getShort();
                }
                int kept = sharesPrefixes ? path.length() - number(in) : 0;
                path = path.substring(0, kept) + string(in);
                total += path.length();
                check(!path.isEmpty()
                        && Math.min(path.length(), NAME_LENGTH) == (flags & NAME_LENGTH)
                        && total <= limit);
                paths.add(path);
                if (!sharesPrefixes) {
                    in.position(start + Math.ceilDiv(in.position() - start, 8) * 8);
                }
            }
        } catch (BufferUnderflowException | IllegalArgumentException | IndexOutOfBoundsException e) {
            paths.clear();
        }
        return paths;
    }

    private static int number(ByteBuffer in) {
        int value = -1;
        byte next;
        do {
            next = in.get();
            value = ((value + 1) << 7) | (next & 0x7f);
        } while (next < 0);
        return value;
    }

    private static String string(ByteBuffer in) {
        int start = in.position();
        int length = 0;
        while (in.get() != 0) {
            length++;
        }
        var bytes = new byte[length];
        in.get(start, bytes);
        return new String(bytes, ISO_8859_1);
    }

    private static void check(boolean sound) {
        if (!sound) {
            throw new IllegalArgumentException();
        }
    }
}
