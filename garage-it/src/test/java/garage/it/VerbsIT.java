package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.report;
import static garage.it.Step.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** The commands that are clients of a running server. */
class VerbsIT {
    private static final Step DONE = report("status: done");
    private static final Step SECRET =
            call("request_secret", "label", "Shop token", "connector", "shop", "field", "token");
    private static final String ESCAPES = "\033]0;title\007\u009b2J";

    @AutoClose
    static final GitHost git = new GitHost();

    @AutoClose
    static final Server server = new Server().start();

    static final Api admin = server.admin();

    @BeforeAll
    static void pointAtTheServer() {
        server.env("GLORP_ENDPOINT", server.url())
                .env("GLORP_API_KEY", admin.headers().get("Authorization").substring("Bearer ".length()));
    }

    @Test
    void aSessionIsCreatedAskedAnsweredAndDeleted() {
        String id = ok("sessions", "create", "--max-steps", "9").strip();
        String prompt = server.model()
                .script(bash("echo " + "x".repeat(200) + " > tail-end"), say("Done" + ESCAPES + "\n::error::x"));

        var asked = piped(prompt, "sessions", "send", id, "-");
        assertThat(asked.code()).as(asked.toString()).isEqualTo(5);
        assertThat(asked.err()).contains("? Allow bash?", "> tail-end", "[yes/no]");
        refused(1, "Answer yes or no", "sessions", "answer", id, "perhaps");
        ok("sessions", "answer", id, "yes");

        assertThat(ok("sessions", "result", id)).isEqualTo("Done]0;title2J\n: :error::x\n");
        assertThat(ok("sessions", "history", id))
                .startsWith("> " + prompt + "\n[bash] echo x")
                .doesNotContain("\033");
        assertThat(ok("usage", "--by", "session")).containsPattern(id + " +2 +200 +20 ");
        refused(23, "No question is open", "sessions", "answer", id, "yes");
        assertThat(ok("sessions", "delete", id, "--json")).isEqualTo("{\"ok\":true}\n");
        refused(22, "No such session", "sessions", "show", id);
    }

    @Test
    void aListingIsPagedAndFiltered() {
        var tenant = admin.tenant("many");
        var ids = IntStream.range(0, 503)
                .parallel()
                .mapToObj(_ -> tenant.session().id())
                .toList();

        assertThat(Json.pluck(Json.MAPPER.readTree(ok("sessions", "-n", "ns_many", "--json")), "/id"))
                .containsExactlyInAnyOrderElementsOf(ids);
        assertThat(ok("sessions", "list", "-n", "ns_many", "--limit", "2"))
                .startsWith("ID ")
                .hasLineCount(3);
        assertThat(ok("sessions", "list", "-n", "ns_many", "--state", "busy", "--json"))
                .isEqualTo("[]\n");
        assertThat(Json.MAPPER.readTree(ok("audit", "-n", "ns_many", "--actor", "many", "--json")))
                .hasSize(503);
    }

    @Test
    void aSessionThatBecomesActiveDuringAListingIsShownOnce() {
        var pages = List.of(IntStream.range(0, 500), IntStream.of(499, 500), IntStream.of(501, 499, 0))
                .iterator();
        try (var reordering = new MockServer(exchange -> {
            var sessions =
                    pages.next().mapToObj(number -> Json.of("id", "s" + number)).toList();
            MockServer.reply(
                    exchange,
                    200,
                    "application/json",
                    Json.of("sessions", sessions).toString());
        })) {
            var listed = Json.MAPPER.readTree(ok("sessions", "list", "--json", "--endpoint", reordering.url()));

            assertThat(Json.pluck(listed, "/id")).hasSize(502).doesNotHaveDuplicates();
        }
    }

