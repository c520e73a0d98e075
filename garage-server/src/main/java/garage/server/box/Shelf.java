package garage.server.box;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.files.Handle;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;

/** The outputs that wait for a {@code GET /files/:id}. They outlast their socket, and a restart. Thread-safe. */
final class Shelf {
    static final Pattern ID = Pattern.compile("[A-Za-z0-9_-]{1,100}");

    private static final String LABEL = ".json";
    private static final int STRIDE_BYTES = 8 << 20;

    /** The stored format. It is written after the bytes, and removed before them. */
    record Label(String name, String mime, long size, long expiresAt) {}

    private final Folder folder;
    private final Clock clock;

    /** Clears what a crash left half written. */
    Shelf(Path path, Clock clock) {
        folder = new Folder(Folder.createPrivate(path));
        this.clock = clock;
        folder.names().stream()
                .filter(name -> !name.endsWith(LABEL) && label(name).isEmpty())
                .forEach(folder::delete);
        sweep();
    }

    /** Keeps a copy, since a later turn may change the file. Returns its id. */
    String put(FileChannel file, long size, String name, String mime, Duration ttl) throws IOException {
        String id = UUID.randomUUID().toString();
        try (var copy =
                FileChannel.open(folder.root().resolve(id), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            for (long at = 0, moved; at < size; at += moved) {
                moved = file.transferTo(at, Math.min(size - at, STRIDE_BYTES), copy);
                if (moved == 0) {
                    throw new EOFException("it became shorter while it was read");
                }
                Threads.giveWay();
            }
            folder.write(id + LABEL, Json.bytes(new Label(name, mime, size, clock.millis() + ttl.toMillis())), null);
            return id;
        } catch (IOException | RuntimeException e) {
            remove(id);
            throw e;
        }
    }

    Optional<Label> label(String id) {
        try {
            return ID.matcher(id).matches()
                    ? Optional.of(JsonInput.read(folder.read(id + LABEL, 65_536), Label.class))
                    : Optional.empty();
        } catch (GarageException e) {
            if (e.code().status() >= 500) {
                throw e;
            }
            return Optional.empty();
        }
    }

    boolean hasExpired(Label label) {
        return clock.millis() >= label.expiresAt();
    }

    /** Only for an id that has a label. It can be read to its end even if it is removed meanwhile. */
    Handle open(String id) {
        return folder.openFile(id);
    }

    void remove(String id) {
        folder.delete(id + LABEL);
        folder.delete(id);
    }

    void sweep() {
        folder.names().stream()
                .filter(name -> name.endsWith(LABEL))
                .map(name -> name.substring(0, name.length() - LABEL.length()))
                .filter(id -> label(id).map(this::hasExpired).orElse(true))
                .forEach(this::remove);
    }
}
