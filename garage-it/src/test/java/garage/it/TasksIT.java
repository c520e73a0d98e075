package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static garage.it.Step.say;
import static garage.it.Task.deliver;
import static garage.it.Task.write;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TasksIT {
    @AutoClose
    static final Server server = new Server()
            .env("GLORP_GARAGE_TASK_PARAM_KEY", "operators")
            .template(
                    "keyed",
                    "{\"params\": [{\"name\": \"KEY\", \"required\": true}], \"env\": {\"KEY\": \"{param:KEY}\"}}")
            .template("pair", """
          {"deliverable": {"required": true, "extensions": ["TXT", "png"], "minCount": 2, "verify": {"command": "! grep -q draft '{file}'"}}}""")
            .template(
                    "unchecked",
                    "{\"deliverable\": {\"required\": true, \"verify\": {\"command\": \"no-such-checker\"}}}")
            .template("stuck", "{\"steps\": [{\"type\": \"shell\", \"command\": \"sleep 3601\"}]}")
            .start();

    static final Api admin = server.admin();
    static final Api api = admin.tenant("acme");

    @Test
    void eachViolationIsRefusedAndLeavesNoCopy() {
        var task = api.task(
                "pair",
                bash(
                        "mkdir out uploads; echo draft > out/a.txt; echo b > \"out/it's \\$(b).txt\"; echo x > x.json; echo no > c.png; : > empty.txt; echo old > uploads/a.txt; ln -s /etc/passwd link.txt"),
                deliver("link.txt", "out"),
                deliver(),
                deliver("x.json"),
                deliver("out/a.txt", "./out/a.txt", "x.json"),
                deliver("out/a.txt", "c.png"),
                deliver("out/a.txt", "empty.txt"),
                deliver("out/a.txt", "out/it's $(b).txt"),
                write("out/a.txt", "final"),
                deliver("out/a.txt", "out/it's $(b).txt", "x.json"),
                say());

        var result = task.reaches("completed").get("result");

        assertThat(task.session().tools().stream()
                        .filter(tool -> tool.get("status").asString().equals("error")))
                .extracting(tool -> tool.get("output").asString().replaceFirst("(?s).*?\\((\\w+)\\).*", "$1"))
                .containsExactly(
                        "missing_files",
                        "no_files",
                        "wrong_extension",
                        "too_few",
                        "corrupt_file",
                        "corrupt_file",
                        "verify_failed");
        assertThat(Json.pluck(result.get("files"), "/path")).containsExactly("a-1.txt", "it's $(b).txt", "x.json");
        assertThat(task.get("/files").get("files")).hasSize(4);
        assertThat(api.get(task.route("/files/a-1.txt")).text()).isEqualTo("final");
    }

    @Test
    void aTaskThatOwesAFileIsRemindedTwiceAndThenFails() {
        var silent = api.task("report", say("Here it is."));
        assertThat(silent.reaches("failed").get("error").asString()).contains("after 2 reminders");
        assertThat(silent.session().get("").get("turn_count").asInt()).isEqualTo(3);

        api.task("report", say("Done."), say("Really."), write("r.md", "# Title"), deliver("r.md"))
                .reaches("completed");
        var unchecked = api.task("unchecked", write("a", "a"), deliver("a"));
        unchecked.reaches("failed");
        assertThat(unchecked.session().tools().getLast().get("output").asString())
                .contains("exited with 127");
    }

    @Test
    void aResultCountsOnlyAsItWasVerifiedAndOnlyForItsOwnTurn() {
        var tampered = api.task(
                "report",
                write("uploads/r.md", "# Title"),
                deliver("uploads/r.md"),
                write("uploads/r.md", "spoilt afterwards"));
        assertThat(tampered.reaches("failed").get("error").asString()).contains("changed after it was delivered");

        tampered.followUp(write("uploads/r.md", "# Mended"), deliver("uploads/r.md"));
        tampered.reaches("completed");
        tampered.session().upload("r.md", "replaced").expect(201);
        tampered.reaches("failed");
        tampered.followUp(say("Nothing new."));
        assertThat(tampered.reaches("failed").at("/result/summary").isNull()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
      csv    | a.csv | a,b\\r\\n1,"x,""y""\\nz"\\r\\n      | a,b\\n1,2,3\\n
      pdf    | a.pdf | %%PDF-1.4\\nstartxref\\n0\\n%%%%EOF | %%PDF-1.4\\n%%%%EOF
      report | a.md  | # Title\\nText                    | Text
      """)
    void theExampleTypesTellAGoodFileFromABadOne(String type, String name, String good, String bad) {
        var task = api.task(
                type,
                bash("printf '" + bad + "' > " + name),
                deliver(name),
                bash("printf '" + good + "' > " + name),
                deliver(name));
        task.reaches("completed");
        assertThat(Json.pluck(task.session().tools(), "/status"))
                .containsExactly("success", "error", "success", "success");
    }

    @Test
    void aPermissionIsAQuestionAndAnAbortIsAFailure() {
        var task = api.task(
                Json.of("type", "blank", "permission_mode", "normal"),
                bash("touch a"),
                bash("touch b"),
                call(
                        "ask_choice",
                        "question",
                        "Which?",
                        "options",
                        List.of(Json.of("label", "A"), Json.of("label", "B"))));
        assertThat(task.reaches("needs_input").at("/questions/0/prompt").asString())
                .contains("touch a");
        task.answer("Yes");
        task.answer("perhaps");
        assertThat(task.reaches("needs_input")
                        .at("/questions/0/options/1/value")
                        .asString())
                .isEqualTo("B");
        task.session().post("/abort").expect(200);

        assertThat(task.reaches("failed").get("questions")).isEmpty();
        assertThat(task.session().workspace().toFile().list()).containsExactly("a");
    }

    @Test
    void managedParamsReachATenantsOwnTemplateOnlyByGrant() {
        var own = admin.tenant("managed");
        own.put("/templates/mine", "env", Json.of("KEY", "{param:KEY}")).expect(200);
        // The whole value would be masked.
        Function<String, String> seen = type -> own.task(
                        Json.of("type", type, "input", Json.of("params", Json.of("KEY", "callers"))),
                        bash("echo ${KEY:0:4} $GLORP_TASK_TYPE"),
                        echo())
                .reaches("completed")
                .at("/result/text")
                .asString();

        assertThat(seen.apply("keyed")).startsWith("oper keyed");
        assertThat(seen.apply("mine")).startsWith("call mine");
        assertThat(own.task("mine").reaches("failed").get("error").asString()).contains("{param:KEY} has no value");
        own.post("/sessions", "template", "keyed").refused(400, "workspace_error");
        admin.put("/namespaces/ns_managed/grants", "params", List.of("KEY")).expect(200);
        assertThat(seen.apply("mine")).startsWith("oper mine");
        assertThat(own.get("/tasks/types").expect(200).toString()).doesNotContain("KEY");
    }

    @Test
    void aTaskIsSubmittedOnceAndCanBeDeletedAtAnyPoint() {
        var own = admin.tenant("deleting");
        var repeating = own.with("Idempotency-Key", "once");
        var accepted = repeating
                .post("/tasks", "type", "stuck", "input", Json.of("prompt", "p"), "defer_start", true)
                .expect(202);
        assertThat(repeating
                        .post("/tasks", "type", "stuck", "input", Json.of("prompt", "p"), "defer_start", true)
                        .expect(202))
                .isEqualTo(accepted);
        var stuck = new Task(own, accepted.get("id").asString());
        stuck.post("/start").refused(409, "not_active");
        own.get(stuck.route("/inputs")).refused(404, "not_found");
        own.get(stuck.route("/nothing")).refused(405, "method_not_allowed");
        Wait.until("the step", () -> !server.processes("3601").isEmpty());

        own.delete(stuck.route("")).expect(204);
        IntStream.range(0, 20)
                .forEach(_ -> own.delete(own.task("report", bash("sleep 3602")).route(""))
                        .expect(204));
        var done = own.task("blank");
        done.reaches("completed");
        own.delete(done.session().route("?workspace=true")).expect(204);

        assertThat(own.get("/tasks").expect(200).get("tasks")).isEmpty();
        assertThat(own.get("/sessions").expect(200).get("sessions")).isEmpty();
        assertThat(server.data().resolve("workspaces/ns_deleting")).isEmptyDirectory();
        assertThat(server.processes("sleep 360")).isEmpty();
    }

    @Test
    void theFeedTellsOfEveryStateAndOfNoText() {
        var own = admin.tenant("watched");
        try (var feed = new Watcher(own, "/events", Watcher.Transport.SSE)) {
            api.task("blank").reaches("completed");
            var task =
                    own.task(Json.of("type", "blank", "defer_start", true), call("ask_text", "question", "Private?"));
            task.reaches("staged");
            task.session().post("/messages", "text", "early").refused(409, "not_active");
            task.post("/start").expect(202);
            task.answer("private");
            task.reaches("completed");
            own.delete(task.route("")).expect(204);

            feed.await("task_deleted");
            assertThat(Json.pluck(feed.events("task"), "/status"))
                    .containsExactly("queued", "staged", "working", "needs_input", "working", "completed");
            assertThat(Json.pluck(feed.events("session"), "/state"))
                    .containsExactly("idle", "busy", "busy", "busy", "idle");
            assertThat(feed.frames().toString()).doesNotContainIgnoringCase("private");
        }
    }

    @Test
    void acrossCrashesEveryTaskCompletesWholeAndIsReported() {
        var reported = new ConcurrentHashMap<String, Set<String>>();
        try (var own = new Server().template("slow", """
            {"steps": [{"type": "shell", "command": "mkdir once && sleep 0.2 && echo '# Whole' > base"}], "deliverable": {"required": true, "verify": {"command": "grep -q Whole {file}"}}}""").start();
                var receiver = new MockServer(exchange -> {
                    var task = Json.MAPPER.readTree(exchange.getRequestBody());
                    reported.computeIfAbsent(task.get("id").asString(), _ -> ConcurrentHashMap.newKeySet())
                            .add(task.get("status").asString()
                                    + exchange.getRequestHeaders().getFirst("webhook-id"));
                    exchange.sendResponseHeaders(204, -1);
                })) {
            var staged = own.api()
                    .task(Json.of("type", "blank", "defer_start", true), call("read", "path", "inputs/brief"), echo());
            var tasks = new ArrayList<Task>();
            var random = new Random(1);
            for (int crash = 0; crash < 5; crash++) {
                for (int n = 0; n < 8; n++) {
                    // Delivered twice, since a crash may interrupt one of the calls.
                    tasks.add(own.api()
                            .task(
                                    Json.of("type", "slow", "callback_url", receiver.url()),
                                    bash("echo ran >> log"),
                                    deliver("base"),
                                    deliver("base"),
                                    deliver("base"),
                                    deliver("base"),
                                    deliver("base"),
                                    deliver("base")));
                    Wait.pause(Duration.ofMillis(random.nextInt(120)));
                }
                own.crash();
                own.start();
            }

            for (var task : tasks) {
                String file =
                        task.reaches("completed").at("/result/files/0/path").asString();
                assertThat(task.session().read("uploads/" + file)).isEqualTo("# Whole\n");
                assertThat(task.session().file("log").toFile().length()).isLessThanOrEqualTo(4);
                assertThat(Wait.forSome("its webhook", () -> Optional.ofNullable(reported.get(task.id()))))
                        .singleElement()
                        .asString()
                        .startsWith("completed");
            }
            staged.reaches("staged");
            own.api()
                    .with("Content-Type", "multipart/form-data; boundary=cut")
                    .send("POST", staged.route("/inputs"), Session.partHeader("brief") + "go on\r\n--cut--\r\n")
                    .expect(201);
            staged.post("/start").expect(202);
            assertThat(staged.reaches("completed").at("/result/text").asString())
                    .contains("go on");
            assertThat(own.api()
                            .get("/usage")
                            .expect(200)
                            .at("/totals/tokens_in")
                            .asLong())
                    .isEqualTo(own.api()
                            .get("/tasks")
                            .expect(200)
                            .get("tasks")
                            .valueStream()
                            .mapToLong(task -> task.at("/usage/tokens_in").asLong())
                            .sum());
        }
    }
}
