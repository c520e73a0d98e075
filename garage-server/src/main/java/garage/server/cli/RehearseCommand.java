package garage.server.cli;

import garage.server.client.CannedModel;
import garage.server.client.CannedModel.Call;
import garage.server.client.CannedModel.Script;
import garage.server.client.Client;
import garage.server.client.Delegation;
import garage.server.client.EmbeddedServer;
import garage.server.client.Scratch;
import garage.server.client.Terminal;
import garage.server.client.Toy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/**
 * Puts a throwaway server through ordinary work, against a canned model on loopback. The launcher has the JVM record
 * this run as an ahead-of-time cache, so that real servers, and the verbs that call them, start with their classes loaded and profiled.
 */
@Command(name = "rehearse", hidden = true)
final class RehearseCommand implements Callable<Integer> {
    private static final int SESSIONS = 100;
    private static final int TASKS = 5;

    private static final Script NOTES = new Script(
            "Rehearse.",
            List.of(
                    new Call("write", Map.of("path", "notes/a.txt", "content", "one\n")),
                    new Call("edit", Map.of("path", "notes/a.txt", "old_string", "one", "new_string", "two")),
                    new Call("bash", Map.of("command", "wc -l notes/a.txt > count")),
                    new Call("grep", Map.of("pattern", "tw.", "glob", "*.txt")),
                    new Call("read", Map.of("path", "count"))),
            "word ".repeat(25));

    @Override
    public Integer call() throws IOException, InterruptedException {
        var terminal = Terminal.standard();
        try (var scratch = Scratch.create();
                var model = new CannedModel(NOTES, Toy.FIX);
                var server = new EmbeddedServer(
                        model.setup(scratch.path().resolve("home"), Map.of("GLORP_GARAGE_TITLES", "on")),
                        scratch.path().resolve("data"))) {
            var admin = server.client();
            admin.post("/namespaces", Map.of("name", "rehearsal"));
            String key = admin.post("/namespaces/ns_rehearsal/keys", Map.of("name", "rehearsal"))
                    .at("/data/key")
                    .asString();
            var tenant = admin.withKey(key);
            sessions(tenant);
            verbs(Map.of("GLORP_ENDPOINT", "http://" + admin.address(), "GLORP_API_KEY", key));
            try {
                tasks(tenant);
                cloneAndDelegate(admin, scratch.path(), terminal);
            } catch (IOException | RuntimeException e) { // There may be no git. The cache is worth having without.
                terminal.note("Left unrehearsed: " + e);
            }
        }
        return 0;
    }

    private static void sessions(Client client) throws InterruptedException {
        for (int round = 0; round < SESSIONS; round++) {
            String session = "/sessions/"
                    + client.post("/sessions", Map.of("permissionMode", "bypass"))
                            .get("id")
                            .asString();
            client.post(session + "/messages", Map.of("text", NOTES.prompt(), "wait", true));
            for (String route : List.of("/health", "/sessions", session, session + "/result", session + "/history")) {
                client.get(route);
            }
            client.delete(session + "?workspace=true");
        }
    }

    private static void verbs(Map<String, String> environment) {
        String lines = """
                --help
                sessions create --id verbs --mode bypass
                sessions send verbs Rehearse.
                sessions list
                sessions list --json
                sessions show verbs
                sessions files verbs
                tasks submit blank Rehearse. --wait
                tasks list
                tasks wait --help
                templates catalog
                usage
                audit --limit 5""";
        lines.lines().forEach(line -> GarageCommand.execute(List.of(line.split(" ", -1)), environment));
    }

    private static void tasks(Client client) throws InterruptedException {
        for (int round = 0; round < TASKS; round++) {
            String task = "/tasks/"
                    + client.post("/tasks", Map.of("type", "blank", "input", Map.of("prompt", NOTES.prompt())))
                            .get("id")
                            .asString();
            client.get(task + "?wait_ms=10000");
            client.get("/tasks");
            client.delete(task);
        }
    }

    private static void cloneAndDelegate(Client admin, Path scratch, Terminal terminal)
            throws IOException, InterruptedException {
        var toy = Toy.create(scratch);
        admin.post(
                "/sessions",
                Map.of(
                        "template",
                        "git-repo",
                        "params",
                        Map.of("REPO", toy.root().toString())));
        var delegation = new Delegation(admin, terminal);
        var report = delegation.run(toy, Toy.request(1));
        delegation.savePatch(report, scratch.resolve("patch"));
        terminal.note(report.describe());
    }
}
