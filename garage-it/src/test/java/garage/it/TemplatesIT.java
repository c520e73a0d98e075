package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.SchemaRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class TemplatesIT {
    @AutoClose
    static final GitHost git = new GitHost();

    @AutoClose
    static final Server server = new Server()
            .env("DEPLOY_KEY", "operators-secret")
            .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1:" + git.port())
            .start();

    static final Api admin = server.admin();
    static final Api api = admin.tenant("acme");

    @Test
    void everySectionRunsInOrder() {
        String url = git.commit("open/app", "GLORP.md", "The repository's own.");
        server.file("templates/kit/SKILL.md", "{param:UNFILLED}")
                .file("templates/assets/logo.txt", "logo")
                .template("full", """
        {"params": [{"name": "WHO", "required": true}, {"name": "TEAM", "default": "search"}],
         "repos": [{"url": "%s", "dest": "."}, {"url": "%s"}],
         "env": {"GREETING": "hello {param:WHO}"},
         "steps": [{"type": "copy", "from": "assets", "to": "app/img"},
                   {"type": "shell", "command": "cat app/img/logo.txt > seen; echo \\"[$GREETING]\\" {env:DEPLOY_KEY} >> seen; touch ~/installed; sleep 3501 &"}],
         "skills": [{"name": "style", "description": "How: we write", "content": "For {param:TEAM}."}, {"from": "kit"}],
         "system_prompt": "You work for {param:TEAM}."}""".formatted(url, url));

        var session = api.session("template", "full", "params", Map.of("WHO", "{env:DEPLOY_KEY} $(id)"));

        assertThat(server.processes("3501")).isEmpty();
        assertThat(session.read("seen")).isEqualTo("logo[] operators-secret\n");
        assertThat(session.sh("echo \"$GREETING\"; ls ~; git -C app log --format=%s"))
                .startsWith("hello {env:DEPLOY_KEY} $(id)\ninstalled\nA commit");
        assertThat(session.read(".claude/skills/style/SKILL.md"))
                .isEqualTo("---\nname: style\ndescription: \"How: we write\"\n---\n\nFor search.");
        assertThat(session.read(".claude/skills/kit/SKILL.md")).isEqualTo("{param:UNFILLED}");
        assertThat(session.read("GLORP.md")).isEqualTo("The repository's own.");
        assertThat(server.model().requests("You work for search.")).isNotEmpty();
    }

    @Test
    void theCatalogHasLayersAndNamesWhatIsBroken() {
        var own = admin.tenant("layers");
        server.template("layered", described("garage"))
                .file(
                        "namespaces/ns_layers/templates/other.JSON",
                        "\ufeff{\r\n\"name\": \"layered\", \"description\": \"folder\", \"steps\": []}\r\n");
        own.send("PUT", "/templates/layered", described("stored")).expect(200);
        assertThat(description(own)).isEqualTo("stored");
        assertThat(description(api)).isEqualTo("garage");
        assertThat(server.cli("templates", "list", "--namespace", "ns_layers").out())
                .contains("layered\t-\tstored\n", "git-repo\tREPO,REF\t");
        own.delete("/templates/layered").expect(204);
        assertThat(description(own)).isEqualTo("folder");
        own.delete("/templates/layered").refused(404, "not_found");

        server.file("namespaces/ns_layers/templates/blank.json", "{\n\"steps\": [\n{\"type\": \"shell\"}]}");
        String cause = "Line 3: `steps[0].command` is required";
        var listing = own.get("/templates").expect(200);
        assertThat(listing.get("problems"))
                .containsExactly(Json.of("name", "blank", "source", "blank.json", "message", cause));
        assertThat(Json.pluck(listing.get("templates"), "/name"))
                .contains("layered", "maven")
                .doesNotContain("blank")
                .isSorted();
        assertThat(own.post("/sessions", "template", "blank").refused(400, "workspace_error"))
                .contains(cause);
        assertThat(server.log()).contains(cause);
        var checked = server.cli("templates", "check", server.data() + "/namespaces/ns_layers/templates");
        assertThat(checked.code()).isEqualTo(1);
        assertThat(checked.out()).contains("blank.json: " + cause, "other.JSON: ok");
        assertThat(own.send("PUT", "/templates/x", "{\"steps\": [], \"colour\": 1}")
                        .refused(400, "bad_request"))
                .contains("`colour`");
    }

    @Test
    void theSchemaAgreesWithTheServer() {
        var schema = SchemaRegistry.withDefaultDialect(com.networknt.schema.SpecificationVersion.DRAFT_2020_12)
                .getSchema(api.get("/template.schema.json").expect(200));
        var documents = new ArrayList<JsonNode>();
        for (String name :
                Json.pluck(admin.tenant("schema").get("/templates").expect(200).get("templates"), "/name")) {
            documents.add(api.get("/templates/" + name).expect(200).get("template"));
        }
        Stream.of(
                        "{}",
                        "{\"steps\": [{\"type\": \"copy\"}]}",
                        "{\"network\": \"all\"}",
                        "{\"repos\": [{\"url\": \"u\", \"branch\": \"b\"}]}",
                        "{\"skills\": [{\"name\": \"a\"}]}",
                        "{\"network\": [\"*.a.example\"]}")
                .map(Json.MAPPER::readTree)
                .forEach(documents::add);
        var author = admin.tenant("author");
        for (var document : documents) {
            String sent = document.toString().replace("***", "x");
            assertThat(author.send("PUT", "/templates/" + document.path("name").asString("x"), sent)
                                    .status()
                            == 200)
                    .as(sent)
                    .isEqualTo(schema.validate(document).isEmpty());
        }
        String known = author.send("PUT", "/templates/x", "{\"steps\": [], \"unknown\": 1}")
                .refused(400, "bad_request")
                .replaceFirst(".* are ", "");
        assertThat(schema.getSchemaNode().get("properties").propertyNames())
                .containsExactlyInAnyOrder(known.split(", ", -1));
    }

    @Test
    void aFailureLeavesNothingAndShowsNoSecret() {
        server.template("failing", """
        {"params": [{"name": "PIN", "secret": true, "default": "937"}],
         "steps": [{"type": "shell", "command": "touch half; echo {param:PIN} {env:DEPLOY_KEY} {param:WORD} | tee /dev/stderr; exit 3"}]}""");
        assertThat(api.post(
                                "/sessions",
                                "sessionId",
                                "failed",
                                "template",
                                "failing",
                                "params",
                                Map.of("WORD", "plain word"))
                        .refused(400, "workspace_error"))
                .endsWith("Exit code 3\n*** *** ***");
        assertThat(server.data().resolve("workspaces/ns_acme/failed")).doesNotExist();
        assertThat(api.get("/workspaces").text()).doesNotContain("failed");
        assertThat(api.get("/templates").text() + api.get("/templates/failing").text())
                .doesNotContain("937");

        var kept = api.session();
        Function<Api, String> rerun = caller -> caller.with("X-Glorp-Namespace", "ns_acme")
                .post(
                        "/workspaces",
                        "path",
                        kept.workspace().toString(),
                        "template",
                        "failing",
                        "params",
                        Map.of("WORD", "a"))
                .refused(400, "workspace_error");
        assertThat(rerun.apply(api)).contains("only in a new folder");
        assertThat(rerun.apply(admin)).contains("Exit code 3");
        assertThat(kept.file("half")).exists();

        server.template(
                "slow", "{\"timeout_ms\": 200, \"steps\": [{\"type\": \"shell\", \"command\": \"sleep 3502\"}]}");
        assertThat(api.post("/workspaces", "template", "slow").refused(400, "workspace_error"))
                .contains("within 200 ms");
    }

    @Test
    void progressIsStreamedAndDeletingTheSessionStopsItsSetup() {
        server.template(
                "gated",
                "{\"steps\": [{\"type\": \"shell\", \"command\": \"touch waiting; until [ -e go ]; do sleep 0.02; done; : 3503\"}, {\"type\": \"shell\", \"command\": \"true\"}]}");
        for (String id : List.of("watched", "stopped")) {
            var creating = Wait.inBackground(() -> api.post("/sessions", "sessionId", id, "template", "gated"));
            var session = new Session(api, id, server.data().resolve("workspaces/ns_acme/" + id));
            session.awaitFile("waiting");
            assertThat(session.get("").get("state").asString()).isEqualTo("provisioning");
            session.post("/messages", "text", "early").refused(409, "not_active");
            api.post("/sessions", "sessionId", id).refused(409, "session_exists");
            if (id.equals("stopped")) {
                api.delete(session.route("")).expect(204);
                creating.join().refused(400, "workspace_error");
                assertThat(session.workspace()).doesNotExist();
                assertThat(server.processes("3503")).isEmpty();
                continue;
            }
            try (var watcher = new Watcher(session)) {
                assertThat(watcher.await("provision_step").get("label").asString())
                        .startsWith("run touch waiting");
                session.write("go", "");
                assertThat(creating.join().expect(201).get("state").asString()).isEqualTo("idle");
                assertThat(watcher.await("provision_step", 4))
                        .isEqualTo(Json.of(
                                "type",
                                "provision_step",
                                "step",
                                2,
                                "total",
                                2,
                                "label",
                                "run true",
                                "state",
                                "finished"));
            }
        }
    }

    @Test
    void aCrashLeavesNoHalfMadeWorkspaceAndKeepsAnEnvelopeEncrypted() {
        try (var own = new Server()
                .template("stuck", "{\"steps\": [{\"type\": \"shell\", \"command\": \"touch half; sleep 3504\"}]}")
                .template("env", "{\"env\": {\"KEY\": \"{param:KEY}\"}}")
                .start()) {
            var whole = own.api().session("template", "env", "params", Map.of("KEY", "tenants-secret"));
            var _ = Wait.inBackground(() -> own.api().post("/sessions", "sessionId", "cut", "template", "stuck"));
            Path half = own.data().resolve("workspaces/default/cut/half");
            Wait.until("the step", () -> Files.exists(half));
            own.crash();
            assertThat(own.filesHolding("tenants-secret")).isEmpty();
            own.start();

            Wait.until("the folder to go", () -> !Files.exists(half.getParent()));
            assertThat(own.api().get("/workspaces").expect(200).get("total").asInt())
                    .isEqualTo(1);
            assertThat(whole.sh("echo $KEY; echo ${KEY:0:7}")).startsWith("***\ntenants");
        }
    }

    @Test
    void aTenantGetsNothingOfTheServersUntilItIsGranted() throws IOException {
        var own = admin.tenant("granted");
        git.commit("local", "a", "a");
        Path shared = Files.createDirectories(server.root.resolve("shared"));
        Files.writeString(shared.resolve("file"), "shared");
        Files.createSymbolicLink(shared.resolve("link"), server.data());
        own.send("PUT", "/templates/env", "{\"env\": {\"K\": \"{env:DEPLOY_KEY}\"}}")
                .expect(200);
        own.send("PUT", "/templates/clone", "{\"repos\": [{\"url\": \"file://" + git.root + "/local\"}]}")
                .expect(200);
        server.template(
                "copier",
                "{\"steps\": [{\"type\": \"copy\", \"from\": \"" + shared + "/{param:F}\", \"to\": \"{param:TO}\"}]}");
        BiFunction<String, String, Reply> copy =
                (from, to) -> own.post("/sessions", "template", "copier", "params", Map.of("F", from, "TO", to));

        assertThat(own.post("/sessions", "template", "env").refused(400, "workspace_error"))
                .contains("grant");
        own.post("/sessions", "template", "clone").refused(400, "workspace_error");
        own.post("/sessions", "template", "git-repo", "params", Map.of("REPO", git.root + "/local"))
                .refused(400, "workspace_error");
        assertThat(own.post(
                                "/sessions",
                                "template",
                                "git-repo",
                                "params",
                                Map.of("REPO", server.model().url() + "/a/b"))
                        .refused(400, "workspace_error"))
                .contains("ALLOW_PRIVATE_HOSTS");
        assertThat(copy.apply("file", "a").refused(400, "workspace_error")).contains("grant");
        copy.apply("", "a").refused(400, "workspace_error");
        assertThat(admin.session("template", "git-repo", "params", Map.of("REPO", git.root + "/local"))
                        .read("a"))
                .isEqualTo("a");

        admin.send("PUT", "/namespaces/ns_granted/grants", "{\"path\": []}").refused(400, "bad_request");
        admin.send(
                        "PUT",
                        "/namespaces/ns_granted/grants",
                        Json.of("env", List.of("DEPLOY_KEY"), "paths", List.of(shared.toString()))
                                .toString())
                .expect(200);

        assertThat(own.session("template", "env").sh("echo $K; echo ${K:0:7}")).startsWith("***\noperato");
        assertThat(Path.of(copy.apply("file", "a").expect(201).get("workspace").asString(), "a"))
                .hasContent("shared");
        copy.apply("../log", "a").refused(400, "workspace_error");
        copy.apply("link/control.db", "a").refused(400, "workspace_error");
        assertThat(copy.apply("file", "../a").refused(400, "workspace_error")).contains("`to`");
    }

    @Test
    void aTokenInACloneUrlIsLeftInNoFile() {
        String url = git.commit("private/app", "a", "a");
        String first = git.git("private/app", "rev-parse", "HEAD");
        git.commit("private/app", "a", "b");
        var session = api.session(
                "template",
                "git-repo",
                "params",
                Map.of("REPO", url.replace("//", "//" + git.token + "@"), "REF", first));
        assertThat(session.read("a")).isEqualTo("a");
        assertThat(server.filesHolding(git.token)).isEmpty();
        assertThat(api.post(
                                "/sessions",
                                "template",
                                "git-repo",
                                "params",
                                Map.of("REPO", url.replace("//", "//wrong-token@")))
                        .refused(400, "workspace_error"))
                .doesNotContain("wrong-token");
    }

    private static String described(String description) {
        return Json.of("description", description, "steps", List.of()).toString();
    }

    private static String description(Api caller) {
        return caller.get("/templates/layered")
                .expect(200)
                .at("/template/description")
                .asString();
    }
}
