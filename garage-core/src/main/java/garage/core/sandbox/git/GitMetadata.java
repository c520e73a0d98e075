package garage.core.sandbox.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Name;
import garage.core.files.Stat;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The refs of a git directory, and the files that record a merge or a stash, as one map from name to content. None of
 * them can name a command. The directory may be hostile.
 */
final class GitMetadata {
    static final String HEAD = "HEAD";

    private static final int MAX_FILE_BYTES = 64 << 20;
    private static final int MAX_REF_BYTES = 4096;
    private static final int MAX_REF_COUNT = 500_000;
    private static final String PACKED_REFS = "packed-refs";
    private static final List<String> STATE_FILES = List.of(
            "ORIG_HEAD",
            "FETCH_HEAD",
            "MERGE_HEAD",
            "MERGE_MODE",
            "MERGE_MSG",
            "SQUASH_MSG",
            "CHERRY_PICK_HEAD",
            "REVERT_HEAD",
            "REBASE_HEAD",
            "logs/HEAD",
            "logs/refs/stash",
            "shallow");
    private static final Pattern OBJECT_ID = Pattern.compile("[0-9a-f]{40}|[0-9a-f]{64}");
    /** The rules of git-check-ref-format(1), and the refs that belong to one worktree or that replace objects. */
    private static final Pattern EXCLUDED_REF =
            Pattern.compile("[\\x00-\\x20\\x7f~^:?*\\[\\\\\\ufffd]|\\.\\.|/\\.|//|@\\{|\\.lock(/|$)|[/.]$"
                    + "|^refs/(replace|bisect|worktree|rewritten)/");

    private final Folder gitDirectory;
    private final Folder commonDirectory;
    private Map<String, String> packedRefs = Map.of();
    private Stat.@Nullable Stamp packedRefsStamp;

    /** @param commonDirectory differs from {@code gitDirectory} in a linked worktree */
    GitMetadata(Folder gitDirectory, Folder commonDirectory) {
        this.gitDirectory = gitDirectory;
        this.commonDirectory = commonDirectory;
    }

    static boolean isObjectId(String value) {
        return OBJECT_ID.matcher(value).matches();
    }

    static boolean isRef(String name) {
        return name.equals(HEAD) || name.startsWith("refs/");
    }

    /** Omits malformed refs. */
    Map<String, String> readAll() {
        var values = new HashMap<String, String>();
        // Loose refs first: `git pack-refs` removes one only after it has written the packed file.
        commonDirectory.walk("refs", (path, stat) -> {
            if (stat.kind() == FileKind.FILE && isRefName("refs/" + path)) {
                values.compute("refs/" + path, (name, _) -> readLooseValue(name));
            }
            if (values.size() > MAX_REF_COUNT) {
                throw GarageException.invalid("The repository has more than " + MAX_REF_COUNT + " refs");
            }
        });
        readPackedRefs().forEach(values::putIfAbsent);
        values.compute(HEAD, (name, _) -> readLooseValue(name));
        STATE_FILES.forEach(file -> values.compute(file, (name, _) -> readLooseValue(name)));
        return values;
    }

    /** Fills a git directory that has no refs yet. */
    void writeAll(Map<String, String> values) {
        var packed = new StringBuilder();
        values.forEach((name, value) -> {
            if (name.startsWith("refs/") && isObjectId(value)) {
                packed.append(value).append(' ').append(name).append('\n');
            } else {
                writeLooseValue(name, value);
            }
        });
        commonDirectory.write(PACKED_REFS, packed.toString().getBytes(UTF_8), null);
    }

    /**
     * Sets {@code name} to {@code value}, or deletes it if that is null. Returns false if git holds its lock, or if it
     * no longer has the value {@code expected}.
     */
    boolean compareAndSet(String name, @Nullable String expected, @Nullable String value) {
        var directory = getDirectory(name);
        boolean isUpdated = runLocked(directory, name, () -> {
            String loose = readLooseValue(name);
            if (!Objects.equals(loose != null ? loose : readPackedRefs().get(name), expected)) {
                return false;
            }
            if (value != null) {
                writeLooseValue(name, value);
                return true;
            }
            if (readPackedRefs().containsKey(name) && !removePackedRef(name)) {
                return false;
            }
            directory.delete(name);
            directory.delete("logs/" + name);
            return true;
        });
        if (value == null) {
            removeEmptyParents(name);
        }
        return isUpdated;
    }

