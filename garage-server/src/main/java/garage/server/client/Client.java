package garage.server.client;

import static garage.core.ErrorCode.TOO_LARGE;
import static garage.core.ErrorCode.UNAVAILABLE;
import static garage.core.ErrorCode.UPSTREAM_ERROR;
import static garage.core.ErrorCode.UPSTREAM_UNREACHABLE;
import static garage.core.Json.object;

import garage.core.Countdown;
import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Text;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The REST API as one caller sees it. A refusal is thrown as the {@link GarageException} that it was there, and a server
 * that stays away as {@code UPSTREAM_UNREACHABLE}. On a virtual thread an interrupt ends a call at once. Thread-safe.
 */
public final class Client {
    public static final String LOCAL = "http://127.0.0.1:4271";

    /** Longer than the server holds any poll. */
    private static final Duration SILENCE = Duration.ofMinutes(11);

    /** The server pings a stream every five seconds. */
    private static final Duration STREAM_SILENCE = Duration.ofSeconds(30);

    private static final Duration PATIENT_SILENCE = Duration.ofMinutes(2);
    private static final int MAX_REPLY_BYTES = 64 << 20;

    /** Lower, since MCP's calls are made inside the server. */
    private static final int MAX_CALL_BYTES = 16 << 20;

    public interface Reader<T> {
        /** @param length -1 if the server did not say */
        T read(InputStream body, long length) throws IOException, InterruptedException;
    }

    private interface Exchange {
        Http.Response begin() throws IOException;
    }

    private record Patience(Duration limit, Duration silence, Runnable whenAway) {}

    /** Made at first use. It knows of no proxy, which would be sent the caller's key. */
    private static final class Direct {
        static final Http HTTP = http(Map.of());
    }

    private final Http http;
    private final URI base;
    private final String key;
    private final String namespace;
    private final Patience patience;

    private Client(Http http, URI base, String key, String namespace, Patience patience) {
        if (!(key + namespace).matches("[!-~]*")) {
            throw GarageException.invalid("The key and the namespace must be printable ASCII with no spaces");
        }
        this.http = http;
        this.base = base;
        this.key = key;
        this.namespace = namespace;
        this.patience = patience;
    }

    /** For a server on this machine. An empty key or namespace is none. */
    public static Client direct(String endpoint, String key, String namespace) {
        return of(Direct.HTTP, endpoint, key, namespace);
    }

    /** The server, key, namespace and proxy that the environment names. The server is {@link #LOCAL} by default. */
    public static Client from(Map<String, String> environment) {
        String endpoint = variable(environment, "GLORP_ENDPOINT");
        return of(
                http(environment),
                endpoint.isEmpty() ? LOCAL : endpoint,
                variable(environment, "GLORP_API_KEY"),
                variable(environment, "GLORP_NAMESPACE"));
    }

    /** The same, but only if {@code GLORP_ENDPOINT} is set. */
    public static Optional<Client> named(Map<String, String> environment) {
        return variable(environment, "GLORP_ENDPOINT").isEmpty() ? Optional.empty() : Optional.of(from(environment));
    }

    public Client withKey(String other) {
        return new Client(http, base, other, "", patience);
    }

    public Client in(String other) {
        if (other.isEmpty()) {
            throw GarageException.invalid("The namespace must not be empty");
        }
        return new Client(http, base, key, other, patience);
    }

    /** One that repeats each request for this long while the server is away. It is not for polls of minutes. */
    public Client patient(Duration limit, Runnable whenAway) {
        return new Client(http, base, key, namespace, new Patience(limit, PATIENT_SILENCE, whenAway));
    }

    /** Without any password that the URL holds. */
    public String address() {
        return base.getHost() + (base.getPort() < 0 ? "" : ":" + base.getPort());
    }

    public JsonNode call(String route) {
        return call(route, object());
    }

    /** Calls a route as {@link Request#of} reads it, and unwraps {@code data}. An interrupt is a refusal, and stays set. */
    public JsonNode call(String route, ObjectNode values) {
        try {
            var reply = read(Request.of(route, values), (body, _) -> json(body, MAX_CALL_BYTES));
            return reply.has("data") ? reply.get("data") : reply;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GarageException(UNAVAILABLE, "The call was cancelled");
        }
    }

    public JsonNode get(String target) throws InterruptedException {
        return send(new Request("GET", target, null));
    }

    public JsonNode post(String target, Object body) throws InterruptedException {
        return send(new Request("POST", target, body));
    }

    /** Repeated with the same key, it starts nothing more. */
    JsonNode post(String target, Object body, String idempotencyKey) throws InterruptedException {
        return send(new Request("POST", target, body), idempotencyKey, Client::whole);
    }

    public void delete(String target) throws InterruptedException {
        send(new Request("DELETE", target, null));
    }

    public JsonNode send(Request request) throws InterruptedException {
        return read(request, Client::whole);
    }

