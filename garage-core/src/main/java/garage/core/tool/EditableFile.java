package garage.core.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import java.nio.charset.Charset;

/**
 * A file's content in the form that the editing tools work on, and the means to restore its encoding. UTF-16 and UTF-32
 * are transcoded to UTF-8, and lines that all end in a bare CR end in LF. Any other file keeps its bytes.
 *
 * @param raw in the form of {@link FileText}
 * @param charset the encoding on disk
 * @param hasCrEndings whether every line ends in a bare CR on disk
 */
record EditableFile(String raw, Kind kind, Charset charset, boolean hasCrEndings) {
    static final EditableFile EMPTY = new EditableFile("", Kind.UNICODE, UTF_8, false);

    enum Kind {
        UNICODE,
        /** Text that is not UTF-8, such as Latin-1 or Shift JIS. The bytes do not identify the encoding. */
        UNKNOWN_ENCODING,
        BINARY
    }

    static EditableFile from(byte[] bytes) {
        var charset = TextEncoding.detectCharset(bytes).orElse(null);
        boolean isUnicode = charset != null && TextEncoding.isValid(bytes, charset);
        if (charset == null || (!isUnicode && !charset.equals(UTF_8))) {
            return new EditableFile(new String(bytes, ISO_8859_1), Kind.BINARY, UTF_8, false);
        }
        String raw = charset.equals(UTF_8) ? new String(bytes, ISO_8859_1) : transcodeToUtf8(bytes, charset);
        boolean hasCrEndings = FileText.hasCrEndings(raw);
        return new EditableFile(
                hasCrEndings ? raw.replace('\r', '\n') : raw,
                isUnicode ? Kind.UNICODE : Kind.UNKNOWN_ENCODING,
                charset,
                hasCrEndings);
    }

    /** The JDK's UTF-32 decoders drop the BOM, and its UTF-16LE and UTF-16BE decoders keep it. */
    private static String transcodeToUtf8(byte[] bytes, Charset charset) {
        return (charset.name().startsWith("UTF-32") ? FileText.BOM : "") + FileText.raw(new String(bytes, charset));
    }

    /** Throws unless {@code insertedText} can be written to this file without mixing two encodings. */
    void checkEncodable(String path, String insertedText) {
        if (kind == Kind.BINARY) {
            throw GarageException.invalid("Nothing was changed: " + path
                    + " is binary, malformed UTF-16, or UTF-16 without a BOM. Change or delete it with a command.");
        }
        if (kind == Kind.UNKNOWN_ENCODING && insertedText.chars().anyMatch(character -> character > 0x7f)) {
            throw GarageException.invalid("Nothing was changed: " + path
                    + " is not UTF-8 and its encoding is unknown, so the new text must be ASCII."
                    + " For other characters use a command that names the encoding, such as iconv.");
        }
    }

    EditableFile withRaw(String newRaw) {
        return new EditableFile(newRaw, kind, charset, hasCrEndings);
    }

    byte[] toBytes() {
        byte[] bytes = FileText.bytes(hasCrEndings ? raw.replace('\n', '\r') : raw);
        return charset.equals(UTF_8) ? bytes : new String(bytes, UTF_8).getBytes(charset);
    }
}
