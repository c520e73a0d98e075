package garage.core.engine;

import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Secret;
import garage.core.Text;
import garage.core.sandbox.Attached;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * JSON-RPC with an engine's process, one request of ours at a time. Threads of its own read and write, so a caller
 * never blocks on the engine's pipes, and an interrupt does not close them.
 */
final class Connection implements AutoCloseable {
    static final Map<String, Object> CANCELLED = Map.of("outcome", Map.of("outcome", "cancelled"));
    static final int MAX_ID_LENGTH = 256;

    private static final String UPDATE = "session/update";
    private static final String PERMISSION = "session/request_permission";
    /** Past this, the engine waits for the caller. */
    private static final int MAX_UNHANDLED = 4;

    private static final int MAX_UNSENT = 1024;
    private static final long POLL_MILLIS = 250;
    private static final int COMMAND_NOT_FOUND = 127;

    /** Takes what the engine sends before it replies, on the thread that made the request. */
    interface Handler {
        default void update(JsonNode params) {}

        default Map<String, Object> permission(JsonNode params) throws InterruptedException {
            return CANCELLED;
        }

        /** The caller has given up, and the engine has yet to reply. */
        default void abandoned() {}
    }

    private final Attached process;
    private final String token;
    private final BlockingQueue<byte[]> unsent = new LinkedBlockingQueue<>(MAX_UNSENT);
    private final Thread writer = Thread.ofVirtual().unstarted(this::write);

    // Guarded by this.
    private final Queue<JsonNode> unhandled = new ArrayDeque<>();
    private int lastId;
    private boolean replied = true;
    private boolean listening;
    private @Nullable String endedBecause;

    /** @param token to be kept out of error messages */
    Connection(Attached process, String token) {
        this.process = process;
        this.token = token;
        writer.start();
        Thread.startVirtualThread(this::read);
    }

    synchronized boolean isOpen() {
        return endedBecause == null && process.job().isRunning();
    }

    /** Returns the result. An engine that does not reply in time is ended. */
    JsonNode request(String method, Map<String, Object> params, @Nullable Duration patience, Handler handler)
            throws InterruptedException {
        long start = System.nanoTime();
        send(Map.of("jsonrpc", "2.0", "id", listen(), "method", method, "params", params));
        try {
            while (true) {
                if (patience != null && System.nanoTime() - start > patience.toNanos()) {
                    end("did not answer " + method + " within " + patience.toSeconds() + " s");
                }
                var message = peek();
                if (message == null) {
                    if (hasEnded()) {
                        throw failure();
                    }
                    continue;
                }
                switch (method(message)) {
                    case UPDATE -> handler.update(message.path("params"));
                    case PERMISSION -> reply(message, "result", handler.permission(message.path("params")));
                    default -> {
                        return result(method, message);
                    }
                }
                handled();
            }
        } finally {
            stopListening(handler);
        }
    }

    void tell(String method, Map<String, Object> params) {
        send(Map.of("jsonrpc", "2.0", "method", method, "params", params));
    }

    /** Waits for the reply to an abandoned request, so that its last updates are not taken for the next one's. */
    synchronized void settle(Duration patience) throws InterruptedException {
        var time = new Countdown(patience);
        while (!replied && isOpen()) {
            if (time.isOver()) {
                end("did not stop within " + patience.toSeconds() + " s of being cancelled");
            }
            wait(POLL_MILLIS);
        }
    }

    @Override
    public void close() {
        end("was closed");
    }

    private synchronized int listen() {
        if (listening) {
            throw new IllegalStateException("The engine takes one request at a time");
        }
        listening = true;
        replied = false;
        return ++lastId;
    }

