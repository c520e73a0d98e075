package garage.core.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Keeps the start and the end of a stream of any length. */
final class OutputBuffer {
    static final int HEAD = 48 * 1024;
    static final int TAIL = 16 * 1024;

    private byte[] kept = new byte[0];
    private int length;
    private long total;

    synchronized void append(byte[] bytes, int count) {
        total += count;
        if (length + count > kept.length) {
            kept = Arrays.copyOf(kept, Math.max(length + count, Math.min(2 * kept.length, HEAD + TAIL)));
        }
        System.arraycopy(bytes, 0, kept, length, count);
        length += count;
        if (length > HEAD + TAIL) {
            System.arraycopy(kept, length - TAIL, kept, HEAD, TAIL);
            length = HEAD + TAIL;
        }
    }

    /** The text so far, which is then forgotten. */
    synchronized String take() {
        String text = text();
        length = 0;
        total = 0;
        return text;
    }

    /** Bytes that are not UTF-8, a character split by the cut among them, become U+FFFD. */
    synchronized String text() {
        if (total == length) {
            return new String(kept, 0, length, UTF_8);
        }
        return new String(kept, 0, HEAD, UTF_8) + "\n[… " + (total - length) + " bytes left out …]\n"
                + new String(kept, HEAD, TAIL, UTF_8);
    }
}
