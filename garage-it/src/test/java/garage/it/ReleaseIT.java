package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ReleaseIT {
    @AutoClose
    final Server server = new Server();

    @Test
    void unpackedElsewhereAndReadOnlyItRunsHelloAsAnOrdinaryUser() throws IOException {
        Path release = unpack(Files.createDirectory(server.root.resolve("some where")));
        Path link = Files.createSymbolicLink(server.root.resolve("garage"), release.resolve("bin/garage"));
        run("chmod", "-R", "a-w", release.toString());
        server.program.clear();
        if (Files.getAttribute(server.root, "unix:uid").equals(0)) {
            run("chown", "65534", server.root.toString());
            server.program.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        }
        server.program.add(link.toString());

        var exit = server.env("JAVA_HOME", System.getProperty("java.home"))
                .env("OPENAI_API_KEY", "")
                .cli("hello");

        assertThat(exit.code()).as(exit.toString()).isZero();
        assertThat(exit.out()).contains("Verdict: success");
        assertThat(Stream.of("LICENSE", "garage.service", "Dockerfile", "docs/operations.md", "openapi/garage.yaml"))
                .allMatch(name -> Files.exists(release.resolve(name)));
    }

    static Path unpack(Path folder) {
        String name = "garage-" + System.getProperty("garage.version");
        run("tar", "-xzf", Server.JAR.resolveSibling(name + ".tar.gz").toString(), "-C", folder.toString());
        return folder.resolve(name);
    }

    private static void run(String... command) {
        Programs.run(new ProcessBuilder(command));
    }
}
