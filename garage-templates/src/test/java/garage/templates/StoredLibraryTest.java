package garage.templates;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Json;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import garage.core.store.SecretParts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoredLibraryTest {
    private static final String DOCUMENT = """
        {"name": "shop", "params": [{"name": "PIN", "secret": true, "default": "marker-1"}],
         "env": {"A": "marker-2", "B": "{param:PIN}"},
         "repos": [{"url": "https://marker-3@git.example/shop"}],
         "steps": [{"type": "shell", "command": "TOKEN=marker-4 make"}, {"type": "shell", "command": "TOKEN=marker-5 make"},
                   {"type": "shell", "command": "echo '*** done ***'"},
                   {"type": "git-clone", "repo": "https://ada:marker-6@git.example/other"}],
         "mcp": [{"provider": "remote", "url": "https://mcp.example/mcp?k=marker-7",
                  "identities": [{"name": "bot", "token": "marker-8", "headers": {"X-Key": "marker-9"}}]},
                 {"provider": "local", "command": "server", "args": ["marker-10"], "env": {"K": "marker-11"}}]}""";

    private final DataDirectory data;
    private final Database database;
    private final Cipher cipher;
    private final StoredLibrary library;

    StoredLibraryTest(@TempDir Path directory) {
        data = new DataDirectory(directory);
        database = data.database("default");
        cipher = new Cipher(data);
        library = new StoredLibrary(database, cipher);
    }

    @AfterEach
    void closeDataDirectory() {
        data.close();
    }

    @Test
    void aMaskedDocumentThatIsSentBackKeepsEverySecret() throws IOException {
        String masked = put(DOCUMENT).shown().toString();

        var updated = put(masked.replace("done", "finished"));

        assertThat(masked).doesNotContain("marker").contains("{param:PIN}", "TOKEN=*** make", "git.example/shop");
        assertThat(updated.document()).isEqualTo(Json.MAPPER.readTree(DOCUMENT.replace("done", "finished")));
        assertThat(readDatabaseFiles()).doesNotContain("marker", "git.example");
    }

    @ParameterizedTest
    @CsvSource({
        "git.example/shop,elsewhere.example/shop,repos[0].url",
        "mcp.example,elsewhere.example,mcp[0].url",
        "\"bot\",\"other\",mcp[0].identities[0].token",
        "\"server\",\"cat\",mcp[1].env.K",
        "\"A\",\"C\",env.C",
        "make,make all,steps[0].command"
    })
    void aStoredSecretCannotBeMovedElsewhere(String original, String replacement, String expectedPath) {
        String masked = put(DOCUMENT).shown().toString();

        assertThatThrownBy(() -> put(masked.replace(original, replacement)))
                .hasMessageContaining("`" + expectedPath + "` has ***");
    }

    @Test
    void encryptsWhatTheFirstVersionStoredInPlaintext() throws IOException {
        String document = """
            {"steps": [{"type": "shell", "command": "echo marker %s"}], "env": {"A": "b"},
             "deliverable": {"verify": {"command": "true", "ignored": 1}}}""".formatted("x".repeat(20_000));
        String releasedFormat = cipher.seal(Json.MAPPER.readTree(document), SecretParts.at("env.*"));
        database.write(sql -> sql.update("INSERT INTO templates VALUES ('old', ?)", releasedFormat));
        assertThat(readDatabaseFiles()).contains("marker");
        assertThat(StoredLibrary.needsMigration(database)).isTrue();

        var _ = new StoredLibrary(database, cipher);

        assertThat(readDatabaseFiles()).doesNotContain("marker", "xxxxxxxx");
        assertThat(StoredLibrary.needsMigration(database)).isFalse();
        var migrated =
                (Entry.Usable) new StoredLibrary(database, cipher).find("old").orElseThrow();
        assertThat(migrated.document()).isEqualTo(Json.MAPPER.readTree(document.replace(", \"ignored\": 1", "")));
    }

    private Entry.Usable put(String document) {
        return library.put("shop", document.getBytes(UTF_8));
    }

    private String readDatabaseFiles() throws IOException {
        var content = new StringBuilder();
        try (var files = Files.list(data.namespace("default"))) {
            for (Path file : files.toList()) {
                content.append(Files.readString(file, ISO_8859_1));
            }
        }
        return content.toString();
    }
}
