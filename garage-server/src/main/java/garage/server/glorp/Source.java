package garage.server.glorp;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * One namespace's part of a Glorp Garage data directory. Nothing here writes to it.
 *
 * @param sandboxes the folder that its managed workspaces are in
 */
record Source(Path folder, Path sandboxes) {
    /** A file is read whole, as its author did. Several may be in hand at once. */
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 8;

    private static final JsonMapper MAPPER = JsonInput.mapperWithin(
            StreamReadConstraints.builder().maxNestingDepth(Json.MAX_DEPTH + 32).build());

    Source tenant(String id) {
        return new Source(folder.resolve("namespaces").resolve(id), sandboxes.resolve(id));
    }

    boolean has(String path) {
        return Files.exists(folder.resolve(path));
    }

    /** The missing node if there is no such file. */
    JsonNode json(String path) {
        Path file = folder.resolve(path);
        try {
            if (Files.size(file) > MAX_BYTES || !Files.isRegularFile(file)) {
                throw GarageException.invalid(
                        path + " is not a file of at most " + (MAX_BYTES >> 20) + " MB, an eighth of the heap");
            }
            return parse(Files.readAllBytes(file), path);
        } catch (NoSuchFileException e) {
            return MAPPER.missingNode();
        } catch (IOException e) {
            throw GarageException.invalid(path + " cannot be read");
        }
    }

    /** For a file of the shape {@code {version: 1, <field>: {<id>: …}}}. */
    Map<String, JsonNode> table(String path, String field) {
        return table(json(path), path, field);
    }

    static Map<String, JsonNode> table(JsonNode file, String path, String field) {
        if (!file.isMissingNode()
                && (file.path("version").asInt(1) != 1 || !file.path(field).isObject())) {
            throw GarageException.invalid(path + " is not of version 1 with an object under `" + field + "`");
        }
        var rows = new LinkedHashMap<String, JsonNode>();
        file.path(field).forEachEntry(rows::put);
        return rows;
    }

    static JsonNode parse(byte[] json, String name) {
        try {
            var node = MAPPER.readTree(json);
            if (!node.isContainer()) {
                throw GarageException.invalid(name + " holds no JSON object");
            }
            return node;
        } catch (JacksonException e) { // Its message may quote a key.
            var at = e.getLocation();
            throw GarageException.invalid(name + " is not valid JSON"
                    + (at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr()));
        }
    }

    /** In order. None if there is no such folder. */
    static List<String> names(Path folder) {
        String[] names = folder.toFile().list();
        if (names == null && Files.isDirectory(folder)) {
            throw GarageException.invalid(folder + " cannot be listed");
        }
        return names == null ? List.of() : Stream.of(names).sorted().toList();
    }

    /** Null for anything but text that is not blank. */
    static @Nullable String text(JsonNode node) {
        return node.isString() && !node.stringValue().isBlank() ? node.stringValue() : null;
    }

    /** From ISO text or epoch milliseconds. */
    static long time(JsonNode node, long otherwise) {
        try {
            return node.isNumber()
                    ? node.asLong(otherwise)
                    : Instant.parse(node.asString("")).toEpochMilli();
        } catch (DateTimeException | ArithmeticException e) {
            return otherwise;
        }
    }
}
