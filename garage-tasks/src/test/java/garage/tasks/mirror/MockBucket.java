package garage.tasks.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** A bucket that answers as a test tells it to, and by default with the least that a store could. */
final class MockBucket implements AutoCloseable {
    record Request(String method, String path, String query, String authorization, String body) {
        boolean is(String verb) {
            return method.equals(verb);
        }

        boolean isListing() {
            return query.contains("list-type");
        }
    }

    record Reply(int status, String body) {}

    final List<Request> requests = new CopyOnWriteArrayList<>();
    volatile Function<Request, Reply> answer = MockBucket::bare;

    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private final HttpServer server;

    MockBucket() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", this::serve);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.start();
    }

    static Reply bare(Request request) {
        return request.is("GET") ? listing() : new Reply(request.is("DELETE") ? 204 : 200, "");
    }

    /** Every object has four bytes. */
    static Reply listing(String... keys) {
        return new Reply(
                200,
                Arrays.stream(keys)
                        .map(key -> "<Contents><Key>" + key + "</Key><Size>4</Size></Contents>")
                        .collect(joining(
                                "",
                                "<?xml version=\"1.0\"?><ListBucketResult><IsTruncated>false</IsTruncated>",
                                "</ListBucketResult>")));
    }

    static Reply error(int status, String code) {
        return new Reply(status, "<Error><Code>" + code + "</Code><Message>" + S3Server.SECRET + "</Message></Error>");
    }

    /** Gives no answer until the bucket is released. */
    Reply hang(Request request) {
        released.join();
        return bare(request);
    }

    void release() {
        released.complete(null);
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    List<Request> received(String method) {
        return requests.stream().filter(request -> request.is(method)).toList();
    }

    @Override
    public void close() {
        release();
        server.stop(0);
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            var request = new Request(
                    exchange.getRequestMethod(),
                    exchange.getRequestURI().getPath(),
                    String.valueOf(exchange.getRequestURI().getQuery()),
                    exchange.getRequestHeaders().getFirst("Authorization"),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            requests.add(request);
            var reply = answer.apply(request);
            byte[] body = reply.body().getBytes(UTF_8);
            exchange.sendResponseHeaders(reply.status(), body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
