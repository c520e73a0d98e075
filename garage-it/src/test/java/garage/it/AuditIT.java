package garage.it;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class AuditIT {
    @AutoClose
    final Server server = new Server().start();

    final Api admin = server.admin();
    final Api api = admin.tenant("acme");

    @Test
    void everyChangeAndRefusalIsKeptInItsNamespaceWithoutWhatWasSent() {
        var session = api.session("credentials", Json.of("provider", "openai", "apiKey", "sk-private-key"));
        session.post("/messages", "text", "private words", "wait", true).expect(200);
        session.get("/history");
        api.get("/sessions/absent").refused(404, "not_found");
        api.get("/keys").refused(403, "forbidden");
        session.post("/permission-mode", "mode", "wild").refused(400, "bad_request");
        try (var watcher = new Watcher(session)) {
            watcher.send("type", "set_permission_mode", "mode", "auto");
            Wait.until("the command's entry", () -> api.get("/audit").text().contains("SOCKET"));
        }
        api.delete(session.route("")).expect(204);
        server.crash();
        server.start();

        var entries = api.get("/audit").expect(200).get("entries");
        assertThat(lines(entries).reversed())
                .containsExactly(
                        "acme POST /sessions " + session.route("") + " true",
                        "acme POST /sessions/{id}/messages " + session.route("/messages") + " true",
                        "acme GET /keys /keys false",
                        "acme POST /sessions/{id}/permission-mode " + session.route("/permission-mode") + " false",
                        "acme SOCKET SetMode " + session.route("") + " true",
                        "acme DELETE /sessions/{id} " + session.route("") + " true");
        assertThat(entries.toString()).doesNotContain("private").contains("forbidden: This needs");
        var page = api.get("/audit?limit=1&before=" + entries.at("/0/id").asString())
                .expect(200);
        assertThat(page.get("entries")).containsExactly(entries.get(1));
        assertThat(page.get("total").asInt()).isEqualTo(6);
    }

    @Test
    void whatConcernsTheServerIsForAdminsAloneAndAFloodIsCounted() {
        var reader = admin.as(
                server.cli("keys", "add", "reader", "--scopes", "read").out().strip());
        server.api().as("glsk_guess").get("/sessions").refused(401, "unauthorized");

        assertThat(String.join("\n", lines(admin.get("/audit").expect(200).get("entries"))))
                .contains(
                        "stranger at 127.0.0.1 GET /sessions /sessions false",
                        "command line keys add /keys/key_",
                        "root POST /namespaces /namespaces/ns_acme true")
                .doesNotContain("glsk_");
        assertThat(reader.get("/audit").expect(200).get("entries")).isEmpty();
        Wait.until("the flood to be cut short", () -> {
            IntStream.range(0, 300).forEach(_ -> server.api().get("/sessions"));
            admin.post("/workspaces").expect(201);
            return admin.get("/audit?limit=300").text().contains("refusals left out");
        });
    }

    private static List<String> lines(JsonNode entries) {
        return entries.valueStream()
                .map(entry -> Stream.of("actor", "action", "target", "ok")
                        .map(field -> entry.get(field).asString())
                        .collect(joining(" ")))
                .toList();
    }
}
