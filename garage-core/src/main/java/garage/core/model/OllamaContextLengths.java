package garage.core.model;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.net.Http;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads the context length with which Ollama has loaded a model. It depends on the server's memory and settings, and
 * Ollama truncates a longer request without an error. Thread-safe.
 */
final class OllamaContextLengths {
    /** For a server that does not report the length: Ollama's default with 24 to 48 GiB of VRAM. */
    static final int ASSUMED_LENGTH = 32_768;

    private static final int MAX_CACHE_SIZE = 1000;
    private static final int MAX_RESPONSE_BYTES = 1 << 20;
    private static final Duration LIST_TIMEOUT = Duration.ofSeconds(8);

    private record Key(String baseUrl, String model) {}

    private final Http http;
    private final Duration loadTimeout;
    /** The result of the latest query, oldest first. An empty value means that no length was reported. */
    private final SequencedMap<Key, OptionalInt> lengths = new LinkedHashMap<>();

    OllamaContextLengths(Http http, Duration loadTimeout) {
        this.http = http;
        this.loadTimeout = loadTimeout;
    }

    /** Returns the limit by the latest query, or {@code configuredLimit} before the first. Does no I/O. */
    synchronized @Nullable Integer getCachedLimit(
            Connection connection, String model, @Nullable Integer configuredLimit) {
        var length = lengths.get(new Key(connection.baseUrl(), model));
        return length == null ? configuredLimit : Integer.valueOf(computeLimit(length, configuredLimit));
    }

    /** Queries the server, and has it load {@code model} first if necessary. */
    int fetchLimit(Connection connection, String model, @Nullable Integer configuredLimit) {
        var length = fetchLength(connection, model);
        synchronized (this) {
            lengths.putLast(new Key(connection.baseUrl(), model), length);
            if (lengths.size() > MAX_CACHE_SIZE) {
                lengths.pollFirstEntry();
            }
        }
        return computeLimit(length, configuredLimit);
    }

    private static int computeLimit(OptionalInt length, @Nullable Integer configuredLimit) {
        return configuredLimit == null
                ? length.orElse(ASSUMED_LENGTH)
                : Math.min(configuredLimit, length.orElse(configuredLimit));
    }

    private OptionalInt fetchLength(Connection connection, String model) {
        try {
            var running = send(connection, "GET", "/api/ps", List.of(), LIST_TIMEOUT);
            var length = findLength(running, model);
            if (length.isPresent() || !running.succeeded()) {
                return length;
            }
            // A request without a prompt only loads the model.
            send(connection, "POST", "/api/generate", List.of(Json.bytes(Map.of("model", model))), loadTimeout);
            return findLength(send(connection, "GET", "/api/ps", List.of(), LIST_TIMEOUT), model);
        } catch (IOException | GarageException e) {
            return OptionalInt.empty(); // The model call that follows reports the cause.
        }
    }

    private Http.Fetched send(Connection connection, String method, String path, List<byte[]> body, Duration timeout)
            throws IOException {
        var url = URI.create(connection.baseUrl().replaceFirst("/v1$", "") + path);
        return connection
                .through(http)
                .fetch(method, url, connection.buildHeaders(Model.Format.CHAT), body, MAX_RESPONSE_BYTES, timeout);
    }

    private static OptionalInt findLength(Http.Fetched response, String model) {
        return JsonInput.objectOrEmpty(response.body())
                .path("models")
                .valueStream()
                .filter(entry ->
                        removeDefaultTag(entry.path("name").asString("")).equalsIgnoreCase(removeDefaultTag(model)))
                .mapToInt(entry -> entry.path("context_length").asInt(0))
                .filter(length -> length > 0)
                .findFirst();
    }

    private static String removeDefaultTag(String name) {
        return name.replaceFirst(":latest$", "");
    }
}