    /** Runs {@code action} while holding git's own lock file for {@code name}. Returns false if that exists already. */
    static boolean runLocked(Folder directory, String name, BooleanSupplier action) {
        try (var lock = directory.stage(".")) {
            if (lock.commitIfAbsent(name + ".lock").isEmpty()) {
                return false;
            }
        }
        try {
            return action.getAsBoolean();
        } finally {
            directory.delete(name + ".lock");
        }
    }

    /** Returns null unless {@code name} is a regular file. */
    static byte @Nullable [] readFile(Folder directory, String name, int maxBytes) {
        var stat = directory.stat(name).orElse(null);
        if (stat == null || stat.kind() != FileKind.FILE) {
            return null;
        }
        if (stat.size() > maxBytes) {
            throw GarageException.invalid("The git file " + name + " has more than " + maxBytes + " bytes");
        }
        return directory.read(name, maxBytes);
    }

    private @Nullable String readLooseValue(String name) {
        byte[] content = readFile(getDirectory(name), name, isRef(name) ? MAX_REF_BYTES : MAX_FILE_BYTES);
        if (content == null || !isRef(name)) {
            return content == null ? null : new String(content, ISO_8859_1);
        }
        String value = new String(content, UTF_8).strip();
        return isObjectId(value) || (value.startsWith("ref: ") && isRefName(value.substring(5))) ? value : null;
    }

    private void writeLooseValue(String name, String value) {
        getDirectory(name).write(name, isRef(name) ? (value + "\n").getBytes(UTF_8) : value.getBytes(ISO_8859_1), null);
    }

    private Map<String, String> readPackedRefs() {
        var stamp = commonDirectory.stat(PACKED_REFS).map(Stat::stamp).orElse(null);
        if (!Objects.equals(stamp, packedRefsStamp)) {
            var refs = new HashMap<String, String>();
            byte[] content = readFile(commonDirectory, PACKED_REFS, MAX_FILE_BYTES);
            (content == null ? "" : new String(content, UTF_8))
                    .lines()
                    .map(line -> line.split(" ", 2))
                    .filter(fields -> fields.length == 2 && isObjectId(fields[0]) && isRefName(fields[1]))
                    .forEach(fields -> refs.put(fields[1], fields[0]));
            packedRefs = refs;
            packedRefsStamp = stamp;
        }
        return packedRefs;
    }

    private boolean removePackedRef(String name) {
        return runLocked(commonDirectory, PACKED_REFS, () -> {
            // A line that starts with ^ holds the commit of the tag above it.
            String remaining = new String(commonDirectory.read(PACKED_REFS, MAX_FILE_BYTES), ISO_8859_1)
                    .replaceFirst(
                            "(?md)^[0-9a-f]+ " + Pattern.quote(Name.of(name).raw()) + "\n(\\^[0-9a-f]+\n)?", "");
            commonDirectory.write(PACKED_REFS, remaining.getBytes(ISO_8859_1), null);
            return true;
        });
    }

    /** An empty {@code refs/heads/topic/} would be in the way of a branch named {@code topic}. */
    private void removeEmptyParents(String name) {
        var segments = List.of(name.split("/", -1));
        for (int index = segments.size() - 2; index >= 2; index--) {
            try (var parent = commonDirectory.openFolder(String.join("/", segments.subList(0, index)))) {
                parent.removeIfEmpty(Name.of(segments.get(index)));
            }
        }
    }

    private Folder getDirectory(String name) {
        return name.contains("refs/") || name.equals("shallow") ? commonDirectory : gitDirectory;
    }

    private static boolean isRefName(String name) {
        return name.startsWith("refs/") && !EXCLUDED_REF.matcher(name).find();
    }
}
