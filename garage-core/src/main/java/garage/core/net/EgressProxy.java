package garage.core.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CancellationException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.core5.http.ContentLengthStrategy;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpVersion;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.DefaultContentLengthStrategy;
import org.apache.hc.core5.http.impl.EnglishReasonPhraseCatalog;
import org.apache.hc.core5.http.impl.io.AbstractMessageParser;
import org.apache.hc.core5.http.impl.io.ChunkedInputStream;
import org.apache.hc.core5.http.impl.io.ContentLengthInputStream;
import org.apache.hc.core5.http.impl.io.IdentityInputStream;
import org.apache.hc.core5.http.impl.io.SessionInputBufferImpl;
import org.apache.hc.core5.http.io.entity.InputStreamEntity;
import org.apache.hc.core5.http.message.BasicHeader;
import org.apache.hc.core5.http.message.BasicLineParser;
import org.apache.hc.core5.http.message.RequestLine;
import org.apache.hc.core5.net.URIAuthority;
import org.apache.hc.core5.util.CharArrayBuffer;

/**
 * An HTTP proxy for one connection from a sandbox: a {@code CONNECT} tunnel, or one plain request. A plain request is
 * parsed and sent afresh, so that nothing can ride behind it to an upstream proxy unchecked.
 */
public final class EgressProxy {
    /** On the sandbox's own loopback. A request for this very address is one for Garage itself. */
    public static final int PORT = 4270;

    private static final String OWN = "http://127.0.0.1:" + PORT;

    private static final Pattern ABSOLUTE = Pattern.compile("(?i)(https?)://(?:[^/?#@]*@)?([^/?#]++)(.*)");
    private static final Pattern HOP_BY_HOP =
            Pattern.compile("(?i)connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade");
    private static final Http1Config LIMITS = Http1Config.custom()
            .setMaxLineLength(32 * 1024)
            .setMaxHeaderCount(200)
            .build();
    private static final int TLS_HANDSHAKE = 22;
    private static final Duration SILENCE = Duration.ofMinutes(10);

    /** The sandbox behind the connection. */
    public interface Client {
        /** Confined to its network. */
        Http http();

        void answer(OwnRequest request) throws IOException, InterruptedException;

        /** Most programs do not show a proxy's reason. */
        void refused(String reason);

        /** Is called when a connection to {@code host} has succeeded. */
        void recordHost(String host);

        SecretInjector getSecretInjector();
    }

    private final Closeable outputShutdown;
    /** The origin of a tunnel whose requests are read, to inject secrets into them; empty outside one. */
    private final String tunnelOrigin;

    private final Client client;
    private final InputStream in;
    private final OutputStream out;
    private final SessionInputBufferImpl buffer = new SessionInputBufferImpl(8192, LIMITS.getMaxLineLength());
    private boolean replying;

    private EgressProxy(
            Client client, InputStream in, OutputStream out, Closeable outputShutdown, String tunnelOrigin) {
        this.client = client;
        this.in = in;
        this.out = out;
        this.outputShutdown = outputShutdown;
        this.tunnelOrigin = tunnelOrigin;
    }

    /** Returns when the connection has ended. An interrupt ends it. */
    public static void serve(SocketChannel socket, Client client) {
        try (socket) {
            new EgressProxy(
                            client,
                            Channels.newInputStream(socket),
                            Channels.newOutputStream(socket),
                            socket::shutdownOutput,
                            "")
                    .serve();
        } catch (IOException | CancellationException | InterruptedException e) {
            // One side has gone, and the other finds the connection closed.
        }
    }

    /** The loopback names that are to stay inside a sandbox: all but those by which the operator has opened the host's. */
    public static List<String> directHosts(Http http) {
        return Stream.of("localhost", "127.0.0.1", "::1", "0.0.0.0")
                .filter(host -> !http.connector().guard().opens(host))
                .toList();
    }