    /** A message stays queued until it is handled, so that one cut short by an interrupt is still answered. */
    @SuppressWarnings("WaitNotInLoop") // The loop is the caller's.
    private synchronized @Nullable JsonNode peek() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (unhandled.isEmpty() && endedBecause == null) {
            // A child may hold its stdout open, so the end of that is not enough to go by.
            boolean exited = !process.job().isRunning();
            wait(POLL_MILLIS);
            if (exited && unhandled.isEmpty()) {
                end("ended");
            }
        }
        return unhandled.peek();
    }

    private synchronized void handled() {
        unhandled.poll();
        notifyAll();
    }

    private synchronized boolean hasEnded() {
        return endedBecause != null && unhandled.isEmpty();
    }

    private synchronized void stopListening(Handler handler) {
        if (!replied) {
            handler.abandoned();
        }
        listening = false;
        unhandled.forEach(this::decline);
        unhandled.clear();
        notifyAll();
    }

    private void read() {
        String reason = "ended";
        try {
            var messages = new MessageReader(process.stdout());
            for (JsonNode message; (message = messages.next()) != null; ) {
                receive(message);
            }
            process.job().await(Duration.ofSeconds(1)); // For its own exit code, rather than that of being killed.
        } catch (ProtocolException e) {
            reason = String.valueOf(e.getMessage());
        } catch (IOException | InterruptedException e) {
            // It has gone, or its sandbox has.
        } finally {
            end(reason);
        }
    }

    private synchronized void receive(JsonNode message) throws InterruptedException {
        while (unhandled.size() >= MAX_UNHANDLED && endedBecause == null) {
            wait();
        }
        String method = method(message);
        var id = message.path("id");
        boolean isReply = method.isEmpty() && id.isInt() && id.intValue() == lastId;
        boolean expected = isReply || method.equals(UPDATE) || method.equals(PERMISSION);
        if (expected && listening && !replied && endedBecause == null) {
            unhandled.add(message);
        } else {
            decline(message);
        }
        replied |= isReply;
        notifyAll();
    }

    private void decline(JsonNode message) {
        if (method(message).equals(PERMISSION)) {
            reply(message, "result", CANCELLED);
        } else if (!method(message).isEmpty()) {
            reply(message, "error", Map.of("code", -32601, "message", "Method not found"));
        }
    }

    /** Does nothing for a notification. */
    private void reply(JsonNode request, String field, Map<String, Object> value) {
        var id = request.path("id");
        if (id.isNumber() || (id.isString() && id.stringValue().length() <= MAX_ID_LENGTH)) {
            send(Map.of("jsonrpc", "2.0", "id", id, field, value));
        }
    }

    private void send(Map<String, Object> message) {
        if (!unsent.offer(Json.bytes(message))) {
            end("stopped reading its input");
        }
    }

    private void write() {
        try {
            var out = new BufferedOutputStream(process.stdin());
            while (true) {
                out.write(unsent.take());
                out.write('\n');
                out.flush();
            }
        } catch (IOException | InterruptedException e) {
            // The reader finds out why, after the engine's last words.
        }
    }

    private synchronized void end(String reason) {
        if (endedBecause == null) {
            endedBecause = reason;
            process.close();
            writer.interrupt();
            notifyAll();
        }
    }

    private JsonNode result(String method, JsonNode reply) {
        var error = reply.path("error");
        if (!reply.hasNonNull("error")) {
            return reply.path("result");
        }
        String detail = error.path("message").asString("") + (error.hasNonNull("data") ? " " + error.get("data") : "");
        throw new GarageException(
                UNAVAILABLE, "The engine failed at " + method + ": " + Text.head(clean(detail), 1000));
    }

    private GarageException failure() throws InterruptedException {
        process.job().await(Duration.ofSeconds(1));
        var result = process.job().take();
        String reason;
        synchronized (this) {
            reason = endedBecause;
        }
        if (result.exitCode() == COMMAND_NOT_FOUND) {
            reason = "is not installed. Install it under /usr or /opt, in a folder on the sandbox's PATH";
        } else if ("ended".equals(reason) && result.stoppedBecause() != null) {
            reason += " because " + result.stoppedBecause();
        } else if ("ended".equals(reason) && result.exitCode() >= 0) {
            reason += " with exit code " + result.exitCode();
        }
        String stderr = Text.tail(clean(result.stderr()), 2000);
        return new GarageException(
                UNAVAILABLE, "The engine " + reason + (stderr.isEmpty() ? "" : ". Its last output: " + stderr));
    }

    private String clean(String text) {
        return Text.wellFormed(token.isEmpty() ? text : text.replace(token, Secret.MASK))
                .strip();
    }

    private static String method(JsonNode message) {
        return message.path("method").asString("");
    }
}
