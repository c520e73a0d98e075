package garage.server.cli;

import garage.core.GarageException;
import garage.core.usage.Budget;
import garage.server.cli.verbs.Input;
import garage.server.client.Client;
import garage.server.client.Delegation;
import garage.server.client.EmbeddedServer;
import garage.server.client.Report;
import garage.server.client.Scratch;
import garage.server.client.Terminal;
import garage.server.client.WorkingTree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        description = "Turn a prompt into a tested patch for the git repository in the current folder.",
        footer = "%nIt uses the server in GLORP_ENDPOINT (with GLORP_API_KEY and GLORP_NAMESPACE), or an embedded one.",
        sortOptions = false,
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:success",
            "1:no verdict: bad input, or a fault of git or the server",
            "2:tests_failed",
            "3:success_untested",
            "4:no_changes",
            "5:blocked",
            "6:worker_error",
            "7:timeout",
            "8:stalled",
            "9:cancelled",
            "10:integrity_violation",
            "11:success, but the patch could not be applied",
            "12:tests_modified",
            "13:environment_error",
            "130, 143:stopped by SIGINT, SIGTERM"
        })
final class RunCommand extends ClientCommand {
    @Parameters(paramLabel = "PROMPT", description = "What to do. Give - to read it from stdin.")
    String prompt = "";

    @Option(
            names = "--test",
            paramLabel = "CMD",
            description = "Decides the verdict. Runs offline, at the repository's root (default: detected).")
    @Nullable
    String test;

    @Option(names = "--apply", description = "On success, apply the patch to the working tree.")
    boolean apply;

    @Option(names = "--patch", paramLabel = "FILE", description = "Save the patch here, whatever the verdict.")
    @Nullable
    Path patchFile;

    @Option(names = "--json", description = "Print the result as one line of JSON.")
    boolean json;

    @Option(
            names = "--setup",
            paramLabel = "CMD",
            description = "Installs the dependencies of each tree that is tested, or none (default: detected).")
    @Nullable
    String setupCommand;

    @Option(names = "--allow-installs", description = "Let the worker reach the hosts that the set-up reached.")
    boolean allowInstalls;

    @Option(names = "--allow-test-changes", description = "Accept a patch that changes or removes existing tests.")
    boolean allowTestChanges;

    @Option(
            names = "--known-failures",
            paramLabel = "NAMES",
            description = "Tests to disregard. Separate them by commas, or repeat the option.")
    List<String> knownFailures = new ArrayList<>();

    @Option(names = "--no-baseline", description = "Do not run the tests before the worker.")
    boolean skipBaseline;

    @Option(
            names = "--test-timeout-minutes",
            paramLabel = "N",
            description = "The limit for each run of the tests (default: 30).")
    @Nullable
    Double testTimeoutMinutes;

    @Option(names = "--logs", paramLabel = "DIR", description = "Save the set-up and test logs in this directory.")
    @Nullable
    Path logDirectory;

    @Option(names = "--template", paramLabel = "NAME", description = "A template that prepares the workspace.")
    @Nullable
    String template;

    @Option(
            names = "--profile",
            paramLabel = "ID",
            description = "A model profile of the server's. Repeat it to give the attempts different ones.")
    List<String> profiles = new ArrayList<>();

    @Option(names = "--attempts", paramLabel = "N", description = "Run 1 to 8 workers, and take the best.")
    @Nullable
    Integer attempts;

    @Option(names = "--fix-rounds", paramLabel = "N", description = "Send failing tests back up to 3 times.")
    @Nullable
    Integer fixRounds;

    @Option(names = "--timeout-minutes", paramLabel = "N", description = "The worker's time limit.")
    @Nullable
    Double timeoutMinutes;

    @Option(names = "--stall-minutes", paramLabel = "N", description = "How long the worker may do nothing.")
    @Nullable
    Double stallMinutes;

    @Option(names = "--max-cost", paramLabel = "USD", description = "Stop once this much is spent.")
    @Nullable
    Double maxCost;

    @Override
    int run(Terminal terminal) throws IOException, InterruptedException {
        if (prompt.equals("-")) {
            prompt = Input.stdin();
        }
        var remote = remote();
        check(remote.isPresent());
        try (var scratch = Scratch.create()) {
            var checkout = new WorkingTree(Path.of("").toAbsolutePath(), scratch.path(), data.root());
            if (!checkout.subfolder().isEmpty()) {
                terminal.note("Working on all of " + checkout.root() + "; commands run there");
            }
            checkout.describeOmissions().forEach(terminal::note);
            if (remote.isPresent()) {
                return delegate(remote.get(), checkout, scratch, terminal, false);
            }
            try (var server = new EmbeddedServer(
                    setupWithModel(),
                    scratch.path().resolve("data"),
                    new EmbeddedServer.Project(checkout.root(), true))) {
                if (maxCost != null) {
                    server.awaitPrices();
                }
                return delegate(server.client(), checkout, scratch, terminal, true);
            }
        }
    }

