package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What git holds in place of a large file. Its components are named as the batch API names them. */
record LfsPointer(String oid, long size) {
    static final int MAX_BYTES = 1024;

    private static final Pattern VERSION =
            Pattern.compile("\\s*version https://(?:git-lfs|hawser)\\.github\\.com/spec/v1\\r?\\n");
    private static final Pattern FIELDS = Pattern.compile("oid sha256:([0-9a-f]{64})\\r?\\nsize (\\d{1,18})\\s*");

    /** Null for ordinary content, which was committed without LFS. */
    static @Nullable LfsPointer parse(byte[] blob, String path) {
        String text = new String(blob, ISO_8859_1);
        var version = VERSION.matcher(text);
        if (!version.lookingAt()) {
            return null;
        }
        var fields = FIELDS.matcher(text.substring(version.end()));
        if (!fields.matches()) {
            throw Failures.of("the LFS pointer " + path + " is malformed, or uses an extension");
        }
        return new LfsPointer(fields.group(1), Long.parseLong(fields.group(2)));
    }
}