    /** The reader's {@link IOException} is taken for the connection's, so it throws its own faults unchecked. */
    public <T> T read(Request request, Reader<T> reader) throws InterruptedException {
        // A key costs the server a stored receipt, which is of use only to a caller that may repeat itself.
        return send(request, request.body() == null || patience.limit().isZero() ? "" : Ids.fresh(""), reader);
    }

    public JsonNode upload(String target, String type, long length, Http.Source body) throws InterruptedException {
        return exchange(
                () -> http.upload(url(target), headers("Content-Type", type), length, body, patience.silence()),
                Client::whole);
    }

    /** Reads server-sent events. */
    <T> T stream(String target, Reader<T> reader) throws InterruptedException {
        return exchange(
                () -> http.send("GET", url(target), headers("Accept", "text/event-stream"), List.of(), STREAM_SILENCE),
                reader);
    }

    /** Whether asking again may help. */
    static boolean isOutage(GarageException failure) {
        return failure.code() == UPSTREAM_UNREACHABLE || failure.code() == UNAVAILABLE;
    }

    private static Client of(Http http, String endpoint, String key, String namespace) {
        var base = Http.url(endpoint.replaceFirst("(/api/v1)?/*$", "/api/v1"), "GLORP_ENDPOINT");
        return new Client(http, base, key, namespace, new Patience(Duration.ZERO, SILENCE, () -> {}));
    }

    private static Http http(Map<String, String> environment) {
        return new Http(environment, new AddressGuard(Network.NONE, List.of(), AddressGuard::systemResolver));
    }

    private static String variable(Map<String, String> environment, String name) {
        return environment.getOrDefault(name, "").strip();
    }

    private URI url(String target) {
        return URI.create(base + target);
    }

    private Map<String, String> headers(String name, String value) {
        var headers = new HashMap<>(Map.of(
                name, value, "Authorization", key.isEmpty() ? "" : "Bearer " + key, "X-Glorp-Namespace", namespace));
        headers.values().removeIf(String::isEmpty);
        return headers;
    }

    private <T> T send(Request request, String idempotencyKey, Reader<T> reader) throws InterruptedException {
        var body = request.body() == null ? List.<byte[]>of() : List.of(Json.bytes(request.body()));
        var headers = headers("Idempotency-Key", idempotencyKey);
        return exchange(
                () -> http.send(request.method(), url(request.target()), headers, body, patience.silence()), reader);
    }

    private <T> T exchange(Exchange exchange, Reader<T> reader) throws InterruptedException {
        Countdown outage = null;
        for (int tries = 0; ; tries++) {
            try {
                return once(exchange, reader);
            } catch (GarageException e) {
                if (!isOutage(e)) {
                    throw e;
                }
                if (outage == null) {
                    outage = new Countdown(patience.limit());
                    patience.whenAway().run();
                }
                if (outage.isOver()) {
                    throw e;
                }
                Thread.sleep(Math.min(200L * (tries + 1), 2000));
            }
        }
    }

    private <T> T once(Exchange exchange, Reader<T> reader) throws InterruptedException {
        try (var response = exchange.begin()) {
            if (response.status() / 100 != 2) {
                throw refusal(response.status(), parse(response.body().readNBytes(MAX_CALL_BYTES)));
            }
            String length = response.header("Content-Length");
            return reader.read(response.body(), length.matches("\\d{1,18}") ? Long.parseLong(length) : -1);
        } catch (IOException | CancellationException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            String cause = e instanceof ConnectException
                    ? "cannot connect"
                    : e instanceof UnknownHostException ? "no such host" : e.getMessage();
            throw new GarageException(UPSTREAM_UNREACHABLE, "No answer from the server at " + address() + ": " + cause);
        }
    }

    private static GarageException refusal(int status, JsonNode body) {
        if (!body.path("error").isString()) { // A proxy's page, most likely.
            return new GarageException(
                    status >= 502 && status <= 504 ? UPSTREAM_UNREACHABLE : UPSTREAM_ERROR,
                    "Not a reply of Garage's API, with status " + status);
        }
        // The reply to a turn that failed has a sentence in place of the code, and no message.
        String error = body.get("error").asString();
        return new GarageException(
                Json.constant(ErrorCode.class, error).orElse(UPSTREAM_ERROR),
                Text.head(body.path("message").asString(error), 4000));
    }

    private static JsonNode whole(InputStream body, long unusedLength) throws IOException {
        return json(body, MAX_REPLY_BYTES);
    }

    private static JsonNode json(InputStream body, int limit) throws IOException {
        byte[] bytes = body.readNBytes(limit);
        if (body.read() >= 0) {
            throw new GarageException(TOO_LARGE, "The API's reply has more than " + limit + " bytes");
        }
        var json = bytes.length == 0 ? object().put("ok", true) : parse(bytes);
        if (!json.isObject()) {
            throw refusal(200, json);
        }
        return json;
    }

    /** Missing if it is not JSON. */
    static JsonNode parse(byte[] json) {
        try {
            return Json.MAPPER.readTree(json);
        } catch (JacksonException e) {
            return Json.MAPPER.missingNode();
        }
    }
}
