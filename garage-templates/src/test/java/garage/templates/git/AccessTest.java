package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.net.Network;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccessTest extends CloneFixture {
    @BeforeEach
    void commit() throws IOException {
        app.commit("f", "1");
    }

    @Test
    void sendsTheToken() throws Exception {
        server.login = "x-access-token:s3cret-token";
        var remote = new Remote(via("v0"), null, null, false, access("s3cret-token"));

        clone(remote).assertNoFileHolds("s3cret");

        assertThat(remote.access().toString()).doesNotContain("s3cret");
        failure(remote(remote.url())).contains("needs authentication");
        failure(() -> Clones.resolve(remote(remote.url(), app.head(), null))).contains("needs authentication");
        failure(new Remote(remote.url(), null, null, false, access("wrong-token")))
                .contains("authentication failed")
                .doesNotContain("wrong-token");
    }

    @ParameterizedTest
    @CsvSource({"s3cret-token,s3cret-token:", "me:s3cret%2F+@x,me:s3cret/+@x"})
    void usesCredentialsInTheUrlAndKeepsThemOut(String written, String login) throws Exception {
        app.submodule("lib", "lib", "../lib.git", repo("lib.git").commit("g", "2"));
        server.login = login;
        var remote = remote(via("v2").replace("//", "//" + written + "@"));

        clone(remote).assertNoFileHolds("s3cret");

        assertThat(remote.toString()).doesNotContain("s3cret");
        server.route(
                "app.git",
                exchange -> GitServer.reply(
                        exchange,
                        "application/x-git-upload-pack-advertisement",
                        "001e# service=git-upload-pack\n0000%04xERR No, %s"
                                .formatted(12 + login.length(), login)
                                .getBytes(UTF_8)));
        failure(remote).contains("No, ***").doesNotContain("s3cret");
    }

    @Test
    void followsARedirectWithoutCredentials() throws Exception {
        server.redirect("old.git", other.url("app.git"));

        clone(new Remote(server.url("old.git"), null, null, false, access("token")));

        assertThat(server.seen).containsExactly(new GitServer.Seen("/old.git/info/refs", "x-access-token:token"));
        assertThat(other.seen).isNotEmpty().allMatch(request -> request.login().isEmpty());
    }

    @Test
    void guardsTheUrlAndEveryRedirect() {
        var guarded = http.confinedTo(Network.PUBLIC);
        server.redirect("old.git", other.url("older.git"));
        other.redirect("older.git", forbidden.url("app.git"));
        server.redirect("loop.git", "/loop.git");
        server.redirect("file.git", "file://" + app.folder());

        failure(new Remote(forbidden.url("app.git"), null, null, false, new Access(guarded, guarded, false, null)))
                .contains("127.0.0.1 is refused");
        failure(remote(server.url("old.git"))).contains("127.0.0.1 is refused");
        failure(remote(server.url("loop.git"))).contains("too many times");
        failure(remote(server.url("file.git"))).contains("must be an http or https URL");
        assertThat(forbidden.seen).isEmpty();
    }

    @Test
    void givesATenantOnlyHttp() {
        for (String url :
                List.of(via("local"), "file://" + via("local"), "ssh://127.0.0.1:" + forbidden.port() + "/app.git")) {
            failure(new Remote(url, null, null, false, new Access(http, http, false, null)))
                    .contains("must be http or https");
        }
    }

    @Test
    void saysWhatIsNotARepository() {
        server.route("dumb.git", exchange -> GitServer.reply(exchange, "text/plain", "refs".getBytes(UTF_8)));

        failure(remote(server.url("missing.git"))).contains("not found", "404");
        failure(remote(temp.resolve("missing").toString())).contains("not found");
        failure(remote(server.url("dumb.git"))).contains("smart HTTP");
    }

    @Test
    void resolvesInAtMostTwoRequests() throws Exception {
        assertThat(Clones.resolve(remote(via("v2")))).isEqualTo(app.head());
        assertThat(server.seen).hasSize(2);
    }
}
