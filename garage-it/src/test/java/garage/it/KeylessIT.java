package garage.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Test;

class KeylessIT {
    @Test
    void keylessAccessIsForTheUserOfTheServerOnly() {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can run a client as another user");
        try (var keyless = new Server()
                .env("GARAGE_ADMIN_USER", "ada")
                .env("GARAGE_ADMIN_PASSWORD", "a long password")
                .start()) {
            keyless.api().get("/sessions").expect(200);
            String token = keyless.api()
                    .post("/auth/login", "username", "ada", "password", "a long password")
                    .expect(200)
                    .get("token")
                    .asString();

            assertThat(getAsNobody(keyless, "/sessions")).contains("unauthorized", "garage keys add");
            assertThat(getAsNobody(keyless, "/auth/status")).contains("\"auth_required\":true");
            assertThat(getAsNobody(keyless, "/health")).contains("\"status\":\"ok\"");
            assertThat(getAsNobody(keyless, "/sessions?api_key=" + token)).contains("\"total\":0");
        }
    }

    private static String getAsNobody(Server target, String route) {
        return Programs.run(new ProcessBuilder(
                "setpriv",
                "--reuid=65534",
                "--regid=65534",
                "--clear-groups",
                "curl",
                "-q",
                "-s",
                "--noproxy",
                "*",
                target.url() + route));
    }
}
