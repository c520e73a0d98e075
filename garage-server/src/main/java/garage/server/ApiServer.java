package garage.server;

import garage.auth.AdminLogin;
import garage.auth.Authenticator;
import garage.core.model.ModelChoice;
import garage.core.model.ModelException;
import garage.core.store.DataDirectory;
import garage.core.store.MasterKey;
import garage.server.http.HttpServer;
import garage.server.settings.Settings;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link Garage} with the API in front of it. */
public final class ApiServer implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ApiServer.class);

    private final Garage garage;
    private final HttpServer server;

    public ApiServer(DataDirectory data, Settings settings, Map<String, String> environment) {
        garage = new Garage(data, settings, environment);
        var keys = garage.keys();
        var login = settings.admin() == null
                ? null
                : new AdminLogin(settings.admin(), MasterKey.of(data), Clock.systemUTC());
        var authenticator = new Authenticator(settings.auth(), keys, login);
        server = new HttpServer(settings, authenticator, keys, garage.tenants());
        log.info(
                "Garage {} is serving {} from {}; auth is {}",
                Garage.VERSION,
                url(),
                data.root(),
                authenticator.isOn() ? "on" : "off");
        Thread.startVirtualThread(garage.tenants()::recover);
        Thread.startVirtualThread(this::report);
    }

    public String url() {
        return server.url();
    }

    List<String> operations() {
        return server.operations();
    }

    /** The tenants go first, so that callers who wait are told why their answer will not come. */
    @Override
    public void close() {
        garage.tenants().close();
        server.close();
        garage.close();
    }

    /** Tells the operator now what would otherwise fail a turn later. */
    private void report() {
        try {
            garage.tenants().commons().models().resolve(ModelChoice.DEFAULT, null);
        } catch (ModelException e) {
            log.warn("{}", e.getMessage());
        }
        if (garage.tenants().getPause().isPaused()) {
            log.warn("The server was restored from a backup, and is paused until an admin calls POST /resume");
        }
        if (!garage.sandboxes().isolates()) {
            log.warn("The sandbox is off: commands run as this server's user, with its files and network");
        }
        try {
            garage.sandboxes().probe().ifPresent(problem -> log.error("{}", problem));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
