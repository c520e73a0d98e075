package garage.core.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hc.client5.http.auth.AuthScope;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.auth.BasicCredentialsProvider;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.impl.routing.DefaultRoutePlanner;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.client5.http.ssl.TlsSocketStrategy;
import org.apache.hc.client5.http.utils.URIUtils;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentType;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.io.entity.EntityTemplate;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.net.URIAuthority;
import org.apache.hc.core5.pool.PoolConcurrencyPolicy;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * The server's one HTTP client: blocking HTTP/1.1, with no redirects, retries or cookies. On a virtual thread an
 * interrupt ends a call at once. It goes wherever it is told, so a URL that the operator did not write is opened through
 * {@link #confinedTo}.
 */
public final class Http implements AutoCloseable {
    /** A response whose body is still arriving. Closed before the body's end, it drops the connection. */
    public static final class Response implements AutoCloseable {
        private final HttpUriRequestBase request;
        private final ClassicHttpResponse response;
        private boolean released;

        private Response(HttpUriRequestBase request, ClassicHttpResponse response) {
            this.request = request;
            this.response = response;
        }

        public int status() {
            return response.getCode();
        }

        /** Empty if absent. */
        public String header(String name) {
            var header = response.getFirstHeader(name);
            return header == null ? "" : header.getValue();
        }

        /** By name in lower case. */
        public Map<String, List<String>> headers() {
            return Stream.of(response.getHeaders())
                    .collect(Collectors.groupingBy(
                            header -> header.getName().toLowerCase(Locale.ROOT),
                            LinkedHashMap::new,
                            Collectors.mapping(Header::getValue, Collectors.toList())));
        }

        public InputStream body() throws IOException {
            return response.getEntity() == null
                    ? InputStream.nullInputStream()
                    : response.getEntity().getContent();
        }

        boolean hasBodyOfUnknownLength() {
            return response.getEntity() != null && response.getEntity().getContentLength() < 0;
        }

        /** Lets the end of the body arrive in the background, so that the connection can be used again. */
        public void release() {
            released = true;
            Thread.startVirtualThread(() -> {
                try {
                    body().readNBytes(1024);
                } catch (IOException e) {
                    // The connection is dropped below.
                } finally {
                    request.cancel();
                }
            });
        }

        @Override
        public void close() {
            if (!released) {
                request.cancel();
            }
        }
    }

    /** A response read to its end, or to the limit if it is {@code cut}. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Fetched(int status, Map<String, List<String>> headers, byte[] body, boolean cut) {
        public boolean succeeded() {
            return status / 100 == 2;
        }

        /** Empty if absent. The name is in lower case. */
        public String header(String name) {
            return headers.getOrDefault(name, List.of("")).getFirst();
        }
    }

    /** Writes a request's body, perhaps more than once. */
    public interface Source {
        void writeTo(OutputStream out) throws IOException;
    }

    /** Loading the trust store takes 0.1 s, which a start need not wait for. */
    private static final class Tls {
        static final TlsSocketStrategy STRATEGY = DefaultClientTlsStrategy.createSystemDefault();
    }

    private final CloseableHttpClient client;
    private final Connector connector;

    public Http(Map<String, String> environment, AddressGuard guard) {
        connector = new Connector(ProxySettings.of(environment), guard, null);
        client = HttpClients.custom()
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        // A connection holds three buffers, of 32 KB by default, for as long as a model thinks.
                        .setConnectionFactory(ManagedHttpClientConnectionFactory.builder()
                                .http1Config(
                                        Http1Config.custom().setBufferSize(8192).build())
                                .build())
                        .setPoolConcurrencyPolicy(PoolConcurrencyPolicy.LAX)
                        .setMaxConnPerRoute(100_000)
                        .setTlsSocketStrategy((socket, host, port, attachment, context) ->
                                Tls.STRATEGY.upgrade(socket, host, port, attachment, context))
                        .setDefaultConnectionConfig(ConnectionConfig.custom()
                                .setConnectTimeout(Timeout.of(Connector.CONNECT_TIMEOUT))
                                .setSocketTimeout(Timeout.ofSeconds(30))
                                .setValidateAfterInactivity(TimeValue.ofSeconds(2))
                                .build())
                        .build())
                .setRoutePlanner(new DefaultRoutePlanner(null) {
                    @Override
                    protected @Nullable HttpHost determineProxy(HttpHost target, HttpContext context) {
                        var proxy = connector.proxyFor(target);
                        return proxy == null ? null : HttpHost.create(proxy);
                    }
                })
                .setDefaultCredentialsProvider(credentials(connector.proxies()))
                .setUserAgent("Garage")
                .evictIdleConnections(TimeValue.ofSeconds(60))
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableCookieManagement()
                .disableContentCompression()
                .disableConnectionState()
                .build();
    }

    private Http(CloseableHttpClient client, Connector connector) {
        this.client = client;
        this.connector = connector;
    }

    /** The same client, refusing with a {@link GarageException} every host outside the network and every private address. */
    public Http confinedTo(Network network) {
        return new Http(client, new Connector(connector.proxies(), connector.guard(), network));
    }

    /** Checks that a setting or field holds an http or https URL. */
    public static URI url(String text, String name) {
        try {
            var url = new URI(text.strip());
            if (url.getHost() != null
                    && url.getPort() <= 65_535
                    && ("http".equals(url.getScheme()) || "https".equals(url.getScheme()))) {
                return url;
            }
        } catch (URISyntaxException e) {
            // Refused below, without quoting what may hold a password.
        }
        throw GarageException.invalid(name + " must be an http or https URL");
    }

    public static URI redirect(URI from, String location) {
        try {
            return url(URIUtils.resolve(from, location.replace(" ", "%20")).toString(), "A redirect's target");
        } catch (IllegalArgumentException e) {
            throw GarageException.invalid(from.getHost() + " redirects to something that is not a URL");
        }
    }

    /** The scheme, host and port of a {@link #url}, as a browser writes them. */
    public static String origin(URI url) {
        int usual = url.getScheme().equals("https") ? 443 : 80;
        return url.getScheme() + "://" + url.getHost().toLowerCase(Locale.ROOT)
                + (url.getPort() < 0 || url.getPort() == usual ? "" : ":" + url.getPort());
    }

    /** Checks that headers, which may be secret, can be sent as they are. */
    public static Map<String, String> headers(@Nullable Map<String, String> headers, String name) {
        var given = requireNonNullElse(headers, Map.<String, String>of());
        given.forEach((header, value) -> {
            if (!header.matches("[\\w-]+")
                    || header.matches("(?i)content-length|transfer-encoding")
                    || !value.matches("[ -~]*")) {
                throw GarageException.invalid(name + " must map header names to printable ASCII");
            }
        });
        return given;
    }

    /** Refuses now what a request would refuse later. A name that does not resolve yet passes. */
    public void check(URI url) {
        try {
            connector.check(HttpHost.create(url));
        } catch (UnknownHostException e) { // It is checked again at each request.
        }
    }

    /**
     * A user and password in the URL are sent as basic authentication.
     *
     * @param body its pieces, in order, sent as JSON unless a header says otherwise; none for a request without one
     * @param silence how long the other side may send nothing
     */
    public Response send(String method, URI url, Map<String, String> headers, List<byte[]> body, Duration silence)
            throws IOException {
        return execute(request(method, url, headers, body), silence);
    }

    /** Sends a body of this many bytes without holding it. The other side may refuse it before it is sent. */
    public Response upload(URI url, Map<String, String> headers, long length, Source body, Duration silence)
            throws IOException {
        var request = request("POST", url, headers, List.of());
        request.setHeader("Expect", "100-continue");
        request.setEntity(new EntityTemplate(length, null, null, body::writeTo));
        return execute(request, silence);
    }

    /** A whole exchange within a time, however slowly the other side drips its reply. */
    public Fetched fetch(
            String method, URI url, Map<String, String> headers, List<byte[]> body, int maxBytes, Duration limit)
            throws IOException {
        var request = request(method, url, headers, body);
        var timer = new CompletableFuture<Boolean>().completeOnTimeout(true, limit.toMillis(), TimeUnit.MILLISECONDS);
        var _ = timer.thenAccept(late -> {
            if (late) {
                request.cancel();
            }
        });
        try (var response = execute(request, limit)) {
            var in = response.body();
            return new Fetched(response.status(), response.headers(), in.readNBytes(maxBytes), in.read() >= 0);
        } catch (IOException | CancellationException e) {
            throw timer.isDone()
                    ? new SocketTimeoutException("no answer within " + limit.toSeconds() + " s")
                    : new IOException(e.getMessage(), e);
        } finally {
            timer.complete(false);
        }
    }

    Response execute(HttpUriRequestBase request, Duration silence) throws IOException {
        request.setConfig(RequestConfig.custom()
                .setResponseTimeout(Timeout.of(silence))
                .setProtocolUpgradeEnabled(false)
                .build());
        return connector.connect(
                new HttpHost(request.getScheme(), request.getAuthority()),
                target -> new Response(request, client.executeOpen(target, request, null)));
    }

    Connector connector() {
        return connector;
    }

    private static HttpUriRequestBase request(String method, URI url, Map<String, String> headers, List<byte[]> body) {
        var request = new HttpUriRequestBase(method, url);
        if (url.getUserInfo() != null) {
            request.setAuthority(new URIAuthority(url.getHost(), url.getPort()));
            String login = url.getUserInfo() + (url.getUserInfo().contains(":") ? "" : ":");
            request.setHeader("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
        }
        if (!body.isEmpty()) {
            var joined = ByteBuffer.allocate(
                    body.stream().mapToInt(part -> part.length).sum());
            body.forEach(joined::put);
            request.setEntity(new ByteArrayEntity(joined.array(), ContentType.create("application/json")));
        }
        headers.forEach(request::setHeader);
        return request;
    }

    @Override
    public void close() {
        client.close(CloseMode.IMMEDIATE);
    }

    private static BasicCredentialsProvider credentials(ProxySettings proxies) {
        var credentials = new BasicCredentialsProvider();
        for (URI proxy : Arrays.asList(proxies.http(), proxies.https())) {
            if (proxy != null && proxy.getUserInfo() != null) {
                String[] login = (proxy.getUserInfo() + (proxy.getUserInfo().contains(":") ? "" : ":")).split(":", 2);
                credentials.setCredentials(
                        new AuthScope(HttpHost.create(proxy)),
                        new UsernamePasswordCredentials(login[0], login[1].toCharArray()));
            }
        }
        return credentials;
    }
}
