package garage.templates.git;

import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.TOO_LARGE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.eclipse.jgit.lib.Constants.OBJ_BLOB;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.files.Stat;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.function.Supplier;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** Finds out what a workspace's files and links hold, while commands may be changing them. */
final class Survey {
    static final long MAX_BYTES = 8L << 30;

    private static final Duration MAX_TIME = Duration.ofMinutes(10);
    private static final int MAX_IN_MEMORY = 1 << 20;
    private static final int ATTEMPTS = 3;

    interface Sink {
        ObjectId take(Content content) throws IOException;
    }

    private final Countdown time = new Countdown(MAX_TIME);
    private final StatCache cache;
    private final Sink sink;

    Survey(StatCache cache, Sink sink) {
        this.cache = cache;
        this.sink = sink;
    }

    /** Null if what the step needs has vanished, has become something else, or is closed to the server. */
    static <T> @Nullable T orNull(Supplier<@Nullable T> step) {
        try {
            return step.get();
        } catch (GarageException e) {
            if (e.code() == NOT_FOUND || e.code() == FORBIDDEN || e.code() == BAD_REQUEST) {
                return null;
            }
            throw e;
        }
    }

    static @Nullable Stat stat(Handle folder, Name name) {
        return orNull(() -> folder.stat(name).orElse(null));
    }

    static GarageException tooLarge(String what) {
        return new GarageException(TOO_LARGE, "The workspace is too large to keep track of: " + what);
    }

    void checkTime() throws InterruptedIOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException();
        } else if (time.isOver()) {
            throw tooLarge("it takes more than " + MAX_TIME.toMinutes() + " minutes");
        }
    }

    /** Null unless it is a file or a link that can be read. One that never holds still is taken as last read. */
    @Nullable
    Node read(Handle folder, Name name, String path, Stat first) throws IOException {
        var known = cache.find(path, first.stamp());
        if (known != null) {
            return node(first, known);
        }
        Node node = null;
        var before = first;
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            var read = switch (before.kind()) {
                case FILE -> readFile(folder, name);
                case LINK -> readLink(folder, name);
                case FOLDER, SPECIAL -> null;
            };
            var after = stat(folder, name);
            if (after == null) {
                return null;
            } else if (read != null) {
                node = read;
                if (after.stamp().equals(before.stamp())) {
                    cache.note(path, after.stamp(), read.id());
                    break;
                }
            }
            before = after;
        }
        return node;
    }

    private @Nullable Node readFile(Handle folder, Name name) throws IOException {
        try (var file = orNull(() -> folder.file(name))) {
            if (file == null) {
                return null;
            }
            var stat = file.stat();
            if (stat.kind() != FileKind.FILE || stat.size() > MAX_BYTES) {
                return null;
            }
            var content = stat.size() <= MAX_IN_MEMORY
                    ? Content.of(OBJ_BLOB, file.read((int) stat.size()))
                    : new Content(OBJ_BLOB, stat.size(), () -> Files.newInputStream(file.path()));
            return node(stat, sink.take(content));
        } catch (EOFException e) {
            return null; // It shrank.
        }
    }

    private @Nullable Node readLink(Handle folder, Name name) throws IOException {
        var target = orNull(() -> folder.linkTarget(name));
        return target == null
                ? null
                : new Node(
                        Node.LINK, sink.take(Content.of(OBJ_BLOB, target.raw().getBytes(ISO_8859_1))));
    }

    private static Node node(Stat stat, ObjectId id) {
        return new Node(stat.kind() == FileKind.LINK ? Node.LINK : Node.FILE | (stat.mode() & 0777), id);
    }
}
