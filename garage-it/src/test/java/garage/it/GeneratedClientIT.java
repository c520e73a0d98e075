package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class GeneratedClientIT {

    @AutoClose
    final Server server = new Server();

    @Test
    void aClientGeneratedFromTheDocumentCompilesAndRunsATask() throws IOException {

        String key = server.cli("keys", "add", "client").out().strip();
        server.start();
        Files.writeString(
                server.root.resolve("main.ts"),
                new String(getClass().getResourceAsStream("generated-client.ts").readAllBytes(), UTF_8));

        offline(
                ".bin/swagger-typescript-api",
                "generate",
                "--path",
                Server.PROJECT.resolve("openapi/garage.yaml").toString(),
                "--output",
                ".");
        offline(
                "typescript-7/bin/tsc",
                "--strict",
                "--skipLibCheck",
                "--target",
                "es2022",
                "--module",
                "commonjs",
                "main.ts");
        String prompt = server.model()
                .script(Task.write("uploads/a.csv", "x,y\n1,2\n"), Task.deliver("uploads/a.csv"), Step.say("done"));
        String printed = run("node", "main.js", server.url() + "/api/v1", key, prompt);

        assertThat(Json.MAPPER.readTree(printed))
                .isEqualTo(Json.of("status", "completed", "path", "a.csv", "content", "x,y\n1,2\n"));
    }

    private void offline(String tool, String... arguments) {
        run(Stream.concat(
                        Stream.of(
                                "bwrap",
                                "--dev-bind",
                                "/",
                                "/",
                                "--unshare-net",
                                TestTools.findNpmFile(tool).toString()),
                        Stream.of(arguments))
                .toArray(String[]::new));
    }

    private String run(String... command) {
        return Programs.run(new ProcessBuilder(command).directory(server.root.toFile()));
    }
}
