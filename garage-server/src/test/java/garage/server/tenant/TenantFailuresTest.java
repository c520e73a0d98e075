package garage.server.tenant;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import garage.auth.Namespace;
import garage.core.model.ModelChoice;
import garage.core.permission.PermissionMode;
import garage.core.session.Command;
import garage.core.session.NewSession;
import garage.core.session.Outcome;
import garage.core.session.Session;
import garage.core.session.SessionObserver;
import garage.core.store.DataDirectory;
import garage.server.Garage;
import garage.server.settings.Flags;
import garage.server.settings.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Failures inside a tenant's services, which no request can cause. */
class TenantFailuresTest {
    private static final String NAMESPACE = Namespace.DEFAULT.id();
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final byte[] MODEL_REPLY = """
            data: {"choices":[{"delta":{"content":"answer"},"finish_reason":"stop"}],\
            "usage":{"prompt_tokens":100,"completion_tokens":10}}

            data: [DONE]

            """.getBytes(UTF_8);

    @TempDir
    Path root;

    private final Semaphore modelCalls = new Semaphore(0);
    private final CompletableFuture<Boolean> modelGate = new CompletableFuture<>();
    private HttpServer model;

    @BeforeEach
    void startModel() throws IOException {
        model = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", exchange -> {
            try (exchange) {
                modelCalls.release();
                modelGate.join();
                exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write(MODEL_REPLY);
            }
        });
        model.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        model.start();
    }

    @AfterEach
    void stopModel() {
        modelGate.complete(true);
        model.stop(0);
    }

    @Test
    void anObserverThatThrowsRepeatsNoEventOrCharge() throws InterruptedException {
        modelGate.complete(true);
        try (var garage = startGarage(root.resolve("data"))) {
            var tenant = garage.tenants().get(NAMESPACE);
            tenant.sessions().start(new SessionObserver() {
                @Override
                public void created(Session session) {
                    throw new IllegalStateException("created failed");
                }

                @Override
                public void saying(Session session, String delta) {
                    throw new IllegalStateException("saying failed");
                }

                @Override
                public void committed(Change change) {
                    throw new IllegalStateException("committed failed");
                }
            });
            var session = createSession(tenant);

            String messageId = session.send(Command.Send.relayed("question", 0), null);

            assertThat(session.awaitTurn(messageId, TIMEOUT).outcome()).isEqualTo(Outcome.OK);
            assertThat(session.history()).extracting(item -> item.text()).containsExactly("question", "answer");
            assertThat(tenant.getDatabase()
                            .<List<Integer>>read(sql -> sql.list("SELECT count(*) FROM ledger", row -> row.getInt(1))))
                    .containsExactly(1);
        }
    }

    @Test
    void aTenantThatFailsToOpenResumesNoTurn() throws InterruptedException, IOException {
        try (var garage = startGarage(root.resolve("data"))) {
            var tenant = garage.tenants().get(NAMESPACE);
            createSession(tenant).send(Command.Send.relayed("question", 0), null);
            modelCalls.acquire();
            tenant.getDatabase()
                    .write(sql ->
                            sql.update("INSERT INTO documents VALUES (NULL, 'automation', 'a', 'a', 'not JSON')"));
        }
        Files.delete(root.resolve("data/garage.lock")); // This process holds its lock until it ends.
        modelGate.complete(true);

        try (var garage = startGarage(root.resolve("data"))) {
            for (int attempt = 0; attempt < 3; attempt++) {
                assertThatThrownBy(() -> garage.tenants().get(NAMESPACE)).isInstanceOf(RuntimeException.class);
            }
            garage.tenants().commons().data().database(NAMESPACE).write(sql -> sql.update("DELETE FROM documents"));

            var session = garage.tenants().get(NAMESPACE).sessions().get("main");
            session.awaitIdle(TIMEOUT);
            assertThat(session.history()).extracting(item -> item.text()).containsExactly("question", "answer");
            assertThat(modelCalls.availablePermits()).isEqualTo(1);
        }
    }

    private static Session createSession(Tenant tenant) {
        return tenant.sessions()
                .create(new NewSession(
                        "main", null, ModelChoice.DEFAULT, PermissionMode.BYPASS, null, null, null, null, false));
    }

    private Garage startGarage(Path dataDirectory) {
        var environment = Map.of(
                "GLORP_DISABLE_CATALOG_REFRESH", "1",
                "GLORP_GARAGE_TITLES", "off",
                "PATH", "/usr/bin:/bin",
                "OPENAI_API_KEY", "sk-test-provider-key",
                "OPENAI_BASE_URL", "http://127.0.0.1:" + model.getAddress().getPort());
        var flags = new Flags(null, 0, null, new ModelChoice("openai", "scripted"), null, null);
        return new Garage(
                new DataDirectory(dataDirectory), Settings.load(dataDirectory, flags, environment), environment);
    }
}
