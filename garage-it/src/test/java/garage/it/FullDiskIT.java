package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The data directory is a tmpfs in a mount namespace that outlives the server, so that it can restart on it. */
class FullDiskIT {
    private static final int DISK_MEGABYTES = 48;

    private final Server server = new Server();
    private final Process namespaceHolder = mountDataDirectory();

    @AfterEach
    void stopServer() {
        namespaceHolder.destroyForcibly();
        server.close();
    }

    @Test
    void newWorkIsRefusedAndRunningTurnsWaitForSpace() throws IOException {
        var api = server.start().api();
        var session = api.session();
        session.upload("kept", "whole").expect(201);
        var gate = new CountDownLatch(1);
        session.start(new Step.Held(gate, bash("echo once >> count")), say("resumed"));
        session.start(say("was queued"));
        var task = api.task("blank", new Step.Held(gate, say("said")));
        Wait.until("both model calls", () -> server.model().requests("script-").size() == 2);

        Path filler = fillDisk(server.data().resolve("filler"));
        assertThat(getHealthStatus()).isEqualTo("storage_full");
        session.post("/messages", "text", "more").refused(507, "storage_full");
        session.upload("kept", "changed").refused(507, "storage_full");
        api.post("/tasks", "type", "blank", "input", Json.of("prompt", "p")).refused(507, "storage_full");
        api.post("/sessions").refused(507, "storage_full");
        gate.countDown();
        assertThat(session.get("/result?wait_ms=1000").get("busy").asBoolean()).isTrue();
        assertThat(api.get(session.route("/files/kept")).text()).isEqualTo("whole");
        assertThat(task.get("").get("status").asString()).isEqualTo("working");

        Files.delete(filler);
        assertThat(session.finished().get("text").asString()).isEqualTo("was queued");
        assertThat(task.get("?wait_ms=60000").get("status").asString()).isEqualTo("completed");
        assertThat(Json.pluck(session.get("/history").get("turns"), "/text")).contains("resumed");
        assertThat(Files.readString(resolvePath(session.file("count")))).isEqualTo("once\n");
        assertThat(getHealthStatus()).isEqualTo("ok");
    }

    @Test
    void abortRevokeRestartAndDeleteWorkOnAFullDisk() throws IOException {
        var admin = server.start().admin();
        var tenant = admin.tenant("acme");
        var leakedKey = admin.post("/keys", "name", "leaked").expect(201).get("data");
        var gate = new CountDownLatch(1);
        var aborted = admin.session();
        aborted.start(new Step.Held(gate, say("never")));
        var interrupted = admin.session();
        interrupted.start(new Step.Held(gate, say("after the restart")));
        Wait.until("both model calls", () -> server.model().requests("script-").size() == 2);
        fillDisk(tenant.session().file("large.bin"));

        aborted.post("/abort").expect(200);
        assertThat(admin.delete("/keys/" + leakedKey.get("id").asString()).status())
                .isBetween(200, 204);
        admin.as(leakedKey.get("key").asString()).get("/sessions").refused(401, "unauthorized");
        fillDisk(server.data().resolve("workspaces/ns_acme/more.bin"));
        server.crash();
        gate.countDown();
        server.start();
        assertThat(getHealthStatus()).isEqualTo("storage_full");
        assertThat(aborted.get("/result").get("outcome").asString()).isEqualTo("aborted");

        assertThat(admin.delete("/namespaces/ns_acme?data=true").status()).isBetween(200, 204);
        assertThat(interrupted.finished().get("text").asString()).isEqualTo("after the restart");
        assertThat(getHealthStatus()).isEqualTo("ok");
    }

    @Test
    void aCommandThatKeepsWritingCannotConsumeTheReserve() {
        var api = server.start().api();
        var session = api.session();
        session.start(bash("while true; do cat /dev/zero >> large.bin; done 2> /dev/null"));
        Wait.until("the disk to fill", () -> getHealthStatus().equals("storage_full"));

        assertThat(api.delete(session.route("?workspace=true")).status()).isBetween(200, 204);

        Wait.until("free space", () -> api.post("/sessions").status() == 201);
    }

