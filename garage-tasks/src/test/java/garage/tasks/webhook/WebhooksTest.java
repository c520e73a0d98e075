package garage.tasks.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Vault;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebhooksTest {
    /** Throws once, after {@code failsNext} is set. */
    private static final class FailingClock extends Clock {
        final AtomicBoolean failsNext = new AtomicBoolean();

        @Override
        public Instant instant() {
            if (failsNext.getAndSet(false)) {
                throw new IllegalStateException("Injected failure");
            }
            return Instant.now();
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            return this;
        }
    }

    @Test
    void deliversAfterAnUnexpectedExceptionInTheSender(@TempDir Path directory)
            throws IOException, InterruptedException {
        var delivered = new CountDownLatch(1);
        var receiver =
                HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", exchange -> {
                    exchange.sendResponseHeaders(204, -1);
                    exchange.close();
                    delivered.countDown();
                });
        receiver.start();
        var clock = new FailingClock();
        try (var data = new DataDirectory(directory);
                var http =
                        new Http(Map.of(), new AddressGuard(Network.NONE, List.of(), AddressGuard::systemResolver))) {
            var database = data.database("default");
            var cipher = new Cipher(data);
            var webhooks = new Webhooks(database, new Vault(database, cipher), cipher, http, clock);
            String address =
                    webhooks.checked("http://127.0.0.1:" + receiver.getAddress().getPort() + "/hook", true);
            database.write(webhooks.enqueuing("task", address, "completed", "{}"));
            clock.failsNext.set(true);

            webhooks.send("task");

            assertThat(delivered.await(1, TimeUnit.MINUTES)).isTrue();
            assertThat(clock.failsNext).isFalse();
            webhooks.close();
        } finally {
            receiver.stop(0);
        }
    }
}
