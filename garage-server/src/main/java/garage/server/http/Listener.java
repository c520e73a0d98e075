package garage.server.http;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNullElse;

import garage.core.Countdown;
import garage.core.GarageException;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.jspecify.annotations.Nullable;

/** Javalin on a port, tuned and with JSON errors. Closing it lets the replies that are under way go out first. */
public final class Listener implements AutoCloseable {
    public static final Duration IDLE_CONNECTION = Duration.ofSeconds(60);
    private static final Duration LAST_REPLIES = Duration.ofSeconds(1);

    private final String host;
    private final @Nullable Encryption encryption;
    private final Javalin javalin;
    private final AtomicInteger underWay = new AtomicInteger();

    public Listener(String host, int port, BiConsumer<JavalinConfig, Listener> configure) {
        this(host, port, null, configure);
    }

    Listener(String host, int port, @Nullable Encryption encryption, BiConsumer<JavalinConfig, Listener> configure) {
        this.host = host;
        this.encryption = encryption;
        javalin = Javalin.create(config -> {
            tune(config);
            config.jetty.addConnector((server, http) -> connector(server, http, host, port, encryption));
            if (encryption != null) {
                config.jetty.addConnector((server, http) -> connector(server, http, "127.0.0.1", 0, null));
            }
            config.routes.exception(Exception.class, Errors::reply);
            configure.accept(config, this);
        });
        try {
            javalin.start();
        } catch (JavalinException e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new GarageException(
                    UNAVAILABLE,
                    "Cannot listen on " + authority(host, port) + ": "
                            + requireNonNullElse(cause.getMessage(), "no such address"));
        }
    }

    static String authority(String host, int port) {
        return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
    }

    public int port() {
        return javalin.port();
    }

    public String url() {
        return (encryption == null ? "http://" : "https://") + authority(host, javalin.port());
    }

    /**
     * Where the server can call itself; no header can change it. The certificate is not for a local address, so under TLS
     * this is a second, plain port on loopback.
     */
    static URI ownUrl(Context context) {
        var request = context.req();
        if (request.isSecure()) {
            var connectors = ServletContextRequest.getServletContextRequest(request)
                    .getConnectionMetaData()
                    .getConnector()
                    .getServer()
                    .getConnectors();
            return URI.create("http://127.0.0.1:" + ((ServerConnector) connectors[1]).getLocalPort());
        }
        // With auth off, only the short spelling passes for a local Host.
        String address = request.getLocalAddr().replaceFirst("^\\[?(0:){7}1]?$", "::1");
        return URI.create("http://" + authority(address, request.getLocalPort()));
    }

    Handler counted(Handler handler) {
        return context -> {
            underWay.incrementAndGet();
            try {
                handler.handle(context);
            } catch (IOException | InterruptedException | RuntimeException e) {
                Errors.reply(e, context);
            } finally {
                underWay.decrementAndGet();
            }
        };
    }

    @Override
    public void close() {
        var patience = new Countdown(LAST_REPLIES);
        while (underWay.get() > 0 && !patience.isOver()) {
            LockSupport.parkNanos(5_000_000);
        }
        javalin.stop();
    }

    private static void tune(JavalinConfig config) {
        config.startup.showJavalinBanner = false;
        config.startup.showOldJavalinVersionWarning = false;
        config.startup.startupWatcherEnabled = false;
        config.concurrency.useVirtualThreads = true;
        config.http.compressionStrategy = CompressionStrategy.NONE;
        config.http.responseBufferSize = 32 * 1024;
        config.jetty.modifyServer(server -> server.setErrorHandler(Errors::replyForJetty));
    }

    private static ServerConnector connector(
            Server server, HttpConfiguration http, String host, int port, @Nullable Encryption encryption) {
        // File names and permission keys may hold any character. Routes match the raw path, and no file is served by
        // it.
        http.setUriCompliance(UriCompliance.UNSAFE);
        http.setInputBufferSize(16 * 1024);
        var connector = encryption == null
                ? new ServerConnector(server, new HttpConnectionFactory(http))
                : new ServerConnector(server, encryption.around(http));
        connector.setHost(host);
        connector.setPort(port);
        connector.setAcceptQueueSize(4096);
        connector.setIdleTimeout(IDLE_CONNECTION.toMillis());
        return connector;
    }
}
