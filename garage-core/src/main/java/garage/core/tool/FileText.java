package garage.core.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;

/**
 * A file's bytes as a string with one char for each, so that an edit leaves every other byte as it was, whatever the
 * file's encoding.
 */
final class FileText {
    static final String BOM = raw("\ufeff");

    private FileText() {}

    static byte[] bytes(String raw) {
        return raw.getBytes(ISO_8859_1);
    }

    /** The UTF-8 bytes of text that the model wrote. */
    static String raw(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    /** The line ending in use at this position: that of its own line, or of the one before if it has none. */
    static String lineEndingAt(String raw, int position) {
        int end = raw.indexOf('\n', position);
        return raw.startsWith("\r\n", (end < 0 ? raw.lastIndexOf('\n') : end) - 1) ? "\r\n" : "\n";
    }

    /** Decodes UTF-8 without its BOM, for display and not for writing back. */
    static String decode(byte[] bytes) {
        return decode(bytes, UTF_8);
    }

    static String decode(byte[] bytes, Charset charset) {
        String text = new String(bytes, charset);
        return text.startsWith("\ufeff") ? text.substring(1) : text;
    }

    /** Returns whether {@code text} has line endings, and all of them are a bare CR. */
    static boolean hasCrEndings(String text) {
        return text.indexOf('\n') < 0 && text.indexOf('\r') >= 0;
    }
}
