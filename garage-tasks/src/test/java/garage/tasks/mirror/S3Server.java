package garage.tasks.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.images.builder.Transferable;

/** SeaweedFS with authentication on: the {@code weed} on the path, or else a container. */
record S3Server(String url, AutoCloseable stop) {
    static final String KEY = "test-key";
    static final String SECRET = "test/secret+0123456789";

    private static final int PORT = 8333;
    private static final String IDENTITIES = """
            {"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
              "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}""".formatted(KEY, SECRET);
    private static final List<String> SERVER = List.of(
            "server",
            "-s3",
            "-ip=127.0.0.1",
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=64",
            "-volume.minFreeSpace=0",
            "-s3.port=" + PORT,
            "-s3.port.iceberg=0");

    static S3Server start(Path folder) throws IOException {
        var weed = onPath("weed");
        if (weed.isPresent() && onPath("bwrap").isPresent()) {
            return local(weed.get().toRealPath(), folder);
        }
        if (DockerClientFactory.instance().isDockerAvailable()) {
            return container();
        }
        throw new AssertionError("weed (SeaweedFS) and bwrap are not on PATH; scripts/garage test installs them");
    }

    /** In a network of its own it can call nobody, and every port is free. It is reached through its Unix socket. */
    private static S3Server local(Path weed, Path folder) throws IOException {
        var identities = Files.writeString(folder.resolve("identities.json"), IDENTITIES);
        var socket = folder.resolve("s3.sock");
        var command = new ArrayList<>(
                List.of("bwrap --unshare-net --unshare-pid --die-with-parent --ro-bind / / --dev /dev --tmpfs /tmp"
                        .split(" ", -1)));
        command.addAll(List.of("--bind", folder.toString(), folder.toString()));
        command.addAll(List.of("--ro-bind", weed.toString(), weed.toString(), weed.toString()));
        command.addAll(SERVER);
        command.addAll(List.of(
                "-ip.bind=127.0.0.1", "-dir=" + folder, "-s3.config=" + identities, "-s3.localSocket=" + socket));
        var builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile());
        builder.environment().clear();
        var process = builder.start();
        var door = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        Bench.until(() -> Files.exists(socket) || !process.isAlive());
        assertThat(process.isAlive())
                .as(Files.readString(folder.resolve("log")))
                .isTrue();
        Thread.startVirtualThread(() -> relay(door, socket));
        return new S3Server("http://127.0.0.1:" + door.socket().getLocalPort(), () -> {
            door.close();
            process.children().forEach(ProcessHandle::destroyForcibly);
            process.waitFor();
        });
    }

    private static S3Server container() {
        var command = new ArrayList<>(SERVER);
        command.addAll(List.of("-ip.bind=0.0.0.0", "-s3.config=/identities.json"));
        var container = new GenericContainer<>("chrislusf/seaweedfs:4.18");
        container
                .withCopyToContainer(Transferable.of(IDENTITIES), "/identities.json")
                .withCommand(command.toArray(String[]::new))
                .withExposedPorts(PORT)
                .start();
        return new S3Server("http://" + container.getHost() + ":" + container.getMappedPort(PORT), container);
    }

    private static void relay(ServerSocketChannel door, Path socket) {
        try {
            while (true) {
                var client = door.accept();
                client.socket().setTcpNoDelay(true);
                var server = SocketChannel.open(UnixDomainSocketAddress.of(socket));
                Thread.startVirtualThread(() -> pipe(client, server));
                Thread.startVirtualThread(() -> pipe(server, client));
            }
        } catch (IOException e) {
            // The server has been stopped.
        }
    }

    private static void pipe(SocketChannel from, SocketChannel to) {
        try (from;
                to) {
            var buffer = ByteBuffer.allocate(64 * 1024);
            while (from.read(buffer.clear()) >= 0) {
                buffer.flip();
                while (buffer.hasRemaining()) {
                    to.write(buffer);
                }
            }
        } catch (IOException e) {
            // One side has hung up, and now the other is told.
        }
    }

    private static Optional<Path> onPath(String program) {
        return Arrays.stream(System.getenv("PATH").split(":", -1))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst();
    }
}
