package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.storage.file.FileBasedConfig;
import org.eclipse.jgit.util.FS;
import org.eclipse.jgit.util.SystemReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClonesTest extends CloneFixture {
    @ParameterizedTest
    @ValueSource(strings = {"local", "v0", "v2"})
    void makesAnOrdinaryClone(String transport) throws Exception {
        app.commit("docs/a.txt", "line\n".repeat(500), "run.sh", "#!/bin/sh\n");
        app.git("tag", "-a", "-m", "One", "v1");
        app.git("branch", "feature/x");
        Files.setPosixFilePermissions(app.folder().resolve("run.sh"), PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.createSymbolicLink(app.folder().resolve("link"), Path.of("docs/a.txt"));
        app.commit("docs/a.txt", "line\n".repeat(501));
        app.git("gc", "-q");

        var clone = clone(remote(via(transport)));

        assertThat(clone.git("status", "-sb")).isEqualTo("## main...origin/main");
        assertThat(clone.git("describe")).startsWith("v1-1-");
        assertThat(clone.git("rev-parse", "origin/HEAD", "origin/feature/x"))
                .isEqualTo(app.git("rev-parse", "main", "main~"));
        assertThat(clone.folder().resolve("run.sh")).isExecutable();
        assertThat(Files.readSymbolicLink(clone.folder().resolve("link"))).hasToString("docs/a.txt");
        clone.assertNoFileHolds("staging");
        String theirs = app.commit("b.txt", "b");
        clone.git("pull", "-q", "--ff-only");
        assertThat(clone.head()).isEqualTo(theirs);
        String ours = clone.commit("c.txt", "c");
        clone.git("push", "-q", "origin", "HEAD:work");
        assertThat(app.git("rev-parse", "work")).isEqualTo(ours);
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "v0", "v2"})
    void findsEveryKindOfRef(String transport) throws Exception {
        String first = app.commit("f", "1");
        String tagged = app.commit("f", "2");
        app.git("tag", "-a", "-m", "One", "v1");
        app.git("branch", "next");
        String proposed = app.commit("f", "proposed");
        app.git("update-ref", "refs/pull/1/head", proposed);
        app.git("reset", "-q", "--hard", tagged);
        String last = app.commit("f", "3");
        String url = via(transport);

        var expected = Map.of("HEAD", last, "next", tagged, "v1", tagged, "pull/1/head", proposed, first, first);
        for (var entry : expected.entrySet()) {
            var remote = remote(url, entry.getKey(), null);
            assertThat(Clones.resolve(remote)).isEqualTo(entry.getValue());
            var clone = clone(remote);
            assertThat(clone.head()).isEqualTo(entry.getValue());
            assertThat(clone.git("branch", "--show-current"))
                    .isEqualTo(Map.of("HEAD", "main", "next", "next").getOrDefault(entry.getKey(), ""));
        }
        var abbreviated = remote(url, first.substring(0, 8), 1);
        // Only a local repository can be asked for the full id without a fetch.
        assertThat(Clones.resolve(abbreviated)).isEqualTo(transport.equals("local") ? first : abbreviated.ref());
        assertThat(clone(abbreviated).head()).isEqualTo(first);
        failure(() -> Clones.resolve(remote(url, "nope", null))).contains("no such ref", "'nope'");
        failure(remote(url, "1".repeat(40), 1)).contains("no such ref");
        failure(remote(url, "../../config", null)).contains("not a valid name");
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "v0", "v2"})
    void cutsHistoryToADepth(String transport) throws Exception {
        app.commit("f", "1");
        String second = app.commit("f", "2");
        app.git("tag", "-a", "-m", "One", "v1");
        app.commit("f", "3");
        String url = via(transport);

        var clone = clone(remote(url, null, 2));

        assertThat(clone.git("rev-list", "--count", "HEAD")).isEqualTo("2");
        assertThat(clone.git("tag")).isEqualTo("v1");
        assertThat(clone(remote(clone.folder().toString())).git("rev-list", "--count", "HEAD"))
                .isEqualTo("2");
        clone.git("fetch", "-q", "--unshallow");
        assertThat(clone.git("rev-list", "--count", "HEAD")).isEqualTo("3");
        assertThat(clone(remote(url, second, 1)).git("rev-list", "HEAD")).isEqualTo(second);
        failure(remote(url, null, 0)).contains("depth");
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "v0", "v2"})
    void clonesAnEmptyRepository(String transport) throws Exception {
        var remote = remote(via(transport));
        var clone = new Repo(emptyFolder());

        assertThat(Clones.into(clone.folder(), remote, ROOMY, PATIENT))
                .isEqualTo("0".repeat(40))
                .isEqualTo(Clones.resolve(remote));
        clone.commit("f", "1");
        clone.git("push", "-q", "origin", "main:first");
        failure(remote).contains("default branch does not exist");
    }

    @Test
    void prefersACommitToABranchNamedAfterIt() throws Exception {
        String pinned = app.commit("f", "pinned");
        app.git("update-ref", "refs/heads/" + pinned, app.commit("f", "other"));

        assertThat(clone(remote(via("v2"), pinned, null)).read("f")).isEqualTo("pinned");
    }

    @Test
    void leavesALocalRepositorysLooseEndsAndHooksBehind() throws Exception {
        app.commit("f", "1");
        String dropped = app.blob("never committed");
        app.git("config", "core.hooksPath", "/nowhere");

        var clone = clone(remote("file://" + app.folder()));

        assertThat(clone.git(dropped.getBytes(UTF_8), "cat-file", "--batch-check"))
                .endsWith("missing");
        clone.assertNoFileHolds("nowhere");
    }

    @Test
    void keepsOddNamesAndLinkTargets() throws Exception {
        String blob = app.blob("x");
        app.commitTree(app.tree(
                "100644 cafÃ©",
                blob,
                "120000 in",
                app.blob("a/../b/"),
                "100644 oldÿ",
                blob,
                "120000 out",
                app.blob("/x/")));

        assertThat(clone(remote(via("local"))).folder().toFile().list()).hasSize(5);
    }

    @Test
    void convertsLineEndingsAsGitDoes() throws Exception {
        var files = List.of("a.bat", "sub/b.bat", "sub/c.cmd", "d.cmd", "keep.bat", "e.auto", "f.dos");
        for (String file : files) {
            app.commit(file, "one\ntwo\n");
        }
        app.commit(
                ".gitattributes",
                        "*.dos dos\n[attr]dos text eol=crlf\n*.bat eol=crlf\nkeep.bat binary\n*.auto text=auto eol=crlf\n",
                "sub/.gitattributes", "/*.cmd text eol=crlf\n");
        var reference = new Repo(emptyFolder());
        reference.git("clone", "-q", via("local"), ".");

        var clone = clone(remote(via("local")));

        assertThat(clone.read("a.bat")).contains("\r\n");
        for (String file : files) {
            assertThat(clone.read(file)).as(file).isEqualTo(reference.read(file));
        }
    }

    @Test
    void keepsNoFileOpen() throws Exception {
        app.commit("f", "1");
        app.git("gc", "-q");
        clone(remote(via("local")));
        clone(remote(via("v2")));
        failure(remote(via("v2"), "1".repeat(40), null));

        for (File descriptor : requireNonNullElse(new File("/proc/self/fd").listFiles(), new File[0])) {
            assertThat(descriptor.getCanonicalPath())
                    .doesNotStartWith(temp.toRealPath().toString());
        }
    }

    @Test
    void readsNoConfigurationOfTheHost() throws Exception {
        app.commit("f", "1");
        clone(remote(via("local")));

        var reader = SystemReader.getInstance();
        assertThat(List.of(reader.getUserConfig(), reader.getSystemConfig(), reader.getJGitConfig()))
                .allMatch(config -> ((FileBasedConfig) config).getFile() == null);
        assertThat(FS.getFileStoreAttributes(temp).getFsTimestampResolution()).hasMillis(10);
    }
}
