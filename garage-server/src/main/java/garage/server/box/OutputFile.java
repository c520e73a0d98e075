package garage.server.box;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.files.Stat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A regular file in the output mount, addressed by the bytes of its path, which need not be UTF-8.
 *
 * @param rawPath relative to {@code mount}, with one char for each byte
 */
record OutputFile(Folder mount, String rawPath) {
    private static final int MAX_DEPTH = 64;

    /** Returns the regular files at any depth, in order of path. Links are not followed. */
    static Map<OutputFile, Stat.Stamp> listAll(Folder mount) {
        var stamps = new LinkedHashMap<OutputFile, Stat.Stamp>();
        try (var root = mount.open()) {
            collectFiles(mount, root, "", 0, stamps);
        }
        return stamps;
    }

    boolean hasUtf8Path() {
        return Text.decode(rawPath.getBytes(ISO_8859_1)).isPresent();
    }

    /** Returns the path as text. If it is not UTF-8, each byte above 127 is percent-encoded. */
    String formatName() {
        return Text.decode(rawPath.getBytes(ISO_8859_1))
                .orElseGet(() -> rawPath.chars()
                        .mapToObj(value -> value < 128 ? Character.toString(value) : "%%%02X".formatted(value))
                        .collect(Collectors.joining()));
    }

    Handle openFile() {
        String[] names = rawPath.split("/", -1);
        var handle = mount.open();
        for (int index = 0; index < names.length; index++) {
            try (var parent = handle) {
                var name = new Name(names[index]);
                handle = index < names.length - 1 ? parent.folder(name) : parent.file(name);
            }
        }
        if (handle.stat().kind() != FileKind.FILE) {
            handle.close();
            throw new GarageException(NOT_FOUND, formatName() + " is no longer a regular file");
        }
        return handle;
    }

    private static void collectFiles(
            Folder mount, Handle directory, String base, int depth, Map<OutputFile, Stat.Stamp> stamps) {
        for (var entry : directory.list()) {
            String rawPath = base + entry.name().raw();
            if (entry.kind() == FileKind.FILE) {
                directory
                        .stat(entry.name())
                        .ifPresent(stat -> stamps.put(new OutputFile(mount, rawPath), stat.stamp()));
            } else if (entry.kind() == FileKind.FOLDER && depth < MAX_DEPTH) {
                try (var child = directory.folder(entry.name())) {
                    collectFiles(mount, child, rawPath + "/", depth + 1, stamps);
                } catch (GarageException e) {
                    if (e.code() != NOT_FOUND && e.code() != FORBIDDEN) {
                        throw e;
                    }
                }
            }
        }
    }
}
