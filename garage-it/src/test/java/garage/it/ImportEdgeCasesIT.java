package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ImportEdgeCasesIT {
    @AutoClose
    final Server server = new Server();

    final Path source = server.root.resolve("glorp");

    @Test
    void aFailedTaskHasItsLoggedErrorAndAMarkerReadsAsTheCommand() throws IOException {
        var task = Json.of("type", "report");
        writeFile(
                "tasks.json",
                Json.of("tasks", Json.of("recent", task, "stale", task)).toString());
        writeSession("recent", "Write it");
        writeSession("stale", "Write it");
        writeSession("chat", "[invoked_extension__hook_clear]");
        writeFile(
                "sessions/recent/errors.log",
                createLogEntry(Instant.now(), "main", "Quota exceeded") + "\r\n"
                        + createLogEntry(Instant.now(), "reviewer", "Another agent's") + "\r\n{\"truncated");
        writeFile("sessions/stale/errors.log", createLogEntry(Instant.EPOCH, "main", "Old failure") + "\n");

        Programs.succeeded(server.cli("import", source.toString()));
        var api = server.start().api();

        assertThat(api.get("/tasks/recent").expect(200).get("error").asString())
                .contains("Quota exceeded: HTTP 429")
                .doesNotContain("cut off", "stack");
        assertThat(api.get("/tasks/stale").expect(200).get("error").asString()).contains("cut off", "Old failure");
        assertThat(Json.pluck(api.get("/sessions/chat/history").expect(200).get("turns"), "/text"))
                .containsExactly("/clear");
    }

    @Test
    void aSourceThatGarageHasWrittenToIsRefused() throws IOException {
        writeSession("chat", "Hello");
        writeFile("control.db", "");

        var exit = server.cli("import", source.toString());

        assertThat(exit.code()).isNotZero();
        assertThat(exit.err()).contains("control.db", "garage backup");
    }

    private static JsonNode createLogEntry(Instant time, String agentId, String message) {
        return Json.of("ts", time.toString(), "source", "agent", "agentId", agentId)
                .put("message", message)
                .put("detail", "HTTP 429\n    at stack");
    }

    private void writeSession(String id, String userText) throws IOException {
        var messages = List.of(Json.of("sender", "user", "text", userText));
        writeFile(
                "sessions/" + id + "/session.json",
                Json.of("version", 3, "messages", messages).toString());
    }

    private void writeFile(String path, String text) throws IOException {
        Files.createDirectories(source.resolve(path).getParent());
        Files.writeString(source.resolve(path), text);
    }
}
