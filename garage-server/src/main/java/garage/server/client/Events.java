package garage.server.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.net.ServerSentEvents;
import java.io.IOException;
import java.time.Duration;
import tools.jackson.databind.JsonNode;

/** A session's event stream. Each connection goes on where the last one ended. For one thread. */
public final class Events {
    public interface Listener {
        void take(JsonNode frame) throws InterruptedException;
    }

    private static final Duration PAUSE = Duration.ofMillis(500);
    private static final long MAX_EVENT_BYTES = 1 << 30;

    private final Client client;
    private final String session;
    private String cursor = "";
    private boolean begun;
    private boolean connected;

    public Events(Client client, String session) {
        this.client = client;
        this.session = session;
    }

    /** Ends only by an interrupt or a refusal. Once it has begun, it waits for a server that is away. */
    public void follow(Listener listener, Runnable whenAway) throws InterruptedException {
        while (true) {
            try {
                read(listener);
            } catch (GarageException e) {
                if (!begun || !Client.isOutage(e)) {
                    throw e;
                }
                if (connected) {
                    whenAway.run();
                }
                connected = false;
            }
            Thread.sleep(PAUSE);
        }
    }

    private void read(Listener listener) throws InterruptedException {
        var request = Request.of(
                "GET /sessions/{id}/events?after={after}",
                Json.object().put("id", session).put("after", cursor));
        client.stream(request.target(), (body, _) -> {
            connected = true;
            var events = new ServerSentEvents(body, MAX_EVENT_BYTES);
            for (String data = events.next(); data != null; data = events.next()) {
                if (!data.isEmpty()) {
                    var frame = Client.parse(data.getBytes(UTF_8));
                    if (!frame.isObject()) {
                        throw new IOException("an event was cut short");
                    }
                    begun = true;
                    cursor = frame.path("cursor").asString(cursor);
                    listener.take(frame);
                }
            }
            throw new IOException("the event stream ended");
        });
    }
}
