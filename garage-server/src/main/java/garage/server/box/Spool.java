package garage.server.box;

import garage.core.Ids;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One frame's bytes: in memory while they are few, and then in a file that has no name. Not thread-safe. */
final class Spool extends OutputStream {
    static final int IN_MEMORY = 256 << 10;

    private final Path folder;
    private ByteArrayOutputStream memory = new ByteArrayOutputStream();
    /** Not a channel, which an interrupt would close. */
    private @Nullable RandomAccessFile file;

    private long size;

    Spool(Path folder) {
        this.folder = folder;
    }

    long size() {
        return size;
    }

    @Override
    public void write(int one) throws IOException {
        write(new byte[] {(byte) one});
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (file == null && size + length > IN_MEMORY) {
            Path path = folder.resolve(Ids.fresh("frame-"));
            file = new RandomAccessFile(path.toFile(), "rw");
            Files.delete(path);
            file.write(memory.toByteArray());
            memory = new ByteArrayOutputStream();
        }
        if (file == null) {
            memory.write(bytes, offset, length);
        } else {
            file.write(bytes, offset, length);
        }
        size += length;
    }

    /** For one reader at a time, once all is written. It need not be closed. */
    InputStream from(long offset) throws IOException {
        var source = file;
        if (source == null) {
            return new ByteArrayInputStream(memory.toByteArray(), (int) offset, (int) (size - offset));
        }
        source.seek(offset);
        return new InputStream() {
            @Override
            public int read() throws IOException {
                return source.read();
            }

            @Override
            public int read(byte[] into, int at, int length) throws IOException {
                return source.read(into, at, length);
            }
        };
    }

    @Override
    public void close() {
        try (var _ = file) {
            file = null;
        } catch (IOException e) {
            // Nobody is going to read it.
        }
    }
}
