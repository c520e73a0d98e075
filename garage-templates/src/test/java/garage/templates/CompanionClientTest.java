package garage.templates;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Clock;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What depends on time passing, against a service on loopback. */
class CompanionClientTest {
    private final HttpServer service;
    private final Companion companion;
    private final List<String> asked = new CopyOnWriteArrayList<>();

    @AutoClose
    private final Http http =
            new Http(Map.of(), new AddressGuard(Network.NONE, List.of(), AddressGuard::systemResolver));

    private volatile Instant now = Instant.parse("2030-01-01T00:00:00Z");
    private final Clock clock = ((InstantSource) () -> now).withZone(ZoneOffset.UTC);
    private volatile int status = 200;
    private volatile String body = "";

    CompanionClientTest() throws IOException {
        service = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        service.createContext("/", exchange -> {
            try (exchange) {
                asked.add(exchange.getRequestURI().getRawQuery() + " "
                        + exchange.getRequestHeaders().getFirst("If-None-Match"));
                exchange.getResponseHeaders().set("ETag", "v1");
                exchange.sendResponseHeaders(status, status == 304 ? -1 : 0);
                exchange.getResponseBody().write(status == 304 ? new byte[0] : body.getBytes(UTF_8));
            }
        });
        service.start();
        companion = new Companion("http://127.0.0.1:" + service.getAddress().getPort() + "/?r={repo}", null);
    }

    @org.junit.jupiter.api.AfterEach
    void stop() {
        service.stop(0);
    }

    @Test
    void aRegistryIsRevalidatedEachMinuteAndItsLastGoodListOutlivesFailures() {
        var registry =
                new RegistryLibrary(new Companion(companion.url().replace("{repo}", "x"), null), true, http, clock);
        body = "{\"templates\": [{\"name\": \"a\", \"steps\": []}]}";
        assertThat(registry.list()).extracting(Entry::name).containsExactly("a");
        body = "<html>";
        for (int next : List.of(304, 500, 200)) {
            status = next;
            now = now.plusSeconds(61);
            assertThat(registry.list())
                    .isEqualTo(registry.list())
                    .extracting(Entry::name)
                    .containsExactly("a");
        }
        assertThat(asked).containsExactly("r=x null", "r=x v1", "r=x v1", "r=x v1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
      {"token": "t", "expires_at": "2030-01-01T00:15:00Z"} | 10
      {"access_token": "t", "expires_at": 1893456900}      | 10
      {"token": "t", "expires_at": 1893456900000}          | 10
      {"token": "t", "expires_at": "soon"}                 | 40
      t                                                    | 40
      """)
    void aTokenIsKeptUntilShortlyBeforeItExpires(String reply, int minutes) {
        var tokens = new TokenService(companion, http, clock);
        body = reply + "\n";
        assertThat(tokens.tokenFor("https://host.example/acme/app.git")).isEqualTo("t");
        body = "next";
        now = now.plusSeconds(60L * minutes - 1);
        assertThat(tokens.tokenFor("https://host.example/acme/app")).isEqualTo("t");
        now = now.plusSeconds(1);
        assertThat(tokens.tokenFor("https://host.example/acme/app/")).isEqualTo("next");
        assertThat(asked).containsExactly("r=acme%2Fapp null", "r=acme%2Fapp null");
    }
}
