package garage.server.backup;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.jspecify.annotations.Nullable;

/**
 * Writes an archive's entries beneath a folder. Each is reached one name at a time through open folders, and nothing
 * is replaced, so neither {@code ..} nor a link from an earlier entry can lead out.
 */
final class Unpacker implements AutoCloseable {
    private static final int CHUNK = 256 << 10;
    private static final byte[] ZEROS = new byte[CHUNK];
    private static final int MAX_DEPTH = 256;

    /** @param entry gives the folder its mode and time when it is left, since that mode may forbid writing */
    private record Open(Name name, Handle handle, @Nullable TarArchiveEntry entry) {}

    private final Handle top;
    private final List<Open> trail = new ArrayList<>();
    private final byte[] buffer = new byte[CHUNK];

    Unpacker(Folder target) {
        top = target.open();
    }

    void add(TarArchiveEntry entry, InputStream content) throws IOException {
        String path = entry.getName().replaceFirst("/\\z", "");
        var names = Stream.of(path.split("/", -1)).map(Name::new).toList();
        if (names.size() > MAX_DEPTH
                || Layout.isLeftOut(path)
                || !names.stream().allMatch(Unpacker::isPlain)) {
            throw refusal(path, "has a path that no backup has");
        }
        try {
            var folder = enter(names.subList(0, names.size() - 1));
            var name = names.getLast();
            switch (entry.getLinkFlag()) {
                case TarConstants.LF_DIR -> {
                    folder.makeFolder(name);
                    trail.add(new Open(name, folder.folder(name), entry));
                }
                case TarConstants.LF_NORMAL -> write(folder, name, entry, content);
                case TarConstants.LF_SYMLINK -> {
                    if (!Layout.mayBeLink(path)) {
                        throw GarageException.invalid("it must not be a link");
                    }
                    folder.makeLink(name, new Name(entry.getLinkName()));
                }
                default -> throw GarageException.invalid("it is not a file, a folder or a symbolic link");
            }
        } catch (GarageException e) {
            throw e.code().status() < 500 ? refusal(path, "is refused: " + e.getMessage()) : e;
        }
    }

    /** Returns once everything is on disk. */
    void finish() {
        enter(List.of());
        top.syncFileSystem();
    }

    @Override
    public void close() {
        trail.forEach(open -> open.handle().close());
        top.close();
    }

    private Handle enter(List<Name> folders) {
        int shared = 0;
        while (shared < Math.min(trail.size(), folders.size())
                && trail.get(shared).name().equals(folders.get(shared))) {
            shared++;
        }
        while (trail.size() > shared) {
            leave(trail.removeLast());
        }
        for (var name : folders.subList(shared, folders.size())) {
            here().makeFolder(name);
            trail.add(new Open(name, here().folder(name), null));
        }
        return here();
    }

    private Handle here() {
        return trail.isEmpty() ? top : trail.getLast().handle();
    }

    private static void leave(Open open) {
        try (var folder = open.handle()) {
            if (open.entry() != null) {
                try (var itself = folder.file(new Name("."))) {
                    takeAfter(itself, open.entry());
                }
            }
        }
    }

    /** A long run of zeros becomes a hole, so that a sparse file takes no more room than it did. */
    private void write(Handle folder, Name name, TarArchiveEntry entry, InputStream content) throws IOException {
        try (var file = folder.create(name)) {
            long at = 0;
            for (int count; (count = content.readNBytes(buffer, 0, CHUNK)) > 0; at += count) {
                if (count < CHUNK || at + count == entry.getSize() || !Arrays.equals(buffer, ZEROS)) {
                    file.write(buffer, count, at);
                }
            }
            takeAfter(file, entry);
        }
    }

    private static void takeAfter(Handle file, TarArchiveEntry entry) {
        file.takeAfter(entry.getMode(), entry.getLastModifiedTime().toInstant());
    }

    private static boolean isPlain(Name name) {
        String raw = name.raw();
        return !raw.isEmpty()
                && !raw.equals(".")
                && !raw.equals("..")
                && raw.chars().allMatch(c -> c > 0 && c < 256);
    }

    private static GarageException refusal(String path, String problem) {
        return GarageException.invalid(
                "The archive's entry " + Json.text(Text.head(new Name(path).toString(), 200)) + " " + problem);
    }
}
