package garage.it;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** A Glovebox client on one WebSocket. */
final class BoxClient implements AutoCloseable {
    /** The WebSocket close code. */
    final CompletableFuture<Integer> closed;

    private final List<JsonNode> frames = new CopyOnWriteArrayList<>();
    private final JsonSocket socket;
    private int prompts;

    /** @param key null to send none */
    BoxClient(String url, String key) {
        socket = new JsonSocket(url, key == null ? Map.of() : Map.of("Authorization", "Bearer " + key), frames::add);
        closed = socket.closed;
    }

    /** Returns the prompt's id. */
    String start(String text, Object... more) {
        String id = "req_" + ++prompts;
        send(
                Json.of("type", "prompt", "id", id, "text", text)
                        .setAll(Json.of(more))
                        .toString(),
                true);
        return id;
    }

    /** Returns the prompt's last frame. */
    JsonNode prompt(String text, Object... more) {
        return end(start(text, more));
    }

    JsonNode end(String id) {
        return await(frame -> frame.path("id").asString("").equals(id) && !frame.has("event_type"));
    }

    JsonNode await(Predicate<JsonNode> wanted) {
        return Wait.forSome("a frame", () -> frames.stream().filter(wanted).findFirst());
    }

    /** Waits for the frame of this type with this number, from 1. */
    JsonNode await(String type, int number) {
        return Wait.forSome(
                type,
                () -> frames.stream()
                        .filter(frame -> frame.get("type").asString().equals(type))
                        .skip(number - 1)
                        .findFirst());
    }

    List<JsonNode> frames() {
        return List.copyOf(frames);
    }

    /** The data of each event of this type. */
    List<JsonNode> events(String type) {
        return frames.stream()
                .filter(frame -> frame.path("event_type").asString("").equals(type))
                .map(frame -> frame.get("data"))
                .toList();
    }

    void tell(Object... fields) {
        send(Json.of(fields).toString(), true);
    }

    void send(String text, boolean last) {
        socket.send(text, last);
    }

    @Override
    public void close() {
        socket.close();
    }
}
