package garage.server.cli;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.files.Folder;
import garage.server.client.Client;
import garage.server.client.EmbeddedServer;
import garage.server.client.Scratch;
import garage.server.client.Terminal;
import garage.server.client.Watcher;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** Each session has a data directory of its own within the user's, so that any number can run beside a real server. */
@Command(name = "garage", description = "Run one sandboxed turn in a folder.", sortOptions = false)
final class PromptCommand extends ClientCommand {
    @Option(names = "-p", paramLabel = "PROMPT", required = true, description = "What to do.")
    String prompt = "";

    @Option(names = "-C", paramLabel = "DIR", description = "The folder to work in (default: the current one).")
    @Nullable
    Path folder;

    @Option(names = "-s", paramLabel = "ID", description = "Resume this session, in its own folder.")
    @Nullable
    String resumed;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private boolean worthKeeping;

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        if (prompt.isBlank()) {
            throw GarageException.invalid("The prompt is empty");
        }
        var setup = setupWithModel();
        Path home = Folder.createPrivate(setup.home());
        Path sessions = home.resolve("prompts");
        if (resumed != null && !(resumed.matches("\\w[\\w-]*") && Files.isDirectory(sessions.resolve(resumed)))) {
            throw GarageException.invalid("There is no session " + resumed + " in " + sessions);
        }
        Path workspace = resumed != null && folder == null ? null : workspace(home);
        String id = requireNonNullElse(resumed, Ids.fresh("p_"));
        Path store = Folder.createPrivate(sessions.resolve(id));
        worthKeeping = resumed != null;
        try (var lock = FileChannel.open(store.resolve("prompt.lock"), CREATE, WRITE)) {
            if (lock.tryLock() == null) {
                throw GarageException.invalid("Session " + id + " is in use by another garage -p");
            }
            try (var server = new EmbeddedServer(
                    setup, store, workspace == null ? null : new EmbeddedServer.Project(workspace, false))) {
                open(server.client(), id, workspace);
                worthKeeping = true;
                terminal.note("Session " + id + " (resume it with -s)");
                return turn(server.client(), id, terminal);
            }
        } finally {
            if (!worthKeeping) {
                new Scratch(store).close();
            }
        }
    }

    private Path workspace(Path home) throws IOException {
        Path named = requireNonNullElse(folder, Path.of("")).toAbsolutePath();
        if (!Files.isDirectory(named)) {
            throw GarageException.invalid(named + " is not a folder");
        }
        Path real = named.toRealPath();
        if (home.startsWith(real) || real.startsWith(home)) {
            throw GarageException.invalid(real + (home.startsWith(real) ? " holds" : " lies in")
                    + " Garage's data directory " + home + ", whose keys and sessions the agent must not reach."
                    + " Work in another folder (-C), or give another --data-dir");
        }
        return real;
    }

    private void open(Client client, String id, @Nullable Path workspace) throws InterruptedException {
        if (resumed == null) {
            client.post(
                    "/sessions",
                    Map.of("sessionId", id, "workspace", String.valueOf(workspace), "permissionMode", "auto"));
            return;
        }
        client.post("/sessions/" + id + "/abort", Map.of()); // A turn that was killed would go on by itself.
        String own = client.get("/sessions/" + id).path("workspace").asString("");
        if (workspace != null && !workspace.toString().equals(own)) {
            throw GarageException.invalid("Session " + id + " works in " + own + "; leave out -C");
        }
    }

    private int turn(Client client, String id, Terminal terminal) throws InterruptedException {
        String session = "/sessions/" + id;
        JsonNode result;
        try (var watcher = new Watcher(client, id, terminal::result)) {
            watcher.skipHistory();
            watcher.start();
            client.post(session + "/messages", Map.of("text", prompt));
            do {
                watcher.declineQuestions();
                result = client.get(session + "/result?wait_ms=5000");
            } while (result.path("busy").asBoolean(false));
            watcher.finish();
        } catch (InterruptedException e) {
            client.post(session + "/abort", Map.of());
            throw e;
        }
        if (!result.path("outcome").asString("").equals("ok")) {
            throw GarageException.invalid(
                    "The turn failed. " + result.path("last_error").asString(""));
        }
        terminal.result(result.path("text").asString(""));
        return 0;
    }
}
