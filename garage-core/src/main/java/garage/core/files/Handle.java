package garage.core.files;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.STORAGE_FULL;
import static garage.core.ErrorCode.UNAVAILABLE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.GarageException;
import garage.core.Text;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An open file or folder. It stays the same one whatever happens to its path, and nothing here follows a link, so
 * there is no gap between checking a name and using it.
 */
public final class Handle implements AutoCloseable {
    private static final boolean ARM_FLAGS = System.getProperty("os.arch", "").matches("aarch64|ppc64.*");
    private static final int O_DIRECTORY = ARM_FLAGS ? 040000 : 0200000;
    private static final int O_NOFOLLOW = ARM_FLAGS ? 0100000 : 0400000;
    private static final int O_CREATE_NEW = 0301;
    private static final int O_NONBLOCK = 04000;
    private static final int O_CLOEXEC = 02000000;
    private static final int O_PATH = 010000000;
    private static final int AT_FDCWD = -100;
    private static final int AT_REMOVEDIR = 0x200;
    private static final int AT_SYMLINK_NOFOLLOW = 0x100;
    private static final int AT_EMPTY_PATH = 0x1000;
    private static final int STATX_BASIC_STATS = 0x7ff;
    private static final int RENAME_NOREPLACE = 1;
    private static final int SYNC_FILE_RANGE_WRITE = 2;
    private static final int ENOENT = 2;
    private static final int EEXIST = 17;
    private static final int EXDEV = 18;
    private static final int ENOTDIR = 20;
    private static final int EINVAL = 22;
    private static final int ENOTEMPTY = 39;

    public record Entry(Name name, FileKind kind) {}

    private final int descriptor;
    private final Name label;

    private Handle(int descriptor, Name label) {
        this.descriptor = descriptor;
        this.label = label;
    }

    static Handle root() {
        return new Handle(AT_FDCWD, Name.SELF).open(new Name("/"), O_PATH);
    }

    /** A path to this very file, for the JDK's own calls. Valid until closed. */
    public Path path() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    public Handle folder(Name name) {
        return open(name, O_PATH | O_DIRECTORY);
    }

    /** Null if the name is absent, a link or anything else but a folder. */
    public @Nullable Handle folderOrNull(Name name) {
        int result = call(Libc.OPENAT, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC, 0);
        return result == -ENOENT || result == -ENOTDIR ? null : new Handle(checked(result, name), name);
    }

    /** Opens a name for reading, whatever kind of file it is. */
    public Handle file(Name name) {
        return open(name, O_NONBLOCK);
    }

    /** Makes a file and opens it for writing. Refuses a name that is taken. */
    public Handle create(Name name) {
        return open(name, O_CREATE_NEW);
    }

    public Stat stat() {
        return stat(new Name("")).orElseThrow();
    }

    public Optional<Stat> stat(Name name) {
        try (var arena = Arena.ofConfined()) {
            var statx = arena.allocate(256, 8);
            int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
            int result =
                    Libc.STATX.call(arena, descriptor, address(arena, name), flags, STATX_BASIC_STATS, statx.address());
            if (result == -ENOENT) {
                return Optional.empty();
            }
            checked(result, name);
            int mode = Short.toUnsignedInt(statx.get(JAVA_SHORT, 28));
            return Optional.of(new Stat(
                    FileKind.of(mode >> 12),
                    statx.get(JAVA_LONG, 40),
                    Instant.ofEpochMilli(statx.get(JAVA_LONG, 112) * 1000 + statx.get(JAVA_INT, 120) / 1_000_000),
                    mode & 07777,
                    statx.get(JAVA_INT, 20),
                    statx.get(JAVA_INT, 24),
                    new Stat.Stamp(
                            statx.get(JAVA_LONG, 40), nanos(statx, 112), nanos(statx, 96), statx.get(JAVA_LONG, 32))));
        }
    }

    /** The next {@code count} bytes of a file, or as many as it has left. */
    public byte[] read(int count) {
        try (var arena = Arena.ofConfined()) {
            var buffer = arena.allocate(count);
            int filled = 0;
            int got = 1;
            while (filled < count && got > 0) {
                got = checked(Libc.READ.call(arena, descriptor, buffer.address() + filled, count - filled), label);
                filled += got;
            }
            return buffer.asSlice(0, filled).toArray(JAVA_BYTE);
        }
    }

    /** Writes the first {@code count} of these bytes at a place in the file. */
    public void write(byte[] bytes, int count, long at) {
        try (var arena = Arena.ofConfined()) {
            var buffer = arena.allocateFrom(JAVA_BYTE, MemorySegment.ofArray(bytes), JAVA_BYTE, 0, count);
            for (int done = 0; done < count; ) {
                done += checked(
                        Libc.PWRITE.call(arena, descriptor, buffer.address() + done, count - done, at + done), label);
            }
        }
    }

