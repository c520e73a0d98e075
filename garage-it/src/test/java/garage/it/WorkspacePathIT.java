package garage.it;

import static garage.it.Step.call;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The paths at which a sandbox finds its workspace. */
class WorkspacePathIT {
    @AutoClose
    final Server server = new Server().template("cached", """
            {"cache": true, "steps": [{"type": "shell", "command": "echo $PWD $(pwd -P) $HOME > built-at; echo cat $PWD/built-at > tool"}]}""");

    @Test
    void aManagedWorkspaceHasOnePlainPathAndItsReportedPath() {
        server.start("--workspace-root", server.root.resolve(".hidden").toString());
        var session = server.api().session("template", "cached");
        String reported = session.workspace().toString();

        assertThat(reported).contains("/.hidden/");
        assertThat(session.sh("echo $PWD $(pwd -P) $HOME $GLORP_WORKSPACE; sh tool"))
                .startsWith("/workspace /workspace /home/agent /workspace\n/workspace /workspace /home/agent\n");
        assertThat(session.sh("find " + reported + " -name tool")).startsWith(reported + "/tool\n");

        for (String root : new String[] {"/workspace", reported}) {
            String content = "written through " + root;
            session.sh("rm -f uploads/*");
            session.tool(call("write", "path", root + "/uploads/note", "content", content));
            session.sh("ln -s " + root + "/uploads/note uploads/link");
            assertThat(session.read("uploads/note")).isEqualTo(content);
            assertThat(session.tool(call("read", "path", root + "/uploads/link"))
                            .toString())
                    .contains(content);
            assertThat(session.tool(call("glob", "pattern", root + "/uploads/n*"))
                            .toString())
                    .contains("uploads/note");
        }
        assertThat(session.tool(call("read", "path", "/workspace-other/a")).toString())
                .contains("leads outside /workspace");
    }

    @Test
    void aSessionsVariablesHoldAReportedPathThatHasNoDotSegment() {
        var session = server.start(
                        "--workspace-root", server.root.resolve("plain").toString())
                .api()
                .session();

        assertThat(session.sh("echo $PWD $GLORP_WORKSPACE $(pwd -P); bash -c 'cd /tmp; bash -c \"echo \\$PWD\"'"))
                .startsWith(session.workspace() + " " + session.workspace() + " /workspace\n/tmp\n");
    }

    @Test
    void anAttachedDirectoryKeepsItsOwnPath() throws IOException {
        var admin = server.start().admin();
        Path existing = Files.createDirectory(server.root.resolve("existing"));
        Path fresh = server.root.resolve("fresh");

        assertThat(admin.session("workspace", existing.toString()).sh("pwd -P; ls -d /workspace"))
                .startsWith(existing + "\n")
                .contains("No such file");
        assertThat(admin.session("workspace", fresh.toString(), "template", "cached")
                        .sh("pwd -P; sh tool"))
                .startsWith(fresh + "\n")
                .contains("/home/agent", "[exit code 0]");
    }
}
