package garage.server.http;

import garage.core.Json;
import garage.core.Threads;
import garage.core.resource.CpuLimiter;
import garage.core.resource.MemoryAccount;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamWriteFeature;

/**
 * Sends a JSON reply. A large one is streamed, and counts against its namespace's memory for as long as the client
 * takes to read it, because the objects that it is made from stay reachable until then.
 */
final class JsonReplyWriter {
    private static final int MAX_BUFFERED_BYTES = 256 * 1024;

    /** A streamed reply is serialized twice. */
    private static final int THROTTLE_FACTOR = 2;

    private JsonReplyWriter() {}

    static void writeReply(Context context, int status, Object value, Supplier<MemoryAccount> getAccount)
            throws IOException {
        var buffer = new BoundedBuffer();
        try {
            serialize(value, buffer);
        } catch (IOException e) {
            streamReply(context, status, value, getAccount.get());
            return;
        }
        Call.send(context, status, "application/json", buffer.bytes.toByteArray());
    }

    private static void streamReply(Context context, int status, Object value, MemoryAccount account)
            throws IOException {
        try (var reservation = account.createTransientReservation()) {
            long byteCount = CpuLimiter.compute(() -> countBytes(value));
            if (context.method().equals(HandlerType.GET) || context.method().equals(HandlerType.HEAD)) {
                account.grow(reservation, byteCount);
                account.throttle(THROTTLE_FACTOR * byteCount);
            } else {
                reservation.resize(byteCount); // The change has been made, so its reply is not refused.
            }
            var response = context.res();
            response.setStatus(status);
            response.setContentType("application/json");
            serialize(value, new YieldingStream(response.getOutputStream()));
        }
    }

    private static long countBytes(Object value) {
        var counter = new ByteCounter();
        Json.MAPPER.writeValue(counter, value);
        return counter.byteCount;
    }

    private static void serialize(Object value, OutputStream out) throws IOException {
        try {
            Json.MAPPER
                    .writer()
                    .withoutFeatures(StreamWriteFeature.AUTO_CLOSE_TARGET, StreamWriteFeature.AUTO_CLOSE_CONTENT)
                    .writeValue(out, value);
        } catch (JacksonException e) {
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (cause instanceof IOException failure) {
                    throw failure;
                }
            }
            throw e;
        }
    }

    private abstract static class BlockStream extends OutputStream {
        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public abstract void write(byte[] source, int offset, int length) throws IOException;
    }

    private static final class BoundedBuffer extends BlockStream {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream(0);

        @Override
        public void write(byte[] source, int offset, int length) throws IOException {
            if (bytes.size() + length > MAX_BUFFERED_BYTES) {
                throw new IOException("The reply exceeds " + MAX_BUFFERED_BYTES + " bytes");
            }
            bytes.write(source, offset, length);
        }
    }

    private static final class ByteCounter extends BlockStream {
        long byteCount;

        @Override
        public void write(byte[] source, int offset, int length) {
            byteCount += length;
        }
    }

    /** A client that reads quickly never blocks the writer, which would otherwise keep its carrier thread. */
    private static final class YieldingStream extends BlockStream {
        private static final int YIELD_INTERVAL_BYTES = 64 * 1024;

        private final OutputStream target;
        private long bytesSinceYield;

        YieldingStream(OutputStream target) {
            this.target = target;
        }

        @Override
        public void write(byte[] source, int offset, int length) throws IOException {
            target.write(source, offset, length);
            bytesSinceYield += length;
            if (bytesSinceYield >= YIELD_INTERVAL_BYTES) {
                bytesSinceYield = 0;
                Threads.giveWay();
            }
        }
    }
}
