package garage.it;

import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ProfilesIT {
    @AutoClose
    final Server server = new Server();

    final Api admin = server.env(
                    "GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", server.model().url().substring("http://".length()))
            .start()
            .admin();
    final Api api = admin.tenant("acme");

    @Test
    void aFallbackTakesOverSaysSoAndIsBilledAsItself() {
        api.post("/models/providers", "id", "own", "baseURL", server.model().url(), "apiKey", "tenants-key")
                .expect(201);
        String spare = api.profile("providerId", "own", "model", "spare");
        var session = api.session(
                "profileId", api.profile("providerId", "openai", "model", "first", "fallback", List.of(spare)));
        server.crash();
        assertThat(server.filesHolding("tenants-key")).isEmpty();
        server.start();

        try (var watcher = new Watcher(session)) {
            var limited = Step.refuse(429, "slow down", Map.of("retry-after-ms", "1"));
            assertThat(session.run(Step.attempts(limited, limited, say("from the spare")))
                            .get("text")
                            .asString())
                    .isEqualTo("from the spare");
            assertThat(watcher.await("model_fallback").get("to").asString()).isEqualTo("own · spare");
        }
        assertThat(Json.pluck(session.get("/usage").get("models"), "/model")).containsExactly("spare");
        session.post("/profile", "profile_id", "none").refused(400, "profile_error");
        assertThat(session.post("/profile", "profile_id", spare)
                        .expect(200)
                        .get("model_label")
                        .asString())
                .isEqualTo("own · spare");
    }

    @Test
    void aTenantInheritsProfilesButNeverGetsAKeySentToItsOwnUrl() {
        admin.post(
                        "/models/providers",
                        "id",
                        "shared",
                        "baseURL",
                        server.model().url(),
                        "apiKey",
                        "garages-key")
                .expect(201);
        String inherited = admin.profile("providerId", "shared", "model", "m");
        assertThat(keysSent(api.session("profileId", inherited))).containsExactly("Bearer garages-key");

        for (String id : List.of("shared", "openai")) {
            api.post("/models/providers", "id", id, "baseURL", server.model().url() + "/theirs")
                    .expect(201);
            assertThat(keysSent(api.session("provider", id, "model", "m")))
                    .doesNotContain("Bearer garages-key", "Bearer " + Server.PROVIDER_KEY);
        }
        admin.as(server.cli("keys", "add", "runner").out().strip())
                .post("/models/providers", "id", "openai", "apiKey", "k")
                .refused(403, "forbidden");
    }

    private List<String> keysSent(Session session) {
        String prompt = session.prompt();
        session.post("/messages", "text", prompt, "wait", true);
        return server.model().requests(prompt).stream()
                .map(request -> request.headers().getFirst("Authorization"))
                .toList();
    }
}
