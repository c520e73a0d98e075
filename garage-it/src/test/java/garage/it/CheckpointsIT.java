package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.echo;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CheckpointsIT {
    @AutoClose
    static final Server server =
            new Server().template("env", "{\"env\": {\"A\": \"set\"}}").start();

    static final Api api = server.api();

    final Session session = api.session("checkpoints", true, "template", "env");

    @Test
    void aRewindTakesBackFilesAndConversationButNotSpendAndCanItselfBeUndone() {
        session.run(bash("git init -q; echo cache > .gitignore; echo one > a"), say("first"));
        session.run(
                bash("rm a; mkdir d; echo two > d/b; echo kept > cache; git add .; git commit -qm two"), say("second"));
        var checkpoints = checkpoints();
        String patch =
                api.get(session.route("/diff?from=" + checkpoints.get(1))).text();
        assertThat(patch).contains("-one", "+two").doesNotContain("kept");

        session.post("/rewind", "checkpoint", checkpoints.get(1)).expect(200);
        server.crash();
        server.start();

        assertThat(session.get("/result").get("text").asString()).isEqualTo("first");
        assertThat(session.get("/history").get("turns")).hasSize(3);
        assertThat(session.get("").get("tokens_in").asInt()).isEqualTo(400);
        assertThat(session.workspace().toFile().list()).containsExactlyInAnyOrder(".git", ".gitignore", "a", "cache");
        session.write("patch", patch);
        String prompt = session.prompt(bash("git log --format=%s; git apply patch && cat d/b"), echo());
        assertThat(session.post("/messages", "text", prompt, "wait", true)
                        .expect(200)
                        .get("text")
                        .asString())
                .startsWith("two\ntwo\n");
        assertThat(server.model()
                        .requests(prompt)
                        .getFirst()
                        .body()
                        .get("messages")
                        .toString())
                .contains("first")
                .doesNotContain("second");

        session.post("/rewind", "checkpoint", checkpoints().get(2)).expect(200);
        assertThat(session.get("/result").get("text").asString()).isEqualTo("second");
        assertThat(session.file("patch")).doesNotExist();
    }

    @Test
    void aRewindTakesBackTheRoster() {
        session.run(say("from main"));
        String second = session.post("/agents", "role", "builder")
                .expect(200)
                .get("agent_id")
                .asString();
        session.run(say("from the second"));
        session.post("/rewind", "checkpoint", checkpoints().getFirst()).expect(200);
        assertThat(Json.pluck(session.get("/agents").get("agents"), "/id")).containsExactly("main");

        session.post("/rewind", "checkpoint", checkpoints().getLast()).expect(200);
        assertThat(Json.pluck(session.get("/agents").get("agents"), "/id")).containsExactly("main", second);
        assertThat(session.get("/result").get("text").asString()).isEqualTo("from the second");
    }

    @Test
    void aForkIsACopyThatGoesItsOwnWay() {
        session.run(bash("echo one > a; touch ~/tool"), say("first"));
        session.run(bash("echo two > a; touch b"), say("second"));
        session.start(bash("touch started; sleep 4001"));
        session.awaitFile("started");
        session.start(say("queued"));
        session.post("/rewind", "checkpoint", checkpoints().getFirst()).refused(409, "conflict");

        var early = fork("checkpoint", checkpoints().get(1));
        var late = fork();
        api.delete(session.route("?workspace=true")).expect(204);

        assertThat(early.finished().get("text").asString()).isEqualTo("first");
        assertThat(early.get("").get("tokens_in").asInt()).isZero();
        assertThat(early.sh("cat a; ls . ~; echo $A"))
                .isEqualTo("one\n.:\na\n\n/home/agent:\ntool\nset\n[exit code 0]");
        assertThat(late.finished().get("text").asString()).isEqualTo("second");
        String prompt = late.prompt();
        late.post("/messages", "text", prompt, "wait", true).expect(200);
        assertThat(server.model().requests(prompt).getFirst().body().toString()).contains("Workspace: /workspace");
        late.post("/rewind", "checkpoint", late.get("/checkpoints").at("/checkpoints/0/id"))
                .expect(200);
        assertThat(late.workspace()).isEmptyDirectory();
    }

    @Test
    void aSessionCanBeForkedWhileItsFilesComeAndGo() {
        session.start(bash("mkdir t; for ((n = 0; ; n++)); do touch t/$n-{1..200} started; rm t/*; done"));
        session.awaitFile("started");
        for (int round = 0; round < 5; round++) {
            assertThat(fork().file("started")).exists();
            assertThat(fork("checkpoint", checkpoints().getFirst()).sh("find -type f"))
                    .doesNotContain("./");
        }
        session.post("/abort").expect(200);
    }

    @Test
    void whatCannotBeDoneIsRefusedWithItsReason() {
        api.get(session.route("/diff")).refused(404, "not_found");
        session.run();
        var plain = api.session("workspaceId", session.get("").get("workspace_id"));
        assertThat(session.post("/rewind", "checkpoint", checkpoints().getFirst())
                        .refused(409, "conflict"))
                .contains("Another session");
        session.post("/fork", "checkpoint", "none").refused(404, "not_found");
        assertThat(api.get(plain.route("/diff")).refused(400, "bad_request")).contains("checkpoints");
        plain.post("/fork").expect(201);
    }

    private List<String> checkpoints() {
        return Json.pluck(session.get("/checkpoints").get("checkpoints"), "/id");
    }

    private Session fork(Object... fields) {
        var fork = session.post("/fork", fields).expect(201);
        return new Session(
                api, fork.get("id").asString(), Path.of(fork.get("workspace").asString()));
    }
}