    @Test
    void attachTakesAPipesLinesAsTheSessionStopsOrAsks() {
        var session = admin.session("permissionMode", "normal");
        String first = session.prompt(
                bash("touch made; echo ran"),
                call(
                        "ask_choice",
                        "question",
                        "Which?" + ESCAPES,
                        "options",
                        List.of(Json.of("label", "Red"), Json.of("label", "Blue"))),
                Step.echo());
        String second = session.prompt(call("ask_text", "question", "And now?"));

        var unapproved = piped(first + "\nyes\nyes\n", "attach", session.id());
        String slotId = session.slot().get("slotId").asString();
        assertThat(unapproved.code()).as(unapproved.toString()).isEqualTo(5);
        assertThat(unapproved.err()).contains("Not approved", "--question " + slotId);
        assertThat(session.file("made")).doesNotExist();

        var exit = piped("y " + slotId + "\n2\n" + second + "\n", "attach", session.id());

        assertThat(exit.code()).as(exit.toString()).isEqualTo(5);
        assertThat(exit.out())
                .containsSubsequence("> " + first, "[bash] touch made; echo ran", "  | ran", "Blue", "> " + second);
        assertThat(exit.err())
                .containsSubsequence("? Allow bash?", "2. Blue", "? And now?")
                .doesNotContain("\033", "\u009b");
        refused(22, "No such session", "attach", "none");
    }

    @Test
    void attachGoesOnWhereALostConnectionEnded() {
        var targets = new CopyOnWriteArrayList<String>();
        try (var flaky = new MockServer(exchange -> {
            targets.add(exchange.getRequestURI().getQuery());
            switch (targets.size()) {
                case 1 ->
                    MockServer.reply(
                            exchange,
                            200,
                            "text/event-stream",
                            "data: {\"cursor\":7,\"event\":{}}\n\ndata: {\"cursor\":8,");
                case 2 -> MockServer.reply(exchange, 502, "text/html", "<h1>Bad gateway");
                default ->
                    MockServer.reply(
                            exchange, 401, "application/json", "{\"error\":\"unauthorized\",\"message\":\"Revoked\"}");
            }
        })) {
            var exit = server.cli("attach", "a", "--follow", "--json", "--endpoint", flaky.url());

            assertThat(exit)
                    .isEqualTo(new Server.Exit(
                            21,
                            "{\"cursor\":7,\"event\":{}}\n",
                            "The connection is lost; trying again\ngarage: Revoked; check GLORP_API_KEY\n"));
            assertThat(targets).containsExactly("after=", "after=7", "after=7");
        }
    }

    @Test
    void onATerminalAnAnswerIsStreamedOnceAndCannotCommandIt() {
        var session = admin.session();
        String shown = onATerminal(session.id(), (keys, screen) -> {
            keys.println(session.prompt(say("One ", ESCAPES, " two")));
            screen.accept(" two\r\n");
            session.finished();
        });

        assertThat(shown).containsOnlyOnce("One ]0;title2J two").doesNotContain("\033");
    }

    @Test
    void attachAnswersCardsFromAPipe() {
        var fay = admin.agent("Fay");
        String prompt = fay.prompt(
                call(
                        "card_choice",
                        "prompt",
                        "Which?",
                        "helpText",
                        "Either will do",
                        "options",
                        List.of("Red", Json.of("label", "Blue", "value", "b"))),
                call("card_confirm", "prompt", "Drop it?", "yes", "Drop", "no", "Keep", "danger", true),
                call("card_confirm", "prompt", "Really?", "yes", "No", "no", "Yes"),
                SECRET,
                SECRET);

        var unapproved = piped(prompt + "\n2\ndrop\n", "agents", "attach", "fay");
        assertThat(unapproved.code()).as(unapproved.toString()).isEqualTo(5);
        String slotId = fay.slot().get("slotId").asString();

        var exit = piped("drop " + slotId + "\nno\n/decline\ntok-piped-91\n", "agents", "attach", "fay");

        assertThat(exit.code()).as(exit.toString()).isZero();
        assertThat(unapproved.err() + exit.err())
                .containsSubsequence(
                        "Either will do", "2. Blue", "[yes (Drop)/no (Keep)] A yes cannot be undone", "? Shop token");
        assertThat(Json.pluck(fay.tools(), "/output"))
                .containsExactly("b", "yes", "no", "The user declined to answer.", "It was given.");
        assertThat(exit.toString()).doesNotContain("tok-piped");
        assertThat(server.filesHolding("tok-piped")).containsExactly(server.root.resolve("stdin"));
    }

