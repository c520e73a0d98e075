package garage.it;

import static garage.it.Programs.succeeded;
import static garage.it.Step.bash;
import static garage.it.Step.echo;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BackupIT {
    @AutoClose
    final Server server = new Server();

    @AutoClose
    final Server restored = new Server(server.model());

    final String archive = server.root.resolve("garage.tar.gz").toString();

    @Test
    void aDirectoryThatIsBeingWrittenToIsRestoredElsewhereAndGoesOnWorking() throws IOException {
        var churn = new Step[] {
            bash("while :; do mkdir -p c/d; seq 9999 > c/d/f; ln -sfn /etc c/l; rm -r c; touch busy; done"),
            say("resumed")
        };

        String key =
                server.cli("keys", "add", "root", "--scopes", "admin").out().strip();
        server.file("garage.json", "\uFEFF{\r\n\"workspaceRoot\": \"%s\"\r\n}".formatted(server.root.resolve("unused")))
                .file("model-catalog.json", "{}")
                .template(
                        "cached",
                        "{\"cache\": true, \"env\": {\"TOKEN\": \"{param:T}\"}, \"steps\": [{\"type\": \"shell\", \"command\": \"touch built\"}]}")
                .start("--workspace-root", server.root.resolve("flagged").toString());
        var admin = server.api().as(key);
        var tenant = admin.tenant("acme");
        var session = tenant.session("checkpoints", true);
        Files.writeString(server.root.resolve("outside"), "not-to-be-archived");
        session.sh("""
                echo one > a; printf '#!/bin/sh\\necho ran\\n' > tool; chmod 751 tool; ln -s "$PWD/tool" absolute; ln -s %s out
                mkdir -p empty ro/%s; echo x > ro/f; chmod 555 ro; printf odd > "$(printf 'n\\377\\n')"; mkfifo pipe
                truncate -s 9M sparse; head -c 3000000 /dev/urandom > big; echo home > ~/h""".formatted(server.root.resolve("outside"), "é".repeat(100)));
        session.sh("echo two > a");
        String survey =
                "find . ! -type p ! -type l ! -name . -printf '%p %y %m %T@\\n' | sed -E 's/(\\.[0-9]{3})[0-9]*$/\\1/' | sort | cksum; cksum big sparse n?? ~/h; ./absolute; readlink out";
        String before = session.sh(survey);
        var cached = admin.session("template", "cached", "params", Map.of("T", "kept-secret"));
        var task = tenant.task(
                "csv", Task.write("uploads/a.csv", "x,y\n1,2\n"), Task.deliver("uploads/a.csv"), say("done"));
        var finished = task.reaches("completed");
        var delegation = delegate(admin);
        var busy = admin.session();
        busy.start(churn);
        busy.awaitFile("busy");

        String acknowledged = tenant.session().id();
        var backup = Wait.inBackground(() -> server.cli("backup", archive));
        while (!backup.isDone()) {
            var made = tenant.session();
            made.run(say("hello"));
            tenant.delete("/sessions/" + made.id() + "?workspace=true").expect(204);
        }
        busy.post("/abort").expect(200);

        assertThat(succeeded(backup.join()))
                .contains(server.data().resolve("master.key").toString());
        assertThat(Files.getPosixFilePermissions(Path.of(archive)))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(sh("tar tzf " + archive))
                .contains("workspaces/ns_acme/" + task.id() + "/uploads/a.csv")
                .doesNotContain("master.key", "model-catalog", ".snapshots", "-wal", "run/");
        assertThat(sh("gzip -dc " + archive + " | grep -ac -e not-to-be-archived -e kept-secret || true"))
                .isEqualTo("0\n");
        assertThat(succeeded(restored.cli(
                        "restore",
                        archive,
                        "--master-key",
                        server.data().resolve("master.key").toString())))
                .doesNotContain("set again");
        String patch = admin.get(delegation.route("/patch")).text();
        server.crash();
        sh("chmod -R u+w flagged; rm -r flagged");
        restored.start();

        var adminThere = restored.api().as(key);
        adminThere.post("/resume").expect(200);
        var there = new Api(restored, tenant.headers());
        var moved = session.by(there);
        assertThat(moved.get("").get("workspace").asString()).startsWith(restored.data() + "/workspaces/");
        assertThat(moved.sh(survey)).isEqualTo(before).contains("ran");
        assertThat(restored.model().requests("Workspace: /workspace"))
                .as("the workspace's path in the sandbox has not changed")
                .isNotEmpty();
        moved.post("/rewind", "checkpoint", moved.get("/checkpoints").at("/checkpoints/1/id"))
                .expect(200);
        assertThat(moved.sh("cat a")).contains("one");
        assertThat(cached.by(adminThere).sh("ls; echo $TOKEN | tr a-z A-Z")).contains("built", "KEPT-SECRET");
        assertThat(new Task(there, task.id()).get("")).isEqualTo(finished);
        assertThat(adminThere.get(delegation.route("/patch")).text())
                .isEqualTo(patch)
                .contains("+right");
        var continued = new Task(adminThere, delegation.id());
        continued.followUp(bash("echo more > extra; git status --short"), echo());
        assertThat(continued.reaches("completed").at("/result/text").asString()).contains("M answer", "?? extra");
        assertThat(busy.by(adminThere).finished().get("text").asString()).isEqualTo("resumed");
        var listed = there.get("/sessions").expect(200).get("sessions");
        assertThat(Json.pluck(listed, "/id")).contains(acknowledged);
        assertThat(Json.pluck(listed, "/workspace"))
                .allSatisfy(folder -> assertThat(Path.of(folder)).isDirectory());
    }

    @Test
    void withoutTheMasterKeyOnlySecretsAreLostAndEachCanBeSetAgain() {
        var seen = new CopyOnWriteArrayList<String>();
        try (var service = new MockServer(exchange -> serve(exchange, seen))) {
            String key =
                    server.cli("keys", "add", "root", "--scopes", "admin").out().strip();
            for (var each : List.of(server, restored)) {
                each.env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1:" + service.port());
            }
            var admin = server.start().api().as(key);
            var tenant = admin.tenant(
                    "acme",
                    "template_registry",
                    Map.of("url", service.url() + "/templates", "headers", Map.of("Authorization", "s3cret-registry")));
            var inAcme = admin.with("X-Glorp-Namespace", "ns_acme");
            String template = """
                    {"network": "none", "env": {"TOKEN": "s3cret-env", "WHO": "{param:WHO}"}, "steps": [{"type": "shell", "command": "touch made"}],
                     "params": [{"name": "WHO", "default": "world"}, {"name": "PIN", "secret": true, "default": "s3cret-default"}]}""";
            tenant.send("PUT", "/templates/own", template).expect(200);
            tenant.put("/templates/plain", "system_prompt", "Be brief.").expect(200);
            var session = tenant.session("template", "own");
            String workspace =
                    "/workspaces/" + session.get("").get("workspace_id").asString();
            var mcp = Json.of(
                    "provider",
                    "tracker",
                    "url",
                    service.url() + "/mcp",
                    "identities",
                    List.of(Map.of("name", "bot", "token", "s3cret-mcp")));
            tenant.send("POST", workspace + "/mcp", mcp.toString()).expect(201);
            var staged = tenant.task(
                    Json.of("type", "blank", "defer_start", true, "callback_url", service.url() + "/s3cret-hook"),
                    say("started"));
            staged.reaches("staged");
            tenant.post("/models/providers", "id", "openai", "apiKey", "s3cret-key")
                    .expect(201);
            tenant.post("/models/providers", "id", "other", "basedOn", "openai", "apiKey", "s3cret-other")
                    .expect(201);
            tenant.post("/models/profiles", "providerId", "openai", "model", "mine", "activate", true)
                    .expect(201);
            tenant.get("/webhook-secret").expect(200);
            admin.put("/namespaces/ns_acme/limits", "max_sessions", 9).expect(200);
            admin.put("/namespaces/ns_acme/grants", "env", List.of("NPM_TOKEN")).expect(200);
            var repo = Json.of(
                    "name",
                    "toy",
                    "path",
                    Programs.toyRepo(server.root.resolve("repo")),
                    "params",
                    Map.of("KEY", "s3cret-param"));
            inAcme.send("POST", "/repos", repo.toString()).expect(201);
            admin.put(
                            "/storage",
                            "endpoint",
                            service.url(),
                            "bucket",
                            "b",
                            "access_key_id",
                            "id",
                            "secret_access_key",
                            "s3cret-s3")
                    .expect(200);
            var kept = List.of(
                    "/namespaces/ns_acme",
                    "/namespaces/ns_acme/limits",
                    "/namespaces/ns_acme/grants",
                    "/models/profiles",
                    "/workspaces",
                    workspace + "/mcp",
                    staged.route(""));
            var before = kept.stream()
                    .map(route -> inAcme.get(route).text().replace(server.root.toString(), restored.root.toString()))
                    .toList();
            succeeded(server.cli("backup", archive));
            assertThat(sh("gzip -dc " + archive + " | grep -ac s3cret || true")).isEqualTo("0\n");

            assertThat(succeeded(restored.cli("restore", archive)))
                    .contains(
                            server.data().resolve("master.key").toString(),
                            "need to be set again",
                            "storage: secretAccessKey",
                            "providers[openai].apiKey, providers[other].apiKey",
                            "template_registry: headers.Authorization",
                            "repos[toy].params.KEY",
                            "webhook_secret",
                            "template own",
                            "template plain",
                            "MCP server tracker",
                            "env.TOKEN, env.WHO",
                            "callback_url of tasks: 1")
                    .doesNotContain("limits", "grants", "model_profiles");
            assertThat(restored.data().resolve("master.key")).doesNotExist();

            seen.clear();
            var root = restored.start().api().as(key);
            root.post("/resume").expect(200);
            var there = new Api(restored, tenant.headers());
            var rootInAcme = root.with("X-Glorp-Namespace", "ns_acme");
            var moved = session.by(there);

            assertThat(kept.stream().map(route -> rootInAcme.get(route).text())).isEqualTo(before);
            assertThat(Json.pluck(there.get("/models/providers").expect(200).get("providers"), "/has_api_key"))
                    .containsExactly("false", "false");
            assertThat(root.get("/storage")
                            .expect(200)
                            .at("/storage/has_secret")
                            .asBoolean())
                    .isFalse();
            assertThat(there.session()
                            .attempt(say("x"))
                            .expect(502)
                            .get("error")
                            .asString())
                    .as("the server's key does not stand in")
                    .contains("no key for openai");
            assertThat(there.post("/sessions", "template", "own").refused(400, "workspace_error"))
                    .contains("must be set again");
            assertThat(there.put("/templates/own", "env", Map.of("TOKEN", "***"))
                            .refused(400, "bad_request"))
                    .contains("env.TOKEN");
            assertThat(there.post(workspace + "/mcp/tracker/sync").refused(400, "mcp_sync_failed"))
                    .contains("must be set again");
            assertThat(there.post(
                                    "/tasks",
                                    "type",
                                    "delegate",
                                    "input",
                                    Map.of("prompt", "x", "params", Map.of("repo", "toy")))
                            .refused(400, "bad_request"))
                    .contains("must be set again");
            assertThat(root.put("/storage", "enabled", true).refused(400, "bad_request"))
                    .contains("secret_access_key");
            there.get("/templates").expect(200);

            there.post("/models/providers", "id", "openai", "apiKey", "new-key").expect(201);
            assertThat(moved.attempt(say("x")).expect(502).get("error").asString())
                    .contains("`env` values were lost with master.key: TOKEN, WHO");
            var resumed = new Task(there, staged.id());
            resumed.post("/start").expect(202);
            assertThat(resumed.reaches("completed").at("/result/text").asString())
                    .isEqualTo("started");
            Wait.until(
                    "the webhook to be given up",
                    () -> resumed.get("/deliveries").toString().contains("lost with master.key"));
            assertThat(seen).as("no request goes out without its secret").isEmpty();
            assertThat(restored.cli("secrets").out())
                    .contains("providers[other].apiKey")
                    .doesNotContain("providers[openai]");

            there.delete("/templates/plain").expect(204);
            there.delete("/models/providers/other").expect(204);
            there.send("PUT", "/templates/own", template).expect(200);
            there.post("/workspaces", "path", moved.get("").get("workspace"), "template", "own")
                    .expect(201);
            there.send("POST", workspace + "/mcp", mcp.toString()).expect(201);
            there.get("/webhook-secret").expect(200);
            there.delete(resumed.route("")).expect(204);
            rootInAcme.send("POST", "/repos", repo.toString()).expect(201);
            root.put("/storage", "secret_access_key", "new-s3").expect(200);
            root.put(
                            "/namespaces/ns_acme/template-registry",
                            "url",
                            service.url() + "/templates",
                            "headers",
                            Map.of("Authorization", "new-registry"))
                    .expect(200);
            assertThat(there.get("/templates").text()).contains("remote");
            assertThat(seen).contains("new-registry");
            assertThat(moved.sh("test $TOKEN = s3cret-e''nv && ls")).contains("made");
            assertThat(moved.sh("curl -s " + service.url()))
                    .as("its network is still off")
                    .contains("switched off");
            assertThat(succeeded(restored.cli("secrets"))).isEmpty();
        }
    }

    @Test
    void aBackupThatLeavesOutADirectoryExitsWithAnError() {
        server.start().api().session().sh("mkdir -p " + "d/".repeat(210));

        var exit = server.cli("backup", archive);

        assertThat(exit.code()).isEqualTo(1);
        assertThat(exit.err()).contains("Left out workspaces/default/", "The archive is incomplete");
        succeeded(restored.cli("restore", archive));
    }

    @Test
    void aKeyThatWasRevokedAfterTheBackupStaysRevoked() {
        var admin = server.start().admin();
        var leaked = admin.post("/keys", "name", "leaked").expect(201).get("data");
        succeeded(server.cli("backup", archive));
        admin.delete("/keys/" + leaked.get("id").asString()).expect(200);

        assertThat(succeeded(restored.cli("restore", archive)))
                .contains("These keys are valid", "\troot\t")
                .doesNotContain("leaked");

        restored.start().api().as(leaked.get("key").asString()).get("/sessions").refused(401, "unauthorized");
        new Api(restored, admin.headers()).get("/sessions").expect(200);
    }

    @Test
    void aRestoredServerRunsNothingUntilItIsResumed() {
        var deliveryCount = new AtomicInteger();
        try (var receiver = new MockServer(exchange -> {
            deliveryCount.incrementAndGet();
            MockServer.reply(exchange, 503, "text/plain", "");
        })) {
            var admin = server.start().admin();
            var member = admin.tenant("acme");
            var busy = member.session();
            busy.start(bash("touch busy; sleep 600"), say("resumed"));
            busy.awaitFile("busy");
            admin.task(Json.of("type", "blank", "callback_url", receiver.url()), say("done"))
                    .reaches("completed");
            succeeded(server.cli("backup", archive));
            server.crash();
            succeeded(restored.cli(
                    "restore",
                    archive,
                    "--master-key",
                    server.data().resolve("master.key").toString()));
            int deliveryCountBefore = deliveryCount.get();
            int requestCountBefore = server.model().requests("").size();
            var adminThere = new Api(restored, admin.headers());
            var memberThere = new Api(restored, member.headers());

            restored.start().crash();
            restored.start();

            assertThat(restored.api().get("/health").expect(200).get("paused").asBoolean())
                    .isTrue();
            assertThat(busy.by(memberThere)
                            .get("/result?wait_ms=3000")
                            .get("busy")
                            .asBoolean())
                    .isTrue();
            assertThat(memberThere.post("/sessions").refused(503, "unavailable"))
                    .contains("POST /resume");
            try (var watcher = new Watcher(busy.by(memberThere))) {
                watcher.send("type", "send_message", "text", "go");
                assertThat(watcher.await("command_refused").toString()).contains("paused");
            }
            memberThere.post("/resume").refused(403, "forbidden");
            adminThere.post("/keys", "name", "new").expect(201);
            assertThat(deliveryCount).hasValue(deliveryCountBefore);
            assertThat(server.model().requests("")).hasSize(requestCountBefore);

            adminThere.post("/resume").expect(200);

            assertThat(busy.by(memberThere).finished().get("text").asString()).isEqualTo("resumed");
            Wait.until("the webhook", () -> deliveryCount.get() > deliveryCountBefore);
            restored.crash();
            assertThat(restored.start()
                            .api()
                            .get("/health")
                            .expect(200)
                            .get("paused")
                            .asBoolean())
                    .isFalse();
        }
    }

    private Task delegate(Api admin) {
        admin.post(
                        "/repos",
                        "name",
                        "toy",
                        "path",
                        Programs.toyRepo(server.root.resolve("repo")),
                        "test_command",
                        "grep -q right answer")
                .expect(201);
        var task = admin.task(
                Json.of("type", "delegate", "input", Map.of("params", Map.of("repo", "toy"))),
                bash("echo right > answer"),
                say("## RESULT\nstatus: done\nsummary: Wrote it"));
        task.reaches("completed");
        return task;
    }

    /** A registry and an MCP server in one. */
    private static void serve(HttpExchange exchange, List<String> seen) throws IOException {
        seen.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
        var request = Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes());
        var reply = switch (request.path("method").asString("")) {
            case "" -> Json.of("templates", List.of(Map.of("name", "remote", "system_prompt", "x")));
            case "initialize" ->
                Json.of(
                        "result",
                        Map.of(
                                "protocolVersion",
                                request.at("/params/protocolVersion"),
                                "capabilities",
                                Map.of("tools", Map.of())));
            case "tools/list" -> Json.of("result", Map.of("tools", List.of(Map.of("name", "file"))));
            default -> Json.of("error", Map.of("code", -32601, "message", "unknown"));
        };
        MockServer.reply(
                exchange,
                200,
                "application/json",
                reply.put("jsonrpc", "2.0").set("id", request.get("id")).toString());
    }

    private String sh(String script) {
        return Programs.run(new ProcessBuilder("sh", "-ec", script).directory(server.root.toFile()));
    }
}
