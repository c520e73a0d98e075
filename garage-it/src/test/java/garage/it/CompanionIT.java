package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Garage as the client of {@code garage companion}, which is in turn the client of a stand-in for GitHub. */
class CompanionIT {
    static final KeyPair APP_KEY =
            Wait.on(() -> KeyPairGenerator.getInstance("RSA").generateKeyPair());
    static final List<String> minted = new CopyOnWriteArrayList<>();

    @AutoClose
    static final GitHost git = new GitHost();

    @AutoClose
    static final MockServer github = new MockServer(CompanionIT::playGitHub);

    static final String APP = git.commit("private/acme/app", "a", "one");

    @AutoClose
    static final Server companion = new Server()
            .env("COMPANION_KEY", "companion-key")
            .env("GITHUB_API_URL", github.url())
            .env("GITHUB_APP_ID", "7")
            .env(
                    "GITHUB_APP_PRIVATE_KEY",
                    "-----BEGIN PRIVATE KEY-----\\n"
                            + Base64.getEncoder()
                                    .encodeToString(APP_KEY.getPrivate().getEncoded()) + "\\n-----END PRIVATE KEY-----")
            .file("companion-templates/app.json", """
          {"repos": [{"url": "%s", "auth": "github", "dest": "."}], "skills": [{"from": "review"}]}""".formatted(APP.replace("/app", "/{param:NAME}")))
            .file("companion-templates/any.json", "{\"repos\": [{\"url\": \"{param:URL}\", \"auth\": \"github\"}]}")
            .file("companion-templates/review/SKILL.md", "Review.")
            .file("companion-templates/lacking.json", "{\"skills\": [{\"from\": \"absent\"}]}")
            .startAs("companion");

    static final String HEADERS = "{\"Authorization\": \"Bearer companion-key\"}";

    @AutoClose
    static final Server server = new Server()
            .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1:" + git.port())
            .env("GLORP_GARAGE_TEMPLATE_REGISTRY_URL", companion.url() + "/v1/templates")
            .env("GLORP_GARAGE_TEMPLATE_REGISTRY_HEADERS", HEADERS)
            .env("GLORP_GARAGE_GIT_TOKEN_URL", companion.url() + "/v1/git/token?repo={repo}")
            .env("GLORP_GARAGE_GIT_TOKEN_HEADERS", HEADERS)
            .start();

    static final Api admin = server.admin();

    @Test
    void aSandboxGetsFreshTokensForItsOwnRepositoriesOnly() {
        String other = git.commit("private/acme/other", "a", "other");
        var session = admin.tenant("acme").session("template", "app", "params", Map.of("NAME", "app"));
        assertThat(session.read(".claude/skills/review/SKILL.md")).isEqualTo("Review.");
        assertThat(server.filesHolding(git.token)).isEmpty();
        git.token = "ghs_second_token";
        git.commit("private/acme/app", "a", "two");

        assertThat(session.sh("git pull -q && cat a && git push -q origin HEAD:refs/heads/work && test $GH_TOKEN = "
                        + git.token))
                .isEqualTo("two\n[exit code 0]");
        assertThat(session.sh("echo $GH_TOKEN")).startsWith("***\n");
        assertThat(git.git("private/acme/app", "branch")).contains("work");
        assertThat(session.sh("git ls-remote " + other)).contains("could not read Username");
        assertThat(minted).containsOnly("""
                {"repositories":["app"],"permissions":{"contents":"write","metadata":"read","pull_requests":"write"}}""");
    }

