package garage.server.http;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.session.Frame;
import garage.core.session.Subscription;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Supplier;

/** One client's view of a session's or a namespace's events, whichever transport carries it. */
final class EventStream {
    static final String PATH = "/sessions/{id}/events";

    /** Also how soon a quiet stream notices that its key has been revoked. */
    private static final Duration TICK = Duration.ofMillis(500);

    private static final Duration PING_EVERY = Duration.ofSeconds(5);

    interface Transport {
        /** @param cursor 0 if the frame has none */
        void send(String frame, long cursor, boolean more) throws IOException;

        void ping() throws IOException;
    }

    private final Call call;
    private final Supplier<Subscription> source;
    /** What each frame starts with. */
    private final String opening;

    private long seq;

    private EventStream(Call call, Supplier<Subscription> source, String opening) {
        this.call = call;
        this.source = source;
        this.opening = opening;
    }

    static EventStream ofNamespace(Call call) {
        return new EventStream(call, call.tenant().feed()::subscribe, "{");
    }

    /** Refuses a bad request now, while that can still be said in HTTP. */
    static EventStream ofSession(Call call) {
        var session = call.session();
        // A browser that reconnects repeats its URL, so the header is the newer of the two.
        String cursor = call.context().header("Last-Event-ID");
        cursor = cursor == null || cursor.isEmpty() ? call.query("after") : cursor;
        Long after = cursor == null ? null : Call.number("after", cursor, 0, Long.MAX_VALUE);
        if (after != null) {
            session.requireReached(after);
        }
        return new EventStream(
                call,
                () -> session.subscribe(after),
                "{\"sessionId\":" + Json.text(session.spec().id()) + ",");
    }

    Subscription subscribe() {
        return source.get();
    }

    /** Sends frames until the stream ends, and returns why it did. */
    GarageException pump(Subscription subscription, Transport transport) {
        try (subscription) {
            var untilPing = new Countdown(PING_EVERY);
            while (true) {
                var frames = subscription.take(TICK);
                call.principalNow();
                for (int at = 0; at < frames.size(); at++) {
                    send(frames.get(at), at < frames.size() - 1, transport);
                }
                if (untilPing.isOver()) {
                    untilPing = new Countdown(PING_EVERY);
                    transport.ping();
                }
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            return Errors.refusal(e);
        }
    }

    /** The event is JSON already. */
    private void send(Frame frame, boolean more, Transport transport) throws IOException {
        String cursor = frame.cursor() == 0 ? "" : ",\"cursor\":" + frame.cursor();
        transport.send(
                opening + "\"seq\":" + ++seq + cursor + ",\"event\":" + frame.event() + "}", frame.cursor(), more);
    }
}
