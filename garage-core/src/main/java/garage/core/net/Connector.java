package garage.core.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import org.apache.hc.client5.http.ConnectTimeoutException;
import org.apache.hc.core5.http.HttpHost;
import org.jspecify.annotations.Nullable;

/** How a connection leaves this machine: past the guard where one applies, and through the operator's proxy if there is one. */
record Connector(
        ProxySettings proxies, AddressGuard guard, @Nullable Network confinement) {
    static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(15);
    private static final int MAX_PROXY_REPLY = 16 * 1024;

    interface Attempt<T> {
        T at(HttpHost target) throws IOException;
    }

    /** Uses the very addresses that were checked, so that no second lookup can give another. Tries each that cannot be reached. */
    <T> T connect(HttpHost named, Attempt<T> attempt) throws IOException {
        var addresses = check(named);
        if (addresses.isEmpty()) {
            return attempt.at(named);
        }
        for (int at = 0; ; at++) {
            try {
                return attempt.at(
                        new HttpHost(named.getSchemeName(), addresses.get(at), named.getHostName(), port(named)));
            } catch (SocketException | ConnectTimeoutException e) {
                // Only before anything was sent. An address family with no route is a plain SocketException.
                boolean unsent = !e.getClass().equals(SocketException.class)
                        || String.valueOf(e.getMessage()).matches("(?s).*(unreachable|unavailable).*");
                if (!unsent || at == addresses.size() - 1) {
                    throw e;
                }
            }
        }
    }

    /** Empty where the name itself is to be used. */
    List<InetAddress> check(HttpHost named) throws UnknownHostException {
        boolean proxied = proxyFor(named) != null;
        var addresses = confinement == null
                ? List.<InetAddress>of()
                : guard.check(named.getHostName(), port(named), confinement, proxied);
        return proxied ? List.of() : addresses;
    }

    @Nullable
    URI proxyFor(HttpHost target) {
        return proxies.proxyFor(target.getSchemeName(), target.getHostName());
    }

    /** A plain stream of bytes to a port. */
    Socket tunnel(String host, int port) throws IOException {
        return connect(new HttpHost("https", host, port), target -> {
            var proxy = proxyFor(target);
            var next = proxy == null ? target : HttpHost.create(proxy);
            var socket = new Socket(Proxy.NO_PROXY);
            try {
                socket.setTcpNoDelay(true);
                socket.setKeepAlive(true);
                socket.connect(
                        next.getAddress() != null
                                ? new InetSocketAddress(next.getAddress(), port(next))
                                : new InetSocketAddress(next.getHostName(), port(next)),
                        (int) CONNECT_TIMEOUT.toMillis());
                if (proxy != null) {
                    askForTunnel(socket, proxy, target.toHostString());
                }
                return socket;
            } catch (IOException e) {
                socket.close();
                throw e instanceof SocketTimeoutException ? new ConnectTimeoutException("No answer from " + host) : e;
            }
        });
    }

    private static void askForTunnel(Socket socket, URI proxy, String authority) throws IOException {
        String login = proxy.getUserInfo() == null
                ? ""
                : "Proxy-Authorization: Basic "
                        + Base64.getEncoder().encodeToString(proxy.getUserInfo().getBytes(UTF_8)) + "\r\n";
        socket.getOutputStream()
                .write(("CONNECT " + authority + " HTTP/1.1\r\nHost: " + authority + "\r\n" + login + "\r\n")
                        .getBytes(UTF_8));
        socket.setSoTimeout((int) CONNECT_TIMEOUT.toMillis());
        var reply = new StringBuilder();
        // A byte at a time, since what follows the reply belongs to the tunnel.
        for (int next;
                reply.indexOf("\r\n\r\n", reply.length() - 4) < 0
                        && reply.length() < MAX_PROXY_REPLY
                        && (next = socket.getInputStream().read()) >= 0; ) {
            reply.append((char) next);
        }
        if (!reply.toString().matches("(?s)HTTP/1\\.\\d 2\\d\\d.*")) {
            throw new IOException("the operator's proxy answered "
                    + reply.toString().lines().findFirst().orElse("nothing"));
        }
        socket.setSoTimeout(0);
    }

    private static int port(HttpHost host) {
        return host.getPort() >= 0 ? host.getPort() : host.getSchemeName().equals("https") ? 443 : 80;
    }
}