    private void serve() throws IOException, InterruptedException {
        String host = "";
        try {
            var text = new CharArrayBuffer(128);
            if (buffer.readLine(text, in) < 0) {
                return;
            }
            var line = BasicLineParser.INSTANCE.parseRequestLine(text);
            var headers = AbstractMessageParser.parseHeaders(
                    buffer, in, LIMITS.getMaxHeaderCount(), LIMITS.getMaxLineLength(), null);
            boolean tunnel = line.getMethod().equals("CONNECT");
            String origin = tunnelOrigin.isEmpty() ? OWN : tunnelOrigin;
            var url = ABSOLUTE.matcher(
                    (tunnel ? "https://" : line.getUri().startsWith("/") ? origin : "") + line.getUri());
            var authority = url.matches() ? URIAuthority.create(url.group(2)) : null;
            if (authority == null || (tunnel && (authority.getPort() < 0 || !tunnelOrigin.isEmpty()))) {
                throw new URISyntaxException("", "Neither an absolute URL nor a host and port");
            }
            host = authority.getHostName();
            if (tunnel && client.getSecretInjector().hasSecrets()) {
                interceptTunnel(authority);
            } else if (tunnel) {
                tunnel(authority);
            } else {
                var request = new HttpUriRequestBase(line.getMethod(), URI.create("/"));
                request.setScheme(url.group(1).toLowerCase(Locale.ROOT));
                request.setAuthority(authority);
                request.setPath(url.group(3).startsWith("/") ? url.group(3) : "/" + url.group(3));
                request.setHeaders(headers);
                var body = body(request);
                if (OWN.equals(request.getScheme() + "://" + authority)) {
                    client.answer(own(request, body));
                } else {
                    forward(line, request, body);
                }
            }
        } catch (HttpException | URISyntaxException | IllegalArgumentException e) {
            reply(400, "Not a request for an HTTP proxy\n");
        } catch (GarageException e) {
            refuse(403, e.getMessage());
        } catch (IOException e) {
            refuse(502, host + " cannot be reached: " + e.getMessage());
        }
    }

    private void tunnel(URIAuthority target) throws IOException {
        try (var remote = client.http().connector().tunnel(target.getHostName(), target.getPort())) {
            client.recordHost(Network.canonical(target.getHostName()));
            send("HTTP/1.1 200 Connected\r\n\r\n");
            var upload = Thread.startVirtualThread(() -> {
                try {
                    pump(new IdentityInputStream(buffer, in), remote.getOutputStream(), false);
                    remote.shutdownOutput();
                } catch (IOException e) {
                    // The download fails too, or has ended.
                }
            });
            try {
                pump(remote.getInputStream(), out, false);
                outputShutdown.close();
            } finally {
                upload.interrupt();
            }
        }
    }

    /** Serves the tunnel's request as a proxy request. Some clients tunnel plain HTTP too. */
    private void interceptTunnel(URIAuthority target) throws IOException, InterruptedException {
        send("HTTP/1.1 200 Connected\r\n\r\n");
        var input = new PushbackInputStream(new IdentityInputStream(buffer, in));
        int firstByte = input.read();
        input.unread(firstByte);
        if (firstByte != TLS_HANDSHAKE) {
            new EgressProxy(client, input, out, outputShutdown, "http://" + target).serve();
            return;
        }
        try (var tls = client.getSecretInjector()
                .getInterceptor()
                .acceptConnection(Network.canonical(target.getHostName()), input, out)) {
            String origin = "https://" + (target.getPort() == 443 ? new URIAuthority(target.getHostName()) : target);
            new EgressProxy(client, tls.getInputStream(), tls.getOutputStream(), tls, origin).serve();
        }
    }

    private record Body(InputStream bytes, long length) {}

