package garage.core.tool;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_32BE;
import static java.nio.charset.StandardCharsets.UTF_32LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CoderResult;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Detects a file's encoding from its first bytes. */
final class TextEncoding {
    /** The number of leading bytes in which git looks for a NUL. */
    static final int HEADER_BYTES = 8000;

    /** The BOM of UTF-32LE starts with that of UTF-16LE, so it comes first. */
    private static final List<Charset> WIDE_CHARSETS = List.of(UTF_32LE, UTF_32BE, UTF_16LE, UTF_16BE);

    private TextEncoding() {}

    /** Returns the charset that a BOM names, else UTF-8. Empty for a binary file, which has a NUL and no such BOM. */
    static Optional<Charset> detectCharset(byte[] bytes) {
        for (var charset : WIDE_CHARSETS) {
            byte[] bom = "\ufeff".getBytes(charset);
            if (bytes.length >= bom.length && Arrays.equals(bytes, 0, bom.length, bom, 0, bom.length)) {
                return Optional.of(charset);
            }
        }
        for (int index = 0; index < Math.min(bytes.length, HEADER_BYTES); index++) {
            if (bytes[index] == 0) {
                return Optional.empty();
            }
        }
        return Optional.of(UTF_8);
    }

    /** Returns whether {@code bytes} decode without error, using constant memory. */
    static boolean isValid(byte[] bytes, Charset charset) {
        var decoder = charset.newDecoder();
        var input = ByteBuffer.wrap(bytes);
        var output = CharBuffer.allocate(4096);
        CoderResult result;
        do {
            result = decoder.decode(input, output.clear(), true);
        } while (result.isOverflow());
        return !result.isError();
    }
}
