package garage.core.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.net.Http;
import garage.core.net.ServerSentEvents;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Carries one request from a sandbox to a model under the real key, and the reply back past the meter. */
record Relay(Endpoint endpoint, int mostOutput, Duration idleTimeout, Model.Sink sink) {
    private static final int MAX_BYTES = 32 << 20;
    private static final Pattern ERROR = Pattern.compile("\"error\"(?!\\s*:\\s*null)");
    private static final List<String> HEADERS = List.of("anthropic-beta", "openai-beta", "user-agent");

    /** A shape that the clients of all three formats can read. */
    record Refusal(String type, Cause error) {}

    record Cause(String type, String message) {}

    void pass(String path, Function<String, @Nullable String> header, byte[] body, Meter meter)
            throws IOException, InterruptedException {
        if (!path.matches("(/v1)?" + endpoint.wire().path() + "(\\?.*)?")) {
            refuse(404, "not_found_error", "Only /v1" + endpoint.wire().path() + " is served here");
            return;
        }
        if (body.length > MAX_BYTES) {
            refuse(413, "request_too_large", "A request may have at most 32 MiB");
            return;
        }
        RelayedRequest request;
        try {
            request = new RelayedRequest(endpoint, body, mostOutput);
        } catch (GarageException e) {
            refuse(400, "invalid_request_error", e.getMessage());
            return;
        }
        var headers = new HashMap<String, String>();
        for (String name : HEADERS) {
            String value = header.apply(name);
            if (value != null && value.matches("[ -~]{1,2000}")) {
                headers.put(name, value);
            }
        }
        try {
            exchange(request, headers, meter);
        } catch (IOException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            throw e;
        }
    }

    private void exchange(RelayedRequest request, Map<String, String> headers, Meter meter)
            throws IOException, InterruptedException {
        var encoded = request.encoded();
        var reader = endpoint.wire().reader(endpoint.model(), _ -> {});
        try (var bill = new Bill(meter, endpoint, encoded.size(), request.outputLimit(), reader)) {
            Http.Response response;
            try {
                response = endpoint.post(headers, encoded.pieces(), idleTimeout);
            } catch (IOException | ModelException e) {
                boolean aborted = Thread.interrupted();
                if (!request.isStreamed() && (aborted || e instanceof SocketTimeoutException)) {
                    bill.accepted(); // Such a reply has no headers until all of it is generated.
                }
                if (aborted) {
                    throw new InterruptedException();
                }
                refuse(502, "api_error", "The model provider could not be reached");
                return;
            }
            try (response) {
                if (response.status() != 200) {
                    String said = new String(response.body().readNBytes(ErrorBody.MAX_BYTES), UTF_8);
                    send(response.status() < 400 || response.status() > 599 ? 502 : response.status(), scrub(said));
                    return;
                }
                bill.accepted();
                if (request.isStreamed() && !response.header("content-type").startsWith("application/json")) {
                    stream(response, reader, bill);
                } else {
                    String whole = new String(response.body().readNBytes(MAX_BYTES), UTF_8).strip();
                    read(whole, reader, bill);
                    send(200, scrubIfError(whole));
                }
            }
        }
    }

    private void stream(Http.Response response, WireFormat.ReplyReader reader, Bill bill) throws IOException {
        try (var out = new BufferedOutputStream(sink.open(200, "text/event-stream"))) {
            ServerSentEvents.Tap copy = line -> {
                out.write((scrubIfError(line) + "\n").getBytes(UTF_8));
                if (line.isEmpty()) {
                    out.flush();
                }
            };
            new ReplyStream(response.body(), idleTimeout, reader, bill::reserveMemory)
                    .readEvents(copy, data -> read(data, reader, bill));
            response.release();
        } catch (ModelException endless) {
            throw new IOException(endless.failure().message(), endless);
        }
    }

    /** What to make of an error or an oddity is for the sandbox's own client to decide. */
    private static boolean read(String data, WireFormat.ReplyReader reader, Bill bill) {
        try {
            boolean isProgress = reader.accept(data);
            bill.updateEstimate();
            return isProgress;
        } catch (ModelException e) {
            bill.failed();
            return true;
        } catch (JacksonException e) {
            return true;
        }
    }

    /** A local server's key may be an ordinary word, which must stay in what the model writes. */
    private String scrubIfError(String text) {
        return ERROR.matcher(text).find() ? scrub(text) : text;
    }

    private String scrub(String text) {
        return endpoint.connection().createRedactor().scrub(text);
    }

    private void refuse(int status, String type, String message) throws IOException {
        send(status, Json.text(new Refusal("error", new Cause(type, message))));
    }

    private void send(int status, String body) throws IOException {
        try (var out = sink.open(status, "application/json")) {
            out.write(body.getBytes(UTF_8));
        }
    }
}
