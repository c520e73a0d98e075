package garage.server.backup;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.files.StagedFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/**
 * Writes a gzipped tar from folders that commands may be changing. It follows no link. A path has one character for
 * each of its bytes, as a {@link Name} does.
 */
final class Packer implements Closeable {
    /** A file up to this size is read in one piece, and so never has to be padded. */
    private static final int CHUNK = 1 << 20;

    /** Each level holds a descriptor and two stack frames. */
    private static final int MAX_DEPTH = 200;

    private final TarArchiveOutputStream tar;
    private final Consumer<String> warnings;
    private final Consumer<String> packed;
    private long files;
    private long bytes;
    private long omittedCount;

    /** @param packed is told the path of each entry, without a folder's final slash */
    Packer(OutputStream out, Consumer<String> packed, Consumer<String> warnings) {
        this.packed = packed;
        this.warnings = warnings;
        tar = new TarArchiveOutputStream(new Gzip(out), ISO_8859_1.name());
        tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
        // This also keeps the milliseconds of a time, by which a delivered file is known to be unchanged.
        tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_POSIX);
    }

    long files() {
        return files;
    }

    /** The number of files and directories that exist and could not be archived. */
    long getOmittedCount() {
        return omittedCount;
    }

    long bytes() {
        return bytes;
    }

    void content(String path, byte[] content) throws IOException {
        begin(path, TarConstants.LF_NORMAL, 0600, Instant.now(), content.length, "");
        tar.write(content);
        tar.closeArchiveEntry();
    }

    void emptyFolder(String path) throws IOException {
        begin(path, TarConstants.LF_DIR, 0755, Instant.now(), 0, "");
        tar.closeArchiveEntry();
    }

    /** All that is wanted beneath a folder, each under this prefix. */
    void tree(Handle folder, String prefix, Predicate<String> wanted) throws IOException {
        tree(folder, prefix, wanted, 0);
    }

    @Override
    public void close() throws IOException {
        tar.close();
    }

    private void tree(Handle folder, String prefix, Predicate<String> wanted, int depth) throws IOException {
        var entries = folder.list();
        for (var entry : entries) {
            add(folder, entry, prefix + entry.name().raw(), wanted, depth);
        }
        if (Layout.isHistory(prefix)) { // A state may have been stored, and named the latest, since the listing.
            var late = new ArrayList<>(folder.list());
            late.removeAll(Set.copyOf(entries));
            for (var entry : late) {
                add(folder, entry, prefix + entry.name().raw(), wanted, depth);
            }
        }
    }

    private void add(Handle folder, Handle.Entry entry, String path, Predicate<String> wanted, int depth)
            throws IOException {
        if (StagedFile.isStaged(entry.name().raw()) || !wanted.test(path)) {
            return;
        }
        try {
            switch (entry.kind()) {
                case FILE -> file(folder, entry.name(), path);
                case FOLDER -> {
                    if (depth == MAX_DEPTH) {
                        throw GarageException.invalid("It lies more than " + MAX_DEPTH + " folders deep");
                    }
                    try (var child = folder.folder(entry.name())) {
                        var stat = child.stat();
                        begin(path, TarConstants.LF_DIR, stat.mode(), stat.modified(), 0, "");
                        tar.closeArchiveEntry();
                        tree(child, path + "/", wanted, depth + 1);
                    }
                }
                case LINK -> {
                    if (!Layout.mayBeLink(path)) {
                        throw new IOException(new Name(path)
                                + " is a link, and a backup follows none. Mount the folder there instead");
                    }
                    begin(
                            path,
                            TarConstants.LF_SYMLINK,
                            0777,
                            Instant.EPOCH,
                            0,
                            folder.linkTarget(entry.name()).raw());
                    tar.closeArchiveEntry();
                }
                case SPECIAL -> {} // A pipe or a socket is nothing without its process.
            }
        } catch (GarageException e) {
            if (e.code().status() >= 500) {
                throw new IOException(new Name(path) + ": " + e.getMessage(), e);
            }
            if (e.code() != NOT_FOUND) {
                omittedCount++;
                warnings.accept("Left out " + new Name(path) + ". "
                        + (e.code() == FORBIDDEN ? "This user may not read it" : e.getMessage()));
            }
        }
    }

    private void file(Handle folder, Name name, String path) throws IOException {
        try (var file = folder.file(name)) {
            var stat = file.stat();
            if (stat.kind() != FileKind.FILE) {
                return;
            }
            byte[] chunk = file.read((int) Math.min(stat.size(), CHUNK));
            long size = chunk.length < CHUNK ? chunk.length : stat.size();
            begin(path, TarConstants.LF_NORMAL, stat.mode(), stat.modified(), size, "");
            tar.write(chunk);
            for (long left = size - chunk.length; left > 0; left -= CHUNK) {
                int count = (int) Math.min(left, CHUNK);
                chunk = file.read(count);
                // The header has promised this many bytes, even if the file has shrunk since.
                tar.write(chunk.length == count ? chunk : Arrays.copyOf(chunk, count));
            }
            tar.closeArchiveEntry();
            if (size > CHUNK && !file.stat().modified().equals(stat.modified())) {
                warnings.accept(
                        new Name(path) + " changed while it was read, so its copy may be part old and part new");
            }
            files++;
            bytes += size;
        }
    }

    private void begin(String path, byte type, int mode, Instant modified, long size, String target)
            throws IOException {
        packed.accept(path);
        var entry = new TarArchiveEntry(type == TarConstants.LF_DIR ? path + "/" : path, type);
        entry.setMode(mode & 0777);
        entry.setLastModifiedTime(FileTime.from(modified));
        entry.setSize(size);
        entry.setLinkName(target);
        tar.putArchiveEntry(entry);
    }
}
