package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorIT {
    @AutoClose
    final Server server = new Server();

    @Test
    void aFreshMachinePassesAndIsToldHowToShowAToolchain() throws IOException {
        Path bin = Files.createDirectories(server.root.resolve("sdk/deno/bin"));
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve("deno"), "#!/bin/sh\n"), PosixFilePermissions.fromString("rwxr-xr-x"));

        var exit = server.env("PATH", bin + ":/usr/bin:/bin").cli("doctor");

        String cure = Json.of("readOnlyPaths", List.of(bin.getParent().toString()), "path", List.of(bin.toString()))
                .toString();
        assertThat(exit.code()).as(exit.toString()).isZero();
        assertThat(exit.out())
                .containsPattern("ok +sandbox")
                .containsPattern("WARN +toolchains +The sandbox does not get deno")
                .contains(cure);
        assertThat(server.data()).doesNotExist();
        assertThat(server.model().requests("")).isEmpty();

        var cured = server.file("garage.json", "{\"sandbox\": " + cure + "}").cli("doctor");
        assertThat(cured.out())
                .containsPattern("The sandbox has .*deno")
                .doesNotContain("does not get deno")
                .contains("chmod 700");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"retention": {"sessionDays": -1}}          | retention.sessionDays must be from 0
            {"trustedProxies": ["proxy.example"]}       | trustedProxies must hold addresses
            {"tls": {"key": "a.key"}}                   | tls.certificate and tls.key
            {"publicUrl": "https://a:b@garage.example"} | publicUrl must be
            """)
    void aMistakenSettingIsAFailure(String file, String message) {
        assertThat(failures(server.file("garage.json", file).cli("doctor", "--json")))
                .singleElement()
                .asString()
                .contains(message);
    }

    @Test
    void aSandboxThatCannotStartIsAFailureWithACure() {
        server.program.addAll(0, List.of("bwrap --unshare-user --disable-userns --dev-bind / /".split(" ", -1)));

        var exit = server.cli("doctor");

        assertThat(exit.code()).isEqualTo(1);
        assertThat(exit.out())
                .containsPattern("FAIL +sandbox +The sandbox cannot start: bwrap: .*\n +.*user namespaces");
    }

    @Test
    void eachProfileIsCalledOnceBesideARunningServerAndDamageIsFound() throws IOException {
        var asked = new ConcurrentLinkedQueue<String>();
        try (var provider = new MockServer(exchange -> {
            String model = Json.MAPPER
                    .readTree(exchange.getRequestBody().readAllBytes())
                    .get("model")
                    .asString();
            asked.add(model);
            String delta = model.equals("chatty")
                    ? ScriptedModel.chunk("content", "Hello")
                    : ScriptedModel.chunk(
                            "tool_calls",
                            List.of(Json.of(
                                    "index",
                                    0,
                                    "id",
                                    "a",
                                    "function",
                                    Json.of("name", "ping", "arguments", "{\"word\": \"garage\"}"))));
            if (model.equals("down")) {
                MockServer.reply(exchange, 503, "text/plain", "Not for " + Server.PROVIDER_KEY);
            } else {
                MockServer.reply(
                        exchange,
                        200,
                        "text/event-stream",
                        delta
                                + ScriptedModel.data(
                                        "choices", List.of(Json.of("delta", Json.of(), "finish_reason", "stop")))
                                + "data: [DONE]\n\n");
            }
        })) {
            var admin = server.env("OPENAI_BASE_URL", provider.url())
                    .file("garage.json", "{\"defaultModel\": \"usual\"}")
                    .start()
                    .admin();
            String good = admin.profile("providerId", "openai", "model", "good");
            admin.profile("providerId", "openai", "model", "down", "fallback", List.of(good));
            admin.tenant("acme").profile("providerId", "openai", "model", "chatty");

            var exit = server.cli("doctor", "--providers", "--json");

            assertThat(asked).containsExactlyInAnyOrder("usual", "good", "down", "chatty");
            assertThat(failures(exit))
                    .containsExactly(
                            "default/openai__down: The model provider answered 503 (Not for ***)",
                            "ns_acme/openai__chatty answered, but did not call the tool as asked");
        }

        server.admin()
                .post("/models/providers", "id", "groq", "apiKey", "s3cret")
                .expect(201);
        server.terminate();
        Files.delete(server.data().resolve("master.key"));
        try (var database = new RandomAccessFile(
                server.data().resolve("namespaces/ns_acme/garage.db").toFile(), "rw")) {
            database.seek(3 * 4096);
            database.write(new byte[4096]);
        }
        assertThat(failures(server.cli("doctor", "--json")))
                .satisfiesExactly(
                        first -> assertThat(first).startsWith("namespaces/ns_acme/garage.db"),
                        second -> assertThat(second).contains("master.key"));
        assertThat(server.data().resolve("master.key")).doesNotExist();
    }

    @Test
    void aSecretOutsideTheSettingsIsMissedWithItsKey() throws IOException {
        assertThat(server.cli("secrets").err()).contains("not a Garage data directory");
        server.start()
                .api()
                .put("/templates/own", "env", Json.of("TOKEN", "s3cret"))
                .expect(200);
        Files.delete(server.data().resolve("master.key"));

        assertThat(failures(server.cli("doctor", "--json")))
                .singleElement()
                .asString()
                .contains("master.key is missing");
    }

    private static List<String> failures(Server.Exit exit) {
        var report = Json.MAPPER.readTree(exit.out());
        assertThat(exit.code()).as(exit.toString()).isEqualTo(1);
        assertThat(report.get("ok").asBoolean()).isFalse();
        return report.get("checks")
                .valueStream()
                .filter(check -> check.get("status").asString().equals("fail"))
                .map(check -> check.get("detail").asString())
                .toList();
    }
}
