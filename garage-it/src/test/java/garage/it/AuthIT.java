package garage.it;

import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

class AuthIT {
    @AutoClose
    static final Server server = new Server()
            .env("GARAGE_ADMIN_USER", "ada")
            .env("GARAGE_ADMIN_PASSWORD", "a long password")
            .start();

    static final Api admin = server.admin();

    @Test
    void aMistypedDataDirectoryIsNotTakenForAnEmptyOne() {
        var missing = server.root.resolve("dtaa");

        assertThat(server.cli("keys", "list", "--data-dir", missing.toString()).err())
                .contains("no folder " + missing);
        assertThat(missing).doesNotExist();
    }

    @ParameterizedTest
    @EnumSource
    void theCommandLineAddsAndRevokesAKeyAtOnceOnOpenStreamsToo(Watcher.Transport transport) {
        var added = server.cli("keys", "add", "ci");
        String key = added.out().strip();
        assertThat(key).matches("glsk_[\\w-]{32}");
        var session = server.api().as(key).session();
        String[] listed = server.cli("keys", "list")
                .out()
                .lines()
                .filter(line -> line.contains(key.substring(0, 12)))
                .findFirst()
                .orElseThrow()
                .split("\t", -1);
        assertThat(listed).contains("ci", "run,read").doesNotContain("never");

        try (var watcher = new Watcher(session, transport, "")) {
            watcher.await("agent_roster");
            assertThat(server.cli("keys", "revoke", listed[0]).code()).isZero();
            session.by(admin).run(say("private"));

            session.api().get("/sessions").refused(401, "unauthorized");
            assertThat(watcher.closed.join()).isEqualTo(transport == Watcher.Transport.SOCKET ? 1008 : 0);
            assertThat(watcher.events("turn")).isEmpty();
        }
        assertThat(server.filesHolding(key)).isEmpty();
    }

    @Test
    void aKeyExpires() {
        var expiring = admin.as(mint("expires_at", Instant.now().plusSeconds(3).toString())
                .get("key")
                .asString());
        expiring.get("/auth/me").expect(200);
        Wait.until("the key to expire", () -> expiring.get("/auth/me").status() == 401);
    }

    @Test
    void loginGivesAnAdminTokenAndIsThrottled() {
        String token = server.api()
                .post("/auth/login", "username", "ada", "password", "a long password")
                .expect(200)
                .get("token")
                .asString();
        admin.as(token).get("/keys").expect(200);
        admin.as(token.substring(0, token.lastIndexOf('.') + 1)).get("/keys").refused(401, "unauthorized");

        for (int miss = 0; miss < 5; miss++) {
            server.api()
                    .post("/auth/login", "username", "ada", "password", "guess")
                    .refused(401, "unauthorized");
        }
        server.api()
                .post("/auth/login", "username", "ada", "password", "a long password")
                .refused(429, "limit_exceeded");
    }

    @Test
    void aNamespaceMadeAgainInheritsNothing() {
        var before = admin.tenant("Twice & Again");
        var session = before.session("sessionId", "same");
        session.sh("touch old ~/old; sleep 3401 &");
        assertThat(admin.post("/namespaces", "name", "twice again")
                        .expect(201)
                        .get("id")
                        .asString())
                .isEqualTo("ns_twice-again-2");

        admin.delete("/namespaces/ns_twice-again").expect(200);

        assertThat(server.processes("3401")).isEmpty();
        assertThat(session.file("old")).exists();
        var after = admin.tenant("twice-again");
        before.get("/sessions").refused(401, "unauthorized");
        assertThat(after.session("sessionId", "same").sh("ls . ~")).doesNotContain("old");
        assertThat(admin.get("/namespaces/ns_twice-again/keys").expect(200).get("data"))
                .hasSize(1);
        assertThat(admin.get("/keys").expect(200).get("data"))
                .anyMatch(key -> key.get("name").asString().equals("Twice & Again")
                        && key.get("revoked").asBoolean());

        admin.delete("/namespaces/ns_twice-again?data=true").expect(200);
        assertThat(server.data().resolve("namespaces/ns_twice-again")).doesNotExist();
        assertThat(session.workspace()).doesNotExist();
        assertThat(Json.pluck(admin.get("/namespaces").expect(200).get("namespaces"), "/id"))
                .startsWith("default")
                .doesNotContain("ns_twice-again");
    }

    @Test
    void onLoopbackAuthIsOffOnlyUntilAKeyHasExisted() {
        try (var fresh = new Server().start()) {
            assertThat(fresh.api()
                            .get("/auth/me")
                            .expect(200)
                            .get("authenticated")
                            .asBoolean())
                    .isFalse();
            fresh.api()
                    .with("Origin", "https://elsewhere.example")
                    .get("/sessions")
                    .refused(403, "forbidden_origin");
            fresh.api().post("/auth/login", "username", "a", "password", "b").refused(501, "login_disabled");

            var minted = fresh.api()
                    .post("/keys", "name", "first", "scopes", List.of("admin"))
                    .expect(201)
                    .get("data");
            fresh.api()
                    .as(minted.get("key").asString())
                    .delete("/keys/" + minted.get("id").asString())
                    .expect(200);

            fresh.api().get("/sessions").refused(401, "unauthorized");
            var preflight =
                    fresh.api().with("Origin", "https://elsewhere.example").send("OPTIONS", "/sessions", "");
            assertThat(preflight.header("access-control-allow-origin")).isEqualTo("https://elsewhere.example");
        }
    }

    private static JsonNode mint(Object... fields) {
        return admin.send(
                        "POST",
                        "/keys",
                        Json.of("name", "test").setAll(Json.of(fields)).toString())
                .expect(201)
                .get("data");
    }
}
