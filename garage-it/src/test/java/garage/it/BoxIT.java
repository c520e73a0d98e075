package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static garage.it.Step.say;
import static garage.it.Step.together;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocketHandshakeException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import tools.jackson.databind.JsonNode;

/** Boxes are built, moved away from their sources, and served by the jar that they took along. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class BoxIT {
    static final Path EXAMPLE = Server.PROJECT.resolve("docs/examples/csv-summary/csv-summary.json");
    static final String TEMPLATE = """
            {"steps": [{"type": "copy", "from": "seed.txt", "to": "seed.txt"}, {"type": "shell", "command": "pwd > built-at"}],
             "skills": [{"name": "rhyme", "content": "Answer in rhyme."}],
             "env": {"GREETING": "{env:GREETING} {param:TOKEN}"},
             "cache": true,
             "box": {
               "name": "tester", "base": "glovebox/media", "packages": {"apt": ["jq"], "pip": ["pandas>=2"]},
               "env": {"TOKEN": {"required": true, "secret": true}, "GREETING": {"default": "hello"}},
               "limits": {"memory": "1Gi", "timeout": "90s"},
               "storage": {
                 "inputs": {"rules": [{"use": {"adapter": "inline"}}, {"use": {"adapter": "localServer"}},
                   {"use": {"adapter": "url"}, "when": {"sizeBelow": "1KB"}},
                   {"use": {"adapter": "s3", "options": {"bucket": "files", "prefix": "out"}}}]},
                 "outputs": {"rules": [{"use": {"adapter": "inline"}, "when": {"sizeBelow": "1KB"}},
                   {"use": {"adapter": "s3", "options": {"bucket": "files", "prefix": "out"}}, "when": {"sizeAbove": "1MB"}},
                   {"use": {"adapter": "localServer"}}]}}}}""";

    final Map<String, String> objects = new ConcurrentHashMap<>();

    @AutoClose
    final MockServer bucket = new MockServer(this::store);

    /** Not among the private hosts that are allowed. */
    @AutoClose
    final MockServer intranet = new MockServer(exchange -> MockServer.reply(exchange, 200, "text/plain", "private"));

    @AutoClose
    final MockServer mirror = new MockServer(this::publish);

    @AutoClose
    final MockServer site = new MockServer(this::publish);

    @AutoClose
    final Server server = new Server();

    Path dist;

    @BeforeAll
    void buildAndServe() {
        server.template("tester", TEMPLATE)
                .file("templates/seed.txt", "seed")
                .env("TOKEN", "token-value")
                .env("AWS_ACCESS_KEY_ID", "id")
                .env("AWS_SECRET_ACCESS_KEY", "bucket-secret")
                .env("AWS_ENDPOINT_URL_S3", bucket.url())
                .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1:" + site.port() + ",127.0.0.1:" + mirror.port());
        dist = build(server, "tester");
        Wait.on(() -> Files.move(server.data().resolve("templates"), server.root.resolve("gone")));
        serve(server, dist);
    }

    @Test
    void theExampleSummarisesAFile() {
        try (var own = new Server()) {
            serve(own, build(own, EXAMPLE.toString()).resolve("server"));
            try (var client = connect(own)) {
                String script = own.model()
                        .script(
                                call("glove_invoke_skill", "name", "summarise-csv"),
                                bash("python3 .claude/skills/summarise-csv/summarise.py /input/sales.csv /output"),
                                say("North ", "leads."));
                var done = client.prompt(
                        script,
                        "inputs",
                        Json.of("sales.csv", inline("\ufeffregion;amount\r\n\"North; far\";10.5\r\nSouth;2\r\n")));

                assertThat(done.path("message").asString()).as("%s", done).isEqualTo("North leads.");
                assertThat(done.at("/outputs/sales.summary.json/mime").asString())
                        .isEqualTo("application/json");
                var summary = Json.MAPPER.readTree(output(done, "sales.summary.json"));
                assertThat(summary.at("/columns/0/commonest/North; far").asInt())
                        .isOne();
                assertThat(summary.at("/columns/1/sum").asDouble()).isEqualTo(12.5);
                assertThat(own.model().requests(script).getFirst().body().toString())
                        .contains("most to analysts", "/input/sales.csv");

                // The default policy takes no s3, and a stop leaves no session behind.
                assertThat(refusal(
                                client.prompt(
                                        "x", "inputs", Json.of("a", Json.of("kind", "s3", "bucket", "b", "key", "k"))),
                                "InputError"))
                        .contains("no rule for s3");
                assertThat(own.terminate()).isZero();
                assertThat(client.closed).succeedsWithin(Duration.ofMinutes(1)).isEqualTo(1001);
                assertThat(own.data().resolve("boxes/csv-summary/workspaces/default"))
                        .isEmptyDirectory();
            }
        }
    }

    @Test
    void aBuildKeepsItsKeyAndSparesWhatIsNotItsOwn() throws IOException {
        assertThat(dist.resolve("Dockerfile"))
                .content()
                .contains("bubblewrap", "ffmpeg", " jq", "'pandas>=2'", "USER 10001", "EXPOSE 8080", "COPY server ");
        assertThat(dist.resolve("nixpacks.toml")).content().contains("\"ffmpeg\"", "--reuid 10001");
        assertThat(dist.resolve(".env.example"))
                .content()
                .contains("\nGLOVEBOX_KEY=\n", "\nTOKEN=\n", "\nGREETING=hello\n");
        assertThat(dist.resolve("server/glovebox.json")).hasSameTextualContentAs(dist.resolve("glovebox.json"));
        assertThat(dist.resolve("glovebox.key")).content().matches("[\\w-]{43}\n");
        assertThat(Files.getPosixFilePermissions(dist.resolve("glovebox.key")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(Files.getPosixFilePermissions(dist)).isEqualTo(PosixFilePermissions.fromString("rwx------"));
        assertThat(server.filesHolding(key(server))).containsExactly(dist.resolve("glovebox.key"));

        try (var own = new Server()) {
            String file = own.file("a.json", "{\"box\": {\"base\": \"acme/tools\"}}")
                    .data()
                    .resolve("a.json")
                    .toString();
            Path out = Files.createDirectory(own.root.resolve("dist"));
            Files.writeString(out.resolve("notes"), "mine");
            assertThat(own.cli("box", "build", file).err()).contains("not a box's");
            Files.writeString(out.resolve("glovebox.key"), "test\n");
            assertThat(own.cli("box", "build", file, "--name", "other").out())
                    .contains("other 0.1.0", "9f86d081...0a08");
            assertThat(out.resolve("Dockerfile")).content().contains("FROM acme/tools\n", "USER 10001");
            assertThat(own.cli("box", "build", file, "--rotate-key").out())
                    .contains("a new key")
                    .doesNotContain("9f86d081");
            assertThat(out.resolve("notes")).hasContent("mine");

            own.file("a.json", TEMPLATE.replace("1MB", "1MiB"));
            var failed = own.cli("box", "build", file);
            assertThat(failed.code()).isOne();
            assertThat(failed.err()).contains("Line 14", "sizeAbove", "1MiB");
        }
    }

    @Test
    void theSchemaTakesTheseTemplatesAndNotAMisspeltSize() throws IOException {
        var schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                .getSchema(Json.MAPPER.readTree(Server.PROJECT.resolve("openapi/template.schema.json")));
        for (String document : List.of(TEMPLATE, Files.readString(EXAMPLE), "{\"box\": {}}")) {
            assertThat(schema.validate(Json.MAPPER.readTree(document))).isEmpty();
        }
        assertThat(schema.validate(Json.MAPPER.readTree(TEMPLATE.replace("1MB", "1MiB"))))
                .isNotEmpty();
    }

    @Test
    void itDoesNotListenWithoutAllThatItNeeds() {
        Map.of(
                        "GLOVEBOX_KEY=", "Set GLOVEBOX_KEY",
                        "GLOVEBOX_KEY=other", "fingerprint",
                        "TOKEN=", "to be set: TOKEN",
                        "AWS_ACCESS_KEY_ID=", "uses s3",
                        "OPENAI_API_KEY=", "_API_KEY")
                .entrySet()
                .stream()
                .map(fault -> Wait.inBackground(() -> {
                    String[] change = fault.getKey().split("=", -1);
                    var command =
                            server.launch("box", "serve", dist.toString(), "--port", "0", "--data-dir", change[0]);
                    command.environment().put(change[0], change[1]);
                    var exit = Server.run(command);
                    assertThat(exit.code()).isOne();
                    return assertThat(exit.err()).contains(fault.getValue()).doesNotContain("is serving");
                }))
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Test
    void withoutUserNamespacesItRefusesToStart() {
        var command = server.launch("box", "serve", dist.toString(), "--port", "0", "--data-dir", "confined");
        command.command(Stream.concat(
                        Stream.of("bwrap --unshare-user --disable-userns --die-with-parent --dev-bind / /"
                                .split(" ", -1)),
                        command.command().stream())
                .toList());
        assertThat(Server.run(command).err())
                .contains("The sandbox cannot start", "--sandbox none")
                .doesNotContain("is serving");
    }

    @Test
    void onlyHealthNeedsNoKey() {
        assertThat(Json.MAPPER.readTree(http("GET", "/health", "").body()))
                .isEqualTo(Json.of("ok", true, "name", "tester", "version", "0.1.0"));
        var environment = http("GET", "/environment", " " + key(server));
        assertThat(environment.headers().firstValue("cache-control")).contains("private, no-store");
        var told = Json.MAPPER.readTree(environment.body());
        assertThat(told.propertyNames())
                .containsExactly("name", "version", "base", "fs", "packages", "limits", "protocol_version");
        assertThat(told.at("/fs/input")).isEqualTo(Json.of("path", "/input", "writable", false));

        assertThat(Stream.of(
                                http("GET", "/environment", key(server).substring(1)),
                                http("GET", "/environment?api_key=" + key(server), ""),
                                http("POST", "/files/a", ""),
                                http("GET", "/files/a", ""),
                                http("GET", "/files/a", key(server)),
                                http("GET", "/sessions", key(server)))
                        .map(reply -> reply.statusCode() + reply.body()))
                .containsExactly("401", "401", "405", "401", "404", "404");
        assertThatThrownBy(() -> new BoxClient(server.url(), "wrong"))
                .cause()
                .isInstanceOfSatisfying(
                        WebSocketHandshakeException.class,
                        refused ->
                                assertThat(refused.getResponse().statusCode()).isEqualTo(401));
        try (var client = new BoxClient(server.url() + "/any/path?api_key=" + key(server), null)) {
            client.send("not JSON", true);
            client.tell("type", "novelty");
            client.tell("type", "abort", "id", "unknown");
            client.tell("type", "display_resolve", "slot_id", "unknown");
            client.tell("type", "ping", "ts", 1_700_000_000_123L);
            client.await("pong", 1);
            assertThat(client.frames()).containsExactly(Json.of("type", "pong", "ts", 1_700_000_000_123L));
        }
    }

    @Test
    void commandsAndFileToolsSeeTheSameMounts() {
        try (var client = connect(server)) {
            String script = script(
                    together(
                            bash(
                                    "pwd; cat built-at seed.txt; echo; echo $GREETING $GLOVEBOX_KEY$OPENAI_API_KEY; touch /input/x"),
                            call("read", "path", "/input/in/a.txt"),
                            call("grep", "pattern", "needle", "path", "/input/in"),
                            call("glob", "pattern", "/input/**/*.txt"),
                            call("write", "path", "/input/b.txt", "content", "no"),
                            call("write", "path", "/output/deep/b.txt", "content", "one"),
                            call("edit", "path", "/output/deep/b.txt", "old_string", "one", "new_string", "twö"),
                            call("apply_patch", "patch", "--- /dev/null\n+++ /output/c.md\n@@ -0,0 +1 @@\n+c\n"),
                            call("ls", "path", "/output"),
                            call("read", "path", "/work/seed.txt"),
                            call("read", "path", "/output/../etc/hosts"),
                            bash("ln -s /etc/hosts /output/link; mkfifo /output/pipe")),
                    say("ok"));
            var done = client.prompt(script, "inputs", Json.of("in/a.txt", inline("needle")));

            var results = Json.pluck(client.events("tool_use_result"), "/result/data");
            assertThat(results.getFirst())
                    .startsWith("/work\n/work\nseed\nhello ***\n")
                    .contains("Read-only file system");
            assertThat(results.subList(1, 5))
                    .containsExactly(
                            "1\tneedle\n", "/input/in/a.txt:1:needle\n", "/input/in/a.txt", "/input is read-only");
            assertThat(results.subList(8, 11))
                    .containsExactly(
                            "deep/\nc.md (2 bytes)", "1\tseed\n", "/output/../etc/hosts leads outside /output");
            assertThat(done.get("outputs").propertyNames()).containsExactly("c.md", "deep/b.txt");
            assertThat(output(done, "deep/b.txt")).isEqualTo("twö");
            var request = server.model().requests(script).getFirst().body();
            assertThat(request.at("/messages/0/content").asString())
                    .startsWith("[Glovebox environment]")
                    .contains("/output", "jq", "90s", "1Gi");
            assertThat(request.toString())
                    .contains("Workspace: /work")
                    .doesNotContain("uploads/", "Only it,", server.root.toString());

            assertThat(client.prompt(script(bash("echo d >> /output/c.md")))
                            .get("outputs")
                            .propertyNames())
                    .containsExactly("c.md");
            assertThat(client.prompt(script(say("Nothing."))).get("outputs")).isEmpty();
        }
    }

    @Test
    void eachStepOfATurnIsAnEventBeforeItsEnd() {
        try (var client = connect(server)) {
            String job = script(say("Found it."));
            client.prompt(script(
                    call("glove_invoke_subagent", "name", "reviewer", "prompt", job),
                    call("glove_invoke_skill", "name", "environment", "args", "all"),
                    say("Done.")));

            assertThat(client.frames().stream()
                            .map(frame -> frame.path("event_type").asString("complete"))
                            .filter(type -> !type.equals("token_consumption")))
                    .containsExactly(
                            "model_response_complete",
                            "tool_use",
                            "subagent_invoked",
                            "subagent_completed",
                            "tool_use_result",
                            "model_response_complete",
                            "tool_use",
                            "skill_invoked",
                            "tool_use_result",
                            "text_delta",
                            "model_response_complete",
                            "complete");
            assertThat(Json.pluck(client.events("token_consumption"), "/consumption/tokens_in"))
                    .containsExactly("100", "100", "100", "100");
            assertThat(client.events("subagent_invoked")).containsExactly(Json.of("name", "reviewer", "prompt", job));
            assertThat(client.events("subagent_completed"))
                    .containsExactly(Json.of("name", "reviewer", "status", "success"));
            assertThat(client.events("skill_invoked"))
                    .containsExactly(Json.of("name", "environment", "source", "agent", "args", "all"));
            assertThat(Json.pluck(client.events("tool_use_result"), "/call_id"))
                    .isEqualTo(Json.pluck(client.events("tool_use"), "/id"));
            assertThat(client.events("tool_use_result")
                            .getLast()
                            .at("/result/data")
                            .asString())
                    .contains("\"name\":\"tester\"");
            assertThat(client.events("model_response_complete")
                            .getFirst()
                            .at("/tool_calls/0/input_args/name")
                            .asString())
                    .isEqualTo("reviewer");

            client.prompt("/compact");
            assertThat(client.events("compaction_start")).containsExactly(Json.of("current_token_consumption", 110));
            assertThat(client.events("compaction_end")
                            .getFirst()
                            .at("/summary_message/text")
                            .asString())
                    .contains(ScriptedModel.ASIDE);
            assertThat(refusal(client.prompt(script(Step.refuse(401, "Bad key", Map.of()))), "TurnError"))
                    .contains("Bad key");
        }
    }

    @Test
    void outputsWhoseNamesAreNotUtf8OrCollideAllArrive() {
        try (var client = connect(server)) {
            String command = """
                    mkdir x y; echo x > x/n.txt; echo y > y/n.txt; cd /output; mkdir $'d\\xe9'
                    echo nested > $'d\\xe9/a'; echo latin > $'f\\xe9'; echo literal > f%E9; echo utf8 > fé""";

            var done = client.prompt("/output x/n.txt /output y/n.txt " + script(bash(command), say("ok")));

            assertThat(Stream.of("d%E9/a", "f%E9", "2-f%E9", "fé", "n.txt", "2-n.txt")
                            .map(name -> output(done, name).strip()))
                    .containsExactly("nested", "literal", "latin", "utf8", "x", "y");
        }
    }

    @Test
    void theDeltasOfARetriedModelCallAreRetracted() {
        try (var client = connect(server)) {
            var interrupted = Step.stream(ScriptedModel.chunk("content", "Partial"));

            var done = client.prompt(script(Step.attempts(interrupted, say("Whole"))));

            assertThat(done.get("message").asString()).isEqualTo("Whole");
            assertThat(Json.pluck(client.events("text_delta"), "/text")).containsExactly("Partial", "Whole");
            assertThat(client.events("text_discarded")).containsExactly(Json.of("length", 7));
        }
    }

    @Test
    void aPromptMayHaveInputsAndNoText() {
        try (var client = connect(server)) {
            var done =
                    client.prompt("", "inputs", Json.of("only-input.txt", Json.of("kind", "inline", "data", "YQ==")));

            assertThat(done.get("type").asString()).as(done.toString()).isEqualTo("complete");
            assertThat(server.model().requests("only-input.txt")).isNotEmpty();
            assertThat(refusal(client.prompt(" "), "FrameError")).contains("`text`");
        }
    }

    @Test
    void anAnswerThatSpellsARefusalIsANo() {
        try (var client = connect(server)) {
            var answers = List.<Object>of("No", "false", Json.of("approved", false), "sure");
            for (int index = 0; index < answers.size(); index++) {
                String id = client.start(script(call("ask_confirm", "message", "Proceed?"), echo()));
                var slotId = client.await("display_push", index + 1).at("/slot/id");
                client.tell("type", "display_resolve", "slot_id", slotId, "value", answers.get(index));

                assertThat(client.end(id).get("message").asString()).isEqualTo(index == 3 ? "yes" : "no");
            }
        }
    }

    @Test
    void hooksAndSkillsKeepTheRestOfThePrompt() {
        try (var client = connect(server)) {
            String script = script(bash("echo work > a.txt; echo work > b.txt; echo out > /output/b.txt"), say("ok"));
            var done = client.prompt("/output a.txt " + script + " /output /work/b.txt Use /workspace and /rhyme");
            assertThat(output(done, "a.txt") + output(done, "b.txt")).isEqualTo("work\nout\n");
            assertThat(server.model().requests(script).getFirst().body().toString())
                    .contains(script + " Use /workspace", "seed.txt", "Answer in rhyme.")
                    .doesNotContain("/output a.txt");
            assertThat(client.events("skill_invoked"))
                    .containsExactly(
                            Json.of("name", "workspace", "source", "user"), Json.of("name", "rhyme", "source", "user"));
            assertThat(Json.pluck(client.events("hook_invoked"), "/name")).containsExactly("output", "output");

            assertThat(output(client.prompt("/output seed.txt"), "seed.txt")).isEqualTo("seed");
            assertThat(refusal(client.prompt("/output ../a.txt"), "FrameError")).contains("leads outside /work");
            assertThat(refusal(client.prompt("/output none.txt"), "OutputError"))
                    .contains("No such file");
            assertThat(client.prompt("/clear-workspace " + script(bash("ls -A . /output"), echo()))
                            .get("message")
                            .asString())
                    .startsWith(".:\n.claude\n\n/output:\nb.txt\n");
        }
    }

    @Test
    void promptsRunInOrderAndEitherCanBeAborted() {
        try (var client = connect(server)) {
            String first = client.start(script(bash("sleep 6001")));
            String second = client.start(script(say("never")));
            String third = client.start(script(say("third")));
            String fourth = client.start(script(say("fourth")));
            Wait.until("the command", () -> !server.processes("sleep 6001").isEmpty());
            client.tell("type", "ping", "ts", 1);
            client.await("pong", 1);
            client.tell("type", "abort", "id", second);
            refusal(client.end(second), "AbortError");
            client.tell("type", "abort", "id", first);
            refusal(client.end(first), "AbortError");
            assertThat(server.processes("sleep 6001")).isEmpty();
            client.end(fourth);

            assertThat(Json.pluck(client.events("tool_use_result"), "/result/status"))
                    .containsExactly("aborted");
            assertThat(client.frames().stream()
                            .filter(frame -> frame.has("id") && !frame.has("event_type"))
                            .map(frame -> frame.get("id").asString()))
                    .containsExactly(second, first, third, fourth);
        }
    }

    @Test
    void aSocketHasItsOwnSessionWhichEndsWithIt() {
        try (var other = connect(server)) {
            try (var client = connect(server)) {
                client.start(
                        script(bash("cp /input/a.txt /output; cp /input/a.txt ~; cp /input/a.txt .; sleep 6002")),
                        "inputs",
                        Json.of("a.txt", inline("first-client's")));
                Wait.until(
                        "the command",
                        () -> !server.processes("sleep 6002").isEmpty()
                                && server.filesHolding("first-client's").size() == 4);
                String script = script(bash("find /work /input /output ~ -name a.txt"), echo());
                assertThat(other.prompt(script).get("message").asString()).isEqualTo("[exit code 0]");
                assertThat(server.model().requests(script).getFirst().body().toString())
                        .doesNotContain("6002");
            }
            Wait.until("its end", () -> server.processes("sleep 6002").isEmpty());
            Wait.until(
                    "its removal",
                    () -> Server.run(new ProcessBuilder(
                                    "grep",
                                    "-rlI",
                                    "first-client's",
                                    server.data().toString()))
                            .out()
                            .isEmpty());
        }
    }

    @Test
    void filesGoOutAndComeBackByServerAndByS3() {
        try (var client = connect(server)) {
            var outputs = client.prompt(script(
                            bash("cd /output; yes | head -c 1024 > 'a b.HTML'; yes | head -c 1048577 > big.txt")))
                    .get("outputs");
            var kept = outputs.get("a b.HTML");
            String route = "/files/" + kept.get("id").asString();
            assertThat(kept)
                    .isEqualTo(Json.of(
                            "kind",
                            "server",
                            "name",
                            "a b.HTML",
                            "mime",
                            "text/html",
                            "size",
                            1024,
                            "id",
                            kept.get("id"),
                            "url",
                            server.url().replace("127.0.0.1", "localhost") + route));
            assertThat(outputs.at("/big.txt/key").asString()).matches("out/box_\\w+/req_1/big.txt");
            assertThat(objects.get("/files/" + outputs.at("/big.txt/key").asString()))
                    .hasSize(1_048_577);

            var again = client.prompt(
                    script(
                            bash(
                                    "cmp /input/a /output/a*; cmp /input/b /output/big.txt; cd /output; : > a*; touch big.txt"),
                            echo()),
                    "inputs",
                    Json.of("a", kept, "b", outputs.get("big.txt")),
                    "outputs_policy",
                    Json.of("inline_below", "2MB"));
            assertThat(again.path("message").asString())
                    .as("%s", again.path("error"))
                    .isEqualTo("[exit code 0]");
            assertThat(output(again, "big.txt")).hasSize(1_048_577);

            var reply = http("GET", route + "?consume=1", key(server));
            assertThat(reply.body()).hasSize(1024);
            assertThat(Stream.of(
                                    "content-type",
                                    "content-length",
                                    "content-disposition",
                                    "x-content-type-options",
                                    "cache-control")
                            .map(name -> reply.headers().firstValue(name).orElse("")))
                    .containsExactly(
                            "text/html", "1024", "inline; filename=\"a_b.HTML\"", "nosniff", "private, no-store");
            Wait.until("its removal", () -> http("GET", route, key(server)).statusCode() == 404);

            var brief = client.prompt(
                            script(bash("yes | head -c 2000 > /output/c")),
                            "outputs_policy",
                            Json.of("server_ttl", "1s"))
                    .at("/outputs/c");
            Wait.until(
                    "its expiry",
                    () -> http("GET", "/files/" + brief.get("id").asString(), key(server))
                                    .statusCode()
                            == 410);
            assertThat(refusal(client.prompt("x", "inputs", Json.of("c", brief)), "InputError"))
                    .contains("expired");
            assertThat(client.prompt(
                                    "/output seed.txt",
                                    "outputs_policy",
                                    Json.of("s3", Json.of("bucket", "files", "prefix", "out/x")))
                            .at("/outputs/seed.txt/key")
                            .asString())
                    .startsWith("out/x/");
        }
    }

    @Test
    void aBadPromptIsAnsweredAndTheOthersGoOn() {
        try (var client = connect(server)) {
            Map.of(
                            Json.of("../a", inline("x")), "stays inside /input",
                            Json.of("/input/a", inline("x")), "stays inside /input",
                            Json.of("early", inline("x"), "a", Json.of("kind", "inline", "data", "#!")), "base64",
                            Json.of("a", url(intranet.url())), "private",
                            Json.of("a", url(site.url() + "/redirect?" + intranet.url())), "private",
                            Json.of("a", url(site.url() + "/missing")), "answered 404",
                            Json.of("a", url(site.url() + "/large")), "1023 bytes",
                            Json.of("a", Json.of("kind", "server", "id", "../garage.lock")), "no file with that id",
                            Json.of("a", Json.of("kind", "s3", "bucket", "files", "key", "private/a")),
                                    "no rule for s3",
                            Json.of("a", Json.of("kind", "gcs", "bucket", "b", "object", "o")), "gcs")
                    .forEach((inputs, cause) -> assertThat(refusal(client.prompt("x", "inputs", inputs), "InputError"))
                            .contains(cause));
            assertThat(refusal(client.prompt(" "), "FrameError")).contains("blank");
            assertThat(refusal(client.prompt("x", "outputs_policy", Json.of("inline_below", "1MiB")), "FrameError"))
                    .contains("1MiB");
            assertThat(refusal(
                            client.prompt("x", "outputs_policy", Json.of("s3", Json.of("bucket", "mine"))),
                            "FrameError"))
                    .contains("bucket");

            client.send(
                    "{\"type\":\"prompt\",\"id\":\"huge\",\"text\":\"x\",\"inputs\":{\"a\":{\"kind\":\"inline\",\"data\":\"",
                    false);
            for (int sent = 0; sent < 101; sent++) {
                client.send("A".repeat(1 << 20), false);
            }
            client.send("\"}}}", true);
            assertThat(refusal(client.end("huge"), "FrameError")).contains("100 MiB");

            var done = client.prompt(
                    script(bash("cd /input; ls; cat same other; wc -c < large"), echo()),
                    "inputs",
                    Json.of(
                            "same", url(site.url() + "/redirect?/secret"),
                            "other", url(site.url() + "/redirect?" + mirror.url() + "/secret"),
                            "large", inline("x".repeat(5_000_000))));
            assertThat(done.path("message").asString())
                    .as("%s", done)
                    .startsWith("large\nother\nsame\nshh\nnull\n5000000\n");
        }
    }

    @Test
    void aCrashKeepsServedFilesAndResumesNothing() {
        try (var own = new Server().template("plain", "{\"box\": {}}")) {
            // Even a toolchain path that holds the box does not show its key or its data.
            own.file(
                    "garage.json",
                    Json.of("sandbox", Json.of("readOnlyPaths", List.of(own.root.toString())))
                            .toString());
            Path built = build(own, "plain");
            serve(own.env("GLOVEBOX_PUBLIC_URL", "https://box.invalid/"), built);
            JsonNode kept;
            String cutOff = own.model().script(bash("sleep 6004"));
            try (var client = connect(own)) {
                var done = client.prompt(own.model()
                        .script(bash("yes | head -c 1M > /output/a; cd " + own.root + "; find . -type f"), echo()));
                assertThat(done.get("message").asString()).isEqualTo("./log\n[exit code 0]");
                kept = done.at("/outputs/a");
                assertThat(kept.get("url").asString()).startsWith("https://box.invalid/files/");
                client.start(cutOff);
                Wait.until("the command", () -> !own.processes("sleep 6004").isEmpty());
                own.crash();
            }
            serve(own, built);
            try (var client = connect(own)) {
                assertThat(client.prompt(
                                        own.model().script(bash("wc -c < /input/a"), echo()),
                                        "inputs",
                                        Json.of("a", kept))
                                .get("message")
                                .asString())
                        .startsWith("1048576");
                assertThat(own.model().requests(cutOff)).hasSize(1);
                assertThat(own.data()
                                .resolve("boxes/glovebox-app/workspaces/default")
                                .toFile()
                                .list())
                        .hasSize(1);
            }
        }
    }

    @Test
    void questionsAreSlotsAndMountsCanMove() {
        try (var own = new Server().template("asker", """
                {"box": {"permission_mode": "normal", "fs": {"work": {"path": "/srv/w", "writable": true}}}}""")) {
            serve(own, build(own, "asker"));
            try (var client = connect(own)) {
                String id = client.start(own.model()
                        .script(
                                together(
                                        bash("pwd; ls /output"),
                                        bash("touch b"),
                                        call("ask_text", "question", "Name?"),
                                        call("ask_text", "question", "Age?")),
                                echo()));
                var slot = client.await("display_push", 1).get("slot");
                assertThat(slot.get("renderer").asString()
                                + slot.at("/input/toolName").asString())
                        .isEqualTo("permission_requestbash");
                client.tell("type", "display_resolve", "slot_id", slot.get("id"), "value", Json.of("allow", "truthy"));
                assertThat(client.await("display_clear", 1).get("slot_id")).isEqualTo(slot.get("id"));
                client.tell(
                        "type",
                        "display_resolve",
                        "slot_id",
                        client.await("display_push", 2).at("/slot/id"),
                        "value",
                        0);
                client.tell(
                        "type",
                        "display_resolve",
                        "slot_id",
                        client.await("display_push", 3).at("/slot/id"),
                        "value",
                        List.of("Ada"));
                client.tell(
                        "type",
                        "display_reject",
                        "slot_id",
                        client.await("display_push", 4).at("/slot/id"),
                        "error",
                        Json.of("message", "Not telling"));
                assertThat(client.end(id).get("message").asString())
                        .containsSubsequence("/srv/w\n", "No such file", "denied", "[\"Ada\"]", "Not telling");

                id = client.start(own.model().script(call("ask_text", "question", "More?")));
                client.await("display_push", 5);
                client.tell("type", "abort", "id", id);
                refusal(client.end(id), "AbortError");
                client.await("display_clear", 5);
                assertThat(refusal(client.prompt("x", "inputs", Json.of("a", inline(""))), "InputError"))
                        .contains("no mount named input");
            }
        }
    }

    @Test
    void unisolatedItSaysSoAndTheTimeoutStillHolds() {
        try (var own = new Server().template("brief", """
                {"steps": [{"type": "shell", "command": "test -e {env:HOME}/mended"}], "box": {"limits": {"timeout": "4s"}}}""")) {
            serve(own, build(own, "brief"), "--sandbox", "none", "--provider", "openai", "--model", "chosen");
            assertThat(own.log()).contains("The sandbox is off");
            try (var client = connect(own)) {
                assertThat(refusal(client.prompt("x"), "SetupError")).contains("Exit code 1");
                Wait.on(() -> Files.createFile(own.root.resolve("mended")));
                assertThat(refusal(client.prompt(own.model().script(bash("sleep 6003"))), "TimeoutError"))
                        .contains("4s");
                Wait.until("its end", () -> own.processes("sleep 6003").isEmpty());

                String script = own.model()
                        .script(
                                bash("cp $GARAGE_MOUNT_INPUT/a $GARAGE_MOUNT_OUTPUT"),
                                call("read", "path", "/output/a"),
                                echo());
                var done = client.prompt(script, "inputs", Json.of("a", inline("abc")));
                assertThat(done.path("message").asString() + output(done, "a")).isEqualTo("1\tabc\nabc");
                var request = own.model().requests(script).getFirst().body();
                assertThat(request.get("model").asString()).isEqualTo("chosen");
                assertThat(request.toString()).contains("wherever you are told of /input");
            }
        }
    }

    private static Path build(Server on, String template) {
        Programs.succeeded(on.cli("box", "build", template));
        Path moved = Wait.on(() -> Files.move(on.root.resolve("dist"), on.root.resolve("deployed")));
        on.program.set(on.program.size() - 1, moved.resolve("server/garage.jar").toString());
        on.env("GLOVEBOX_KEY", Wait.on(() -> Files.readString(moved.resolve("glovebox.key"))));
        return moved;
    }

    private static void serve(Server on, Path folder, String... flags) {
        on.program.add("box");
        on.startAs(
                "serve",
                Stream.concat(Stream.of(folder.toString()), Stream.of(flags)).toArray(String[]::new));
        on.program.removeLast();
    }

    private static String key(Server of) {
        return of.environment.get("GLOVEBOX_KEY").strip();
    }

    private static BoxClient connect(Server to) {
        return new BoxClient(to.url() + "/run", key(to));
    }

    private String script(Step... steps) {
        return server.model().script(steps);
    }

    private HttpResponse<String> http(String method, String route, String key) {
        var request = HttpRequest.newBuilder(URI.create(server.url() + route))
                .method(method, HttpRequest.BodyPublishers.noBody());
        if (!key.isEmpty()) {
            request.header("Authorization", "Bearer " + key);
        }
        return Wait.on(() -> Api.CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString()));
    }

    private static JsonNode inline(String text) {
        return Json.of(
                "kind",
                "inline",
                "name",
                "unused",
                "mime",
                "text/plain",
                "data",
                Base64.getEncoder().encodeToString(text.getBytes(UTF_8)));
    }

    private static JsonNode url(String url) {
        return Json.of("kind", "url", "name", "unused", "url", url, "headers", Json.of("X-Secret", "shh"));
    }

    private static String output(JsonNode done, String name) {
        assertThat(done.has("error")).as("%s", done.path("error")).isFalse();
        return new String(
                Base64.getDecoder()
                        .decode(done.get("outputs").get(name).get("data").asString()),
                UTF_8);
    }

    /** Returns the message. */
    private static String refusal(JsonNode frame, String code) {
        assertThat(frame.at("/error/code").asString("")).as("%s", frame).isEqualTo(code);
        return frame.at("/error/message").asString();
    }

    private void publish(HttpExchange exchange) throws IOException {
        switch (exchange.getRequestURI().getPath()) {
            case "/redirect" -> {
                exchange.getResponseHeaders()
                        .set("Location", exchange.getRequestURI().getQuery());
                MockServer.reply(exchange, 302, "text/plain", "");
            }
            case "/secret" ->
                MockServer.reply(
                        exchange,
                        200,
                        "text/plain",
                        exchange.getRequestHeaders().getFirst("X-Secret") + "\n");
            case "/large" -> {
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write(new byte[1024]);
            }
            default -> MockServer.reply(exchange, 404, "text/plain", "");
        }
    }

    /** The S3 client's own tests run against a real server. */
    private void store(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        switch (exchange.getRequestMethod()) {
            case "PUT" -> objects.put(path, new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            case "HEAD" ->
                exchange.getResponseHeaders()
                        .set("Content-Length", String.valueOf(objects.get(path).length()));
            default -> {}
        }
        MockServer.reply(
                exchange, 200, "text/plain", exchange.getRequestMethod().equals("GET") ? objects.get(path) : "");
    }
}