    @Test
    void deletingSessionsShrinksADatabaseThatFilledTheDisk() {
        var api = server.start().api();
        var session = api.session();
        for (int index = 0; index < 6; index++) {
            session.post("/messages", "text", "x".repeat(999_000), "wait", true);
        }
        Wait.on(() -> fillDisk(server.data().resolve("filler")));

        assertThat(api.delete(session.route("")).status()).isBetween(200, 204);

        Wait.until("free space", () -> api.post("/sessions").status() == 201);
    }

    @Test
    void anInterruptedRewindNeverServesAMixedWorkspace() throws IOException {
        var api = server.start().api();
        var session = api.session("checkpoints", true);
        session.sh("mkdir -p uploads; for name in a b c; do head -c 2000000 /dev/urandom > uploads/$name; done");
        session.sh("for name in a b c; do echo new > uploads/$name; done");
        String checkpoint = session.get("/checkpoints").at("/checkpoints/1/id").asString();
        Path filler = fillDisk(server.data().resolve("filler"));
        try (var file = new RandomAccessFile(filler.toFile(), "rw")) {
            file.setLength(file.length() - 3_000_000);
        }

        session.post("/rewind", "checkpoint", checkpoint).refused(507, "storage_full");
        api.get(session.route("/files")).refused(507, "storage_full");
        api.post("/sessions", "workspaceId", session.get("").get("workspace_id").asString())
                .refused(507, "storage_full");
        server.crash();
        Files.delete(filler);
        server.start();

        var fork = api.sessionOf(session.post("/fork").expect(201).get("id").asString());
        assertThat(List.of(fork, session))
                .allSatisfy(each -> assertThat(Json.pluck(each.get("/files").get("files"), "/size"))
                        .containsExactly("2000000", "2000000", "2000000"));
    }

    @Test
    void byDefaultANamespaceLeavesDiskSpaceForTheOthers() {
        var admin = server.start().admin();
        var noisy = admin.tenant("noisy");
        var quiet = admin.tenant("quiet");
        var session = noisy.session();

        session.sh("(head -c 24M /dev/zero > first; for index in $(seq 100); do head -c 512K /dev/zero > data.$index;"
                + " sleep 0.3; done; sleep 3703) > /dev/null 2>&1 &");
        Wait.until(
                "the writer to be stopped", () -> server.processes("sleep 3703").isEmpty());

        assertThat(noisy.post("/sessions").refused(429, "limit_exceeded")).contains("three quarters");
        assertThat(getHealthStatus()).isEqualTo("ok");
        assertThat(quiet.session().sh("echo served > file; cat file")).startsWith("served");
        assertThat(noisy.delete(session.route("?workspace=true")).status()).isBetween(200, 204);
        Wait.until("the namespace to have space", () -> noisy.post("/sessions").status() == 201);
    }

    private String getHealthStatus() {
        return server.api().get("/health").expect(200).get("status").asString();
    }

    /** Returns a path to the written file that is valid outside the mount namespace. */
    private Path fillDisk(Path serverPath) {
        Path file = resolvePath(serverPath);
        assertThatThrownBy(() -> Files.write(file, new byte[DISK_MEGABYTES << 20]))
                .hasMessageContaining("No space left");
        return file;
    }

    private Path resolvePath(Path serverPath) {
        return Path.of("/proc/" + namespaceHolder.pid() + "/root" + serverPath);
    }

    private Process mountDataDirectory() {
        String script = "mkdir -p \"$0\" && mount -t tmpfs -o size=%dm,mode=700 tmpfs \"$0\" && echo && exec cat"
                .formatted(DISK_MEGABYTES);
        var holder = Wait.on(() -> new ProcessBuilder(
                        "unshare", "-Urm", "sh", "-c", script, server.data().toString())
                .start());
        assertThat(Wait.on(() -> holder.getInputStream().read())).isEqualTo('\n');
        server.program.addAll(
                0, List.of("nsenter", "--target", String.valueOf(holder.pid()), "-U", "-m", "--preserve-credentials"));
        return holder;
    }
}
