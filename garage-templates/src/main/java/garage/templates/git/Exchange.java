package garage.templates.git;

import garage.core.net.Http;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;

/**
 * One request, and the body of its reply. A platform thread cannot be interrupted in a socket, so a virtual one talks to
 * the server and hands over what arrives.
 */
final class Exchange extends InputStream {
    private static final int CHUNK = 128 << 10;
    private static final Duration SILENCE = Duration.ofMinutes(2);

    sealed interface Part {}

    record Head(int status, String contentType, String location) implements Part {}

    /** Any but the last is full. */
    private record Chunk(ByteBuffer bytes) implements Part {}

    private record Broken(Exception cause) implements Part {}

    private final BlockingQueue<Part> parts = new ArrayBlockingQueue<>(4);
    private final URI uri;
    private final Budget budget;
    private final Thread pump;
    private final Head head;
    private ByteBuffer current = ByteBuffer.allocate(0);
    private boolean ended;

    Exchange(Http http, String method, URI uri, Map<String, String> headers, List<byte[]> body, Budget budget)
            throws IOException {
        this.uri = uri;
        this.budget = budget;
        pump = Thread.startVirtualThread(() -> pump(() -> http.send(method, uri, headers, body, SILENCE)));
        try {
            head = (Head) next();
        } catch (IOException | RuntimeException e) {
            pump.interrupt();
            throw e;
        }
    }

    URI uri() {
        return uri;
    }

    Head head() {
        return head;
    }

    @Override
    public int read() throws IOException {
        return fill() ? current.get() & 0xff : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (length > 0 && !fill()) {
            return -1;
        }
        int count = Math.min(length, current.remaining());
        current.get(target, offset, count);
        return count;
    }

    @Override
    public void close() {
        ended = true;
        pump.interrupt();
    }

    private boolean fill() throws IOException {
        if (!current.hasRemaining() && !ended) {
            current = ((Chunk) next()).bytes();
            ended = current.remaining() < CHUNK;
        }
        return current.hasRemaining();
    }

    private Part next() throws IOException {
        budget.check();
        try {
            var part = parts.take();
            if (part instanceof Broken(Exception cause)) {
                ended = true;
                throw new IOException("the connection to " + uri.getHost() + " failed: " + cause.getMessage(), cause);
            }
            return part;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private void pump(Callable<Http.Response> request) {
        try (var response = request.call()) {
            parts.put(new Head(response.status(), response.header("Content-Type"), response.header("Location")));
            var body = response.body();
            byte[] bytes;
            do {
                bytes = body.readNBytes(CHUNK);
                parts.put(new Chunk(ByteBuffer.wrap(bytes)));
            } while (bytes.length == CHUNK);
        } catch (InterruptedException e) {
            // Closed: nobody is reading.
        } catch (Exception e) {
            parts.clear(); // Makes room without waiting for a reader who may have left.
            parts.add(new Broken(e));
        }
    }
}
