package garage.tasks.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Rules for the names of objects. */
final class ObjectKeys {
    static final int MAX_BYTES = 1024;

    private ObjectKeys() {}

    /** Whether this is a relative path that nothing on the way could resolve to another. A folder marker is not. */
    static boolean isPlain(String path) {
        return path.indexOf('\0') < 0
                && Arrays.stream(path.split("/", -1))
                        .noneMatch(name -> name.isEmpty() || name.equals(".") || name.equals(".."));
    }

    static boolean fits(String key) {
        return key.getBytes(UTF_8).length <= MAX_BYTES;
    }

    static boolean isWithin(String path, String fileOrFolder) {
        return path.equals(fileOrFolder) || path.startsWith(fileOrFolder + "/");
    }
}