    /** A folder's entries, by name. */
    public List<Entry> list() {
        var entries = new ArrayList<Entry>();
        forEachEntry(entries::add);
        entries.sort(Comparator.comparing(Entry::name));
        return entries;
    }

    /** Visits a directory's entries in the file system's order, without holding them all in memory. */
    public void forEachEntry(Consumer<Entry> visitor) {
        try (var reading = open(Name.SELF, O_DIRECTORY);
                var arena = Arena.ofConfined()) {
            var buffer = arena.allocate(16_384, 8);
            int length;
            while ((length = checked(
                            Libc.GETDENTS64.call(arena, reading.descriptor, buffer.address(), buffer.byteSize()),
                            label))
                    > 0) {
                for (int at = 0; at < length; at += buffer.get(JAVA_SHORT, at + 16L)) {
                    var name = new Name(buffer.getString(at + 19L, ISO_8859_1));
                    int type = buffer.get(JAVA_BYTE, at + 18L);
                    if (!name.raw().equals(".") && !name.raw().equals("..")) {
                        // Some file systems leave the type out of a listing.
                        visitor.accept(new Entry(
                                name,
                                type != 0
                                        ? FileKind.of(type)
                                        : stat(name).map(Stat::kind).orElse(FileKind.SPECIAL)));
                    }
                }
            }
        }
    }

    /** The bytes allocated to an entry, divided by a file's hard link count. Returns 0 if it does not exist. */
    long getAllocatedBytesPerLink(Name name) {
        try (var arena = Arena.ofConfined()) {
            var statx = arena.allocate(256, 8);
            int result = Libc.STATX.call(
                    arena, descriptor, address(arena, name), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, statx.address());
            if (result < 0) {
                return 0;
            }
            boolean isDirectory = FileKind.of(Short.toUnsignedInt(statx.get(JAVA_SHORT, 28)) >> 12) == FileKind.FOLDER;
            return statx.get(JAVA_LONG, 48) * 512 / (isDirectory ? 1 : Math.max(1, statx.get(JAVA_INT, 16)));
        }
    }

    /** Allocates the blocks of a new file. */
    public void allocate(long byteCount) {
        try (var arena = Arena.ofConfined()) {
            // posix_fallocate returns the error number itself.
            checked(-Libc.POSIX_FALLOCATE.call(arena, descriptor, 0, byteCount), label);
        }
    }

