package garage.templates.git;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SubmodulesTest extends CloneFixture {
    private Repo lib;
    private String pinned;

    @BeforeEach
    void library() throws IOException {
        lib = repo("lib.git");
        pinned = lib.commit("f", "pinned");
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "v2"})
    void clonesThemRecursively(String transport) throws Exception {
        lib.submodule("deep", "deep", "../deep.git", repo("deep.git").commit("f", "deep"));
        app.submodule("vendor/lib", "vendor/lib", "../lib.git", lib.head());
        lib.commit("f", "later");

        var clone = clone(remote(via(transport), null, 1));

        assertThat(clone.read("vendor/lib/f")).isEqualTo("pinned");
        assertThat(clone.read("vendor/lib/deep/f")).isEqualTo("deep");
        assertThat(clone.git("submodule", "foreach", "-q", "--recursive", "git fsck && echo $displaypath"))
                .isEqualTo("vendor/lib\nvendor/lib/deep");
        clone.assertNoFileHolds("staging");
        assertThat(clone(new Remote(via(transport), null, null, false, access(null)))
                        .folder()
                        .resolve("vendor/lib"))
                .isEmptyDirectory();
    }

    @Test
    void sendsTheTokenOnlyToTheOrigin() throws Exception {
        server.login = "x-access-token:token";
        app.submodule("mapped", "mapped", "git@127.0.0.1:lib.git", pinned);
        app.submodule("foreign", "foreign", other.url("lib.git"), pinned);

        var clone = clone(new Remote(via("v2"), null, null, true, access("token")));

        assertThat(clone.git("-C", "mapped", "remote", "get-url", "origin")).isEqualTo(server.url("lib.git"));
        assertThat(other.seen).isNotEmpty().allMatch(request -> request.login().isEmpty());
    }

    @Test
    void refusesWhatContentMayNotName() throws Exception {
        for (String url : List.of(
                lib.folder().toString(), "file://" + lib.folder(), forbidden.url("lib.git"), "../../../lib.git")) {
            app.submodule("lib", "lib", url, pinned);
            failure(remote(via("v2"))).contains("submodule lib: ", "refused");
        }
        assertThat(forbidden.seen).isEmpty();
    }

    @Test
    void keepsLocalOnesNearTheirParent() throws Exception {
        var distant = Repo.init(temp.resolve("distant"));
        String commit = distant.commit("f", "private");
        Files.createSymbolicLink(app.folder().resolve("way-out"), distant.folder());
        app.git("clone", "-q", "--bare", distant.folder().toString(), "embedded.git");

        for (String url : List.of(
                "../../distant", "./way-out", "./embedded.git", distant.folder().toString())) {
            app.submodule("lib", "lib", url, commit);
            failure(remote(via("local"))).contains("submodule lib: ", "refused");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"../../escape", "/absolute", "lib/hooks"})
    void refusesAnUnsafeName(String name) throws Exception {
        app.submodule("lib", "lib", "../lib.git", pinned);
        app.submodule(name, "second", "../lib.git", pinned);

        failure(remote(via("v2"))).contains("submodule second", "unsafe");
    }

    @Test
    void namesTheOneThatFailed() throws Exception {
        lib.submodule("gone", "gone", "../gone.git", pinned);
        app.submodule("lib", "lib", "../lib.git", lib.head());

        failure(remote(via("v2"))).contains("submodule lib: submodule gone: the repository was not found");
    }

    @Test
    void boundsTheirNesting() throws Exception {
        app.commit();
        for (int level = 0; level < 9; level++) {
            app.submodule("s", "s", "./", app.head());
        }

        failure(remote(via("local"))).contains("nested more than 8");
    }
}