    @Test
    void aTenantChoosesTheOwnerOrTheHostOnlyByGrant() {
        var api = admin.tenant("globex");
        for (String name : List.of("../../other/app", "app?x=/a/b", "deeper/app")) {
            api.post("/sessions", "template", "app", "params", Map.of("NAME", name))
                    .refused(400, "workspace_error");
        }
        assertThat(api.post("/sessions", "template", "app", "params", Map.of("NAME", "absent"))
                        .refused(400, "workspace_error"))
                .contains("not_installed");
        assertThat(api.post("/sessions", "template", "any", "params", Map.of("URL", APP))
                        .refused(400, "workspace_error"))
                .contains("grant");
        admin.send(
                        "PUT",
                        "/namespaces/ns_globex/grants",
                        Json.of("repos", List.of(APP.replace("/app", "/"))).toString())
                .expect(200);

        assertThat(api.post("/sessions", "template", "any", "params", Map.of("URL", APP + "/victim/private"))
                        .text())
                .contains("grant");
        assertThat(api.session("template", "any", "params", Map.of("URL", APP)).file("app/a"))
                .exists();
    }

    @Test
    void aNamespacesOwnRegistryIsUntrustedAndItsHeadersAreHidden() {
        var api = admin.tenant(
                "initech",
                "template_registry",
                Json.of("url", companion.url() + "/v1/templates", "headers", Json.MAPPER.readTree(HEADERS)));
        assertThat(admin.get("/namespaces/ns_initech").text())
                .contains("/v1/templates")
                .doesNotContain("companion-key");
        assertThat(server.filesHolding("companion-key")).isEmpty();
        assertThat(api.post("/sessions", "template", "app", "params", Map.of("NAME", "app"))
                        .refused(400, "workspace_error"))
                .contains("grant");
    }

    @Test
    void theCompanionNeedsItsKeyAndRevalidates() {
        assertThat(get("/health", "Accept", "*/*").body()).isEqualTo("{\"ok\":true}");
        assertThat(get("/v1/git/token?repo=acme/app", "Authorization", "Bearer guess")
                        .statusCode())
                .isEqualTo(401);
        var listing = get("/v1/templates", "Authorization", "Bearer companion-key");
        assertThat(Json.pluck(Json.MAPPER.readTree(listing.body()).get("templates"), "/name"))
                .containsExactly("any", "app");
        assertThat(get(
                                "/v1/templates",
                                "Authorization",
                                "Bearer companion-key",
                                "If-None-Match",
                                listing.headers().firstValue("etag").orElseThrow())
                        .statusCode())
                .isEqualTo(304);
        assertThat(get("/v1/git/token?repo=../x", "Authorization", "Bearer companion-key")
                        .statusCode())
                .isEqualTo(400);
        assertThat(server.cli("companion", "--host", "0.0.0.0").err()).contains("COMPANION_KEY");
    }

    private static HttpResponse<String> get(String route, String... headers) {
        return Wait.on(() -> Api.CLIENT.send(
                HttpRequest.newBuilder(URI.create(companion.url() + route))
                        .headers(headers)
                        .build(),
                HttpResponse.BodyHandlers.ofString()));
    }

    /** Its tokens expire at once, so each use asks again. */
    private static void playGitHub(HttpExchange exchange) throws IOException {
        String[] jwt = exchange.getRequestHeaders()
                .getFirst("Authorization")
                .substring(7)
                .split("\\.", -1);
        boolean signed = Wait.on(() -> {
            var signature = Signature.getInstance("SHA256withRSA");
            signature.initVerify(APP_KEY.getPublic());
            signature.update((jwt[0] + "." + jwt[1]).getBytes(UTF_8));
            return signature.verify(Base64.getUrlDecoder().decode(jwt[2]));
        });
        switch (signed ? exchange.getRequestURI().getPath() : "") {
            case "/repos/acme/app/installation" -> MockServer.reply(exchange, 200, "application/json", "{\"id\": 42}");
            case "/app/installations/42/access_tokens" -> {
                minted.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                MockServer.reply(
                        exchange,
                        201,
                        "application/json",
                        Json.of("token", git.token, "expires_at", Instant.now().toString())
                                .toString());
            }
            default -> MockServer.reply(exchange, signed ? 404 : 401, "application/json", "{}");
        }
    }
}