    /** Returns false if the directory belongs to another user. */
    boolean trySetDirectoryMode(int mode) {
        try {
            Files.setAttribute(path(), "unix:mode", mode);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public Name linkTarget(Name name) {
        try (var arena = Arena.ofConfined()) {
            var target = arena.allocate(4097);
            int result = Libc.READLINKAT.call(arena, descriptor, address(arena, name), target.address(), 4096);
            checked(result == -EINVAL ? -ENOENT : result, name); // Something else has taken the link's place.
            return new Name(target.getString(0, ISO_8859_1));
        }
    }

    public void makeLink(Name name, Name target) {
        try (var arena = Arena.ofConfined()) {
            checked(Libc.SYMLINKAT.call(arena, address(arena, target), descriptor, address(arena, name)), name);
        }
    }

    /** Copies within the kernel, which shares the blocks where the file system can. */
    void fillFrom(Handle source, long size) {
        try (var arena = Arena.ofConfined()) {
            for (long left = size, copied = 1; left > 0 && copied > 0; left -= copied) {
                long count = Math.min(left, 1 << 30);
                copied = Libc.COPY_FILE_RANGE.call(arena, source.descriptor, 0, descriptor, 0, count, 0);
                if (copied < 0) { // Refused between file systems.
                    copied = checked(Libc.SENDFILE.call(arena, descriptor, source.descriptor, 0, count), label);
                }
            }
        }
    }

    /** Takes the permissions, and the time by which build tools judge what is stale. */
    void takeAfter(Stat like) {
        takeAfter(like.mode(), like.modified());
    }

    public void takeAfter(int mode, Instant modified) {
        setMode(mode & 0777);
        try (var arena = Arena.ofConfined()) {
            long seconds = modified.getEpochSecond();
            long nanos = modified.getNano();
            checked(
                    Libc.FUTIMENS.call(
                            arena,
                            descriptor,
                            arena.allocateFrom(JAVA_LONG, seconds, nanos, seconds, nanos)
                                    .address()),
                    label);
        }
    }

    /** Starts writing the file to disk, and does not wait. A failure is left for the sync that follows. */
    void startSync() {
        try (var arena = Arena.ofConfined()) {
            Libc.SYNC_FILE_RANGE.call(arena, descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        }
    }

    /** Returns once everything written to this file system is on disk. */
    public void syncFileSystem() {
        try (var opened = file(Name.SELF);
                var arena = Arena.ofConfined()) {
            checked(Libc.SYNCFS.call(arena, opened.descriptor), label);
        }
    }

    /** Returns false if the name is taken. */
    public boolean makeFolder(Name name) {
        int result = call(Libc.MKDIRAT, name, 0777, 0);
        return result != -EEXIST && checked(result, name) == 0;
    }

    void move(Name name, Handle toFolder, Name toName) {
        checked(tryMove(name, toFolder, toName) ? 0 : -EXDEV, toName);
    }

    /** Returns false if the two are on different file systems. */
    boolean tryMove(Name name, Handle toFolder, Name toName) {
        try (var arena = Arena.ofConfined()) {
            int result = Libc.RENAMEAT.call(
                    arena, descriptor, address(arena, name), toFolder.descriptor, address(arena, toName));
            return result != -EXDEV && checked(result, toName) == 0;
        }
    }

    /** Returns false, and moves nothing, if the new name is taken. */
    public boolean moveIfFree(Name name, Handle toFolder, Name toName) {
        try (var arena = Arena.ofConfined()) {
            int result = Libc.RENAMEAT2.call(
                    arena,
                    descriptor,
                    address(arena, name),
                    toFolder.descriptor,
                    address(arena, toName),
                    RENAME_NOREPLACE);
            if (result != -EINVAL) {
                return result != -EEXIST && checked(result, toName) == 0;
            }
        }
        // The file system lacks the flag, as NFS does.
        boolean free = toFolder.stat(toName).isEmpty();
        if (free) {
            move(name, toFolder, toName);
        }
        return free;
    }

    /** Returns whether there was an empty folder to remove. */
    public boolean removeIfEmpty(Name name) {
        int result = call(Libc.UNLINKAT, name, AT_REMOVEDIR, 0);
        return result != -ENOTEMPTY && result != -ENOENT && result != -ENOTDIR && checked(result, name) == 0;
    }

    /** Lets a folder's owner list and change it, whatever a command made of its permissions. */
    public void unlock() {
        int mode = stat().mode();
        if ((mode & 0700) != 0700 && !trySetDirectoryMode(mode | 0700)) {
            throw GarageException.invalid("Permission denied: a folder belongs to another user");
        }
    }

    /** Removes a file, a link or an empty folder, if it is there. */
    public void remove(Entry entry) {
        int result = call(Libc.UNLINKAT, entry.name(), entry.kind() == FileKind.FOLDER ? AT_REMOVEDIR : 0, 0);
        checked(result == -ENOENT ? 0 : result, entry.name());
    }

    void setMode(int mode) {
        try (var arena = Arena.ofConfined()) {
            checked(Libc.FCHMOD.call(arena, descriptor, mode), label);
        }
    }

    /** Has no effect unless the server may give files away, as root may. */
    void trySetOwner(Stat like) {
        try (var arena = Arena.ofConfined()) {
            Libc.FCHOWN.call(arena, descriptor, like.owner(), like.group());
        }
    }

    @Override
    public void close() {
        try (var arena = Arena.ofConfined()) {
            Libc.CLOSE.call(arena, descriptor);
        }
    }

    private Handle open(Name name, int flags) {
        return new Handle(checked(call(Libc.OPENAT, name, flags | O_NOFOLLOW | O_CLOEXEC, 0666), name), name);
    }

    private int call(Libc function, Name name, int third, int fourth) {
        try (var arena = Arena.ofConfined()) {
            return function.call(arena, descriptor, address(arena, name), third, fourth);
        }
    }

    private static long nanos(MemorySegment statx, long at) {
        return statx.get(JAVA_LONG, at) * 1_000_000_000 + statx.get(JAVA_INT, at + 8);
    }

    private static long address(Arena arena, Name name) {
        return arena.allocateFrom(name.raw(), ISO_8859_1).address();
    }

    private static int checked(int result, Name name) {
        if (result >= 0) {
            return result;
        }
        String shown = Text.head(name.toString(), 100);
        throw switch (-result) {
            case ENOENT -> new GarageException(NOT_FOUND, "No such file or folder: " + shown);
            case 1, 13, 30 -> new GarageException(FORBIDDEN, "Permission denied: " + shown);
            case 6, 40 -> GarageException.invalid("Not a regular file: " + shown);
            case EEXIST, 21, ENOTEMPTY -> GarageException.invalid("A folder is in the way: " + shown);
            case ENOTDIR -> GarageException.invalid("Not a folder: " + shown);
            case 36 -> GarageException.invalid("A name may have at most 255 bytes: " + shown);
            case 28, 122 -> new GarageException(STORAGE_FULL, "The server's disk is full");
            default -> new GarageException(UNAVAILABLE, "Cannot use " + shown + " (errno " + -result + ")");
        };
    }
}
