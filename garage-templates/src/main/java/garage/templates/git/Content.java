package garage.templates.git;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/** The bytes of a git object, which may be too many to hold, and may differ from one reading to the next. */
record Content(int type, long size, Source source) {
    interface Source {
        InputStream open() throws IOException;
    }

    static Content of(int type, byte[] bytes) {
        return new Content(type, bytes.length, () -> new ByteArrayInputStream(bytes));
    }

    byte[] head(int limit) throws IOException {
        try (var in = source.open()) {
            return in.readNBytes((int) Math.min(size, limit));
        }
    }

    byte[] bytes() throws IOException {
        return head(Math.toIntExact(size));
    }

    ObjectId id() throws IOException {
        return copyTo(OutputStream.nullOutputStream());
    }

    /** Returns the id of the very bytes that were copied. Throws {@link EOFException} if there were too few. */
    ObjectId copyTo(OutputStream out) throws IOException {
        var digest = Constants.newMessageDigest();
        digest.update((Constants.typeString(type) + " " + size + "\0").getBytes(US_ASCII));
        var hashing = new DigestOutputStream(out, digest);
        var buffer = new byte[(int) Math.min(size, 64 << 10)];
        try (var in = source.open()) {
            long left = size;
            while (left > 0) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException();
                }
                int count = in.read(buffer, 0, (int) Math.min(left, buffer.length));
                if (count < 0) {
                    throw new EOFException();
                }
                hashing.write(buffer, 0, count);
                left -= count;
            }
        }
        return ObjectId.fromRaw(digest.digest());
    }
}
