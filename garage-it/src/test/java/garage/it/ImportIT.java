package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ImportIT {
    private static final String CREATED = "2026-03-01T10:00:00Z";
    private static final Instant ACTIVE = Instant.parse("2026-03-02T11:00:00.250Z");

    /** Where the directory was when the original wrote it. */
    private static final String OLD = "/srv/gone/.glorp/workspaces";

    private static final String CONVERSATION = """
            {"sender": "user", "text": "skill body", "is_skill_injection": true},
            {"sender": "user", "text": "[invoked_extension__skill_x] forgotten question"},
            {"sender": "agent", "text": "Looking", "reasoning_content": "hm", "tool_calls": [
              {"id": "c1", "tool_name": "bash", "input_args": {"command": "ls"}}, {"id": "c2", "tool_name": "read", "input_args": "{\\"path\\": \\"a\\"}"}]},
            {"sender": "user", "text": "tool results", "tool_results": [
              {"call_id": "c2", "tool_name": "read", "result": {"status": "error", "data": null, "message": "no a"}},
              {"call_id": "c1", "tool_name": "bash", "result": {"status": "success", "data": {"n": 1}}}]},
            {"sender": "user", "text": "Summarize", "is_compaction_request": true},
            {"sender": "user", "text": "the gist", "is_compaction": true},
            {"sender": "user", "text": "tool results"},
            {"sender": "user", "text": "half \\ud83d", "content": [{"type": "image", "source": {"type": "base64", "data": "R0lGODlh"}}]},
            {"sender": "agent", "text": "", "tool_calls": [{"id": "c1", "tool_name": "bash", "input_args": {"command": "sleep 9"}}]},
            {"sender": "user", "text": "[internal task continuation] go on"},
            {"sender": "agent", "text": "All done"}""";

    private static final String SHORT =
            "{\"sender\": \"user\", \"text\": \"Make it\"}, {\"sender\": \"agent\", \"text\": \"Made\"}";

    @AutoClose
    final Server server = new Server();

    final Path source = server.root.resolve("glorp");

    @Test
    void everythingArrivesAndGoesOnWorking() throws IOException {
        writeOriginal();
        String before = survey();

        String report = imported();

        assertThat(report)
                .containsPattern("sessions +4 +0")
                .containsPattern("tasks +5 +0")
                .containsPattern("keys +5 +0")
                .contains(
                        "session broken: sessions/broken/session.json is not valid JSON",
                        "key orphan (orphan): Its namespace ns_gone is not listed",
                        "garage.json: colour: `colour` is not known",
                        "provider bad:",
                        "namespaces/ns_gone:",
                        "stray: No workspace",
                        "templates/bad.json:",
                        "remembered permissions for commands",
                        "key viewer (viewer): It has only `read`",
                        "task cut: It reads as failed")
                .doesNotContain("s3cret");
        assertThat(imported())
                .containsPattern("sessions +0 +4")
                .containsPattern("tasks +0 +5")
                .doesNotContainPattern("(?m)^\\w+ +[1-9]\\d* +\\d+$");
        assertThat(server.filesHolding("s3cret")).allMatch(file -> file.startsWith(source));
        server.start();
        var admin = server.api().as("glsk_root");
        var tenant = server.api().as("glsk_acme");

        server.api().as("glsk_revoked").get("/sessions").refused(401, "unauthorized");
        server.api().as("glsk_expired").get("/sessions").refused(401, "unauthorized");
        assertThat(admin.get("/namespaces/ns_acme").text()).contains("\"Acme Ltd\"", CREATED);
        assertThat(admin.get("/storage").expect(200).at("/storage/has_secret").asBoolean())
                .isTrue();
        assertThat(admin.get("/models/profiles")
                        .expect(200)
                        .get("active_profile_id")
                        .asString())
                .isEqualTo("work__big-high");
        assertThat(admin.session("template", "skilled").file(".claude/skills/review/SKILL.md"))
                .exists();
        assertThat(tenant.get("/templates").text()).contains("\"own\"");
        assertThat(admin.get("/workspaces/ws_0123456789ab").text())
                .contains("\"Shop\"", CREATED, "\"session_count\":1");
        assertThat(admin.get("/workspaces/ws_0123456789ab/mcp").text()).contains("tracker");

        var session = new Session(admin, "chat", server.data().resolve("workspaces/default/chat"));
        assertThat(session.get("").toString())
                .contains(
                        "\"title\":\"A chat\"",
                        "\"permission_mode\":\"auto\"",
                        CREATED,
                        ACTIVE.toString(),
                        "\"tokens_in\":1000",
                        "\"tokens_out\":100",
                        "\"cost_usd\":0.25",
                        "\"cost_known\":false",
                        "\"turn_count\":7");
        assertThat(session.get("/usage").at("/models/0/requests").asInt()).isEqualTo(3);
        assertThat(Json.pluck(session.get("/history").get("turns"), "/text"))
                .containsExactly("forgotten question", "Looking", "", "", "half ?", "", "All done");
        assertThat(session.tools())
                .extracting(tool -> tool.get("status").asString() + " "
                        + tool.get("output").asString().substring(0, 4))
                .containsExactly("success {\"n\"", "error no a", "aborted The ");
        assertThat(session.get("/plan").at("/plan/revision").asInt()).isEqualTo(3);
        assertThat(session.get("/tasks").at("/tasks/0/status").asString()).isEqualTo("in_progress");
        assertThat(Json.pluck(session.get("/permissions").get("permissions"), "/key"))
                .containsExactly("write:a");
        assertThat(session.sh("echo \"$TOKEN\" | tr a-z A-Z; cat " + OLD + "/chat/notes; find . -type f"))
                .contains("IT'S\nS3CRET\nkept")
                .doesNotContain("keys.json");
        var request = server.model().requests("the gist").getFirst();
        assertThat(request.headers().getFirst("Authorization")).isEqualTo("Bearer s3cret-key");
        assertThat(request.body().get("model").asString()).isEqualTo("small");
        assertThat(request.body().toString()).contains("R0lGODlh", "go on").doesNotContain("forgotten", "tool results");

        var flat = new Session(admin, "flat", source);
        assertThat(Json.pluck(flat.get("/agents").get("agents"), "/id")).containsExactly("main", "a1");
        assertThat(flat.get("/result").get("text").asString()).isEqualTo("Reviewed");
        assertThat(admin.get("/sessions/host").expect(200).get("workspace").asString())
                .isEqualTo(server.root.resolve("project").toString());
        assertThat(new Session(tenant, "nosy", source).sh("ls -A | wc -l")).startsWith("0");

        var done = new Task(tenant, "done");
        assertThat(done.reaches("completed").toString())
                .contains(
                        "\"title\":\"A chat\"",
                        "\"summary\":\"The report\"",
                        "\"text\":\"Made\"",
                        "\"path\":\"r.md\"",
                        "\"data\":{\"pages\":1}",
                        "\"progress\":\"Nearly\"",
                        "\"created_at\":\"" + CREATED,
                        "\"updated_at\":\"" + ACTIVE);
        assertThat(tenant.get(done.route("/files/r.md")).text()).isEqualTo("# Report");
        done.followUp(Task.write("uploads/s.md", "more"), Task.deliver("uploads/s.md"), say("again"));
        assertThat(done.reaches("completed").at("/result/files/0/path").asString())
                .isEqualTo("s.md");
        assertThat(new Task(tenant, "unmade").reaches("failed").get("error").asString())
                .isEqualTo("clone failed");
        assertThat(new Task(tenant, "cut").reaches("failed").get("error").asString())
                .contains("cut off");
        assertThat(new Task(tenant, "owing").reaches("failed").get("error").asString())
                .contains("required files");
        var staged = new Task(tenant, "staged");
        staged.reaches("staged");
        staged.post("/start").expect(202);
        assertThat(staged.reaches("completed").at("/result/text").asString()).contains("input");
        admin.get(done.route("")).refused(404, "not_found");
        assertThat(survey()).isEqualTo(before);

        assertThat(server.cli("import", source.toString()).err()).contains("Another Garage is serving");
        tenant.delete(done.route("")).expect(204);
        server.crash();
        write("sessions/broken/session.json", saved(OLD + "/broken", SHORT));
        write("sessions/chat/session.json", saved(OLD + "/chat", SHORT));
        write("glorp-keys.json", "[" + key("acme", "run", "ns_acme", true, null) + "]");
        assertThat(imported())
                .containsPattern("sessions +1 +3")
                .containsPattern("tasks +0 ")
                .contains("session chat: It has changed since it was imported");
        assertThat(server.cli("keys", "list").out()).containsPattern("acme.*revoked");
    }

    @Test
    void noCommandTakesTheSourceForADataDirectoryOfItsOwn() throws IOException {
        write("sessions/flat.json", "{\"messages\": [" + SHORT + "]}");
        String before = survey();

        assertThat(server.cli("serve", "--data-dir", source.toString()).err()).contains("`garage import`");
        assertThat(server.cli("keys", "add", "me", "--data-dir", source.toString())
                        .err())
                .contains("`garage import`");
        assertThat(survey()).isEqualTo(before);

        assertThat(imported()).containsPattern("sessions +1 ");
    }

    @Test
    void nothingOfGaragesOwnIsReplacedOrOpenedToTheSourcesKeys() throws IOException {
        assertThat(server.cli("import", server.root.toString()).err()).contains("not a Glorp Garage data directory");
        writeOriginal();
        String before = survey();
        assertThat(server.env("GLORP_DATA_DIR", source.toString())
                        .cli("import", source.toString())
                        .err())
                .contains("overlaps");
        assertThat(survey()).isEqualTo(before);
        server.environment.remove("GLORP_DATA_DIR");
        var api = server.template("skilled", "{\"system_prompt\": \"Mine\"}")
                .start()
                .api();
        api.session("sessionId", "chat").write("notes", "mine");
        api.post("/namespaces", "name", "acme").expect(201);
        api.post("/models/providers", "id", "work", "baseURL", server.model().url())
                .expect(201);
        server.crash();

        assertThat(imported())
                .contains(
                        "namespace ns_acme: Garage has another namespace",
                        "key acme (acme): Its namespace ns_acme was skipped",
                        "session chat: Garage has one of its own",
                        "provider work: Garage has one",
                        "templates/skilled.json: Garage has one");
        assertThat(server.data().resolve("workspaces/default/chat/notes")).hasContent("mine");
        assertThat(server.data().resolve("workspaces/ns_acme")).doesNotExist();
    }

    private String imported() {
        return Programs.succeeded(server.cli("import", source.toString()));
    }

    private void writeOriginal() throws IOException {
        write("garage.json", "{\"permissionMode\": \"auto\", \"colour\": 1, \"workspaceRoot\": \"%s\"}".formatted(OLD));
        write(
                "glorp-keys.json",
                String.valueOf(List.of(
                        key("root", "admin", null, false, null),
                        key("acme", "run", "ns_acme", false, null),
                        key("viewer", "read", null, false, null),
                        key("revoked", "run", "ns_gone", true, null),
                        key("expired", "admin", null, false, CREATED),
                        key("orphan", "run", "ns_gone", false, null))));
        write(
                "namespaces.json",
                table(
                        "namespaces",
                        "ns_acme",
                        Json.of("id", "ns_acme", "name", "Acme Ltd", "slug", "acme", "createdAt", CREATED)));
        write("namespaces/ns_gone/tasks.json", "{}");
        write(
                "storage.json",
                Json.of(
                                "enabled",
                                false,
                                "endpoint",
                                server.model().url(),
                                "bucket",
                                "b",
                                "accessKeyId",
                                "id",
                                "secretAccessKey",
                                "s3cret-s3")
                        .toString());
        write("credentials.json", """
                {"version": 1, "activeProfileId": "work__big-high",
                 "providers": {"work": {"id": "work", "type": "custom", "baseURL": "%s", "apiKey": "s3cret-key"}, "bad": {"id": "bad", "baseURL": "nowhere"}},
                 "profiles": [{"id": "legacy", "label": "Small", "providerId": "work", "model": "small"},
                              {"id": "work__big-high", "label": "Big", "providerId": "work", "model": "big", "reasoning": "high"}]}""".formatted(server.model().url()));
        write("templates/skilled.json", "{\n\"skills\": [{\"from\": \"review\"}]\n}");
        write("templates/review/SKILL.md", "Review.");
        write("templates/bad.json", "{");
        write(
                "workspaces.json",
                table(
                        "workspaces",
                        "ws_0123456789ab",
                        Json.of("id", "ws_0123456789ab", "name", "Shop", "path", OLD + "/chat", "createdAt", CREATED)));
        write("workspaces/stray/file", "");
        plain("workspaces/chat/notes", "kept\n");
        plain("workspaces/chat/.glorp/gh-env.sh", "\nexport TOKEN='it'\\''s\ns3cret'\n");
        write(
                "workspaces/chat/mcp/manifest.json",
                table(
                        "providers",
                        "tracker",
                        Json.of("url", server.model().url(), "identities", List.of(Map.of("name", "bot")))));
        write(
                "workspaces/chat/.secrets/keys.json",
                "{\"tracker\": {\"identities\": {\"bot\": {\"token\": \"s3cret-mcp\"}}}}");
        write("sessions/chat/session.json", saved(OLD + "/chat", CONVERSATION));
        write("sessions/chat/garage.json", "{\"profileId\": \"legacy\"}");
        write("sessions/broken/session.json", "{\"messages\": [");
        write(
                "sessions/host/session.json",
                saved(Files.createDirectory(server.root.resolve("project")).toString(), SHORT));
        write("sessions/flat.json", "{\"messages\": [" + SHORT + "]}");
        write("sessions/flat__a1.json", "{\"messages\": [" + SHORT.replace("Made", "Reviewed") + "]}");
        write(
                "sessions/flat.roster.json",
                "{\"activeId\": \"a1\", \"specs\": [{\"id\": \"main\"}, {\"id\": \"a1\", \"role\": \"reviewer\", \"createdAt\": 1}]}");

        String acme = "namespaces/ns_acme/";
        var required = Map.of("required", true, "extensions", List.of("md"));
        write(acme + "templates/own.json", "{\"system_prompt\": \"Ours\"}");
        write(
                acme + "sessions/nosy/session.json",
                saved(server.root.resolve("project").toString(), SHORT));
        write(
                acme + "tasks.json",
                table(
                        "tasks",
                        "done",
                        task("deliverable", required),
                        "owing",
                        task("deliverable", required),
                        "cut",
                        task(),
                        "unmade",
                        task("provision_error", "clone failed"),
                        "staged",
                        task("held", Map.of("prompt", server.model().script(bash("ls inputs"), Step.echo())))));
        for (String id : List.of("done", "owing", "cut")) {
            write(
                    acme + "sessions/" + id + "/session.json",
                    saved(
                            OLD + "/ns_acme/" + id,
                            id.equals("cut") ? SHORT + ", {\"sender\": \"user\", \"text\": \"More\"}" : SHORT));
        }
        write(
                acme + "sessions/done/task-result.json",
                "{\"summary\": \"The report\", \"files\": [\"r.md\", \"../x\"], \"data\": {\"pages\": 1}}");
        write(acme + "sessions/done/task-progress.json", "{\"message\": \"Nearly\"}");
        plain("workspaces/ns_acme/done/uploads/r.md", "# Report");
        plain("workspaces/ns_acme/staged/inputs/input", "");
    }

    private static JsonNode task(Object... fields) {
        return Json.of("type", "own", "created_at", CREATED).setAll(Json.of(fields));
    }

    private static String table(String field, Object... rows) {
        return Json.of("version", 1, field, Json.of(rows)).toPrettyString();
    }

    private static String key(String name, String scope, String namespace, boolean revoked, String expires) {
        String hash = HexFormat.of()
                .formatHex(
                        Wait.on(() -> MessageDigest.getInstance("SHA-256").digest(("glsk_" + name).getBytes(UTF_8))));
        return Json.of(
                        "id",
                        name,
                        "name",
                        name,
                        "keyHash",
                        hash,
                        "keyPrefix",
                        "glsk_",
                        "scopes",
                        List.of(scope),
                        "createdAt",
                        CREATED,
                        "lastUsed",
                        null,
                        "expiresAt",
                        expires,
                        "revoked",
                        revoked,
                        "namespace",
                        namespace)
                .toString();
    }

    private static String saved(String workspace, String messages) {
        return """
                {"version": 3, "metadata": {"kind": "session", "createdAt": "%s", "workspace": "%s"}, "title": "A chat", "messages": [%s],
                 "cumTokensIn": 1000, "cumTokensOut": 100, "cumTurnCount": 7, "tokensIn": 5, "tokensOut": 5, "turnCount": 1,
                 "usage": {"k": {"providerId": "work", "model": "small", "tokensIn": 901, "tokensOut": 100, "requests": 3, "costUsd": 0.25, "costKnown": true}},
                 "plan": {"title": "Plan", "body": "Steps", "revision": 3}, "tasks": [{"id": "t", "content": "Do", "activeForm": "Doing", "status": "in_progress"}],
                 "permissions": {"bash:git": "granted", "write:%2$s/a": "granted"}}""".formatted(CREATED, workspace, messages);
    }

    /** As an editor on Windows would save it. */
    private void write(String path, String text) throws IOException {
        plain(path, "\uFEFF" + text.replace("\n", "\r\n"));
    }

    private void plain(String path, String text) throws IOException {
        Files.createDirectories(source.resolve(path).getParent());
        Files.setLastModifiedTime(Files.writeString(source.resolve(path), text), FileTime.from(ACTIVE));
    }

    private String survey() {
        return Server.run(new ProcessBuilder("find", source.toString(), "-printf", "%p %s %m %C@\\n"))
                .out();
    }
}
