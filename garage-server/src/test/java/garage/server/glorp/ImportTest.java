package garage.server.glorp;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.files.Folder;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.server.settings.Flags;
import garage.server.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class ImportTest {
    private static final int COPIES = 150;

    private static final JsonNode SESSION = Json.MAPPER.readTree("""
            {"version": 3, "metadata": {"kind": "session", "createdAt": "2026-03-01T10:00:00Z", "workspace": "/gone/w"}, "title": "T",
             "messages": [{"sender": "user", "text": "a", "content": [{"type": "image", "source": {"data": "R0lGODlh"}}]},
               {"sender": "agent", "text": "b", "tool_calls": [{"id": "c", "tool_name": "ls", "input_args": {}}, {"id": "c", "tool_name": "ls"}]},
               {"sender": "user", "text": "tool results", "tool_results": [{"call_id": "c", "result": {"status": "success", "data": "d"}}]},
               {"sender": "user", "text": "gist", "is_compaction": true}, {"sender": "agent", "text": "e"}],
             "cumTokensIn": 9, "cumTurnCount": 2, "usage": {"k": {"providerId": "p", "model": "m", "tokensIn": 5, "requests": 2, "costUsd": 0.1, "costKnown": true}},
             "plan": {"title": "p", "body": "b", "revision": 2}, "tasks": [{"content": "c", "status": "pending"}], "permissions": {"write:a": "granted"}}""");
    private static final JsonNode TASK = Json.MAPPER.readTree("""
            {"type": "t", "created_at": "2026-03-01T10:00:00Z", "callback_url": "https://app.example/", "held": {"prompt": "p"}, "started": true, "deliverable": {"required": true}}""");
    private static final JsonNode BESIDE = Json.MAPPER.readTree("""
            {"activeId": "a", "specs": [{"id": "a", "role": "r", "createdAt": 1}], "summary": "s", "files": ["f"], "data": {"a": 1}}""");
    private static final JsonNode ROW = Json.MAPPER.readTree("""
            {"id": "k", "name": "n", "keyHash": "%s", "scopes": ["run"], "createdAt": "2026-03-01T10:00:00Z", "path": "/gone/w", "basedOn": "openai",
             "apiKey": "k", "providerId": "openai", "model": "m", "reasoning": {"kind": "effort", "effort": "low"}}""".formatted("0".repeat(64)));
    private static final JsonNode ODD = Json.MAPPER.readTree("""
            [null, "", "../x", "a\\u0000", -1, 1e300, 99999999999999999999, true, [], [null], {}]""");

    private final Random random = new Random(7);

    @TempDir
    Path source;

    @Test
    void aFieldOfAnyWrongShapeSkipsAtMostTheThingThatHasIt() throws IOException {
        var tasks = Json.MAPPER.createObjectNode();
        var rows = Json.MAPPER.createObjectNode();
        for (int i = 0; i < COPIES; i++) {
            write("sessions/s" + i + "/session.json", i == 0 ? SESSION : mangled(SESSION));
            write("sessions/s" + i + "/roster.json", mangled(BESIDE));
            write("sessions/s" + i + "/task-result.json", mangled(BESIDE));
            if (i % 2 == 1) {
                tasks.set("s" + i, mangled(TASK));
            } else {
                rows.set("p" + i, mangled(ROW));
            }
        }
        write("tasks.json", Map.of("tasks", tasks));
        write("workspaces.json", Map.of("workspaces", rows));
        write("glorp-keys.json", rows.values());
        write("credentials.json", Map.of("providers", rows, "profiles", rows.values()));

        var lines = run(Files.createTempDirectory(Path.of("target"), "data"));

        int arrived = lines.stream()
                .filter(line -> line.matches("(sessions|tasks) .*"))
                .mapToInt(line -> Integer.parseInt(line.split(" +", -1)[1]))
                .sum();
        var skipped = lines.stream()
                .filter(line -> line.matches("  default: (session|task) s\\d+: .*"))
                .map(line -> line.split(":", -1)[1])
                .distinct();
        assertThat(arrived).isGreaterThan(COPIES * 3 / 4).isGreaterThanOrEqualTo(COPIES - (int) skipped.count());
    }

    @Test
    void credentialsInSqliteAreReadWithoutWritingBesideThem() throws IOException {
        try (var database = new Database(source.resolve("credentials.db"))) {
            database.migrate(Schema.of("theirs", """
                    CREATE TABLE credentials_doc (id INTEGER PRIMARY KEY, doc TEXT NOT NULL);
                    INSERT INTO credentials_doc VALUES (1, '{"version": 1, "providers": {"openai": {"apiKey": "k"}}}');"""));
        }

        assertThat(run(Files.createTempDirectory(Path.of("target"), "data")))
                .anyMatch(line -> line.matches("providers +1 +0"));
        assertThat(source.toFile().list()).containsExactly("credentials.db");
    }

    private List<String> run(Path data) {
        var flags = Flags.NONE;
        var environment = Map.of("GLORP_DISABLE_CATALOG_REFRESH", "1");
        return Import.run(source, null, data, folder -> Settings.load(folder, flags, environment), environment)
                .lines();
    }

    private JsonNode mangled(JsonNode node) {
        if (node.isObject()) {
            var copy = Json.MAPPER.createObjectNode();
            node.forEachEntry((name, value) -> copy.set(name, maybeOdd(value)));
            return copy;
        }
        return node.isArray()
                ? Json.MAPPER
                        .createArrayNode()
                        .addAll(node.valueStream().map(this::maybeOdd).toList())
                : node;
    }

    private JsonNode maybeOdd(JsonNode node) {
        return random.nextInt(15) == 0 ? ODD.get(random.nextInt(ODD.size())) : mangled(node);
    }

    private void write(String path, Object content) {
        new Folder(Folder.real(source)).write(path, Json.bytes(content), null);
    }
}
