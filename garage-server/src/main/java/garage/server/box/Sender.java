package garage.server.box;

import static garage.core.ErrorCode.STORAGE_FULL;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.websocket.api.Callback;
import org.eclipse.jetty.websocket.api.Session;
import org.eclipse.jetty.websocket.api.StatusCode;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.ObjectWriter;

/** A socket's one writer. Frames leave in the order that they were given, and nobody who gives one waits. Thread-safe. */
final class Sender {
    private static final int MAX_BACKLOG_BYTES = 16 << 20;
    private static final int FRAGMENT_BYTES = 60 << 10;
    /** Keeps a quiet socket from being taken for a dead one, here and by proxies. */
    private static final Duration PING_EVERY = Duration.ofSeconds(15);

    /** In ASCII, a frame can be cut at any byte. */
    private static final ObjectWriter ASCII =
            Json.MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).without(StreamWriteFeature.AUTO_CLOSE_TARGET);

    private final Session socket;
    private final Path scratch;
    private final Deque<Spool> waiting = new ArrayDeque<>();
    private long backlog;
    private boolean closed;

    Sender(Session socket, Path scratch) {
        this.socket = socket;
        this.scratch = scratch;
    }

    void send(ServerFrame frame) {
        var spool = new Spool(scratch);
        try {
            ASCII.writeValue(spool, frame);
        } catch (JacksonException e) {
            spool.close();
            throw e.getCause() instanceof GarageException cause
                    ? cause
                    : new GarageException(STORAGE_FULL, "The server cannot write to its disk");
        }
        if (!add(spool)) {
            spool.close();
            hangUp(StatusCode.TRY_AGAIN_LATER, "This client fell too far behind");
        }
    }

    /** Does nothing to a socket that is closing already. */
    void hangUp(int status, String reason) {
        socket.close(status, reason, Callback.NOOP);
    }

    /** Returns once all that was given has left. */
    synchronized void drain() throws InterruptedException {
        while (!waiting.isEmpty() && !closed) {
            wait();
        }
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }

    /** Sends until it is closed or the client is gone. */
    void pump() {
        try {
            while (awaitWork()) {
                var next = first();
                if (next == null) {
                    Callback.Completable.with(sent -> socket.sendPing(ByteBuffer.allocate(0), sent))
                            .get();
                } else {
                    write(next);
                    remove(next);
                }
            }
        } catch (IOException | ExecutionException | InterruptedException | RuntimeException e) {
            socket.disconnect();
        } finally {
            close();
            for (var left = first(); left != null; left = first()) {
                remove(left);
            }
        }
    }

    private void write(Spool frame) throws IOException, ExecutionException, InterruptedException {
        var in = frame.from(0);
        for (long left = frame.size(); left > 0; left -= FRAGMENT_BYTES) {
            String fragment = new String(in.readNBytes(FRAGMENT_BYTES), ISO_8859_1);
            boolean last = left <= FRAGMENT_BYTES;
            Callback.Completable.with(sent -> socket.sendPartialText(fragment, last, sent))
                    .get();
            Threads.giveWay();
        }
    }

    private synchronized boolean add(Spool frame) {
        if (closed || backlog > MAX_BACKLOG_BYTES) {
            close();
            return false;
        }
        waiting.add(frame);
        backlog += cost(frame);
        notifyAll();
        return true;
    }

    private synchronized boolean awaitWork() throws InterruptedException {
        var untilPing = new Countdown(PING_EVERY);
        while (waiting.isEmpty() && !closed && !untilPing.isOver()) {
            TimeUnit.NANOSECONDS.timedWait(this, untilPing.left().toNanos());
        }
        return !closed;
    }

    private synchronized @Nullable Spool first() {
        return waiting.peek();
    }

    private synchronized void remove(Spool frame) {
        waiting.remove();
        backlog -= cost(frame);
        frame.close();
        notifyAll();
    }

    /** One that went to a file counts as the most that memory takes. */
    private static long cost(Spool frame) {
        return Math.min(frame.size(), Spool.IN_MEMORY);
    }
}