    @Test
    void onATerminalAYesForARequestThatClosedElsewhereDoesNotApproveTheNext() {
        var session = admin.session("permissionMode", "normal");
        onATerminal(session.id(), (keys, screen) -> {
            session.start(bash("touch first"), bash("touch second"), say("all done"));
            screen.accept("command: touch first");
            session.answer("allow", false);
            screen.accept("command: touch second");
            keys.println("yes");
            screen.accept("Not approved");
            screen.accept("command: touch second");
            assertThat(session.file("second")).doesNotExist();
            keys.println("yes");
            session.awaitFile("second");
        });
    }

    @Test
    void onATerminalASecretIsNeverShownAndOneTypedTooLateIsNeverSent() {
        var gus = admin.agent("Gus");
        String shown = onATerminal(gus.id(), (keys, screen) -> {
            gus.start(SECRET);
            screen.accept("never sees it]");
            gus.post("/abort").expect(200);
            screen.accept("Press Enter");
            keys.println("tok-typed-late");
            screen.accept("was not sent");

            gus.start(SECRET, say("Thanks"));
            screen.accept("never sees it]");
            keys.println("tok-typed-in-time");
            screen.accept("Thanks");
        });

        assertThat(shown).as("what is typed is shown again").containsSubsequence("Thanks", "/detach");
        assertThat(admin.get("/agents/gus/secrets").text()).contains("shop");
        assertThat(server.filesHolding("tok-typed")).isEmpty();
    }

    @Test
    void secretsComeFromStdinAndAreNotPrinted() {
        var hal = admin.agent("Hal");
        hal.start(SECRET);
        hal.slot();

        var answered = piped("tok-answer-17\r\n", "sessions", "answer", hal.id(), "-", "--json");
        var connected = piped("tok-signing-0123456789\n", "automations", "connect", "slack", "--own-secret", "--json");

        assertThat(answered.out() + connected.out()).contains("\"resolved\":true", "slack/events");
        assertThat(answered.toString() + connected).doesNotContain("tok-");
        ok("agents", "delete-secret", "hal", "shop.token");
    }

    @Test
    void aJobFileIsTakenAsWindowsSavesIt() throws IOException {
        admin.agent("Jo");
        String goal = "Café: " + server.model().script(say("Use NATS"));
        var job = Json.of(
                "schema_version",
                1,
                "job_id",
                "a b",
                "idempotency_key",
                "k",
                "seats",
                List.of("Jo"),
                "goal",
                goal,
                "done_when",
                "Said");
        String saved = "\uFEFF" + job.toPrettyString().replace("\n", "\r\n") + "\r\n";
        Files.writeString(server.root.resolve("job.json"), saved);
        Files.writeString(server.root.resolve("wide.json"), saved, StandardCharsets.UTF_16LE);

        assertThat(ok("job", "submit", "job.json", "--wait")).contains(goal, "Recommends: Use NATS");
        assertThat(ok("job", "submit", "wide.json", "--no-reply", "--json"))
                .contains("\"packet\":{\"status\":\"done\"}");
    }

    @Test
    void aProjectIsSeatedAndOnlyItsOwnTenantSeesIt() {
        var other = admin.tenant("other");
        String project = other.post("/workspaces").expect(201).get("id").asString();

        String item = ok("queue", "add", project, "Fix it", "-n", "ns_other").strip();
        String seat = ok("seat", "fill", project, "--powers", "nudge", "-n", "ns_other")
                .strip();

        assertThat(other.get("/workspaces/" + project + "/queue").text()).contains(item);
        assertThat(other.get("/workspaces/" + project + "/seat").text()).contains(seat, "nudge");
        refused(22, "No such workspace", "rules", "set", "Bash", "allow", "--project", project);
    }

    @Test
    void compatTellsADifferenceWithoutFailing() {
        try (var older = new MockServer(exchange -> MockServer.reply(
                exchange, 200, "application/json", "{\"version\":\"0.0.1\",\"capabilities\":[\"tasks\",\"fax\"]}"))) {
            assertThat(ok("compat", "--endpoint", older.url()))
                    .containsPattern("(?s)mismatch.*It lacks: +sessions, templates, delegation.*Unknown here: fax");
        }
    }

