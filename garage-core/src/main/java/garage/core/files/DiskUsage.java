package garage.core.files;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Measures the blocks allocated to a tree that commands wrote, at any depth and with any permissions. */
public final class DiskUsage {
    /** An empty file takes an inode and a directory entry. */
    static final long MIN_FILE_BYTES = 4096;

    /** A deeper directory is closed during its children's traversal, and reopened through their {@code ..} entry. */
    private static final int MAX_OPEN_DIRECTORIES = 64;

    private static final int OWNER_READ_AND_SEARCH = 0500;
    private static final Name PARENT = new Name("..");

    private static final class Level {
        final Deque<Name> subdirectories = new ArrayDeque<>();
        final Stat stat;

        @Nullable
        Handle handle;

        Level(Handle handle) {
            this.handle = handle;
            stat = handle.stat();
        }

        boolean isUnreadable() {
            return (stat.mode() & OWNER_READ_AND_SEARCH) != OWNER_READ_AND_SEARCH;
        }
    }

    private final Deque<Level> stack = new ArrayDeque<>();
    private long byteCount;

    private DiskUsage() {}

    /** Returns 0 if {@code directory} does not exist. A file with several hard links counts once in total. */
    public static long measureBytes(Path directory) {
        if (!Files.isDirectory(directory)) {
            return 0;
        }
        var usage = new DiskUsage();
        try {
            skipIfInaccessible(() -> usage.enterDirectory(new Folder(directory).open()));
            while (!usage.stack.isEmpty()) {
                usage.visitNextDirectory();
            }
        } finally {
            usage.stack.forEach(DiskUsage::closeLevel);
        }
        return usage.byteCount;
    }

    private void visitNextDirectory() {
        var level = stack.getLast();
        var handle = level.handle;
        var name = level.subdirectories.poll();
        if (handle == null || name == null) {
            leaveDirectory();
            return;
        }
        skipIfInaccessible(() -> {
            var child = handle.folderOrNull(name);
            if (child != null) {
                if (stack.size() > MAX_OPEN_DIRECTORIES) {
                    handle.close();
                    level.handle = null;
                }
                enterDirectory(child);
            }
        });
    }

    private void enterDirectory(Handle directory) {
        var level = new Level(directory);
        stack.addLast(level);
        if (level.isUnreadable()) {
            directory.trySetDirectoryMode(level.stat.mode() | OWNER_READ_AND_SEARCH);
        }
        directory.forEachEntry(entry -> {
            byteCount += Math.max(MIN_FILE_BYTES, directory.getAllocatedBytesPerLink(entry.name()));
            if (entry.kind() == FileKind.FOLDER) {
                level.subdirectories.add(entry.name());
            }
        });
    }

    private void leaveDirectory() {
        var level = stack.removeLast();
        var parent = stack.peekLast();
        try {
            if (parent != null && parent.handle == null && level.handle != null) {
                skipIfInaccessible(() -> reopenParent(requireNonNull(level.handle), parent));
            }
        } finally {
            closeLevel(level);
        }
    }

    /** Leaves {@code parent} closed if a command has moved {@code child} to another directory. */
    private static void reopenParent(Handle child, Level parent) {
        var handle = child.folder(PARENT);
        if (handle.stat().stamp().inode() == parent.stat.stamp().inode()) {
            parent.handle = handle;
        } else {
            handle.close();
        }
    }

    private static void closeLevel(Level level) {
        if (level.handle != null) {
            if (level.isUnreadable()) {
                level.handle.trySetDirectoryMode(level.stat.mode());
            }
            level.handle.close();
        }
    }

    private static void skipIfInaccessible(Runnable step) {
        try {
            step.run();
        } catch (GarageException e) {
            if (e.code() != NOT_FOUND && e.code() != FORBIDDEN) {
                throw e;
            }
        }
    }
}
