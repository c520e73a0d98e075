package garage.server.glorp;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.JsonInput;
import garage.core.Text;
import garage.core.session.AgentSpec;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** An entry of a session's {@code errors.log}, which holds one JSON object on each line. */
record LoggedError(long timeMillis, String message) {
    private static final int MAX_TAIL_BYTES = 256 * 1024;
    private static final int MAX_MESSAGE_CHARS = 500;

    /** Returns the main agent's last error. Empty if {@code logFile} is missing, unreadable or has none. */
    static Optional<LoggedError> readLast(Path logFile) {
        if (!Files.isRegularFile(logFile)) {
            return Optional.empty();
        }
        try (var file = new RandomAccessFile(logFile.toFile(), "r")) {
            var tail = new byte[(int) Math.min(file.length(), MAX_TAIL_BYTES)];
            file.seek(file.length() - tail.length);
            file.readFully(tail);
            return new String(tail, UTF_8)
                    .lines().toList().reversed().stream()
                            .map(line -> JsonInput.objectOrEmpty(line.getBytes(UTF_8)))
                            .filter(LoggedError::isMainAgentError)
                            .findFirst()
                            .map(LoggedError::from);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static boolean isMainAgentError(JsonNode entry) {
        String agentId = Source.text(entry.path("agentId"));
        return entry.path("source").asString("").equals("agent")
                && Source.text(entry.path("message")) != null
                && (agentId == null || agentId.equals(AgentSpec.MAIN.id()));
    }

    private static LoggedError from(JsonNode entry) {
        String message = entry.path("message").asString().strip();
        // The rest of the detail is a stack trace.
        String detail =
                entry.path("detail").asString("").strip().lines().findFirst().orElse("");
        return new LoggedError(
                Source.time(entry.path("ts"), 0),
                Text.head(
                        Text.oneLine(message.contains(detail) ? message : message + ": " + detail), MAX_MESSAGE_CHARS));
    }
}
