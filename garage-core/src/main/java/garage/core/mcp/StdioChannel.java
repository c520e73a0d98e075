package garage.core.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.LineReader;
import garage.core.sandbox.Attached;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A server in the sandbox, with one message to a line of its stdin and stdout. */
final class StdioChannel implements Channel {
    private final Attached process;
    private final ReentrantLock writing = new ReentrantLock();
    private final Map<String, CompletableFuture<JsonNode>> waiting = new ConcurrentHashMap<>();
    private volatile @Nullable String ended;

    StdioChannel(Attached process) {
        this.process = process;
        Thread.startVirtualThread(this::read);
    }

    @Override
    public JsonNode request(JsonNode request, Map<String, String> headers) throws IOException, InterruptedException {
        String id = request.path("id").asString("");
        var response = new CompletableFuture<JsonNode>();
        waiting.put(id, response);
        try {
            if (ended != null) {
                throw new IOException(ended);
            }
            send(request, headers);
            return response.get();
        } catch (ExecutionException e) {
            throw new IOException(ended, e);
        } catch (InterruptedException e) {
            cancel(request, headers);
            throw e;
        } finally {
            waiting.remove(id);
        }
    }

    @Override
    public void send(JsonNode message, Map<String, String> headers) throws InterruptedException {
        writing.lockInterruptibly();
        try {
            process.stdin().write((Json.text(message) + "\n").getBytes(UTF_8));
            process.stdin().flush();
        } catch (IOException e) {
            close(); // The reader then says why it ended.
        } finally {
            writing.unlock();
        }
    }

    @Override
    public boolean isOpen() {
        return ended == null && process.job().isRunning();
    }

    @Override
    public void close() {
        process.close();
    }

    private void read() {
        String why = "it ended";
        try {
            var lines = new LineReader(process.stdout(), MAX_MESSAGE_BYTES);
            for (byte[] line; (line = lines.next()) != null; ) {
                var message = message(line);
                var asker = receive(message, Map.of())
                        ? waiting.get(message.path("id").asString(""))
                        : null;
                if (asker != null) {
                    asker.complete(message);
                }
            }
        } catch (IOException | InterruptedException | GarageException e) {
            why = requireNonNullElse(e.getMessage(), why);
        } finally {
            ended = lastWords().orElse(why);
            close();
            waiting.values().forEach(asker -> asker.completeExceptionally(new IOException()));
        }
    }

    /** Servers do log to stdout, so a line that is not meant as a message is passed over. */
    private static JsonNode message(byte[] line) {
        try {
            return JsonInput.object(line);
        } catch (GarageException e) {
            if (line[0] == '{' && new String(line, UTF_8).contains("\"jsonrpc\"")) {
                throw e;
            }
            return Json.MAPPER.missingNode();
        }
    }

    private Optional<String> lastWords() {
        try {
            if (process.job().await(Duration.ofSeconds(1))) {
                var result = process.job().take();
                return Optional.of(
                        (result.exitCode() < 0 ? "its sandbox stopped" : "it exited with " + result.exitCode())
                                + (result.stderr().isBlank()
                                        ? ""
                                        : ": " + result.stderr().strip()));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }
}
