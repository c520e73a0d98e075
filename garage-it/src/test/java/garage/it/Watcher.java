package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A client of a session's event stream, over either transport. */
final class Watcher implements AutoCloseable {
    enum Transport {
        SOCKET,
        SSE
    }

    /** The WebSocket close code, or 0 at the end of server-sent events. */
    final CompletableFuture<Integer> closed;

    private final List<JsonNode> frames = new CopyOnWriteArrayList<>();

    private final Runnable disconnect;
    private JsonSocket socket;
    private int checked;

    Watcher(Session session) {
        this(session, Transport.SOCKET, "");
    }

    Watcher(Session session, Transport transport, String query) {
        this(session.api(), session.route("/events" + query), transport);
    }

    Watcher(Api api, String route, Transport transport) {
        var request = api.request(route).build();
        if (transport == Transport.SOCKET) {
            socket = new JsonSocket(request.uri().toString(), api.headers(), frames::add);
            closed = socket.closed;
            disconnect = socket::close;
        } else {
            closed = new CompletableFuture<>();
            var response = Wait.on(() -> Api.CLIENT.send(request, HttpResponse.BodyHandlers.ofLines()));
            assertThat(response.headers().firstValue("content-type").orElseThrow())
                    .startsWith("text/event-stream");
            disconnect = response.body()::close;
            Thread.startVirtualThread(() -> read(response.body()));
        }
    }

    List<JsonNode> frames() {
        var all = List.copyOf(frames);
        all.subList(checked, all.size()).forEach(Contract::checkFrame);
        checked = all.size();
        return all;
    }

    List<JsonNode> events(String type) {
        return frames().stream()
                .map(frame -> frame.get("event"))
                .filter(event -> event.get("type").asString().equals(type))
                .toList();
    }

    /** Waits for the event of this type with this number, from 1. */
    JsonNode await(String type, int number) {
        Wait.until(type + " number " + number, () -> events(type).size() >= number);
        return events(type).get(number - 1);
    }

    JsonNode await(String type) {
        return await(type, 1);
    }

    void send(Object... fields) {
        sendText(Json.of(fields).toString());
    }

    void sendText(String frame) {
        socket.send(frame, true);
    }

    @Override
    public void close() {
        disconnect.run();
    }

    private void read(Stream<String> lines) {
        try {
            lines.filter(line -> line.startsWith("data: "))
                    .forEach(line -> frames.add(Json.MAPPER.readTree(line.substring(6))));
        } catch (UncheckedIOException e) {
            // Disconnected.
        }
        closed.complete(0);
    }
}
