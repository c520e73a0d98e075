package garage.it;

import static garage.it.Step.call;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FileToolsIT {
    @AutoClose
    static final Server server = new Server().template("with-token", """
            {"name": "with-token", "params": [{"name": "TOKEN", "secret": true}],
             "steps": [{"type": "shell", "command": "echo token={param:TOKEN} > settings.ini"}]}""").start();

    final Session session = server.api().session("permissionMode", "bypass");

    @Test
    void fileToolsAndCommandsShareTheSandboxsTmp() {
        runTool(call("write", "path", "/tmp/scratch/run.sh", "content", "echo old > /tmp/scratch/out.log"));
        runTool(call("edit", "path", "/tmp/scratch/run.sh", "old_string", "old", "new_string", "new"));
        session.sh("sh /tmp/scratch/run.sh && echo >> /tmp/scratch/run.sh");

        assertThat(runTool(call("read", "path", "/tmp/scratch/out.log"))).isEqualTo("1\tnew\n");
        assertThat(runTool(call("grep", "pattern", "^new", "path", "/tmp/scratch")))
                .isEqualTo("/tmp/scratch/out.log:1:new\n");
        assertThat(runTool(call("glob", "pattern", "/tmp/scratch/*.sh"))).isEqualTo("/tmp/scratch/run.sh");
        assertThat(runTool(call("ls", "path", "/tmp/scratch"))).contains("out.log");
    }

    @Test
    void tmpLeadsNeitherToTheHostNorToAnotherSession() throws IOException {
        Path hostFile = Files.writeString(server.root.resolve("host-only.txt"), "host content");
        server.api().session("permissionMode", "bypass").sh("echo other > /tmp/other.txt");
        session.sh("ln -s " + hostFile + " /tmp/absolute; ln -s ../etc/passwd /tmp/relative");

        for (String path : new String[] {
            hostFile.toString(), "/tmp/other.txt", "/tmp/absolute", "/tmp/relative", "/tmp/../etc/passwd"
        }) {
            assertThat(session.tool(call("read", "path", path)).get("status").asString())
                    .as(path)
                    .isEqualTo("error");
        }
    }

    @Test
    void autoModeConfirmsACheckoutOfAPathAndNotOfABranch() {
        var auto = server.api().session("permissionMode", "auto");
        auto.write("notes.txt", "draft");
        assertThat(auto.sh("git init -q && git checkout topic")).contains("topic");

        auto.start(Step.bash("git checkout notes.txt"));

        assertThat(auto.slot().at("/input/message").asString()).contains("discards uncommitted work");
    }

    @Test
    void writeDoesNotReplaceASecretWithItsMask() {
        var params = Json.of("TOKEN", "value-that-is-masked");
        var masked = server.api().session("template", "with-token", "params", params, "permissionMode", "bypass");
        assertThat(masked.tool(call("read", "path", "settings.ini"))
                        .get("output")
                        .asString())
                .contains("token=***");

        var result = masked.tool(call("write", "path", "settings.ini", "content", "token=***\ndebug=1\n"));

        assertThat(result.get("output").asString()).contains("Use edit");
        assertThat(masked.read("settings.ini")).isEqualTo("token=value-that-is-masked\n");
    }

    private String runTool(Step step) {
        var result = session.tool(step);
        assertThat(result.get("status").asString()).as(result.toString()).isEqualTo("success");
        return result.get("output").asString();
    }
}
