package garage.it;

import java.net.URI;
import java.net.http.WebSocket;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** A WebSocket that hands on each whole frame, as JSON. */
final class JsonSocket implements AutoCloseable, WebSocket.Listener {
    /** The close code. */
    final CompletableFuture<Integer> closed = new CompletableFuture<>();

    private final Consumer<JsonNode> frames;
    private final StringBuilder partial = new StringBuilder();
    private final WebSocket socket;

    JsonSocket(String httpUrl, Map<String, String> headers, Consumer<JsonNode> frames) {
        this.frames = frames;
        var builder = Api.CLIENT.newWebSocketBuilder();
        headers.forEach(builder::header);
        socket = builder.buildAsync(URI.create(httpUrl.replaceFirst("http", "ws")), this)
                .join();
    }

    void send(String text, boolean last) {
        Wait.on(() -> socket.sendText(text, last).get());
    }

    @Override
    public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
        partial.append(text);
        if (last) {
            frames.accept(Json.MAPPER.readTree(partial.toString()));
            partial.setLength(0);
        }
        return WebSocket.Listener.super.onText(from, text, last);
    }

    @Override
    public CompletionStage<?> onClose(WebSocket from, int code, String reason) {
        closed.complete(code);
        return null;
    }

    @Override
    public void onError(WebSocket from, Throwable error) {
        closed.complete(1006);
    }

    @Override
    public void close() {
        socket.abort();
    }
}
