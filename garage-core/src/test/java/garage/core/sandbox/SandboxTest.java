package garage.core.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.files.Folder;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;

class SandboxTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @org.junit.jupiter.params.provider.EnumSource
    void anAttachedCommandConversesUntilItIsClosed(SandboxSettings.Mode mode) throws Exception {
        var settings = new SandboxSettings(mode, List.of(), List.of(), 100, 1000, 100, 10);
        try (var http = new Http(Map.of(), new AddressGuard(Network.NONE, List.of(), AddressGuard::systemResolver));
                var sandboxes = new Sandboxes(
                        settings, Files.createDirectory(folder.resolve("run")), List.of(), http, _ -> "")) {
            var workspace =
                    new Folder(Files.createDirectory(folder.resolve("it's")).toRealPath());
            var attached = sandboxes
                    .open("test", workspace, folder.resolve("home"), Map.of(), () -> Envelope.DEFAULT)
                    .attach(
                            "echo noise >&2; while read -r line; do echo \"$line in ${PWD##*/}\"; done; sleep 600",
                            Map.of());
            var lines = new BufferedReader(new InputStreamReader(attached.stdout(), UTF_8));
            for (String word : List.of("one", "two")) {
                attached.stdin().write((word + "\n").getBytes(UTF_8));
                assertThat(lines.readLine()).isEqualTo(word + " in it's");
            }
            attached.close();
            assertThat(attached.job().await(Duration.ofSeconds(30))).isTrue();
            assertThat(attached.job().take().stderr()).isEqualTo("noise\n");
        }
    }

    @Test
    void aLaunchThatIsInterruptedLeavesNoProcess() throws Exception {
        try (var http = new Http(Map.of(), new AddressGuard(Network.NONE, List.of(), AddressGuard::systemResolver));
                var sandboxes = new Sandboxes(
                        SandboxSettings.DEFAULTS,
                        Files.createDirectory(folder.resolve("run")),
                        List.of(),
                        http,
                        _ -> "")) {
            var workspace =
                    new Folder(Files.createDirectory(folder.resolve("work")).toRealPath());
            for (int round = 0; round < 100; round++) {
                var sandbox =
                        sandboxes.open("test", workspace, folder.resolve("home"), Map.of(), () -> Envelope.DEFAULT);
                var launch = new FutureTask<>(() -> sandbox.start("true", Map.of()));
                var thread = Thread.startVirtualThread(launch);
                LockSupport.parkNanos(round * 60_000L);
                thread.interrupt();
                thread.join();
                sandbox.stop();
            }
        }
        var left = ProcessHandle.allProcesses()
                .filter(process -> process.info().commandLine().orElse("").contains(folder.toString()))
                .toList();
        try {
            assertThat(left).allSatisfy(process -> assertThat(process.onExit()).succeedsWithin(Duration.ofSeconds(10)));
        } finally {
            left.forEach(ProcessHandle::destroyForcibly);
        }
    }
}
