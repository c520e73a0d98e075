package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SnapshotsIT {
    @AutoClose
    final GitHost git = new GitHost();

    @AutoClose
    final Server server = new Server()
            .template("cached", """
      {"cache": true, "params": [{"name": "MB", "default": "0"}], "repos": [{"url": "%s", "dest": "."}],
       "steps": [{"type": "copy", "from": "extra", "to": "extra"}, {"type": "shell", "command":
         "cat /proc/sys/kernel/random/uuid > stamp; head -c {param:MB}M /dev/zero > ~/cache; ln -s $PWD/a link; echo \\"cat $PWD/a\\" > tool; chmod +x tool; touch -d 2001-01-01 tool"}]}""".formatted(git.commit("app", "a", "one")))
            .file("templates/extra/x", "x");

    @Test
    void aSnapshotIsBuiltOnceForEachNamespaceParamsAndSources() {
        var admin = server.start().admin();
        var api = admin.tenant("acme");
        var sessions =
                IntStream.range(0, 5)
                        .mapToObj(_ -> Wait.inBackground(() -> api.session("template", "cached")))
                        .toList()
                        .stream()
                        .map(CompletableFuture::join)
                        .toList();
        String stamp = sessions.getFirst().read("stamp");
        assertThat(sessions).extracting(session -> session.read("stamp")).containsOnly(stamp);

        // The tool names the path that it was built at, as a virtual environment's scripts do.
        assertThat(sessions.getFirst().sh("echo changed > a; ./tool; rm ~/cache"))
                .startsWith("changed");
        assertThat(api.session("template", "cached")
                        .sh("./tool; readlink link; ls ~; date -r tool +%Y; git status --short a"))
                .isEqualTo("one/workspace/a\ncache\n2001\n[exit code 0]");

        Wait.until(
                "the snapshot to be stored",
                () -> !server.filesHolding("builtIn").isEmpty());
        server.crash();
        server.start();
        var stamps = new ArrayList<>(List.of(stamp(api)));
        assertThat(stamps).containsExactly(stamp);
        stamps.add(stamp(api, "MB", "1"));
        stamps.add(stamp(admin));
        git.commit("app", "a", "two");
        stamps.add(stamp(api));
        server.file("templates/extra/x", "longer");
        stamps.add(stamp(api));
        assertThat(stamps).doesNotHaveDuplicates();

        admin.delete("/namespaces/ns_acme").expect(200);
        assertThat(server.data().resolve("workspaces/.snapshots/ns_acme")).isEmptyDirectory();
    }

    @Test
    void theLongestUnusedGoWhenTheDiskBoundIsReached() {
        var api = server.file("garage.json", "{\"maxSnapshotsMb\": 20}").start().api();
        String small = stamp(api, "MB", "2");
        String medium = stamp(api, "MB", "3");
        assertThat(stamp(api, "MB", "9")).isNotEqualTo(stamp(api, "MB", "9"));
        assertThat(stamp(api, "MB", "2")).isEqualTo(small);
        stamp(api, "MB", "4");
        Wait.until(
                "the eviction",
                () -> server.data()
                                .resolve("workspaces/.snapshots/default")
                                .toFile()
                                .list()
                                .length
                        == 2);
        assertThat(stamp(api, "MB", "2")).isEqualTo(small);
        assertThat(stamp(api, "MB", "3")).isNotEqualTo(medium);
    }

    private static String stamp(Api api, Object... params) {
        return api.session("template", "cached", "params", Json.of(params)).read("stamp");
    }
}
