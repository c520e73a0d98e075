package garage.it;

import static garage.it.Step.call;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Requests that Glorp's SDK, dashboard and MCP server make. */
class GlorpClientsIT {
    @AutoClose
    static final Server server = new Server().start();

    static final Api api = server.admin();

    @Test
    void aCreatedWorkspaceOutlivesItsLastSessionAndAnImplicitOneDoesNot() {
        String workspaceId = api.post("/workspaces").expect(201).get("id").asString();
        var first = api.session("workspaceId", workspaceId);
        var implicit = api.session();
        String implicitId = implicit.get("").get("workspace_id").asString();
        first.write("old.txt", "");

        api.delete(first.route("?workspace=true")).expect(204);
        api.delete(implicit.route("?workspace=true")).expect(204);

        assertThat(first.workspace()).doesNotExist();
        api.get("/workspaces/" + implicitId).refused(404, "not_found");
        var second = api.session("workspaceId", workspaceId, "permissionMode", "bypass");
        assertThat(second.sh("touch new.txt; ls")).contains("new.txt").doesNotContain("old.txt");
        api.delete(second.route("?workspace=true")).expect(204);
        api.delete("/workspaces/" + workspaceId + "?files=true").expect(204);
    }

    @Test
    void anEscapedQuoteInAnUploadsNameIsDecoded() {
        var session = api.session();

        session.upload("12%22 100%.txt", "content");

        assertThat(api.get(session.route("/files/12%22%20100%25.txt")).text()).isEqualTo("content");
    }

    @Test
    void lastTurnStateIsKeptWhileTheNextTurnRuns() {
        var session = api.session();
        session.start(call("ask_text", "question", "First?"), say("done"));
        session.slot();
        assertThat(session.get("/result").get("last_turn_state").isNull()).isTrue();
        session.answer("value", "a");
        session.finished();

        session.start(call("ask_text", "question", "Second?"));
        session.slot();

        assertThat(session.get("/result").get("last_turn_state").asString()).isEqualTo("ok");
    }

    @Test
    void aMessageMayHaveAnImageAndNoText() {
        var session = api.session();
        var images = List.of(Json.of("data", "R0lGODlhAQAB", "media_type", "image/gif"));

        try (var watcher = new Watcher(session)) {
            watcher.send("type", "send_message", "text", "", "images", images);
            Wait.until(
                    "the image reaches the model",
                    () -> !server.model().requests("R0lGODlhAQAB").isEmpty());
        }

        session.post("/messages", "text", "", "images", images).expect(202);
        session.post("/messages", "text", " ", "images", List.of()).refused(400, "bad_request");
    }

    @Test
    void theScopeSessionMeansRunAndRead() {
        var key = api.post("/keys", "name", "dashboard", "scopes", List.of("session"))
                .expect(201);

        assertThat(Json.pluck(key.at("/data/scopes"), "")).containsExactly("run", "read");
    }

    @Test
    void theSlashMenuListsEachSkillThatNoCommandHides() {
        var session = api.session();
        session.write(".claude/skills/release/SKILL.md", "Tags a release.");
        session.write(".claude/skills/plan/SKILL.md", "Has the name of a command.");

        assertThat(Json.pluck(session.get("/extensions").get("slash"), "/name"))
                .contains("/release", "/concise", "/plan")
                .doesNotHaveDuplicates();
    }

    @Test
    void aProfileReportsItsOwnContextLimitOrElseItsProviders() {
        var tenant = api.tenant("limits");
        tenant.post("/models/providers", "id", "openai", "apiKey", "sk-test", "contextLimit", 50_000)
                .expect(201);
        tenant.profile("providerId", "openai", "model", "inherits");
        tenant.profile("providerId", "openai", "model", "overrides", "contextLimit", 90_000);

        assertThat(Json.pluck(tenant.get("/models/profiles").expect(200).get("profiles"), "/context_limit"))
                .contains("50000", "90000");
    }
}
