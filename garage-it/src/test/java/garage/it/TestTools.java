package garage.it;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Locates the programs that {@code scripts/garage test} installs. A missing one fails the test. */
final class TestTools {
    /** The installations of Node.js, Maven and Java that are not on a sandbox's default PATH. */
    private static final List<String> TOOLCHAINS = Stream.of(
                    requireNonNullElse(System.getenv("GARAGE_TEST_TOOLCHAINS"), "")
                            .split(":", -1))
            .filter(prefix -> !prefix.isEmpty())
            .toList();

    private TestTools() {}

    /** Resolves {@code name} in the node_modules directory of scripts/tools. */
    static Path findNpmFile(String name) {
        Path file = Server.PROJECT.resolve("scripts/tools/node_modules").resolve(name);
        assertThat(file).as("%s, which scripts/garage test installs", name).exists();
        return Wait.on(file::toRealPath);
    }

    static Path findOpencodeDirectory() {
        return findNpmFile(
                "opencode-linux-" + (System.getProperty("os.arch").equals("aarch64") ? "arm64" : "x64") + "/bin");
    }

    static String prependToolchains(String path) {
        return TOOLCHAINS.stream().map(prefix -> prefix + "/bin:").collect(Collectors.joining()) + path;
    }

    /** Lists the toolchains in garage.json, unless the test configures its own or runs the server as another user. */
    static void addToolchainsToSettings(Server server) {
        if (TOOLCHAINS.isEmpty() || server.program.contains("setpriv")) {
            return;
        }
        Path file = server.data().resolve("garage.json");
        var settings = Files.exists(file) ? (ObjectNode) Json.MAPPER.readTree(file) : Json.of();
        ObjectNode sandbox = settings.withObjectProperty("sandbox");
        if (!sandbox.has("path") && !sandbox.has("readOnlyPaths")) {
            TOOLCHAINS.forEach(prefix -> {
                sandbox.withArrayProperty("readOnlyPaths").add(prefix);
                sandbox.withArrayProperty("path").add(prefix + "/bin");
            });
            server.file("garage.json", settings.toString());
        }
    }
}
