package garage.core.mcp;

import garage.core.Json;
import java.io.IOException;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Carries JSON-RPC messages to one server and back. An interrupt ends any wait. Thread-safe. */
interface Channel {
    int MAX_MESSAGE_BYTES = 8 << 20;

    interface Opener {
        Channel open() throws InterruptedException;
    }

    /** The server no longer knows our session, and did not act on the message. */
    final class SessionExpired extends RuntimeException {
        SessionExpired() {
            super("its session expired");
        }
    }

    /** Returns the response, which may be an error. Only HTTP carries the headers. */
    JsonNode request(JsonNode request, Map<String, String> headers) throws IOException, InterruptedException;

    /** For a message that gets no response. */
    void send(JsonNode message, Map<String, String> headers) throws IOException, InterruptedException;

    boolean isOpen();

    /** Does not wait. */
    void close();

    /** Tells the server, in the background, that nobody waits for a request any more. */
    default void cancel(JsonNode request, Map<String, String> headers) {
        if (!request.path("method").asString("").equals("tools/call")) {
            return;
        }
        var notice = Json.object().put("jsonrpc", "2.0").put("method", "notifications/cancelled");
        notice.putObject("params").set("requestId", request.path("id"));
        Thread.startVirtualThread(() -> {
            try {
                send(notice, headers);
            } catch (IOException | InterruptedException | RuntimeException e) {
                // It is a courtesy.
            }
        });
    }

    /** Answers what the server asks of us, which is nothing but a ping. Returns whether the message is a response instead. */
    default boolean receive(JsonNode message, Map<String, String> headers) throws IOException, InterruptedException {
        if (message.has("method") && message.has("id")) {
            var answer = Json.object().put("jsonrpc", "2.0").set("id", message.path("id"));
            if (message.path("method").asString("").equals("ping")) {
                answer.putObject("result");
            } else {
                answer.putObject("error").put("code", -32601).put("message", "Method not found");
            }
            send(answer, headers);
        }
        return message.has("result") || message.has("error");
    }

    static void checkSize(int bytes) throws IOException {
        if (bytes > MAX_MESSAGE_BYTES) {
            throw new IOException("it sent a message of more than 8 MiB");
        }
    }
}
