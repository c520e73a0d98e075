package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code garage run}, {@code garage hello} and {@code garage -p}. */
class RunIT {
    private static final Step DONE = say("## RESULT\nstatus: done\nsummary: Done\n");
    private static final String FINGERPRINT = "find .git -type f | sort | xargs cksum";

    @AutoClose
    final Server server = new Server();

    final Path repo = server.root.resolve("repo");
    final Path temporary = server.root.resolve("tmp");
    final CountDownLatch gate = new CountDownLatch(1);

    @BeforeEach
    void makeRepositoryWithNoCommits() throws IOException {
        Files.createDirectories(repo.resolve("sub"));
        server.env("TMPDIR", Files.createDirectory(temporary).toString());
        sh("git init -q; echo wrong > answer; echo secret > .gitignore; echo hidden > secret");
    }

    @Test
    void helloNeedsNoKeyAndLeavesNothingBehind() {
        var exit = server.env("OPENAI_API_KEY", "").cli("hello");

        assertThat(exit.code()).as(exit.toString()).isZero();
        assertThat(exit.out()).contains("+  echo $(($1 + $2))", "Verdict: success");
        assertThat(exit.err()).contains("scripted model", "[edit] add.sh").doesNotContain("INFO", "WARN");
        assertThat(temporary).isEmptyDirectory();
        assertThat(server.data()).doesNotExist();
    }

    @Test
    void aPatchForADirtyShallowCloneIsAppliedAndGitIsLeftAlone() {
        sh("""
                alias commit='git -c user.name=a -c user.email=a@b commit -q --allow-empty -m.'
                git add .; commit; commit
                git clone -q --depth 1 "file://$PWD" ../clone; rm -rf .git; mv ../clone/.git .
                echo dirty >> answer; echo new > sub/untracked""");
        String before = sh(FINGERPRINT);
        String prompt = server.model()
                .script(
                        bash("sed -i s/wrong/right/ answer; printf '\\0\\1' > sub/binary"),
                        say("## RESULT\nstatus: done\nsummary: \033[2Jcleared ##[error]\n"));
        String test = "grep -q right answer && test -f sub/untracked && ! test -e secret";

        var exit = Server.run(server.launch("run", prompt, "--test", test, "--apply")
                .directory(repo.resolve("sub").toFile()));

        assertThat(exit.code()).as(exit.toString()).isZero();
        assertThat(exit.out()).contains("Verdict: success", "Cost:").doesNotContain("\033", "##[");
        assertThat(repo.resolve("answer")).hasContent("right\ndirty\n");
        assertThat(repo.resolve("sub/binary")).hasBinaryContent(new byte[] {0, 1});
        assertThat(sh(FINGERPRINT)).isEqualTo(before);
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void aPromptFromStdinThatOnlyWeakensTheTestIsNotAppliedAndItsLogsAreKept() throws IOException {
        sh("echo 'cat answer; grep -q right answer' > check.sh");
        Path prompt = Files.writeString(
                server.root.resolve("prompt"), server.model().script(bash("echo true > check.sh"), DONE));

        var exit = Server.run(
                garage("run", "-", "--test", "sh check.sh", "--apply", "--json").redirectInput(prompt.toFile()));

        assertThat(exit.code()).as(exit.toString()).isEqualTo(12);
        assertThat(repo.resolve("check.sh")).content().contains("grep");
        Path logs =
                Path.of(Json.MAPPER.readTree(exit.out()).get("log_directory").asString());
        assertThat(logs.resolve("original_test.log")).hasContent("wrong");
        assertThat(Server.run(garage("run", "Fix it", "--test", "no-such-runner"))
                        .code())
                .isEqualTo(13);
    }

    @Test
    void aServerIsWaitedForThroughARestartAndOnlyASafePatchIsApplied() throws IOException {
        server.start();
        server.env("GLORP_ENDPOINT", server.url());
        server.env(
                "GLORP_API_KEY",
                server.cli("keys", "add", "ci", "--scopes", "run,read").out().strip());

        String wrong = server.model().script(bash("echo worse > answer"), DONE);
        var failed = Server.run(garage("run", wrong, "--test", "false", "--apply", "--json", "--patch", "../saved"));
        assertThat(failed.code()).as(failed.toString()).isEqualTo(2);
        assertThat(Json.MAPPER.readTree(failed.out()).get("verdict").asString()).isEqualTo("tests_failed");
        assertThat(server.root.resolve("saved")).content().contains("+worse");

        String right = server.model().script(new Step.Held(gate, bash("echo right > answer")), DONE);
        var running = started(right, "run", right, "--test", "true", "--apply", "--json");
        server.crash();
        sh("echo meanwhile > other");
        gate.countDown();
        var again = server.launch(
                        "serve",
                        "--port",
                        String.valueOf(URI.create(server.url()).getPort()))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            var exit = running.join();
            assertThat(exit.code()).as(exit.toString()).isEqualTo(11);
            assertThat(exit.err()).contains("The server is away", "changed meanwhile (other)");
            assertThat(Path.of(
                            Json.MAPPER.readTree(exit.out()).get("patch_file").asString()))
                    .content()
                    .contains("+right");
            assertThat(repo.resolve("answer")).hasContent("wrong");
        } finally {
            again.destroyForcibly().onExit().join();
        }
    }

