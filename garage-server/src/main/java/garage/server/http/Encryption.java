package garage.server.http;

import garage.server.settings.Operations;
import org.eclipse.jetty.server.ConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** TLS for a listener, with a certificate that can be replaced while it runs. */
final class Encryption {
    private static final Logger log = LoggerFactory.getLogger(Encryption.class);

    private final Operations.Tls files;
    private final SslContextFactory.Server factory = new SslContextFactory.Server();
    private Certificate current;
    private String lastProblem = "";

    Encryption(Operations.Tls files) {
        this.files = files;
        current = Certificate.read(files);
        factory.setKeyStore(current.store());
        factory.setKeyStorePassword(Certificate.PASSWORD);
    }

    ConnectionFactory[] around(HttpConfiguration plain) {
        var http = new HttpConfiguration(plain);
        // Jetty would refuse a Host that the certificate does not name, as in a health check by address.
        http.addCustomizer(new SecureRequestCustomizer(false));
        return new ConnectionFactory[] {new SslConnectionFactory(factory, "http/1.1"), new HttpConnectionFactory(http)};
    }

    /** Takes up a new certificate. Files that are half written, or wrong, leave the old one in use. */
    synchronized void renew() {
        try {
            var found = Certificate.read(files);
            if (!found.chain().equals(current.chain())) {
                var store = found.store();
                factory.reload(_ -> factory.setKeyStore(store));
                current = found;
                log.info("The certificate is now {}", found);
            }
            lastProblem = "";
        } catch (Exception e) {
            String problem = String.valueOf(e.getMessage());
            if (!problem.equals(lastProblem)) {
                log.warn("The old certificate stays in use. {}", problem);
            }
            lastProblem = problem;
        }
    }
}
