package garage.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.server.client.CannedModel;
import garage.server.client.Client;
import garage.server.client.Delegation;
import garage.server.client.EmbeddedServer;
import garage.server.client.Scratch;
import garage.server.client.Terminal;
import garage.server.client.Toy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;

@Command(name = "hello", description = "Fix a failing test in a toy repository, end to end. Needs no key.")
final class HelloCommand extends ClientCommand {
    private static final int MINUTES = 5;
    private static final int MAX_SHOWN_BYTES = 16_384;

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        var remote = remote();
        try (var scratch = Scratch.create()) {
            if (remote.isPresent()) {
                terminal.note("Using the server at " + remote.get().address() + ", and its model.");
                return fix(remote.get(), scratch.path(), terminal);
            }
            if (provider != null || model != null || setup().hasModel()) {
                terminal.note("Using an embedded server, and your configured model.");
                return fix(setupWithModel(), scratch.path(), terminal);
            }
            terminal.note("No provider key is set, so a built-in scripted model plays the worker."
                    + " The sandbox, the tests and the verdict are real.");
            try (var canned = new CannedModel(Toy.FIX)) {
                return fix(canned.setup(data.root(), System.getenv()), scratch.path(), terminal);
            }
        }
    }

    private static int fix(EmbeddedServer.Setup setup, Path scratch, Terminal terminal)
            throws IOException, InterruptedException {
        try (var server = new EmbeddedServer(setup, scratch.resolve("data"))) {
            return fix(server.client(), scratch, terminal);
        }
    }

    private static int fix(Client client, Path scratch, Terminal terminal) throws IOException, InterruptedException {
        terminal.note("Prompt: " + Toy.FIX.prompt());
        var delegation = new Delegation(client, terminal);
        var report = delegation.run(Toy.create(scratch), Toy.request(MINUTES));
        Path patch = scratch.resolve("patch");
        delegation.savePatch(report, patch);
        try (var in = Files.newInputStream(patch)) {
            terminal.result(new String(in.readNBytes(MAX_SHOWN_BYTES), UTF_8));
        }
        terminal.result(report.describe());
        if (report.exitCode() == 0) {
            terminal.note(
                    "\nNext, in a repository of your own: garage run \"<what to do>\" --test \"<command>\" --apply");
        }
        return report.exitCode();
    }
}
