package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.echo;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** When a sandbox is evicted, and when one is refused its launch. */
class SandboxLifetimeIT {
    @AutoClose
    final Server server = new Server();

    @Test
    void evictionSparesRunningTurnsAndOtherNamespaces() {
        var admin = server.file("garage.json", "{\"sandbox\": {\"maxIdle\": 3}}")
                .start()
                .admin();
        var noisy = admin.tenant("noisy");
        var quietSession = admin.tenant("quiet").session();
        var runningSession = noisy.session();
        var gate = new CountDownLatch(1);
        quietSession.sh("echo kept > /tmp/file");
        runningSession.start(
                bash("echo kept > /tmp/file; touch ready"), new Step.Held(gate, bash("cat /tmp/file")), echo());
        runningSession.awaitFile("ready");

        var oldestSession = noisy.session();
        oldestSession.sh("echo kept > /tmp/file");
        for (int index = 0; index < 4; index++) {
            noisy.session().sh("true");
        }
        Wait.until(
                "idle sandboxes to be evicted",
                () -> server.processes("/workspaces/ns_noisy/" + oldestSession.id())
                        .isEmpty());
        gate.countDown();

        assertThat(runningSession.finished().get("text").asString()).startsWith("kept");
        assertThat(quietSession.sh("cat /tmp/file")).startsWith("kept");
        assertThat(oldestSession.sh("cat /tmp/file")).contains("No such file");
    }

    @Test
    void anOldBubblewrapGetsNoMountPointThatARunningCommandCanChange() throws IOException {
        Path bin = Files.createDirectory(server.root.resolve("bin"));
        Files.writeString(bin.resolve("bwrap"), """
                #!/bin/sh
                [ "$1" != --version ] || exec echo bubblewrap 0.11.0
                exec bwrap "$@"
                """).toFile().setExecutable(true);
        String workspace = Files.createDirectory(server.root.resolve("project")).toString();
        server.env("PATH", bin + ":/usr/local/bin:/usr/bin:/bin");
        assertThat(server.cli("doctor").out()).contains("Upgrade to 0.12.0");
        var admin = server.start().admin();
        var first = admin.session("workspace", workspace);
        var second = admin.session("workspace", workspace);
        first.start(bash("git init -q; touch ready; until [ -e go ]; do sleep 0.05; done"), echo());
        first.awaitFile("ready");

        assertThat(second.sh("git status")).contains("could change the mount points");

        first.write("go", "");
        first.finished();
        Wait.until("the second session to start", () -> second.sh("git status").contains("No commits yet"));
    }
}
