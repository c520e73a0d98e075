package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The server behind a reverse proxy, which these tests play by sending its headers. */
class ProxyIT {
    @AutoClose
    final Server server = new Server();

    @Test
    void aTrustedProxyIsBelievedButNotWhatItsCallerClaimed() {
        server.env("GLORP_GARAGE_TRUSTED_PROXIES", "127.0.0.1, 192.0.2.0/24")
                .env("GLORP_GARAGE_ALLOWED_ORIGINS", "https://app.example")
                .env("GARAGE_ADMIN_USER", "root")
                .env("GARAGE_ADMIN_PASSWORD", "password")
                .start();
        server.api().get("/sessions").refused(401, "unauthorized");
        var admin = forwarded(server.admin());

        var created = admin.with("Origin", "https://garage.example").post("/sessions", "sessionId", "s");

        assertThat(created.expect(201).get("ws_url").asString())
                .isEqualTo("wss://garage.example/api/v1/sessions/s/events");
        assertThat(created.header("x-request-id")).isEqualTo("from-the-proxy");
        admin.with("Origin", "https://other.example").get("/sessions").refused(403, "forbidden_origin");
        Map.of(
                        "203.0.113.1, 198.51.100.7, 192.0.2.9", "198.51.100.7",
                        "198.51.100.8:5000", "198.51.100.8",
                        "[2001:db8::1]:5000", "2001:db8:0:0:0:0:0:1",
                        "198.51.100.9, unknown, 192.0.2.9", "192.0.2.9",
                        "", "127.0.0.1")
                .forEach((header, client) -> {
                    server.api()
                            .with("X-Forwarded-For", header)
                            .get("/sessions")
                            .expect(401);
                    assertThat(admin.get("/audit?limit=1")
                                    .expect(200)
                                    .at("/entries/0/actor")
                                    .asString())
                            .isEqualTo("stranger at " + client);
                });

        var guesser = server.api().with("X-Forwarded-For", "198.51.100.1");
        for (int i = 0; i < 5; i++) {
            guesser.post("/auth/login", "username", "root", "password", "guess").expect(401);
        }
        guesser.post("/auth/login", "username", "root", "password", "password").expect(429);
        guesser.with("X-Forwarded-For", "198.51.100.2")
                .post("/auth/login", "username", "root", "password", "password")
                .expect(200);
    }

    @Test
    void nobodyElseIsBelievedAndThePublicUrlIsTheServersOwn() {
        server.file("garage.json", """
                {"trustedProxies": ["192.0.2.1"], "publicUrl": "https://Tools.example:443/garage/", "auth": {"enabled": false}}""").start();
        var api = forwarded(server.api());

        var created = api.with("Origin", "https://tools.example").post("/sessions", "sessionId", "s");

        assertThat(created.expect(201).get("ws_url").asString())
                .isEqualTo("wss://tools.example/garage/api/v1/sessions/s/events");
        assertThat(created.header("x-request-id")).matches("\\p{XDigit}{16}");
        assertThat(api.get("/audit").expect(200).get("entries")).hasSize(1);
        api.with("Origin", "https://garage.example").get("/sessions").refused(403, "forbidden_origin");
        assertThat(server.log()).contains("client=127.0.0.1").doesNotContain("198.51.100.7");
    }

    private static Api forwarded(Api api) {
        return api.with("X-Forwarded-For", "198.51.100.7")
                .with("X-Forwarded-Proto", "https")
                .with("X-Forwarded-Host", "garage.example")
                .with("X-Request-Id", "from-the-proxy");
    }
}
