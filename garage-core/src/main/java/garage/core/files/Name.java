package garage.core.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/** One name in a folder. Linux names are bytes, and need not be UTF-8; each char of {@code raw} is one byte. */
public record Name(String raw) implements Comparable<Name> {
    static final Name SELF = new Name(".");

    public static Name of(String text) {
        return new Name(new String(text.getBytes(UTF_8), ISO_8859_1));
    }

    @Override
    public int compareTo(Name other) {
        return raw.compareTo(other.raw);
    }

    @Override
    public String toString() {
        return new String(raw.getBytes(ISO_8859_1), UTF_8);
    }
}