    @Test
    void filesGoUpAndComeDownWholeAndStayInTheirFolder() throws IOException {
        var session = admin.session();
        var bytes = new byte[700_000];
        new Random(1).nextBytes(bytes);
        String odd = "é \"a\"; #?%+.bin";
        Files.write(Files.createDirectories(server.root.resolve("up/deep")).resolve(odd), bytes);
        Files.writeString(server.root.resolve("up/empty"), "");

        assertThat(ok("sessions", "upload", session.id(), "up", "--to", "in")).contains("700.0 kB", "in/up/empty");
        assertThat(session.file("uploads/in/up/deep/" + odd)).hasBinaryContent(bytes);
        ok("sessions", "download", session.id(), "-o", "down");
        assertThat(server.root.resolve("down/in/up/deep/" + odd)).hasBinaryContent(bytes);
        refused(23, "--force", "sessions", "download", session.id(), "in/up/empty", "-o", "down");

        session.write("uploads/.git/hooks/pre-commit", "\033raw");
        refused(1, "into .git", "sessions", "download", session.id(), "-o", "down", "--force");
        assertThat(ok("sessions", "download", session.id(), ".git", "-o", "-")).isEqualTo("\033raw");
        refused(1, "missing: no such file", "sessions", "upload", session.id(), "missing");
    }

    @Test
    void aTaskGetsItsInputsAndItsAnswers() throws IOException {
        ok(
                "templates",
                "put",
                "asking",
                Files.writeString(server.root.resolve("asking.json"), """
                {"params": [{"name": "WORD"}], "steps": [{"type": "shell", "command": "echo {param:WORD} > word"}]}""").toString());
        Files.writeString(server.root.resolve("given"), "given\n");
        String prompt = server.model()
                .script(call("ask_text", "question", "Which?"), bash("cat inputs/given word"), Step.echo());

        var asked = server.cli(
                "tasks", "submit", "asking", prompt, "--input", "given", "--param", "WORD=a=b", "--wait", "--json");
        assertThat(asked.code()).as(asked.toString()).isEqualTo(5);
        String id = Json.MAPPER.readTree(asked.out()).get("id").asString();

        assertThat(ok("tasks", "answer", id, "That", "--wait"))
                .containsSubsequence("Status:  completed", "given", "a=b");
    }

    @Test
    void aDelegationIsApprovedContinuedReadAndCleanedUp() {
        git.commit("sum", "answer", "1\n");
        ok(
                "repos",
                "add",
                "sum",
                "--path",
                git.root.resolve("sum").toString(),
                "--test",
                "cat answer; grep -qx 2 answer");
        String prompt =
                server.model().script(report("status: needs_approval\nneeds: May I?"), bash("echo 3 > answer"), DONE);
        String id = ok("tasks", "delegate", "sum", prompt).strip();

        var parked = server.cli("wait", id);
        assertThat(parked.code()).as(parked.toString()).isEqualTo(5);
        assertThat(parked.out()).contains("May I?");
        assertThat(ok("attention")).contains(id);
        assertThat(server.cli("tasks", "approve", id, "--wait").code()).isEqualTo(2);
        assertThat(ok("tasks", "continue", id, server.model().script(bash("echo 2 > answer"), DONE), "-w"))
                .contains("Verdict: success");

        assertThat(ok("tasks", "patch", id))
                .isEqualTo(admin.get("/tasks/" + id + "/patch").text())
                .contains("+2");
        assertThat(ok("tasks", "log", id, "--kind", "test_log")).contains("2\n");
        assertThat(server.cli("tasks", "cleanup", id).code()).isEqualTo(23);
        ok("tasks", "cleanup", id, "--discard");

        var rejected = admin.task(delegation(), report("status: needs_approval\nneeds: Well?"));
        rejected.reaches("needs_input");
        ok("tasks", "reject", rejected.id());
        rejected.reaches("failed");

        var held = admin.task(delegation(), bash("sleep 6003"));
        assertThat(server.cli("tasks", "wait", held.id(), "--timeout", "0.1").code())
                .isEqualTo(12);
        ok("tasks", "cancel", held.id());
        assertThat(server.cli("tasks", "wait", held.id()).code()).isEqualTo(9);
    }

