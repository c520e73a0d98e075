package garage.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.engine.AcpSession.Stop;
import garage.core.model.Image;
import garage.core.model.Model;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real {@code opencode acp}, in a sandbox without a network. */
@Timeout(180)
class OpencodeTest {
    private static final Image PIXEL = new Image(
            "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
            "image/png");

    private final ScriptedModel model = new ScriptedModel();
    private Rig rig;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        String architecture = System.getProperty("os.arch").equals("aarch64") ? "arm64" : "x64";
        Path directory = Path.of("../scripts/tools/node_modules/opencode-linux-" + architecture, "bin");
        assertThat(directory).as("opencode, which scripts/garage test installs").isDirectory();
        rig = new Rig(folder, List.of(directory.toRealPath()));
        rig.sandbox.serve("model", model);
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    @ParameterizedTest
    @CsvSource({"CHAT, chat/completions", "MESSAGES, messages", "RESPONSES, responses"})
    void worksUnderOurPermissions(Model.Format api, String endpoint) throws Exception {
        Path notes = Files.writeString(rig.workspace.resolve("notes.txt"), "old\n");
        Files.writeString(rig.workspace.resolve("AGENTS.md"), "Mind the zebra.");
        Files.writeString(
                rig.workspace.resolve("opencode.json"),
                "{\"agent\": {\"build\": {\"permission\": {\"*\": \"allow\"}}}}");
        model.calls("bash", Map.of("command", "echo made | tee made.txt"))
                .calls("bash", Map.of("command", "touch forbidden"))
                .calls("edit", Map.of("filePath", notes.toString(), "oldString", "old", "newString", "new"))
                .calls(
                        "todowrite",
                        Map.of("todos", List.of(Map.of("content", "Rest", "status", "pending", "priority", "low"))))
                .says("Done.");
        var heard = new Recorder();

        try (var session = open(api, "vendor/first", null)) {
            assertThat(session.prompt("Work", List.of(PIXEL), heard)).isEqualTo(Stop.END_TURN);
        }

        assertThat(String.join(", ", heard.events))
                .isEqualTo(
                        "started bash, asked bash, finished bash, started bash, asked bash, failed bash, "
                                + "started edit, asked edit, finished edit, started todowrite, finished todowrite, plan Rest pending");
        assertThat(heard.text).hasToString("Done.");
        assertThat(heard.outputs.getFirst()).isEqualTo("made\n");
        assertThat(heard.asked.getFirst().input().path("command").asString()).isEqualTo("echo made | tee made.txt");
        assertThat(heard.asked.getLast().input().path("path").asString()).isEqualTo(notes.toString());
        assertThat(notes).hasContent("new");
        assertThat(rig.workspace.resolve("made.txt")).exists();
        assertThat(rig.workspace.resolve("forbidden")).doesNotExist();
        assertThat(model.requests).hasSize(5).allSatisfy(request -> {
            assertThat(request.path()).isEqualTo("/model/v1/" + endpoint);
            assertThat(request.key()).isEqualTo(Rig.TOKEN);
            assertThat(request.body().path("model").asString()).isEqualTo("vendor/first");
            assertThat(request.body().toString()).contains("Mind the zebra.", PIXEL.data());
        });
        assertThat(rig.sandbox.run("true", Duration.ofSeconds(30)).stderr())
                .as("hosts that it tried to reach")
                .isEmpty();
    }

    @Test
    void isCancelledAndThenResumedInANewProcess() throws Exception {
        String id;
        try (var session = open(Model.Format.CHAT, "first", "ses_unknown")) {
            assertThat(session.resumed()).isFalse();
            id = session.id();
            model.calls("bash", Map.of("command", "touch unasked"));
            assertThatThrownBy(() -> session.prompt("Touch", List.of(), Recorder.interruptedWhenAsked()))
                    .isInstanceOf(InterruptedException.class);

            var abortsOnceRunning = new Recorder() {
                @Override
                public boolean permits(AcpSession.Call call) {
                    var prompting = Thread.currentThread();
                    rig.sandbox.serve("running", _ -> prompting.interrupt());
                    return true;
                }
            };
            model.calls(
                    "bash",
                    Map.of(
                            "command",
                            "printf 'GET /running HTTP/1.0\\r\\n\\r\\n' > /dev/tcp/127.0.0.1/"
                                    + rig.sandbox.urlOf("running").getPort() + "; sleep 600"));
            assertThatThrownBy(() -> session.prompt("Wait", List.of(), abortsOnceRunning))
                    .isInstanceOf(InterruptedException.class);

            model.says("The word is quince.");
            assertThat(session.prompt("Pick a word", List.of(), new Recorder())).isEqualTo(Stop.END_TURN);
            assertThat(rig.workspace.resolve("unasked")).doesNotExist();
            String sleepEnds = "while grep -qsx sleep /proc/[0-9]*/comm; do :; done";
            assertThat(rig.sandbox.run(sleepEnds, Duration.ofSeconds(30)).succeeded())
                    .isTrue();
        }
        try (var session = open(Model.Format.MESSAGES, "second", id)) {
            var heard = new Recorder();
            model.says("Quince.");
            session.prompt("Which word?", List.of(), heard);

            assertThat(session.resumed()).isTrue();
            assertThat(heard.text).hasToString("Quince.");
            assertThat(heard.events).isEmpty();
            assertThat(model.requests.getLast().body().toString()).contains("The word is quince.", "\"second\"");
        }
    }

    private AcpSession open(Model.Format api, String name, String earlierId) throws InterruptedException {
        return AcpSession.open(rig.sandbox, EngineSpec.builtIn().get("opencode"), rig.access(api, name), earlierId);
    }
}
