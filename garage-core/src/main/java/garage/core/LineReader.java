package garage.core;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Splits a peer's bytes at each LF or CRLF, and holds no more than one line of a bounded size. Not thread-safe. */
public final class LineReader {

    public static final class TooLong extends IOException {
        public TooLong(long maxBytes) {
            super("it sent a message of more than " + (maxBytes >> 20) + " MiB");
        }
    }

    private final InputStream in;
    private final int maxBytes;
    private final byte[] buffer = new byte[16 * 1024];
    private int position;
    private int end;
    private boolean skipping;

    public LineReader(InputStream in, int maxBytes) {
        this.in = in;
        this.maxBytes = maxBytes;
    }

    /** Without its ending, and null at the end of the stream. After one that is too long comes the line that follows it. */
    public byte @Nullable [] next() throws IOException {
        Threads.giveWay();
        var line = new ByteArrayOutputStream();
        while (position < end || fill()) {
            int start = position;
            while (position < end && buffer[position] != '\n') {
                position++;
            }
            line.write(buffer, start, skipping ? 0 : position - start);
            if (line.size() > maxBytes) {
                skipping = true;
                throw new TooLong(maxBytes);
            }
            if (position < end) {
                position++;
                if (!skipping) {
                    byte[] bytes = line.toByteArray();
                    return bytes.length > 0 && bytes[bytes.length - 1] == '\r'
                            ? Arrays.copyOf(bytes, bytes.length - 1)
                            : bytes;
                }
                skipping = false;
            }
        }
        return line.size() == 0 ? null : line.toByteArray();
    }

    private boolean fill() throws IOException {
        position = 0;
        end = in.read(buffer);
        return end >= 0;
    }
}
