package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ConsoleIT {
    static final String MARKUP = "<img src=x onerror=ran=1><script>ran=1</script>";

    @AutoClose
    static Server server;

    @AutoClose
    static Browser browser;

    static Api admin;

    @BeforeAll
    static void start() {
        assertThat(Chromium.isInstalled())
                .as("chromium and socat are on PATH; scripts/garage test installs them")
                .isTrue();
        server = new Server()
                .env("GARAGE_ADMIN_USER", "maria")
                .env("GARAGE_ADMIN_PASSWORD", "a password")
                .template("brief", """
                        {"description": "A short paper", "params": [{"name": "TOPIC", "required": true}],
                         "steps": [{"type": "shell", "command": "echo {param:TOPIC} > topic"}],
                         "deliverable": {"required": true, "extensions": ["md"]}}""");
        var starting = Wait.inBackground(() -> {
            admin = server.admin();
            return server.start();
        });
        browser = new Browser(server);
        starting.join();
        signIn();
    }

    @AfterEach
    void nothingWentWrongAndNothingLeftTheOrigin() {
        var errors = List.copyOf(browser.errors);
        browser.errors.clear();
        assertThat(errors).isEmpty();
        assertThat(browser.requested)
                .allMatch(url -> url.startsWith(Chromium.ORIGIN + "/") || url.startsWith("data:"))
                .noneMatch(url -> url.contains("api_key"));
        assertThat(browser.await("return typeof ran").asString()).isEqualTo("undefined");
    }

    @Test
    void aKeySignsInWithItsOwnRightsUntilItIsRevoked() {
        var key = admin.post("/keys", "name", "viewer", "scopes", List.of("read"))
                .expect(201)
                .get("data");

        browser.click("Sign out")
                .click("API key")
                .type("key", "wrong")
                .click("Sign in")
                .sees("[role=alert]", "key");
        browser.type("key", key.get("key").asString())
                .click("Sign in")
                .sees(".who", "viewer")
                .sees("Needs you");
        assertThat(browser.texts("nav a")).contains("Usage").doesNotContain("Keys", "Namespaces");
        assertThat(browser.texts("main .heading .button")).isEmpty();

        admin.delete("/keys/" + key.get("id").asString()).expect(200);
        browser.sees("no longer accepted");
        signIn();
        assertThat(browser.errors.removeIf(error -> error.contains("401"))).isTrue();
    }

    @Test
    void aSessionIsWatchedApprovedAndAnsweredInPlaceThenRewoundAndForked() throws IOException {
        String prompt = server.model()
                .script(
                        Step.call("glorp_update_plan", "title", "Greet better", "body", "1. Write\n2. Check"),
                        Task.write("greeting", "hello\nworld\n"),
                        Step.call(
                                "edit",
                                "path",
                                "greeting",
                                "old_string",
                                "hello\nworld",
                                "new_string",
                                "hello\ngarage"),
                        Step.bash("rev greeting"),
                        Step.call(
                                "ask_choice",
                                "question",
                                "Which *tone*?",
                                "options",
                                List.of(Json.of("label", "Warm"), Json.of("label", "Cool", "value", "chilly"))),
                        Step.echo());

        browser.open("/#/sessions").click("New session").type("text", prompt).click("Start");
        browser.sees(".plan", "Greet better").sees(".question .added", "world").click("Approve");
        browser.sees(".question .removed", "world")
                .sees(".question .added", "garage")
                .click("Approve");
        browser.sees(".question", "rev greeting").sees(".sidebar .count", "1");
        String id = browser.await("return location.hash.split('/')[2]").asString();
        browser.press("g", "o")
                .sees("h1", "Overview")
                .sees(".question", "rev greeting")
                .click("Approve");
        browser.sees(".question em", "tone").click("Cool").seesNo(".question");

        browser.open("/#/sessions/" + id)
                .sees(".said", "chilly")
                .click("rev greeting")
                .sees(".tool", "egarag");
        browser.click("Details").sees("td", "rev greeting").click("Files").sees("No files yet");
        browser.attach(Files.writeString(server.root.resolve("a #1?.txt"), "uploaded"))
                .click("a #1?.txt")
                .sees("pre", "uploaded");
        browser.click("Changes")
                .sees(".patch .added", "garage")
                .click("Rewind")
                .sees("dialog", "go back")
                .click("Rewind");
        browser.sees("No file has changed").click("Conversation").sees("Nothing has been said yet");
        browser.click("Fork").sees(".toast", "fork").await("return !location.hash.endsWith($0)", id);
    }

    @Test
    void aReplyStreamsAndItsTurnIsSteeredAndStopped() {
        var session = admin.session();
        var never = new CountDownLatch(1);
        String prompt = session.prompt(
                new Step.Raw(200, Map.of(), ScriptedModel.chunk("content", "Half a **thought**"), never));

        browser.open("/#/sessions/" + session.id())
                .sees("Nothing has been said")
                .type("message", prompt)
                .press("Enter");
        browser.sees(".draft strong", "thought")
                .type("message", "Go left, " + session.prompt(Step.say("Going")))
                .click("Steer")
                .sees(".toast", "next step");
        browser.click("Stop")
                .sees(".event", "Stopped")
                .sees(".asked", "Go left")
                .sees(".said", "Going")
                .seesNo(".draft");
        never.countDown();
    }

    @Test
    void markupInAnyTextStaysText() {
        var session = admin.session();
        String reply = MARKUP + "\n\nAnd <b>inline</b>, [bad](javascript:ran=1), [good](https://example.invalid/), "
                + "![picture](https://example.invalid/leak.png)\n\n| `<i>` |\n|---|\n| " + MARKUP + " |";
        String prompt = session.prompt(
                Step.call("bash", "command", Json.of("onclick", "ran=1")),
                Step.bash("echo '" + MARKUP + "'"),
                Step.say(reply));
        session.post("/messages", "text", prompt + MARKUP, "wait", true).expect(200);

        browser.open("/#/sessions/" + session.id()).sees(".asked", MARKUP).sees(".said td", MARKUP);
        browser.sees(".said", "<b>inline</b>, [bad](javascript:ran=1)")
                .click("echo '" + MARKUP + "'")
                .sees(".tool pre", "exit code 0");

        assertThat(browser.texts(".log :is(b, i, [onclick], [onerror])")).isEmpty();
        browser.await("return !document.querySelector('.log :is(img, script)')");
        assertThat(browser.texts(".log a")).containsExactly("good", "picture");
        assertThat(browser.await("try { document.body.innerHTML = 'x' } catch (error) { return error.name }")
                        .asString())
                .as("the browser itself refuses markup")
                .isEqualTo("TypeError");
        Wait.until("the violation to be logged", () -> browser.errors.removeIf(error -> error.contains("TrustedHTML")));
    }

    @Test
    void aTaskIsSubmittedFromItsTypesFormAndItsDeliverablesArePreviewedWithoutRunning() throws IOException {
        String prompt = server.model()
                .script(
                        Step.bash("echo \"# $(cat topic inputs/notes.txt | xargs)\" > paper.md"),
                        Task.write("table.csv", "name,says\nann,\"a, \"\"b\"\"\"\n"),
                        Task.write(
                                "chart.svg",
                                "<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9' onload='top.ran=1'/>"),
                        Task.write("page.html", MARKUP),
                        Task.deliver("paper.md", "table.csv", "chart.svg", "page.html"));

        browser.open("/#/tasks")
                .click("New task")
                .click("brief")
                .type("prompt", prompt)
                .type("param.TOPIC", "Owls");
        browser.attach(Files.writeString(server.root.resolve("notes.txt"), "hunt"))
                .click("Submit");

        browser.sees(".heading", "Completed").sees(".preview h3", "Owls hunt").sees(".preview td", "a, \"b\"");
        browser.await(
                "return all('.preview img').some((img) => img.src.startsWith('data:') && img.naturalWidth === 9)");
        browser.click("page.html").sees(".preview pre", MARKUP).click("Download page.html");
        Wait.until("the download", () -> Files.exists(browser.chromium.home.resolve("page.html")));
    }

    @Test
    void aDelegationShowsItsVerdictPatchAndTestLog() {
        try (var git = new GitHost()) {
            git.commit("sum", "answer", "1\n-- a rule\n", "check.sh", """
                    echo checking
                    node --test-reporter=tap -e "require('node:test')('holds two', () => void require('node:child_process').execSync('grep -qx 2 answer'))"
                    """);
            admin.post(
                            "/repos",
                            "name",
                            "sum",
                            "path",
                            git.root.resolve("sum").toString(),
                            "test_command",
                            "sh check.sh")
                    .expect(201);
            String prompt = server.model().script(Step.bash("printf '3\\n++ b\\n' > answer"));

            browser.open("/#/repos")
                    .click("Delegate")
                    .type("prompt", prompt)
                    .click("Submit")
                    .sees(".verdict", "Tests failed");
            browser.click("Test log").sees("pre", "checking").click("Patch").sees(".patch summary", "answer");
            assertThat(browser.texts(".removed span")).containsExactly("1", "-- a rule");
            assertThat(browser.texts(".added span")).containsExactly("3", "++ b");

            browser.click("Follow up")
                    .type("text", server.model().script(Step.bash("echo 2 > answer")))
                    .click("Send");
            browser.sees(".verdict", "they passed")
                    .sees("dd", "1 test fixed, none broken")
                    .sees("dd", "holds two");
        }
    }

    @Test
    void anAgentIsMadeAnswersCardsKeepsASecretAndIsClonedWithItsMemory() {
        String secret = " not for the page ";
        String prompt = server.model()
                .script(
                        Step.call(
                                "card_choice",
                                "prompt",
                                "Which?",
                                "helpText",
                                MARKUP,
                                "options",
                                List.of("Red", "Blue")),
                        Step.call("card_confirm", "prompt", "Sure?", "yes", "Quite"),
                        Step.requestShopToken(server.model().url()),
                        Step.say("The heron has landed"));

        browser.open("/#/agents")
                .click("New agent")
                .type("name", "all")
                .click("Create")
                .sees(".field:has([name=name]) .refusal", "must hold");
        browser.type("name", "Ada")
                .click("Create")
                .sees("h1", "Ada")
                .type("message", prompt)
                .press("Enter");
        assertThat(browser.sees(".question", MARKUP).texts(".question textarea"))
                .isEmpty();
        browser.click("Blue")
                .click("Quite")
                .sees(".question", "only to " + server.model().url());
        browser.await("return all('[name=secret]')[0].type === 'password'");
        browser.type("secret", secret)
                .click("Give")
                .sees(".said", "heron")
                .click("Profile")
                .sees("td", "shop.token");
        assertThat(browser.await("return document.body.outerHTML + JSON.stringify([sessionStorage, localStorage])")
                        .asString())
                .doesNotContain(secret.strip());

        browser.click("Memory")
                .click("New fact")
                .type("content", MARKUP)
                .click("Remember")
                .sees(".entries", MARKUP);
        browser.click("Clone").click("Copy the memory too").click("Clone").sees("h1", "Ada copy");
        browser.click("Memory")
                .sees(".entries", MARKUP)
                .click("Delete the agent")
                .click("Delete")
                .sees("h1", "Agents");
        browser.press("Control+k").await("return !!document.activeElement.closest('.palette')");
        browser.chromium.call("Input.insertText", "text", "HERON has");
        browser.sees(".hits", "Said by Ada").press("Enter").sees("h1", "Ada");

        admin.get("/agents/Ada%20copy").refused(404, "not_found");
        wasRefused(1);
    }

    @Test
    void agentsTalkInARoomAndDecideAJob() throws IOException {
        admin.agent("Bo");
        admin.agent("Cy");
        String prompt = server.model().script(Step.say("Take **Kafka** " + MARKUP));

        browser.open("/#/rooms")
                .click("New room")
                .type("name", "Design")
                .click("Bo")
                .click("Cy")
                .type("maxRounds", "1")
                .click("Create");
        browser.sees("The room is quiet").type("message", prompt).press("Enter").sees(".remark:nth-child(3)", MARKUP);
        assertThat(browser.texts(".remark header strong")).containsExactly("Bo", "Cy");
        browser.click("Discuss")
                .type("prompt", prompt)
                .click("Start")
                .sees(".heading", "Completed")
                .sees(".remark", "Cy");

        var file = Json.of(
                "schema_version",
                1,
                "job_id",
                "queue",
                "idempotency_key",
                "queue",
                "seats",
                List.of("Bo"),
                "goal",
                prompt,
                "done_when",
                "One is chosen");
        browser.click("Jobs")
                .click("New job")
                .attach(Files.writeString(server.root.resolve("job.json"), file.toString()));
        browser.await("return all('.source')[0].value.includes('One is chosen')");
        browser.click("Submit").sees(".card strong", "Kafka").click("Jobs").sees("td", "Done");

        browser.click("Rooms")
                .click("Design")
                .click("Edit the room")
                .type("name", "Review")
                .click("Cy")
                .click("Save");
        browser.sees("h1", "Review");
        assertThat(admin.get("/rooms").expect(200).get("rooms").get(0).get("memberIds"))
                .hasSize(1);
        browser.click("Delete the room").click("Delete").sees("No rooms yet");
        wasRefused(0);
    }

    @Test
    void anAutomationIsRefusedAtItsFieldThenRunPausedAndChanged() {
        var agent = admin.agent("Di");

        browser.open("/#/agents/di?tab=Automations")
                .click("New automation")
                .type("name", "Weekly")
                .type("prompt", agent.prompt(Step.say("Checked")));
        browser.type("schedule", "0 9 * *").type("timezone", "Europe/Lisbon").click("Create");
        browser.sees(".field:has([name=schedule]) .refusal", "five fields")
                .type("schedule", "0 9 * * MON")
                .click("Create");
        browser.sees(".facts", "0 9 * * MON in Europe/Lisbon")
                .click("Run now")
                .sees("td", "Sent")
                .click("Pause")
                .sees(".heading", "Paused");
        assertThat(agent.finished().get("text").asString()).isEqualTo("Checked");

        browser.click("Edit the automation")
                .choose("kind", "once")
                .await("return !!(all('[name=at]')[0].value = '2999-01-02T03:04')");
        browser.click("Save").sees(".facts", "2999");
        browser.click("Edit the automation")
                .choose("kind", "event")
                .type("filters", "event=issues")
                .click("Save");
        browser.sees(".facts", "GitHub, event=issues")
                .sees(".callout", "until GitHub")
                .click("Delete the automation")
                .click("Delete");
        browser.sees("No automations yet")
                .click("Webhooks")
                .click("Connect")
                .click("Connect")
                .sees("dialog pre", "/events")
                .click("Close");
        wasRefused(1);
    }

    @Test
    void aSeatsNeedsAndRulesAreDecidedInPlaceAndAnItemIsProven() {
        String goal = server.model()
                .script(Step.together(
                        Step.call("raise_need", "text", MARKUP, "recommend", "Drop it"),
                        Step.call("set_rule", "match", "Bash(gh release:*)", "setting", "allow"),
                        Step.call("set_rule", "match", "WebFetch", "setting", "allow"),
                        Step.call("say", "text", "All is quiet")));

        browser.open("/#/projects")
                .click("New project")
                .type("name", "Shop")
                .click("Create")
                .click("Seat an agent")
                .type("goal", goal)
                .click("Seat");
        browser.sees(".entries", "All is quiet")
                .sees(".question", "WebFetch")
                .click("Refuse")
                .await("return all('.question').length === 2");
        String project = "/workspaces/"
                + browser.await("return location.hash.split('/')[2]").asString();
        browser.press("g", "o").sees("h1", "Overview").sees(".question", MARKUP).click("As recommended");
        browser.await("return all('.question').length === 1");
        browser.click("Approve")
                .seesNo(".question")
                .click("Projects")
                .click("Shop")
                .sees(".entries", "Drop it");
        assertThat(Json.pluck(admin.get(project + "/rules").expect(200).get("rules"), "/setting"))
                .containsExactly("never", "allow");

        browser.click("Conversation").sees(".asked summary", "Data");
        browser.click("Stand down").click("Stand down").sees("The seat is empty");
        browser.click("Queue")
                .click("New item")
                .type("title", "Round")
                .type("proofCommand", "echo proof | rev")
                .click("Add");
        browser.click("Claim")
                .click("Run the proof")
                .sees("dialog pre", "foorp")
                .click("Close")
                .sees(".badge", "Proven");
        browser.click("Policy").click("Apply frugal").sees(".facts", "1 worker at once");
        browser.click("Doctrine")
                .click("Edit the brief")
                .type("text", "Be *brief*.")
                .click("Save")
                .sees(".card em", "brief");
        admin.post(project + "/seat/reports", "state", MARKUP).expect(201);
        browser.click("Workers").sees(".entries", MARKUP).click("Rules").sees(".entries", "gh release");
        wasRefused(0);
    }

    @Test
    void aSessionIsAdoptedAndAWorkerIsStartedAndStopped() {
        var session = admin.session();
        session.write("a", "0\n");
        String workspace = session.get("").get("workspace_id").asString();
        String project = "/workspaces/" + workspace;
        admin.post(project + "/queue", "title", "Round").expect(201);

        browser.open("/#/projects/" + workspace)
                .click("Adopt a session")
                .click("Adopt")
                .sees("Seated, may speak");
        browser.click("Powers").choose("powers", "assign").click("Save").sees("Seated, may assign");
        browser.click("Stand down")
                .sees("goes back to being a plain one")
                .click("Stand down")
                .sees("The seat is empty");

        browser.click("Workers")
                .click("New worker")
                .type("name", "slow")
                .type("task", server.model().script(Step.bash("sleep 4171")))
                .click("Start");
        Wait.until("its command", () -> !server.processes("4171").isEmpty());
        browser.click("Stop").click("Hand to the seat");
        Wait.until("its command's end", () -> server.processes("4171").isEmpty());

        browser.click("Queue").click("Claim").click("Reset").sees(".badge", "Open");
        browser.click("Delete the item").click("Delete").sees("The queue is empty");
        browser.click("Policy")
                .click("Edit")
                .type("document", "{\"limits\": {\"maxWorkers\": 7}}")
                .click("Save");
        browser.sees(".facts", "7 workers")
                .click("Reset")
                .click("Reset")
                .await("return !all('.facts')[0].innerText.includes('7 workers')");
        browser.click("Rules")
                .click("New rule")
                .type("match", "WebFetch")
                .click("Set")
                .sees(".entries", "WebFetch");
        browser.click("Delete the rule").click("Delete").await("return all('.entries code').length === 2");
        assertThat(admin.get(project + "/rules").expect(200).get("rules")).hasSize(2);
        wasRefused(0);
    }

    @Test
    void afterARestartNoEventIsLostOrRepeated() {
        var session = admin.session();
        var gate = new CountDownLatch(1);
        browser.open("/#/sessions/" + session.id()).sees("Nothing has been said");
        session.run(Step.say("one"));
        session.start(Step.attempts(
                new Step.Raw(200, Map.of(), ScriptedModel.chunk("content", "cut off"), gate), Step.say("two")));
        browser.sees(".draft", "cut off").type("message", "half typed");

        browser.chromium.relay.block(true);
        server.crash();
        gate.countDown();
        browser.sees("Reconnecting");
        server.start();
        session.run(Step.bash("true"), Step.say("three"));
        browser.chromium.relay.block(false);

        browser.sees(".said", "three").seesNo(".offline");
        assertThat(browser.texts(".said")).containsExactly("one", "two", "three");
        assertThat(browser.texts(".tool")).hasSize(1);
        assertThat(browser.requested).anyMatch(url -> url.contains(session.id() + "/events?after="));
        browser.await("return all('[name=message]')[0].value === 'half typed'");
        assertThat(browser.errors.removeIf(error -> error.contains("net::ERR_")))
                .isTrue();
    }

    @Test
    void anAdminSetsUpATenantAndSwitchesToIt() {
        browser.open("/#/namespaces")
                .click("New namespace")
                .type("name", "Acme")
                .click("Create")
                .sees("h1", "Acme");
        browser.type("max_sessions", "7").click("Save limits").sees(".toast", "saved");
        browser.click("New key").type("name", "ci").click("Create").sees("dialog", "Copy it now");
        var acme = admin.as(browser.texts("pre").getFirst());
        browser.click("Close").choose("namespace", "ns_acme").sees("Nothing has run here yet");

        browser.click("Models")
                .click("Add provider")
                .type("id", "local")
                .type("baseURL", server.model().url())
                .click("Save");
        browser.sees("td", "local")
                .click("Add profile")
                .type("model", "tiny")
                .click("Add")
                .sees(".badge", "Default");
        browser.click("Templates")
                .click("New template")
                .type("name", "mine")
                .click("Save")
                .sees("pre", "TOPIC");
        browser.click("Audit log")
                .sees("td", "PUT /templates/{name}")
                .choose("namespace", "default")
                .sees("h1", "Overview");

        assertThat(admin.get("/namespaces/ns_acme/limits")
                        .expect(200)
                        .get("max_sessions")
                        .asInt())
                .isEqualTo(7);
        assertThat(acme.get("/models/profiles")
                        .expect(200)
                        .at("/profiles/0/model")
                        .asString())
                .isEqualTo("tiny");
        acme.get("/templates/mine").expect(200);
    }

    @Test
    void longListingsArePagedAndSearched() {
        IntStream.range(0, 55).forEach(number -> admin.session("sessionId", "many-" + number));

        browser.open("/#/sessions?q=MANY").sees("1–50 of 55").click("Next").sees("51–55 of 55");
        assertThat(browser.texts("tbody tr")).hasSize(5);
        browser.press("Control+k").await("return !!document.activeElement.closest('.palette')");
        browser.chromium.call("Input.insertText", "text", "many-54");
        browser.sees(".hits", "many-54").press("Enter").sees("h1", "many-54");

        assertThat(admin.get("/sessions?q=many&state=busy")
                        .expect(200)
                        .get("total")
                        .asInt())
                .isZero();
        assertThat(admin.get("/tasks?status=lost").refused(400, "bad_request")).contains("needs_input");
    }

    @Test
    void everyPageLoadsAndFitsAPhone() {
        var session = admin.session();
        session.run(Step.say("done"));
        var pages = new ArrayList<>(List.of("sessions/" + session.id(), "templates/brief", "namespaces/default"));
        pages.add("agents/"
                + admin.agent("Flo", "title", "A long title ".repeat(9)).id());
        pages.add("projects/" + session.get("").get("workspace_id").asString());
        browser.await(
                        "return (await import('./pages.js')).PAGES.map((page) => page.path).filter((path) => !path.endsWith(':id'))")
                .forEach(path -> pages.add(path.asString()));
        browser.resize(375, 700);

        for (String page : pages) {
            browser.await("""
                    const visited = new Promise((done) => addEventListener('hashchange', done));
                    location.hash = '#/' + $0 + '?phone';
                    return !!(await visited)""", page);
            browser.sees("main h1", "").seesNo(".skeleton");
            assertThat(browser.texts("[role=alert]")).as(page).isEmpty();
            assertThat(browser.await("const [main] = all('main'); return main.scrollWidth - main.clientWidth")
                            .asInt())
                    .as(page)
                    .isZero();
        }
        browser.open("/#/api").sees("summary", "/sessions");
        browser.await("document.querySelectorAll('summary').forEach((it) => it.click()); return true");
        browser.sees(".operation", "auto_approve").resize(1280, 900);
    }

    @Test
    void tablesAndDiffsAreReadBackAsTheyWereWritten() {
        var wrong = browser.await("""
            const {parseCsv} = await import('./lib/csv.js');
            const {parsePatch, replacement} = await import('./lib/patches.js');
            let seed = 7;
            const below = (bound) => (seed = seed * 48271 % 2147483647) % bound;
            const some = (make) => Array.from({length: 1 + below(4)}, make);
            const text = (...bits) => some(() => bits[below(bits.length)]).join('');
            const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
            const without = (kind, lines) => lines.filter((line) => line.kind !== kind).map((line) => line.text);
            const wrong = [];
            for (let round = 0; round < 500; round++) {
              const rows = some(() => some(() => text('a', ',', '"', '\\n', '\\r\\n', '')));
              const quoted = (cell) => /^a+$/.test(cell) ? cell : `"${cell.replaceAll('"', '""')}"`;
              const csv = rows.map((row) => row.map(quoted).join(',')).join('\\r\\n') + (below(2) ? '\\n' : '');
              if (!same(parseCsv(csv, ',', 9), rows)) wrong.push(csv);

              const [before, after] = [0, 1].map(() => some(() => text('a', '-- ', '++ ', '@@')));
              const signs = {same: ' ', added: '+', removed: '-'};
              const body = replacement(before.join('\\n'), after.join('\\n')).map((it) => signs[it.kind] + it.text);
              const patch = ['--- a/f', '+++ b/f', `@@ -1,${before.length} +1,${after.length} @@`, ...body, ''].join('\\n');
              const read = parsePatch(patch + patch).map(({path, lines: [, ...lines]}) =>
                  [path, without('added', lines), without('removed', lines)]);
              if (!same(read, [0, 1].map(() => ['f', before, after]))) wrong.push(patch);
            }
            return wrong""");

        assertThat(wrong).isEmpty();
    }

    @Test
    void onlyTheConsolesOwnFilesAreServed() {
        var page = fetch("/console/", "");

        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .startsWith("default-src 'none'")
                .doesNotContain("unsafe");
        assertThat(fetch("/console/", page.headers().firstValue("ETag").orElseThrow())
                        .statusCode())
                .isEqualTo(304);
        for (String path : List.of("nothing.js", "lib", "%2e%2e/http/garage.yaml", "../http/Call.class")) {
            assertThat(fetch("/console/" + path, "").statusCode()).as(path).isEqualTo(404);
        }
    }

    /** The browser logs each refusal as an error, and a page may ask once more for what has just been deleted. */
    static void wasRefused(int times) {
        browser.errors.removeIf(error -> error.contains("404 (Not Found)") && error.contains("/api/v1/"));
        IntStream.range(0, times).forEach(_ -> assertThat(browser.errors.poll()).contains("400 (Bad Request)"));
    }

    static void signIn() {
        browser.open("")
                .type("username", "maria")
                .type("password", "a password")
                .click("Sign in")
                .sees(".who", "maria");
    }

    static HttpResponse<String> fetch(String path, String tag) {
        var request = HttpRequest.newBuilder(URI.create(server.url() + path)).header("If-None-Match", tag);
        return Wait.on(() -> Api.CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString()));
    }
}
