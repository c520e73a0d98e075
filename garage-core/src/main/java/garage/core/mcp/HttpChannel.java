package garage.core.mcp;

import garage.core.Json;
import garage.core.JsonInput;
import garage.core.net.Http;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Streamable HTTP: each message is a POST, answered with JSON or with a stream of events. */
final class HttpChannel implements Channel {
    private static final String SESSION = "Mcp-Session-Id";
    private static final Pattern UNKNOWN_SESSION = Pattern.compile(
            "(?i)session[ _-]?id|(invalid|unknown|expired|no valid) session|session (not found|expired|terminated)|not initialized");
    private static final Duration BRIEFLY = Duration.ofSeconds(10);

    private final Http http;
    private final Map<String, String> credentials;
    private final AtomicBoolean open = new AtomicBoolean(true);
    private volatile URI url;
    private volatile String session = "";

    HttpChannel(Http http, URI url, Map<String, String> credentials) {
        this.http = http;
        this.url = url;
        this.credentials = credentials;
    }

    @Override
    public JsonNode request(JsonNode request, Map<String, String> headers) throws IOException, InterruptedException {
        try (var response = post(request, headers)) {
            if (response.status() / 100 != 2) {
                return refusal(response);
            }
            if (request.path("method").asString("").equals("initialize")) {
                session = response.header(SESSION);
            }
            if (response.header("Content-Type").startsWith("text/event-stream")) {
                return awaitResponse(response, request, headers);
            }
            byte[] body = response.body().readNBytes(MAX_MESSAGE_BYTES + 1);
            Channel.checkSize(body.length);
            var message = JsonInput.object(body);
            if (!receive(message, headers)) {
                throw new IOException("its answer is not a JSON-RPC response");
            }
            return message;
        } finally {
            // Without a session, dropping the connection has said as much.
            if (Thread.currentThread().isInterrupted() && !session.isEmpty()) {
                cancel(request, headers);
            }
        }
    }

    @Override
    public void send(JsonNode message, Map<String, String> headers) throws IOException {
        var _ = http.fetch("POST", url, all(headers), List.of(Json.bytes(message)), 1024, BRIEFLY);
    }

    @Override
    public boolean isOpen() {
        return open.get();
    }

    @Override
    public void close() {
        if (open.getAndSet(false) && !session.isEmpty()) {
            Thread.startVirtualThread(() -> {
                try {
                    var _ = http.fetch("DELETE", url, all(Map.of()), List.of(), 1024, BRIEFLY);
                } catch (IOException | RuntimeException e) {
                    // The server will let the session lapse.
                }
            });
        }
    }

    /** Follows one redirect, as from /mcp to /mcp/, but never takes the credentials to another origin. */
    private Http.Response post(JsonNode request, Map<String, String> headers) throws IOException {
        var body = List.of(Json.bytes(request));
        var response = http.send("POST", url, all(headers), body, Connection.CALL_TIME);
        if (response.status() != 307 && response.status() != 308) {
            return response;
        }
        response.close();
        var from = url;
        var to = Http.redirect(from, response.header("Location"));
        if (!Http.origin(to).equals(Http.origin(from))) {
            throw new IOException("it redirects to another origin");
        }
        url = to;
        return http.send("POST", to, all(headers), body, Connection.CALL_TIME);
    }

    private Map<String, String> all(Map<String, String> headers) {
        var all = new LinkedHashMap<>(credentials);
        all.put("Accept", "application/json, text/event-stream");
        all.putAll(headers);
        if (!session.isEmpty()) {
            all.put(SESSION, session);
        }
        return all;
    }

    /** The JSON-RPC error that came with a failing status, where that is the better explanation. */
    private JsonNode refusal(Http.Response response) throws IOException {
        int status = response.status();
        if (status == 401 || status == 403) {
            throw new IOException("it refused the credentials with HTTP " + status);
        }
        var message = JsonInput.objectOrEmpty(response.body().readNBytes(64 * 1024));
        boolean isJsonRpcError = message.at("/error/code").isInt();
        // The protocol says 404 for an unknown session, and many servers say 400. Any other error with status 400 may
        // come from a tool that has run, so that request is not repeated.
        if (!session.isEmpty() && (status == 404 || status == 400)) {
            open.set(false);
            String reason = message.at("/error/message").asString("");
            if (status == 404
                    || !isJsonRpcError
                    || UNKNOWN_SESSION.matcher(reason).find()) {
                throw new SessionExpired();
            }
        }
        if (!isJsonRpcError) {
            throw new IOException("it answered HTTP " + status);
        }
        return message;
    }

    /** Resumes a stream that ends early with GET, until the caller's timeout interrupts it. The request is sent once. */
    private JsonNode awaitResponse(Http.Response initial, JsonNode request, Map<String, String> headers)
            throws IOException, InterruptedException {
        var stream = new ResumableResponse(message -> receive(message, headers)
                && (!message.hasNonNull("id") || message.path("id").equals(request.path("id"))));
        var answer = stream.read(initial.body());
        while (answer.isEmpty()) {
            if (stream.getLastEventId().isEmpty()) {
                throw new IOException("its stream ended before the answer");
            }
            Thread.sleep(stream.getRetryDelay());
            var resumeHeaders = all(headers);
            resumeHeaders.put("Accept", "text/event-stream");
            resumeHeaders.put("Last-Event-ID", stream.getLastEventId());
            try (var resumed = http.send("GET", url, resumeHeaders, List.of(), Connection.CALL_TIME)) {
                if (resumed.status() != 200 || !resumed.header("Content-Type").startsWith("text/event-stream")) {
                    throw new IOException("its stream ended before the answer, and it answered HTTP " + resumed.status()
                            + " with no stream when asked to resume");
                }
                answer = stream.read(resumed.body());
            }
        }
        return answer.orElseThrow();
    }
}
