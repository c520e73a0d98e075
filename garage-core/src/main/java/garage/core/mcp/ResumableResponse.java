package garage.core.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.JsonInput;
import garage.core.LineReader;
import garage.core.Threads;
import garage.core.net.ServerSentEvents;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads the SSE response to one request, which the server may spread over several connections. For one thread. */
final class ResumableResponse {
    private static final long MIN_RETRY_MILLIS = 50;

    interface MessageHandler {
        /** Returns whether {@code message} is the response that is awaited. */
        boolean handle(JsonNode message) throws IOException, InterruptedException;
    }

    private final MessageHandler handler;
    private Duration retryDelay = Duration.ofSeconds(1);
    private String lastEventId = "";
    private String pendingEventId = "";
    private boolean isEventComplete = true;

    ResumableResponse(MessageHandler handler) {
        this.handler = handler;
    }

    /** Returns the id of the last complete event, or an empty string if the stream cannot be resumed. */
    String getLastEventId() {
        return lastEventId;
    }

    Duration getRetryDelay() {
        return retryDelay;
    }

    /** Reads one connection's events. Empty if it ends, or breaks after an event id, before the response. */
    Optional<JsonNode> read(InputStream body) throws IOException, InterruptedException {
        pendingEventId = lastEventId;
        var events = new ServerSentEvents(body, Channel.MAX_MESSAGE_BYTES, this::trackField);
        while (!Thread.currentThread().isInterrupted()) {
            Threads.giveWay();
            var message = readMessage(events);
            if (message == null) {
                return Optional.empty();
            }
            if (handler.handle(message)) {
                return Optional.of(message);
            }
        }
        throw new InterruptedException();
    }

    private @Nullable JsonNode readMessage(ServerSentEvents events) throws IOException {
        try {
            String data = events.next();
            return data == null ? null : JsonInput.object(data.getBytes(UTF_8));
        } catch (IOException e) {
            if (lastEventId.isEmpty() || e instanceof LineReader.TooLong) {
                throw e;
            }
            return null;
        } catch (GarageException e) {
            if (isEventComplete) {
                throw e;
            }
            return null; // The connection ended inside the event, which the server sends again.
        }
    }

    private void trackField(String line) {
        isEventComplete = line.isEmpty();
        if (isEventComplete) {
            lastEventId = pendingEventId;
        } else if (line.startsWith("id:")) {
            String id = line.substring("id:".length()).strip();
            pendingEventId = id.matches("[ -~]{1,1024}") ? id : "";
        } else if (line.matches("retry: ?\\d{1,9}")) {
            long millis = Long.parseLong(line.substring("retry:".length()).strip());
            retryDelay = Duration.ofMillis(Math.max(MIN_RETRY_MILLIS, millis));
        }
    }
}
