package garage.core.files;

import static garage.core.ErrorCode.STORAGE_FULL;

import garage.core.GarageException;
import garage.core.Ids;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A file being written under a hidden name. Readers see all of it or none; closed uncommitted, it is removed. */
public final class StagedFile implements AutoCloseable {
    private static final String PREFIX = ".garage-staged-";
    private static final String OURS = Ids.fresh(PREFIX) + "-";
    private static final AtomicLong SERIAL = new AtomicLong();
    private static final int SYNC_EVERY_BYTES = 4 << 20;

    private final Folder root;
    private final Handle folder;
    private final Name name = new Name(OURS + SERIAL.incrementAndGet());
    private final Handle file;
    private @Nullable FileChannel channel;
    private boolean committed;
    private long unsynced;

    StagedFile(Folder root, Handle folder) {
        this.root = root;
        this.folder = folder;
        try {
            file = folder.create(name);
        } catch (RuntimeException e) {
            folder.close();
            throw e;
        }
    }

    public static boolean isStaged(String name) {
        return name.startsWith(PREFIX);
    }

    /** Whether a server that has since died left this name behind. */
    public static boolean isAbandoned(String name) {
        return isStaged(name) && !name.startsWith(OURS);
    }

    public void write(ByteBuffer bytes) {
        unsynced += bytes.remaining();
        try {
            while (bytes.hasRemaining()) {
                channel().write(bytes);
            }
        } catch (IOException e) {
            throw failure(e);
        }
        // So that the disk works while the rest arrives.
        if (unsynced > SYNC_EVERY_BYTES) {
            unsynced = 0;
            file.startSync();
        }
    }

    /** Unbuffered. Closing it does nothing. */
    public OutputStream stream() {
        return new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                StagedFile.this.write(ByteBuffer.wrap(bytes, offset, length));
            }
        };
    }

    public void sync() {
        try {
            channel().force(false);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Gives the file its name, with the mode of the one it replaces unless a new mode is given. */
    public Stat commit(String path, @Nullable Integer newMode) {
        try (var place = root.locate(path, true, true)) {
            commit(place, newMode);
            return file.stat();
        }
    }

    /** Gives the file a name in the folder where it was begun. A link of that name is replaced, not followed. */
    public void commit(Name newName, int mode) {
        commit(new Folder.Place(folder, newName), mode);
    }

    /** Gives the file its name, unless anything at all has that name. */
    public Optional<Stat> commitIfAbsent(String path) {
        try (var place = root.locate(path, false, true)) {
            committed = folder.moveIfFree(name, place.folder(), place.name());
            return committed ? Optional.of(file.stat()) : Optional.empty();
        }
    }

    void commit(Folder.Place place, @Nullable Integer newMode) {
        var replaced = place.folder().stat(place.name()).orElse(null);
        if (replaced != null) {
            if (replaced.kind() == FileKind.FOLDER) {
                throw GarageException.invalid("A folder is in the way: " + place.name());
            }
            file.trySetOwner(replaced);
            file.setMode(replaced.mode() & 0777);
        }
        if (newMode != null) {
            file.setMode(newMode);
        }
        folder.move(name, place.folder(), place.name());
        committed = true;
    }

    @Override
    public void close() {
        try (folder;
                file;
                var _ = channel) {
            if (!committed) {
                folder.remove(new Handle.Entry(name, FileKind.FILE));
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private FileChannel channel() throws IOException {
        if (channel == null) {
            channel = FileChannel.open(file.path(), StandardOpenOption.WRITE);
        }
        return channel;
    }

    private static GarageException failure(IOException e) {
        return new GarageException(STORAGE_FULL, "Cannot write the file: " + e.getMessage());
    }
}
