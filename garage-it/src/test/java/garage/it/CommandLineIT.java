package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineIT {
    @AutoClose
    final Server server = new Server();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"prot": 80}                              |                     |       | `prot` is not known
            {"port": "80"}                            |                     |       | `port` must be a whole number
            {"sandbox": {"maxMemory": 1}}             |                     |       | `sandbox.maxMemory` is not known
            {"port": 80,}                             |                     |       | Not valid JSON at line 1
            {"defaultProvider": "opnai"}              |                     |       | must be one of anthropic
            {"sandbox": {"readOnlyPaths": ["/no/x"]}} |                     |       | sandbox.readOnlyPaths
            {}                                        | GLORP_GARAGE_ATUH   | off   | GLORP_GARAGE_ATUH is not a setting
            {}                                        | GLORP_GARAGE_AUTH   | maybe | GLORP_GARAGE_AUTH must be one of
            {}                                        | OPENAI_BASE_URL     | api   | OPENAI_BASE_URL must be an http
            """)
    void aMistakenSettingStopsTheStartAndIsNamed(String file, String variable, String value, String message) {
        if (variable != null) {
            server.env(variable, value);
        }
        var exit = server.file("garage.json", file).cli("serve", "--port", "0");

        assertThat(exit.code()).isEqualTo(1);
        assertThat(exit.err()).contains(message).hasLineCount(1);
    }

    @Test
    void aFlagBeatsTheEnvironmentWhichBeatsTheFile() throws IOException {
        server.file(
                "garage.json",
                "\ufeff{\r\n\"auth\": {\"enabled\": true}, \"permissionMode\": \"bypass\", \"defaultModel\": \"from-file\", \"filesDir\": \"shared\"}\r\n");
        server.env("GLORP_GARAGE_AUTH", "OFF").env("GLORP_GARAGE_PORT", "1").start("--auto-mode");

        assertThat(server.api()
                        .post("/sessions")
                        .expect(201)
                        .get("permission_mode")
                        .asString())
                .isEqualTo("auto");
        var session = server.api().session();
        session.run();
        session.upload("a", "a").expect(201);
        assertThat(session.get("").get("model_label").asString()).isEqualTo("openai · from-file");
        assertThat(session.file("shared/a")).exists();
        assertThat(server.url()).doesNotEndWith(":1");
    }

    @Test
    void theOriginalsWayToServeStillDoes() {
        server.startAs("garage", "--bypass");

        assertThat(server.api()
                        .post("/sessions")
                        .expect(201)
                        .get("permission_mode")
                        .asString())
                .isEqualTo("bypass");
    }

    @Test
    void theDataDirectoryIsPrivateAndServedOnce() throws IOException {
        server.start();

        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(server.data())))
                .isEqualTo("rwx------");
        assertThat(server.cli("serve", "--port", "0").err()).contains("Another Garage is serving");
        String taken = String.valueOf(URI.create(server.url()).getPort());
        assertThat(server.cli("serve", "--port", taken, "--data-dir", "other").err())
                .contains("Cannot listen on 127.0.0.1:" + taken)
                .hasLineCount(1);
        assertThat(server.api().get("/openapi.yaml").text())
                .isEqualTo(Files.readString(Server.PROJECT.resolve("openapi/garage.yaml")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "keys",
                "keys add",
                "keys add a --scopes raed",
                "keys add a --namespace ns_none",
                "keys add a --namespace default --scopes admin",
                "keys revoke key_none"
            })
    void misuseExitsWithOneAndPrintsNoKey(String line) {
        var exit = server.cli(line.split(" ", -1));

        assertThat(exit.code()).isEqualTo(1);
        assertThat(exit.out()).isEmpty();
        assertThat(exit.err()).isNotEmpty().doesNotContain("\tat ");
    }

    @Test
    void anOldJavaPrintsOneClearLine() throws IOException {
        try (var jar = FileSystems.newFileSystem(Server.JAR)) {
            var entryPoint = ClassFile.of().parse(Files.readAllBytes(jar.getPath("garage/server/Main.class")));
            assertThat(entryPoint.majorVersion()).isEqualTo(ClassFile.JAVA_8_VERSION);
        }
        Path source = Files.writeString(server.root.resolve("OldJava.java"), """
                void main() throws Exception {
                    System.setProperty("java.specification.version", "1.8");
                    garage.server.Main.main(new String[] {"--version"});
                }
                """);

        var exit = Server.run(new ProcessBuilder(Server.JAVA, "-cp", Server.JAR.toString(), source.toString()));

        assertThat(exit.code()).isEqualTo(1);
        assertThat(exit.err()).startsWith("Garage needs Java 25").hasLineCount(1);
    }

    @Test
    void theLauncherFindsAJdkAndBecomesTheServer() {
        server.program.clear();
        server.program.add(Server.PROJECT.resolve("scripts/garage").toString());
        if (!Server.JAVA.startsWith("/usr/lib/jvm/")) {
            server.env("JAVA_HOME", System.getProperty("java.home"));
        }

        assertThat(server.cli("--version").out()).matches("garage \\d+\\.\\d+\\.\\d+\n");
        assertThat(server.start().api().session().sh("echo hello")).startsWith("hello");
        assertThat(server.log()).doesNotContain("going on without");
        assertThat(server.terminate()).isZero();
    }
}
