package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Cuts text without leaving half a character, which providers refuse. */
public final class Text {
    private Text() {}

    /** At most {@code limit} characters from the start, with an ellipsis if any were dropped. */
    public static String head(String text, int limit) {
        return text.length() <= limit ? text : text.substring(0, boundary(text, limit)) + "…";
    }

    /** At most {@code limit} characters from the end, with an ellipsis if any were dropped. */
    public static String tail(String text, int limit) {
        return text.length() <= limit ? text : "…" + text.substring(boundary(text, text.length() - limit + 1));
    }

    /** About {@code limit} characters from both ends, saying how many were dropped between. */
    public static String ends(String text, int limit) {
        if (text.length() <= limit) {
            return text;
        }
        int cut = boundary(text, limit / 2);
        int resume = boundary(text, text.length() - limit / 2);
        return text.substring(0, cut) + "\n[… " + (resume - cut) + " characters left out …]\n" + text.substring(resume);
    }

    /** A field's text without the space around it. Refuses it if it is blank or too long. */
    public static String required(String field, String text, int limit) {
        if (text.isBlank() || text.strip().length() > limit) {
            throw GarageException.invalid("`" + field + "` must have 1 to " + limit + " characters");
        }
        return text.strip();
    }

    /** The same, but one that is absent or blank is null. */
    public static @Nullable String optional(String field, @Nullable String text, int limit) {
        return text == null || text.isBlank() ? null : required(field, text, limit);
    }

    public static String oneLine(String text) {
        return text.replaceAll("(?U)\\s+", " ").strip();
    }

    /** Replaces lone surrogates, which JSON escapes can carry and UTF-8 cannot. */
    public static String wellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                return new String(text.getBytes(UTF_8), UTF_8);
            }
        }
        return text;
    }

    /** Empty unless the bytes are UTF-8. */
    public static Optional<String> decode(byte[] bytes) {
        try {
            return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
        } catch (CharacterCodingException e) {
            return Optional.empty();
        }
    }

    /** Escaped, to stand as one segment of a URL's path or one value of its query. */
    public static String urlWord(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** Quoted, so that a shell reads it as one word of plain text. */
    public static String shellWord(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }

    public static String resource(Class<?> owner, String name) {
        try (var in = requireNonNull(owner.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int boundary(String text, int index) {
        return index > 0 && index < text.length() && Character.isLowSurrogate(text.charAt(index)) ? index - 1 : index;
    }
}