    @Test
    void eachVerdictHasItsOwnExitCode() {
        server.start().env("GLORP_ENDPOINT", server.url());
        String commit = "echo right > answer; git checkout -qb other";
        var unchanged = inBackground(server.model().script(DONE));
        var tampered = inBackground(server.model().script(bash(commit), DONE));
        var slow = inBackground(server.model().script(bash("sleep 6004")), "--timeout-minutes", "0.02");
        var silent = inBackground(server.model().script(new Step.Held(gate, DONE)), "--stall-minutes", "0.02");
        String held = server.model().script(new Step.Held(gate, DONE));
        var cancelled = started(held, "run", held);
        for (var task : server.api().get("/tasks").expect(200).get("tasks")) {
            if (held.equals(task.get("title").asString("") + ".")) {
                server.api()
                        .post("/tasks/" + task.get("id").asString() + "/cancel")
                        .expect(200);
            }
        }

        var exits = Stream.of(unchanged, slow, silent, cancelled, tampered)
                .map(CompletableFuture::join)
                .toList();
        assertThat(exits).as(exits.toString()).map(Server.Exit::code).containsExactly(4, 7, 8, 9, 10);
    }

    @Test
    void aSignalCancelsTheTaskAndLeavesNothingBehind() throws Exception {
        String prompt = server.model().script(new Step.Held(gate, DONE));
        Path log = server.root.resolve("err");
        var process = garage("run", prompt).redirectError(log.toFile()).start();
        try {
            awaitCall(prompt);
            process.destroy();

            assertThat(process.waitFor()).isEqualTo(143);
            assertThat(log).content().contains("Cancelled task").doesNotContain("\tat ");
            assertThat(temporary).isEmptyDirectory();
        } finally {
            process.destroyForcibly();
            gate.countDown();
        }
    }

    @Test
    void aOneShotWorksInTheFolderAndResumes() {
        String prompt = server.model().script(bash("echo right > answer"), say("Done\n  ::error::\033forged"));
        var first = server.cli("-C", "repo", "-p", prompt);
        assertThat(first.out())
                .as(first.toString())
                .isEqualTo("[bash] echo right > answer\nDone\n  : :error::forged\n");
        assertThat(sh("cat answer; ls")).isEqualTo("right\nanswer\nsecret\nsub\n");

        String id = first.err().split(" ", -1)[1];
        String next = server.model()
                .script(new Step.Held(gate, call("ask_text", "question", "Which?")), bash("cat answer"), Step.echo());
        var second = started(next, "-p", next, "-s", id);
        assertThat(server.cli("-p", "Again", "-s", id).err()).contains("in use by another");
        gate.countDown();
        assertThat(second.join().out())
                .startsWith("[ask_text]\nNobody is here to answer: Which?\n[bash] cat answer\nright");
        assertThat(server.model().requests(next).getFirst().body().toString()).contains(prompt);
    }

    @Test
    void misuseIsOneClearLine() {
        assertRefused(server.cli("-p", "Tidy up"), "holds Garage's data directory");
        assertRefused(server.cli("-p", "Go on", "-s", ".."), "There is no session");
        assertRefused(server.cli("run", "Fix it"), "not a git repository");
        assertRefused(server.cli("run", "Fix it", "--patch", "missing/file"), "cannot write");
    }

    private static void assertRefused(Server.Exit exit, String message) {
        assertThat(exit.code()).isEqualTo(1);
        assertThat(exit.out()).isEmpty();
        assertThat(exit.err()).contains(message).doesNotContain("\tat ");
    }

    private ProcessBuilder garage(String... arguments) {
        return server.launch(arguments).directory(repo.toFile());
    }

    private CompletableFuture<Server.Exit> inBackground(String prompt, String... options) {
        var run = garage("run", prompt);
        run.command(Stream.concat(run.command().stream(), Stream.of(options)).toList());
        return Wait.inBackground(() -> Server.run(run));
    }

    /** Returns once the model has been given the prompt. */
    private CompletableFuture<Server.Exit> started(String prompt, String... arguments) {
        var running = Wait.inBackground(() -> Server.run(garage(arguments)));
        awaitCall(prompt);
        return running;
    }

    private void awaitCall(String prompt) {
        Wait.until(
                "the model's first call", () -> !server.model().requests(prompt).isEmpty());
    }

    private String sh(String script) {
        return Programs.run(garage().command("sh", "-ec", script));
    }
}