    private Body body(HttpUriRequestBase request) throws IOException, HttpException {
        long length = DefaultContentLengthStrategy.INSTANCE.determineLength(request);
        if (request.containsHeader("Expect")) {
            out.write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
        }
        return new Body(
                length >= 0
                        ? new ContentLengthInputStream(buffer, in, length)
                        : length == ContentLengthStrategy.CHUNKED
                                ? new ChunkedInputStream(buffer, in, LIMITS)
                                : new IdentityInputStream(buffer, in),
                length);
    }

    private OwnRequest own(HttpUriRequestBase request, Body body) {
        return new OwnRequest() {
            @Override
            public String method() {
                return request.getMethod();
            }

            @Override
            public String path() {
                return request.getPath();
            }

            @Override
            public String header(String name) {
                return request.containsHeader(name)
                        ? request.getFirstHeader(name).getValue()
                        : "";
            }

            @Override
            public InputStream body() {
                return body.bytes();
            }

            @Override
            public OutputStream reply(int status, String contentType) throws IOException {
                send(statusLine(status) + "Content-Type: " + contentType + "\r\n\r\n");
                return out;
            }
        };
    }

    private void forward(RequestLine line, HttpUriRequestBase request, Body body) throws IOException {
        if (body.length() != ContentLengthStrategy.UNDEFINED) {
            request.setEntity(new InputStreamEntity(body.bytes(), body.length(), null));
        }
        request.setHeaders(Stream.of(request.getHeaders())
                .filter(header -> !header.getName().matches("(?i)host|content-length|expect")
                        && !HOP_BY_HOP.matcher(header.getName()).matches())
                .map(header -> new BasicHeader(
                        header.getName(),
                        client.getSecretInjector()
                                .injectSecrets(line.getMethod(), header.getName(), header.getValue())))
                .toArray(BasicHeader[]::new));
        try (var response = client.http().execute(request, SILENCE)) {
            client.recordHost(Network.canonical(request.getAuthority().getHostName()));
            // Chunks let the client tell a reply that was cut short from a whole one.
            boolean chunked = response.hasBodyOfUnknownLength()
                    && line.getProtocolVersion().greaterEquals(HttpVersion.HTTP_1_1);
            var head = new StringBuilder(statusLine(response.status()));
            response.headers().forEach((name, values) -> {
                if (!HOP_BY_HOP.matcher(name).matches()) {
                    values.forEach(value ->
                            head.append(name).append(": ").append(value).append("\r\n"));
                }
            });
            send(head + (chunked ? "Transfer-Encoding: chunked\r\n" : "") + "\r\n");
            pump(response.body(), out, chunked);
        }
    }

    private static void pump(InputStream from, OutputStream to, boolean chunked) throws IOException {
        var bytes = new byte[32 * 1024];
        for (int count; (count = from.read(bytes)) >= 0; ) {
            if (chunked) {
                to.write((Integer.toHexString(count) + "\r\n" + new String(bytes, 0, count, ISO_8859_1) + "\r\n")
                        .getBytes(ISO_8859_1));
            } else {
                to.write(bytes, 0, count);
            }
            Threads.giveWay();
        }
        if (chunked) {
            to.write("0\r\n\r\n".getBytes(ISO_8859_1));
        }
    }

    private void refuse(int status, String reason) throws IOException {
        if (!replying) {
            client.refused(reason);
            reply(status, reason + "\n");
        }
    }

    private void reply(int status, String text) throws IOException {
        byte[] body = text.getBytes(UTF_8);
        send(statusLine(status) + "Content-Type: text/plain; charset=utf-8\r\nContent-Length: " + body.length
                + "\r\n\r\n");
        out.write(body);
    }

    private void send(String head) throws IOException {
        replying = true;
        out.write(head.getBytes(ISO_8859_1));
    }

    private static String statusLine(int status) {
        String reason = status >= 600 ? null : EnglishReasonPhraseCatalog.INSTANCE.getReason(status, Locale.ROOT);
        return "HTTP/1.1 " + status + " " + requireNonNullElse(reason, "Unknown") + "\r\nConnection: close\r\n";
    }
}
