package garage.core.model;

import garage.core.Countdown;
import garage.core.net.ServerSentEvents;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/** A provider's streamed reply, given up when it stops making progress or does not end. */
final class ReplyStream extends FilterInputStream {
    /** Far above any reply: 128,000 tokens at one to an event come to about 40 MB. */
    private static final long MAX_BYTES = 128L << 20;

    /** Ten times what any model writes at once. */
    private static final int MAX_CHARS = 8 << 20;

    /** Text is held by the reader and for the session's watchers, in buffers that grow by doubling. */
    private static final int BYTES_PER_CHAR = 4;

    private static final long MAX_EVENT_BYTES = 16 << 20;

    /** A model that reasons without showing it sends only keep-alives, for up to this many idle timeouts. */
    static final int PROGRESS_TIMEOUT_FACTOR = 6;

    private final Duration idleTimeout;
    private final Duration progressTimeout;
    private final WireFormat.ReplyReader reader;
    private final LongConsumer reserveMemory;
    private Countdown idleDeadline;
    private Countdown progressDeadline;
    private long total;
    private long eventStartOffset;

    ReplyStream(InputStream body, Duration idleTimeout, WireFormat.ReplyReader reader, LongConsumer reserveMemory) {
        super(body);
        this.reader = reader;
        this.reserveMemory = reserveMemory;
        this.idleTimeout = idleTimeout;
        progressTimeout = idleTimeout.multipliedBy(PROGRESS_TIMEOUT_FACTOR);
        idleDeadline = new Countdown(idleTimeout);
        progressDeadline = new Countdown(progressTimeout);
    }

    /** @param consumer takes each event's data, and returns false if that only keeps the connection alive */
    void readEvents(ServerSentEvents.Tap tap, Predicate<String> consumer) throws IOException {
        var events = new ServerSentEvents(this, MAX_EVENT_BYTES, tap);
        String data;
        while (!reader.isOver() && (data = events.next()) != null) {
            if (!data.isBlank() && consumer.test(data)) {
                progressDeadline = new Countdown(progressTimeout);
            }
            idleDeadline = new Countdown(idleTimeout);
            eventStartOffset = total;
        }
    }

    /** The limits are checked here, since a provider may drip bytes that never make a line. */
    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = super.read(buffer, offset, length);
        total += count;
        if (total / Meter.LARGE_BYTES > (total - count) / Meter.LARGE_BYTES) {
            if (total > MAX_BYTES || reader.written() > MAX_CHARS) {
                throw new ModelException(
                        new Failure(Failure.Kind.UPSTREAM, "The model's reply does not end", "Check the provider."));
            }
            reserveMemory.accept(BYTES_PER_CHAR * (reader.written() + total - eventStartOffset));
        }
        if (idleDeadline.isOver()) {
            throw new SocketTimeoutException("no complete event for " + idleTimeout.toMillis() + " ms");
        }
        if (progressDeadline.isOver()) {
            throw new SocketTimeoutException("only keep-alives for " + progressTimeout.toMillis() + " ms");
        }
        return count;
    }
}
