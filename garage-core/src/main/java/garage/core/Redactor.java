package garage.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.Base64;
import java.util.NavigableSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.Stream;

/**
 * Replaces known secrets with {@link Secret#MASK} in text and in byte streams. The time is linear in the input, whatever
 * the secrets. Thread-safe.
 */
public final class Redactor {
    /** A longer secret is matched in pieces of this many bytes, so that most of it is masked in truncated text too. */
    private static final int MAX_PATTERN_BYTES = 32;

    /** Shorter values, such as the placeholder key {@code none}, occur in ordinary text. */
    private static final int MIN_LENGTH = 8;

    /** The minimum for a value that has a digit or a symbol, and so is not a word. */
    private static final int MIN_NON_WORD_LENGTH = 6;

    private final boolean masksShortValues;
    private final Set<String> added = ConcurrentHashMap.newKeySet();

    /** UTF-8, with one character for each byte. */
    private final NavigableSet<String> patterns = new ConcurrentSkipListSet<>();

    private final AtomicIntegerArray firstBytes = new AtomicIntegerArray(256);

    /** Masks values of any length. For an error message, where a wrongly masked word does no harm. */
    public Redactor() {
        this(true);
    }

    private Redactor(boolean masksShortValues) {
        this.masksShortValues = masksShortValues;
    }

    /** Ignores values that are too short to tell from ordinary text. */
    public static Redactor withMinimumLength() {
        return new Redactor(false);
    }

    public Redactor add(Secret secret) {
        return add(secret.reveal());
    }

    /** Also covers each line of {@code secret}, and its URL, JSON and base64 encodings. */
    public synchronized Redactor add(String secret) {
        if (secret.isBlank() || !(masksShortValues || isLongEnough(secret.strip())) || !added.add(secret)) {
            return this;
        }
        String json = Json.text(secret);
        String base64 = Base64.getEncoder().withoutPadding().encodeToString(secret.getBytes(UTF_8));
        Stream.of(secret.strip(), URLEncoder.encode(secret, UTF_8), json.substring(1, json.length() - 1))
                .forEach(this::addPatterns);
        // The last base64 character also encodes the byte after the secret, such as the line break of echo.
        Stream.concat(secret.lines().map(String::strip), Stream.of(base64, base64.substring(0, base64.length() - 1)))
                .filter(form -> form.length() >= MIN_LENGTH)
                .forEach(this::addPatterns);
        return this;
    }

    public boolean isEmpty() {
        return patterns.isEmpty();
    }

    public String scrub(String text) {
        if (isEmpty()) {
            return text;
        }
        var stream = openStream();
        byte[] masked = stream.process(text.getBytes(UTF_8), true);
        return stream.matched ? new String(masked, UTF_8) : text;
    }

    /** For a caller's message, whose encoded data must arrive whole. Only secrets in plain text are masked. */
    public String scrubPlaintext(String text) {
        var plaintexts = new Redactor();
        added.stream().map(String::strip).forEach(plaintexts::addPatterns);
        return plaintexts.scrub(text);
    }

    /** For UTF-8 text. */
    public byte[] scrub(byte[] bytes) {
        return isEmpty() ? bytes : openStream().process(bytes, true);
    }

    public StreamMasker openStream() {
        return new StreamMasker();
    }

    /** Masks one stream that arrives in chunks, which may split a secret. Thread-safe. */
    public final class StreamMasker {
        private String pending = "";

        /** The index in {@code pending} at which the last match ends, or -1. Adjacent matches share one mask. */
        private int maskEnd = -1;

        private boolean matched;

        private StreamMasker() {}

        /** Returns the masked bytes, except for a suffix that may be the start of a secret. */
        public byte[] mask(byte[] chunk) {
            return isEmpty() ? chunk : process(chunk, false);
        }

        /** Returns the suffix that {@link #mask} has held back. */
        public byte[] flush() {
            return process(new byte[0], true);
        }

        private synchronized byte[] process(byte[] chunk, boolean last) {
            String input = pending + new String(chunk, ISO_8859_1);
            var output = new StringBuilder(input.length());
            int index = 0;
            for (; index < input.length(); index++) {
                if (firstBytes.get(input.charAt(index)) != 0) {
                    String window = input.substring(index, Math.min(input.length(), index + MAX_PATTERN_BYTES));
                    if (!last && window.length() < MAX_PATTERN_BYTES && isProperPrefix(window)) {
                        break;
                    }
                    int matchLength = findLongestMatch(window);
                    if (matchLength > 0) {
                        output.append(index > maskEnd ? Secret.MASK : "");
                        maskEnd = Math.max(maskEnd, index + matchLength);
                        matched = true;
                    }
                }
                if (index >= maskEnd) {
                    output.append(input.charAt(index));
                }
            }
            pending = input.substring(index);
            maskEnd = Math.max(-1, maskEnd - index);
            return output.toString().getBytes(ISO_8859_1);
        }
    }

    private static boolean isLongEnough(String secret) {
        return secret.length() >= (secret.chars().allMatch(Character::isLetter) ? MIN_LENGTH : MIN_NON_WORD_LENGTH);
    }

    private void addPatterns(String form) {
        String bytes = new String(form.getBytes(UTF_8), ISO_8859_1);
        for (int offset = 0; offset < bytes.length(); offset += MAX_PATTERN_BYTES) {
            int end = Math.min(bytes.length(), offset + MAX_PATTERN_BYTES);
            String pattern = bytes.substring(Math.max(0, end - MAX_PATTERN_BYTES), end);
            if (!pattern.isBlank()) {
                firstBytes.set(pattern.charAt(0), 1);
                patterns.add(pattern);
            }
        }
    }

    private boolean isProperPrefix(String window) {
        String next = patterns.higher(window);
        return next != null && next.startsWith(window);
    }

    /** Returns the length of the longest pattern that {@code window} starts with, or 0. */
    private int findLongestMatch(String window) {
        String prefix = window;
        for (String candidate; (candidate = patterns.floor(prefix)) != null; ) {
            if (prefix.startsWith(candidate)) {
                return candidate.length();
            }
            int commonLength = 0;
            while (prefix.charAt(commonLength) == candidate.charAt(commonLength)) {
                commonLength++;
            }
            prefix = prefix.substring(0, commonLength);
        }
        return 0;
    }
}
