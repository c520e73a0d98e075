package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RetentionIT {
    /** About a millisecond. */
    private static final String AT_ONCE = "0.00000001";

    @AutoClose
    final GitHost git = new GitHost();

    @AutoClose
    final Server server = new Server().file("garage.json", "{\"retention\": {\"intervalMs\": 20}}");

    @Test
    void onlyWhatIsOldAndLeftAloneGoesOnlyWhenAskedAndInEveryNamespace() throws IOException {
        var admin = server.start().admin();
        var old = admin.session();
        old.run(Task.write("a", "a"));
        var done = admin.task("blank", Task.write("uploads/a", "a"), Task.deliver("uploads/a"));
        done.reaches("completed");
        var left = admin.session();
        admin.delete(left.route("")).expect(204);

        var asking = admin.session();
        asking.start(Step.call("ask_text", "question", "Well?"));
        asking.slot();
        var staged = admin.task(Json.of("type", "blank", "defer_start", true));
        staged.reaches("staged");
        var uploadedTo = admin.session();
        uploadedTo.write("new", "");
        Files.setLastModifiedTime(
                uploadedTo.file("new"), FileTime.from(Instant.now().plus(Duration.ofDays(1))));
        var attached = admin.session(
                "workspace", Files.createDirectory(server.root.resolve("mine")).toString());
        var named = admin.session(
                "workspaceId",
                admin.post("/workspaces", "name", "kept").expect(201).get("id").asString());

        String agent =
                admin.post("/agents", "name", "Ada").expect(201).get("id").asString();

        admin.post("/namespaces", "name", "quiet").expect(201);
        var quiet = admin.with("X-Glorp-Namespace", "ns_quiet");
        var forgotten = quiet.session();
        git.commit("repo", "a", "a");
        quiet.post("/repos", "name", "repo", "path", git.root.resolve("repo").toString())
                .expect(201);
        var delegation = quiet.task(
                Json.of("type", "delegate", "input", Json.of("params", Json.of("repo", "repo"))),
                Step.bash("echo b > a"),
                Step.say("## RESULT\nstatus: done\nsummary: Done\n"));
        delegation.get("?wait_ms=60000");
        assertThat(server.log()).doesNotContain("Retention");

        server.terminate();
        server.file("garage.json", """
                {"retention": {"intervalMs": 200, "sessionDays": %1$s, "sandboxDays": %1$s, "delegationDays": %1$s}}""".formatted(AT_ONCE)).start();
        Wait.until("the last namespace's sweep", () -> server.log().contains(delegation.id()));

        assertThat(admin.get("/metrics").text().lines())
                .contains("garage_namespaces_open 1.0", "garage_retention_removed_total{kind=\"session\"} 4.0");
        assertThat(Json.pluck(admin.get("/sessions").expect(200).get("sessions"), "/id"))
                .containsExactlyInAnyOrder(agent, asking.id(), staged.id(), uploadedTo.id());
        assertThat(Json.pluck(admin.get("/tasks").expect(200).get("tasks"), "/id"))
                .containsExactly(staged.id());
        assertThat(quiet.get("/sessions").expect(200).get("sessions")).isEmpty();
        assertThat(List.of(old, left, forgotten))
                .allSatisfy(gone -> assertThat(gone.workspace()).doesNotExist());
        assertThat(List.of(asking, uploadedTo, attached, named))
                .allSatisfy(kept -> assertThat(kept.workspace()).exists());
        assertThat(quiet.get("/audit").text()).contains("\"actor\":\"retention\"", forgotten.route(""));
        assertThat(quiet.get("/usage").expect(200).at("/totals/requests").asInt())
                .isEqualTo(2);
    }
}
