package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SandboxIT {
    @AutoClose
    static final Server server = new Server().file("garage.json", """
            {"sandbox": {"maxProcesses": 50, "maxMemoryMb": 200, "maxFileMb": 5, "maxIdle": 1000}}""").start();

    static final Api admin = server.admin();
    static final Api api = admin.tenant("acme");

    final Session session = api.session();

    @Test
    void aCommandSeesItsWorkspaceAndNothingElseOfTheServer() {
        var theirs = admin.tenant("globex").session();
        theirs.write("secret", "theirs");

        assertThat(session.sh("find " + server.root + " -type f; cat " + theirs.file("secret")))
                .doesNotContain("theirs", ".db");
        assertThat(session.sh("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline"))
                .contains("GLORP_SANDBOX=1")
                .doesNotContain(Server.PROVIDER_KEY, "garage.jar");
        assertThat(session.sh("grep CapEff /proc/self/status; tail -n +3 /proc/net/dev | cut -d: -f1 | xargs"))
                .matches("(?s)CapEff:\t0+\n(.* )?lo\\b.*")
                .doesNotContain("eth");
        assertThat(
                        session.sh(
                                "for f in /usr/x /etc/x /x ~/x /tmp/x; do touch $f 2>/dev/null && echo $f; done; ls /etc/shadow"))
                .startsWith("/home/agent/x\n/tmp/x\n")
                .contains("No such file");
        assertThat(session.sh("unshare --user true")).doesNotContain("[exit code 0]");
        assertThat(theirs.sh("ls -A ~ /tmp")).doesNotContain("x\n");
    }

    @Test
    void aServerStartedByOneCommandAnswersTheNextAndOutlivesATimeout() {
        session.sh(
                "perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 5, LocalAddr => q(127.0.0.1:8080)); open F, q(>up);"
                        + " while ($c = $s->accept) { print STDERR q(noise); print $c qq(pong\\n); close $c }' & until [ -e up ]; do sleep 0.01; done");

        var timedOut = session.tool(
                call("bash", "command", "(setsid sleep 3301 &); echo partial; sleep 3301", "timeout_ms", 1000));

        assertThat(timedOut.get("status").asString()).isEqualTo("error");
        assertThat(timedOut.get("output").asString()).contains("partial", "within 1000 ms");
        assertThat(server.processes("3301")).isEmpty();
        assertThat(session.sh("cat < /dev/tcp/127.0.0.1/8080")).isEqualTo("pong\n[exit code 0]");
    }

    @Test
    void aCommandCannotEndItsSandboxAndOrphansAreReaped() {
        assertThat(session.sh("touch /tmp/same; kill -9 1; kill -9 -1; kill -9 $$"))
                .endsWith("[exit code 137]");

        assertThat(
                        session.sh(
                                "for i in 1 2 3; do (sleep 0.01 &); done; sleep 0.5; grep -l zombie /proc/[0-9]*/status; ls /tmp/same"))
                .startsWith("/tmp/same");
    }

    @Test
    void outputIsBoundedAndKeepsBothEnds() {
        assertThat(session.sh("cat; echo first; yes 😀 | head -c 300M; echo last; echo oops > /dev/stderr; exit 3"))
                .startsWith("first")
                .contains("bytes left out")
                .endsWith("last\n[stderr]\noops\n[exit code 3]")
                .hasSizeLessThan(70_000);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            value = {
                "for i in {1..100}; do sleep 3302 & done; wait # more than 50 processes",
                "perl -e '$x = q(x) x 300e6; sleep 60' # more than 200 MB",
                "for i in {1..60}; do head -c 4M /dev/zero > /tmp/$i; done; sleep 60 # more than 200 MB",
                "head -c 6M /dev/zero > big; echo status $? # status 153"
            })
    void limitsHoldAndTheNextCommandRuns(String command, String told) {
        assertThat(session.sh(command)).contains(told);
        assertThat(session.sh("echo alive")).startsWith("alive");
    }

    @Test
    void aWorkspaceReplacedByALinkIsRefused() {
        var inner = api.session("workspace", session.file("inner").toString());
        session.sh("rmdir inner && ln -s " + server.data() + " inner");

        assertThat(inner.sh("ls")).contains("Not a folder").doesNotContain("control.db");
        assertThat(inner.tool(call("ls")).get("status").asString()).isEqualTo("error");
        api.post("/sessions", "workspace", session.file("inner/namespaces").toString())
                .refused(400, "workspace_error");
        admin.post("/sessions", "workspace", server.root.toString()).refused(400, "workspace_error");
    }

    /** The thread that started a sandbox must outlive it, and an idle carrier thread ends after 30 s. */
    @Test
    void aCommandSurvivesFortySecondsOfIdling() {
        try (var quiet = new Server().start()) {
            assertThat(quiet.api().session().sh("sleep 40; echo awake")).startsWith("awake");
        }
    }

    /** Were output read from pipes on virtual threads, the server would stall at 256. */
    @Test
    void threeHundredCommandsRunAtOnce() {
        var sessions = IntStream.range(0, 300).mapToObj(_ -> api.session()).toList();
        var replies = sessions.stream()
                .map(each -> Wait.inBackground(
                        () -> each.run(bash("mkfifo go; touch waiting; cat go; echo $GLORP_SESSION_ID"), echo())))
                .toList();
        sessions.forEach(each -> each.awaitFile("waiting"));

        api.get("/health").expect(200);
        sessions.forEach(each -> each.write("go", ""));

        assertThat(replies)
                .extracting(reply ->
                        reply.join().get("text").asString().lines().findFirst().orElseThrow())
                .isEqualTo(sessions.stream().map(Session::id).toList());
    }

    @Test
    void itWorksForAnOrdinaryUser() throws IOException {

        try (var plain = new Server()) {
            plain.program.set(
                    plain.program.size() - 1,
                    Files.copy(Server.JAR, plain.root.resolve("garage.jar")).toString());
            if (Files.getAttribute(plain.root, "unix:uid").equals(0)) {
                plain.program.addAll(0, List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
                Files.setAttribute(plain.root, "unix:uid", 65534);
            }
            var own = plain.start().admin().tenant("acme").session();

            assertThat(own.sh("mkdir -p a/b && touch a/b/c && chmod 0 a/b a; ls " + plain.data()))
                    .startsWith("workspaces\n[exit code 0]");
            assertThat(Files.getAttribute(own.file("a"), "unix:uid"))
                    .isEqualTo(Files.getAttribute(plain.root, "unix:uid"))
                    .isNotEqualTo(0);
            own.api().delete(own.route("?workspace=true")).expect(204);
            Wait.until(
                    "the trash to be emptied",
                    () -> plain.data().resolve("workspaces/.trash").toFile().list().length == 0);
        }
    }

    @Test
    void theOperatorsToolchainIsVisibleButNotTheDataInsideIt() throws IOException {
        try (var own = new Server()) {
            Files.createDirectories(own.root.resolve("bin"));
            Files.writeString(own.root.resolve("bin/tool"), "#!/bin/sh\necho from the toolchain")
                    .toFile()
                    .setExecutable(true);
            own.file(
                    "garage.json",
                    Json.of(
                                    "sandbox",
                                    Json.of(
                                            "readOnlyPaths",
                                            List.of(own.root.toString()),
                                            "path",
                                            List.of(own.root + "/bin")))
                            .toString());

            assertThat(own.start().api().session().sh("tool; ls " + own.data()))
                    .startsWith("from the toolchain\nworkspaces\n[exit code 0]");
        }
    }

    @Test
    void whereIsolationFailsTheServerSaysSoAndRunsNothing() throws IOException {
        try (var own = new Server()) {
            Path bin = Files.createDirectories(own.root.resolve("bin"));
            Files.writeString(
                            bin.resolve("bwrap"),
                            "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
                    .toFile()
                    .setExecutable(true);
            var refused = own.env("PATH", bin + ":/usr/bin").start().api().session();

            assertThat(refused.sh("touch ran")).contains("uid map", "AppArmor");
            assertThat(refused.file("ran")).doesNotExist();
            Wait.until("the probe's report", () -> own.log().contains("ERROR The sandbox cannot start"));
        }
    }

    @Test
    void withoutASandboxCommandsRunButThereAreNoTenants() {
        try (var own = new Server().start("--sandbox", "none")) {
            var open = own.api().session();
            assertThat(open.sh("sleep 3303 & printf $! > pid; env; ls " + own.data()))
                    .contains("control.db")
                    .doesNotContain(Server.PROVIDER_KEY);
            var background = ProcessHandle.of(Long.parseLong(open.read("pid"))).orElseThrow();

            open.post("/abort").expect(200);

            Wait.until(
                    "the background process to end",
                    () -> background.info().command().isEmpty());
            own.api().post("/namespaces", "name", "acme").refused(400, "namespace_error");
        }
    }
}