    @Test
    void aTenantIsMadeLimitedAndKeptToItsScope() {
        assertThat(ok("namespaces", "create", "Acme")).isEqualTo("ns_acme\n");
        admin.put("/namespaces/ns_acme/limits", "max_tokens", 5, "max_running", 3)
                .expect(200);
        assertThat(ok("namespaces", "limits", "ns_acme", "--max-sessions", "1", "--lift", "max_tokens"))
                .containsPattern("max_tokens: +none\n(?s).*max_running: +3\nmax_sessions: +1");
        String key =
                ok("namespaces", "add-key", "ns_acme", "ci", "--scope", "read").strip();
        admin.with("X-Glorp-Namespace", "ns_acme").session();

        assertThat(server.cli("sessions", "create", "-n", "ns_acme").code()).isEqualTo(24);
        var reader = server.launch("sessions", "create");
        reader.environment().put("GLORP_API_KEY", key);
        assertThat(Server.run(reader).code()).isEqualTo(21);
        refused(1, "must not be empty", "sessions", "list", "-n", "");
    }

    @Test
    void theProxyVariablesAreHonoured() {
        var seen = new CopyOnWriteArrayList<String>();
        try (var proxy = new MockServer(exchange -> {
            seen.add(exchange.getRequestURI().toString());
            MockServer.reply(exchange, 503, "text/html", "<h1>No such host");
        })) {
            var launch = server.launch("repos", "--endpoint", "http://garage.invalid");
            launch.environment().put("HTTP_PROXY", proxy.url());

            assertThat(Server.run(launch).code()).isEqualTo(20);
            assertThat(seen).containsExactly("http://garage.invalid/api/v1/repos");
        }
    }

    @Test
    void bashCompletesVerbsOptionsAndChoices() throws IOException {
        Files.writeString(server.root.resolve("completion"), ok("completion"));

        var exit = Server.run(server.launch().command("bash", "-c", """
                . ./completion
                t() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMP_LINE=$*; _complete_garage; echo "${COMPREPLY[*]}"; }
                t garage ses; t garage tasks appr; t garage tasks cleanup --dis; t garage usage --by mon
                t garage seat fill --powers nu"""));

        assertThat(exit.out()).as(exit.err()).isEqualTo("sessions\napprove\n--discard\nmonth\nnudge\n");
    }

    /** Attaches, lets the person type and wait for the next text on the screen, and detaches. Returns all that was shown. */
    private static String onATerminal(String session, BiConsumer<PrintStream, Consumer<String>> person) {
        assertThat(Path.of("/usr/bin/script")).isExecutable();
        var launch = server.launch("attach", session);
        Path file = server.root.resolve("screen");
        var process = Wait.on(() -> launch.command("script", "-qefc", String.join(" ", launch.command()), "/dev/null")
                .redirectOutput(file.toFile())
                .start());
        var seen = new AtomicInteger();
        Consumer<String> screen = text -> seen.set(text.length()
                + Wait.forSome(
                        text,
                        () -> Optional.of(Files.readString(file).indexOf(text, seen.get()))
                                .filter(at -> at >= 0)));
        try (var keys = new PrintStream(process.getOutputStream(), true, UTF_8)) {
            screen.accept("Attached.");
            person.accept(keys, screen);
            keys.println("/detach");
            assertThat(process.onExit().orTimeout(1, TimeUnit.MINUTES).join().exitValue())
                    .isZero();
            return Wait.on(() -> Files.readString(file));
        } finally {
            process.destroyForcibly();
        }
    }

    private static ObjectNode delegation() {
        return Json.of("type", "delegate", "input", Json.of("params", Json.of("repo", "sum")));
    }

    private static String ok(String... arguments) {
        return Programs.succeeded(server.cli(arguments));
    }

    private static void refused(int code, String message, String... arguments) {
        var exit = server.cli(arguments);
        assertThat(exit.code()).as(exit.toString()).isEqualTo(code);
        assertThat(exit.out()).isEmpty();
        assertThat(exit.err()).contains(message).hasLineCount(1);
    }

    private static Server.Exit piped(String input, String... arguments) {
        Path file = Wait.on(() -> Files.writeString(server.root.resolve("stdin"), input));
        return Server.run(server.launch(arguments).redirectInput(file.toFile()));
    }
}
