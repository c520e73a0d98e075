package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The real opencode, in a sandbox with no network. */
class EnginesIT {
    private static final List<String> OPENCODE_PATH =
            List.of(TestTools.findOpencodeDirectory().toString());

    @AutoClose
    final Server server = new Server()
            .file(
                    "garage.json",
                    Json.of(
                                    "sandbox",
                                    Json.of("path", OPENCODE_PATH, "readOnlyPaths", OPENCODE_PATH),
                                    "network",
                                    "none")
                            .toString())
            .start();

    final Api api = server.api();
    final String profile =
            api.profile("providerId", "openai", "model", "scripted", "engine", "opencode", "activate", true);

    @Test
    void itsWorkBecomesOurEventsAndSlotsAndItsCallsOurLedger() {
        var session = api.session("profileId", profile, "permissionMode", "normal");
        session.run(say("before"));
        String prompt = session.prompt(bash("env > seen"), say("ran"));
        session.post("/messages", "text", prompt).expect(202);
        assertThat(session.slot().at("/input/toolInput/command").asString()).isEqualTo("env > seen");
        session.answer("action", "approve");

        assertThat(session.finished().get("text").asString()).isEqualTo("ran");
        assertThat(Json.pluck(session.tools(), "/status")).containsExactly("success");
        assertThat(session.read("seen")).contains("GLORP_SANDBOX=1").doesNotContain(Server.PROVIDER_KEY);
        var request = server.model().requests(prompt).getFirst();
        assertThat(request.headers().getFirst("Authorization")).isEqualTo("Bearer " + Server.PROVIDER_KEY);
        assertThat(request.body().toString()).contains("opencode", "\"before\"");
        assertThat(session.get("").get("tokens_in").asInt()).isEqualTo(300);

        // Garage's own loop can take the conversation over.
        session.post("/profile", "profile_id", api.profile("providerId", "openai", "model", "plain"))
                .expect(200);
        session.run();
    }

    @Test
    void abortAndBudgetsHold() {
        var session = api.session("profileId", profile, "budget", Json.of("max_steps", 2));
        session.start(bash("touch started; sleep 4101"));
        session.awaitFile("started");
        session.post("/abort").expect(200);
        assertThat(server.processes("4101")).isEmpty();
        assertThat(Json.pluck(session.tools(), "/status")).containsExactly("aborted");

        assertThat(session.attempt(bash("true"), bash("touch over"))
                        .expect(502)
                        .get("outcome")
                        .asString())
                .isEqualTo("budget");
        assertThat(session.file("over")).doesNotExist();
    }

    @Test
    void aTasksUploadsAreItsDeliveryAndItGoesOnAfterACrash() {
        var task = api.task(
                "report",
                bash("[ -e started ] || { touch started; sleep 4102; }"),
                bash("mkdir uploads; echo untitled > uploads/r.md"),
                say("made"),
                bash("echo '# Title' > uploads/r.md"),
                say("mended"));
        Wait.until("its session", () -> api.get("/sessions/" + task.id()).status() == 200);
        task.session().awaitFile("started");
        server.crash();
        server.start();

        var result = task.reaches("completed").get("result");
        assertThat(result.get("summary").asString()).isEqualTo("mended");
        assertThat(Json.pluck(result.get("files"), "/path")).containsExactly("r.md");
    }
}
