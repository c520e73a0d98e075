package garage.server.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.model.Provider;
import garage.server.client.CannedModel;
import garage.server.client.CannedModel.Call;
import garage.server.client.CannedModel.Script;
import garage.server.client.Client;
import garage.server.client.EmbeddedServer;
import garage.server.client.Scratch;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The verbs for crews and projects, against a real server. They run in this process, since a JVM for each would take minutes. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CrewVerbsTest {
    private static final Pattern WORD = Pattern.compile("'([^']*)'|(\\S+)");

    private record Ran(int code, String out, String err) {}

    private final Scratch scratch;
    private final CannedModel model;
    private final EmbeddedServer server;
    private final Client api;
    private final Map<String, String> environment;

    CrewVerbsTest() throws IOException, InterruptedException {
        scratch = Scratch.create();
        model = new CannedModel(
                new Script("Hesitate", List.of(new Call("ask_text", Map.of("question", "Which one?"))), "Settled"),
                new Script(
                        "Log in",
                        List.of(new Call(
                                "request_secret", Map.of("label", "Token", "connector", "shop", "field", "token"))),
                        "In"),
                new Script("", List.of(), "Use NATS"));
        Path home = scratch.path().resolve("home");
        String url = requireNonNull(model.setup(home, Map.of()).environment().get("OPENAI_BASE_URL"));
        var everyProvider =
                Provider.KNOWN.stream().collect(Collectors.toMap(provider -> provider.variable("BASE_URL"), _ -> url));
        server = new EmbeddedServer(
                model.setup(home, everyProvider), scratch.path().resolve("data"));
        server.client().post("/namespaces", Map.of("name", "crew"));
        String key = server.client()
                .post("/namespaces/ns_crew/keys", Map.of("name", "me"))
                .at("/data/key")
                .asString();
        api = server.client().withKey(key);
        environment = Map.of("GLORP_ENDPOINT", "http://" + api.address(), "GLORP_API_KEY", key);
    }

    @AfterAll
    void close() throws IOException {
        server.close();
        model.close();
        scratch.close();
    }

    @Test
    void anAgentIsMessagedTaughtClonedAndFound() {
        String id = ok("agents create Ada --title Watcher --mode auto");
        ok("agents update ada --purpose Releases");
        assertThat(ok("agents")).containsPattern("Ada +" + id + " +no +no .* Watcher");
        assertThat(ok("agents show ADA")).contains("Releases", "auto");
        assertThat(ok("agents send ada 'Is the warehouse full?'")).isEqualTo("Use NATS");
        assertThat(ok("agents run ada Go --with-memory")).isEqualTo("Use NATS");
        assertThat(ok("search WAREHOUSE --agent ada --role user --since 2020-01-01"))
                .contains(id, "Is the warehouse full?");
        assertThat(ok("search warehouse --until 2020-01-01T00:00:00Z")).isEmpty();
        refused(1, "--since must be a day", "search warehouse --since 01/02/2020");

        String fact = ok("agents remember ada 'Never on Fridays' --tier profile");
        ok("agents remember user 'Lives in Lisbon'");
        ok("agents clone ada Eve --with-memory");
        ok("agents forget ada " + fact);
        assertThat(ok("agents memory ada")).isEmpty();
        assertThat(ok("agents memory eve --find fridays")).contains("profile", "Never on Fridays");
        assertThat(ok("agents memory user")).contains("Lisbon").doesNotContain("Fridays");
        assertThat(ok("digest")).containsPattern("Eve +idle +1 ").doesNotContain("Fridays", "warehouse");
        assertThat(run("agents broadcast Hello ada eve").err()).contains("2 of 2");
        ok("agents abort eve");
        ok("agents delete eve");
        refused(22, "", "agents show eve");
    }

    @Test
    void aSecretIsTakenOnlyFromStdin() {
        String id = ok("agents create Gus");
        var asked = run("agents send gus 'Log in'");
        assertThat(asked.code()).isEqualTo(5);
        assertThat(asked.err()).contains("? Token", "sessions answer " + id + " -");

        refused(1, "other users can read a command line", "sessions answer " + id + " tok-4411");
        assertThat(ok("agents secrets gus")).isEmpty();
    }

    @Test
    void aRoomPrintsWhatItsMembersSayToEachMessage() {
        ok("agents create Ann");
        ok("agents create Bob");
        String room = ok("rooms create Design ann bob --rounds 1");

        assertThat(ok("rooms send " + room + " First")).isEqualTo("Ann: Use NATS\nBob: Use NATS");
        ok("rooms update " + room + " --member bob");
        assertThat(ok("rooms send " + room + " Second")).isEqualTo("Bob: Use NATS");
        assertThat(ok("rooms show " + room)).containsSubsequence("Design", "user: First", "Ann: ", "user: Second");
        assertThat(ok("agents discuss Third bob ann --rounds 1")).isEqualTo("Bob: Use NATS\nAnn: Use NATS");
        assertThat(ok("rooms")).contains(room);
        ok("rooms delete " + room);
    }

    @Test
    void anAutomationsOptionsSpellItsTrigger() {
        ok("agents create Cal");
        String id = ok(
                "automations create cal Weekly Look --cron '0 9 * * MON' --timezone Europe/Lisbon --on github --where event=issues");

        assertThat(api.call("GET /automations/" + id).at("/trigger/listeners")).isEqualTo(Json.MAPPER.readTree("""
                [{"type": "cron", "schedule": "0 9 * * MON", "timezone": "Europe/Lisbon"}, {"type": "github", "event": "issues"}]"""));
        ok("automations update " + id + " --at 2999-01-31T12:00:00Z");
        ok("automations run " + id);
        ok("automations disable " + id);
        assertThat(ok("automations --agent cal")).containsPattern(id + " +no +once ");
        ok("automations enable " + id);
        assertThat(ok("automations show " + id)).containsPattern("(?s)On: +yes.*manual +sent");
        ok("automations delete " + id);
        refused(1, "Give --cron, --at or --on", "automations create cal Never Look");
        refused(1, "--where goes with --on", "automations create cal Never Look --cron '* * * * *' --where a=b");

        assertThat(ok("automations connect github")).contains("/listeners/ns_crew.github/events", "Secret:");
        assertThat(ok("automations listeners")).containsPattern("github +yes");
        ok("automations disconnect github");
    }

    @Test
    void aJobsExitCodeIsItsStatusAndItsTextCanBeLeftOut() throws IOException {
        ok("agents create Jo");

        assertThat(ok("job submit --wait " + job("one", "Choose", ""))).containsPattern("Recommends: +Use NATS");
        assertThat(ok("job submit " + job("one", "Choose", ""))).isEqualTo("one");
        refused(23, "another `goal`", "job submit " + job("one", "Other", ""));
        assertThat(run("job submit -w " + job("two", "Hesitate", "")).code()).isEqualTo(5);
        assertThat(run("job submit -w " + job("late", "Choose", ", \"deadline\": \"2020-01-01T00:00:00Z\""))
                        .code())
                .isEqualTo(6);
        assertThat(ok("job show one --json")).contains("NATS");
        assertThat(ok("job show one --no-reply --json") + ok("job --no-reply --json"))
                .contains("\"done\"")
                .doesNotContain("NATS");
        assertThat(ok("job list --before late --limit 1"))
                .containsPattern("two +awaiting-user")
                .hasLineCount(2);
        ok("job delete two");
    }

    @Test
    void aSeatIsFilledGovernedAndAnswered() throws IOException, InterruptedException {
        String project = ok("workspaces create shop");
        refused(22, "Nobody is there", "seat attach " + project);
        String seat = ok("seat fill " + project);
        assertThat(run("seat fill " + project + " --powers assign").err()).contains("unchanged");
        ok("seat update " + project + " --powers nudge");
        api.post("/workspaces/" + project + "/seat/say", Map.of("text", "All is quiet"));
        assertThat(ok("seat show " + project)).contains(seat, "nudge", "All is quiet");

        ok("seat doctrine " + project + " --set " + file("\uFEFFBe frugal, José."));
        assertThat(ok("seat doctrine " + project)).isEqualTo("Be frugal, José.");
        refused(
                1,
                "not UTF-8",
                "seat brief " + project + " --set "
                        + Files.writeString(scratch.path().resolve("old"), "José", ISO_8859_1));

        String need = api.post("/workspaces/" + project + "/seat/needs", Map.of("text", "Drop the old API?"))
                .path("id")
                .asString();
        assertThat(ok("seat needs " + project)).contains(need, "Drop the old API?");
        ok("seat answer " + project + " " + need + " Keep");
        assertThat(ok("seat needs " + project)).isEmpty();
        assertThat(ok("seat needs --all " + project)).contains("Keep");
        assertThat(ok("seat recall " + project + " 'old API'")).contains("Keep");
        assertThat(ok("audit --actor garage")).contains("gh release").doesNotContain("POST");

        ok("seat stand-down " + project);
        String session = ok("sessions create --workspace-id " + project);
        ok("workers own " + project + " " + session);
        assertThat(ok("seat adopt " + project + " " + session)).isEqualTo(session);
    }

    @Test
    void anItemIsGivenToAWorkerAndFinishedOnlyByItsProof() {
        String project = ok("workspaces create mill");
        String item = ok("queue add " + project + " Grind --test 'echo coarse; false' --weight 3");
        String task = ok("workers start " + project + " miller builder Grind --item " + item);
        run("tasks wait " + task);

        assertThat(ok("workers list " + project)).containsPattern("miller +builder +idle");
        assertThat(ok("workers show " + project + " miller")).contains(task, "no_changes");
        assertThat(ok("seat reports " + project)).contains("miller", "no_changes");
        assertThat(ok("queue list " + project)).containsPattern(item + " +claimed +3 +1 +miller");
        var failed = run("queue finish " + project + " " + item);
        assertThat(failed.code()).as(failed.toString()).isEqualTo(6);
        assertThat(failed.out()).contains("coarse");
        ok("queue reset " + project + " " + item);
        ok("queue claim " + project + " " + item);
        ok("queue delete " + project + " " + item);
        ok("workers send " + project + " miller Again");
        ok("workers stop " + project + " miller");
    }

    @Test
    void policyAndRulesAreAProjectsOnlyWhenItIsNamed() throws IOException {
        String project = ok("workspaces create farm");
        String here = " --project " + project;
        String usual = ok("policy show");

        ok("policy set " + file(usual.replace("\"maxWorkers\" : 3", "\"maxWorkers\" : 7")) + here);
        assertThat(ok("policy show --json" + here)).contains("\"maxWorkers\":7");
        ok("policy apply survey" + here);
        assertThat(ok("policy show")).isEqualTo(usual);
        ok("policy reset" + here);
        assertThat(ok("policy show" + here)).isEqualTo(usual);
        assertThat(ok("policy state") + ok("policy presets")).contains("verifier", "frugal");

        String rule = ok("rules set 'Edit(deploy/*)' never" + here);
        assertThat(ok("rules check deploy/a --tool Edit" + here)).isEqualTo("never");
        assertThat(ok("rules check deploy/a --tool Edit")).isEqualTo("unknown");
        assertThat(ok("rules" + here)).contains(rule);
        ok("rules delete " + rule + here);
        refused(1, "must not be empty", "rules set Bash allow --project ''");
        assertThat(ok("workspaces")).contains("farm");
        ok("workspaces delete --files " + project);
    }

    private Path job(String id, String goal, String more) throws IOException {
        return file("""
                {"schema_version": 1, "job_id": "%s", "idempotency_key": "%s", "seats": ["jo"], "goal": "%s", "done_when": "Said"%s}""".formatted(id, id, goal, more));
    }

    private Path file(String text) throws IOException {
        return Files.writeString(scratch.path().resolve("file"), text);
    }

    private String ok(String line) {
        var ran = run(line);
        assertThat(ran.code()).as("%s: %s", line, ran).isZero();
        return ran.out().strip();
    }

    private void refused(int code, String message, String line) {
        var ran = run(line);
        assertThat(ran.code()).as("%s: %s", line, ran).isEqualTo(code);
        assertThat(ran.out()).isEmpty();
        assertThat(ran.err()).contains(message);
    }

    private Ran run(String line) {
        var words = WORD.matcher(line)
                .results()
                .map(word -> requireNonNullElse(word.group(1), word.group()))
                .toList();
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        var realOut = System.out;
        var realErr = System.err;
        System.setOut(new PrintStream(out, true, UTF_8));
        System.setErr(new PrintStream(err, true, UTF_8));
        try {
            return new Ran(GarageCommand.execute(words, environment), out.toString(UTF_8), err.toString(UTF_8));
        } finally {
            System.setOut(realOut);
            System.setErr(realErr);
        }
    }
}