    /** Refuses now what would otherwise be found only after the work. */
    private void check(boolean remote) {
        if (prompt.isBlank()) {
            throw GarageException.invalid("The prompt is empty");
        }
        if (maxCost != null && !(maxCost > 0 && Double.isFinite(maxCost))) {
            throw GarageException.invalid("--max-cost must be a number above 0");
        }
        if (!remote && !profiles.isEmpty()) {
            throw GarageException.invalid(
                    "Profiles are stored in a server. Set GLORP_ENDPOINT, or give --provider and --model");
        }
        if (logDirectory != null
                && Files.exists(logDirectory)
                && !(Files.isDirectory(logDirectory) && Files.isWritable(logDirectory))) {
            throw GarageException.invalid("--logs: cannot write in " + logDirectory);
        }
        if (patchFile != null) {
            Path folder = patchFile.toAbsolutePath().resolveSibling(".");
            if (Files.isDirectory(patchFile) || !Files.isWritable(Files.exists(patchFile) ? patchFile : folder)) {
                throw GarageException.invalid("--patch: cannot write " + patchFile);
            }
        }
    }

    private int delegate(Client client, WorkingTree checkout, Scratch scratch, Terminal terminal, boolean embedded)
            throws IOException, InterruptedException {
        var delegation = new Delegation(client, terminal);
        var report = delegation.run(checkout, request(checkout));
        Path patch = scratch.path().resolve("patch");
        delegation.savePatch(report, patch);
        int code = report.exitCode();
        boolean applied = false;
        if (apply && code == 0) {
            try {
                checkout.apply(patch);
                applied = true;
            } catch (GarageException e) {
                terminal.note("The patch was not applied. " + e.getMessage());
                code = Report.NOT_APPLIED;
            }
        }
        // An embedded server takes its copy with it, and the work has been paid for.
        boolean needed = code == Report.NOT_APPLIED || (embedded && !applied && report.hasPatch());
        Path kept = patchFile != null
                ? patchFile.toAbsolutePath()
                : needed ? Files.createTempFile(Scratch.temporaryFolder(), "garage-", ".patch") : null;
        if (kept != null) {
            try (var out = Files.newOutputStream(kept)) {
                Files.copy(patch, out);
            }
        }
        Path logs = logDirectory != null
                ? Files.createDirectories(logDirectory).toAbsolutePath()
                : embedded && report.needsLogs()
                        ? Files.createTempDirectory(Scratch.temporaryFolder(), "garage-logs-")
                        : null;
        if (logs != null) {
            delegation.saveLogs(report, logs);
        }
        if (json) {
            terminal.json(report.json()
                    .put("applied", applied)
                    .put("patch_file", kept == null ? null : kept.toString())
                    .put("log_directory", logs == null ? null : logs.toString())
                    .put("exit_code", code));
        } else {
            terminal.result(report.describe());
            if (report.hasPatch()) {
                terminal.result("Patch:   " + (applied ? "applied" : "not applied")
                        + (kept != null
                                ? "; saved as " + kept
                                : applied
                                        ? ""
                                        : "; the server has it at /tasks/"
                                                + report.task().id() + "/patch"));
            }
            if (logs != null) {
                terminal.result("Logs:    " + logs);
            }
        }
        return code;
    }

    private Delegation.Order request(WorkingTree checkout) {
        var params = new HashMap<String, Object>();
        params.compute("test_command", (_, _) -> test);
        params.compute("setup_command", (_, _) -> setupCommand);
        params.compute("template", (_, _) -> template);
        params.compute("auto_fix_rounds", (_, _) -> fixRounds);
        params.compute("timeout_minutes", (_, _) -> timeoutMinutes);
        params.compute("stall_minutes", (_, _) -> stallMinutes);
        params.compute("test_timeout_minutes", (_, _) -> testTimeoutMinutes);
        params.compute("known_failures", (_, _) -> knownFailures.isEmpty() ? null : knownFailures);
        params.compute("allow_installs", (_, _) -> allowInstalls ? true : null);
        params.compute("allow_test_changes", (_, _) -> allowTestChanges ? true : null);
        params.compute("baseline", (_, _) -> skipBaseline ? false : null);
        if (profiles.size() == 1) {
            params.put("profile", profiles.getFirst());
        } else if (!profiles.isEmpty()) {
            params.put("profiles", profiles);
        }
        return new Delegation.Order(
                checkout.subfolder().isEmpty()
                        ? prompt
                        : prompt + "\n\n(This was asked from the repository's folder " + checkout.subfolder() + ")",
                params,
                Objects.requireNonNullElse(attempts, Math.max(1, profiles.size())),
                maxCost == null ? null : new Budget(null, maxCost, null, null));
    }
}
