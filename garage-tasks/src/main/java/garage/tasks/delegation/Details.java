package garage.tasks.delegation;

import static garage.core.ErrorCode.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.files.Handle;
import garage.core.model.Failure;
import garage.core.session.Session;
import garage.tasks.Tasks;
import garage.tasks.delegation.verify.RunLogs;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Optional;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** The long parts of a delegation, a page at a time. */
public record Details(Delegations delegations, Tasks tasks) {
    public enum Kind {
        ACTIVITY,
        DIFF,
        TEST_LOG,
        SETUP_LOG,
        BASELINE_LOG,
        ORIGINAL_TEST_LOG,
        FINAL_MESSAGE,
        RAW_EVENTS,
        STDERR
    }

    @JsonNaming(SnakeCaseStrategy.class)
    public record Piece(
            String taskId, Kind kind, String content, long offset, long nextOffset, long totalBytes, boolean eof) {}

    /** A page ends between characters, so that the pages join up. */
    public Piece page(String id, Kind kind, long offset, int maxBytes) throws IOException {
        String holder = delegations.holder(id);
        var folder = delegations.dossier(id).folder();
        String name = switch (kind) {
            case DIFF -> Dossier.PATCH;
            case TEST_LOG -> RunLogs.Kind.PATCHED.getFileName();
            case SETUP_LOG -> RunLogs.Kind.SETUP.getFileName();
            case BASELINE_LOG -> RunLogs.Kind.BASELINE.getFileName();
            case ORIGINAL_TEST_LOG -> RunLogs.Kind.ORIGINAL.getFileName();
            case ACTIVITY, FINAL_MESSAGE, RAW_EVENTS, STDERR -> null;
        };
        if (name != null && folder.stat(name).isPresent()) {
            try (var file = folder.openFile(name);
                    var in = Files.newInputStream(file.path())) {
                return piece(id, kind, in, file.stat().size(), offset, maxBytes);
            }
        }
        byte[] text = tasks.session(holder)
                .map(session -> text(session, kind))
                .orElse("")
                .getBytes(UTF_8);
        return piece(id, kind, new ByteArrayInputStream(text), text.length, offset, maxBytes);
    }

    /** The whole patch, byte for byte. */
    public Handle patch(String id) {
        delegations.order(id);
        var folder = delegations.dossier(id).folder();
        if (folder.stat(Dossier.PATCH).isEmpty()) {
            throw new GarageException(NOT_FOUND, "The task has no patch yet");
        }
        return folder.openFile(Dossier.PATCH);
    }

    private static String text(Session session, Kind kind) {
        return switch (kind) {
            case DIFF, TEST_LOG, SETUP_LOG, BASELINE_LOG, ORIGINAL_TEST_LOG -> "";
            case FINAL_MESSAGE -> session.standing().answer().orElse("");
            case STDERR ->
                Optional.ofNullable(session.summary().lastFailure())
                        .map(Failure::sentence)
                        .orElse("");
            case RAW_EVENTS ->
                session.history().stream().map(item -> Json.text(item) + "\n").collect(joining());
            case ACTIVITY ->
                session.history().stream()
                        .map(item -> Instant.ofEpochMilli(item.createdAt()) + " "
                                + Text.head(
                                                item.tool() == null
                                                        ? Json.name(item.kind()) + ": " + item.text()
                                                        : item.tool().name() + " "
                                                                + Json.name(item.tool()
                                                                        .status()) + " "
                                                                + item.tool().input(),
                                                300)
                                        .replace('\n', ' ')
                                + "\n")
                        .collect(joining());
        };
    }

    private static Piece piece(String id, Kind kind, InputStream in, long total, long offset, int maxBytes)
            throws IOException {
        long from = Math.min(offset, total);
        in.skipNBytes(from);
        byte[] bytes = in.readNBytes(maxBytes + 1);
        int length = Math.min(bytes.length, maxBytes);
        while (length < bytes.length && length > maxBytes - 3 && (bytes[length] & 0xC0) == 0x80) {
            length--;
        }
        return new Piece(
                id, kind, new String(bytes, 0, length, UTF_8), from, from + length, total, from + length >= total);
    }
}
