package garage.templates.git;

import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import org.eclipse.jgit.transport.http.HttpConnection;
import org.eclipse.jgit.transport.http.HttpConnectionFactory;
import org.jspecify.annotations.Nullable;

/** Carries JGit's two requests to one repository over {@link Requests}. JGit sees only replies that succeeded. */
final class SmartHttp implements HttpConnectionFactory, AutoCloseable {
    private static final String DISCOVERY = "/info/refs?service=git-upload-pack";
    /** All that is not the pack stays in JGit's memory: refs, and the server's messages. */
    private static final long MAX_BESIDES_PACK = 32 << 20;

    private final Requests requests;
    private final long spentBefore;
    private final List<Exchange> exchanges = new ArrayList<>();
    private String base;
    private long received;

    SmartHttp(Location.Web location, Requests requests) {
        this.requests = requests;
        this.spentBefore = requests.budget().spent();
        this.base = location.url();
    }

    @Override
    public HttpConnection create(URL url) {
        return new Connection(url);
    }

    @Override
    public HttpConnection create(URL url, Proxy proxy) {
        return new Connection(url);
    }

    @Override
    public void close() {
        exchanges.forEach(Exchange::close);
    }

    private Exchange send(Map<String, String> headers, byte[] body) throws IOException {
        boolean discovery = body.length == 0;
        var uri = URI.create(base + (discovery ? DISCOVERY : "/git-upload-pack"));
        var exchange = requests.send("the repository", uri, headers, Map.of(), discovery ? List.of() : List.of(body));
        exchanges.add(exchange);
        if (discovery) {
            String reached = exchange.uri().toString();
            if (!exchange.head().contentType().startsWith("application/x-git-upload-pack-advertisement")
                    || !reached.contains("/info/refs")) {
                throw Failures.of("the server does not speak git's smart HTTP protocol there");
            }
            base = reached.substring(0, reached.lastIndexOf("/info/refs"));
        }
        return exchange;
    }

    private final class Connection implements HttpConnection {
        private final URL url;
        private final Map<String, String> headers = new HashMap<>();
        private final ByteArrayOutputStream body = new ByteArrayOutputStream();
        private String method = "GET";
        private @Nullable Exchange exchange;

        Connection(URL url) {
            this.url = url;
        }

        private Exchange exchange() throws IOException {
            if (exchange == null) {
                exchange = send(headers, body.toByteArray());
            }
            return exchange;
        }

        @Override
        public void setRequestProperty(String name, String value) {
            if (!name.equalsIgnoreCase("Accept-Encoding")) { // JGit would inflate a reply after it has been counted.
                headers.put(name, value);
            }
        }

        @Override
        public OutputStream getOutputStream() {
            return body;
        }

        @Override
        public InputStream getInputStream() throws IOException {
            return new FilterInputStream(exchange()) {
                @Override
                public int read(byte[] target, int offset, int length) throws IOException {
                    int count = in.read(target, offset, length);
                    received += count;
                    if (received - (requests.budget().spent() - spentBefore) > MAX_BESIDES_PACK) {
                        throw Failures.of("the server's list of refs, or its messages, are too large");
                    }
                    return count;
                }
            };
        }

        @Override
        public void connect() throws IOException {
            exchange();
        }

        @Override
        public int getResponseCode() throws IOException {
            return exchange().head().status();
        }

        @Override
        public String getContentType() {
            return exchange == null
                    ? ""
                    : exchange.head().contentType().split(";", 2)[0].strip();
        }

        @Override
        public URL getURL() {
            return url;
        }

        @Override
        public String getRequestMethod() {
            return method;
        }

        @Override
        public void setRequestMethod(String method) {
            this.method = method;
        }

        @Override
        public String getResponseMessage() {
            return "OK";
        }

        @Override
        public int getContentLength() {
            return -1;
        }

        @Override
        public @Nullable String getHeaderField(String name) {
            return null;
        }

        @Override
        public List<String> getHeaderFields(String name) {
            return List.of();
        }

        @Override
        public Map<String, List<String>> getHeaderFields() {
            return Map.of();
        }

        // The rest is the client's own business.

        @Override
        public void setUseCaches(boolean use) {}

        @Override
        public void setConnectTimeout(int millis) {}

        @Override
        public void setReadTimeout(int millis) {}

        @Override
        public void setInstanceFollowRedirects(boolean follow) {}

        @Override
        public void setDoOutput(boolean output) {}

        @Override
        public void setFixedLengthStreamingMode(int length) {}

        @Override
        public void setChunkedStreamingMode(int length) {}

        @Override
        public void configure(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {}

        @Override
        public void setHostnameVerifier(HostnameVerifier verifier) {}

        @Override
        public boolean usingProxy() {
            return false;
        }
    }
}
