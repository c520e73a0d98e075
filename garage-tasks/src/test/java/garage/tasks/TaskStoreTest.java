package garage.tasks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.templates.Contract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TaskStoreTest {
    @Test
    void encryptsTheSetupCommandOfNewTasksAndOfThoseThatTheFirstVersionStored(@TempDir Path directory)
            throws IOException {
        var released = createTask("released");
        var current = createTask("current");
        try (var data = new DataDirectory(directory)) {
            var database = data.database("default");
            var store = new TaskStore(database, new Cipher(data));
            database.write(sql ->
                    sql.update("INSERT INTO tasks VALUES ('released', ?, ?)", Json.text(released), "x".repeat(900)));
            database.write(store.inserting(current, null));
            database.write(store.sent("released")); // Leaves the row's first version in the page's free space.
            assertThat(Tasks.needsMigration(database)).isTrue();

            assertThat(store.all()).extracting(TaskStore.Stored::record).containsExactly(released, current);

            assertThat(store.all()).extracting(TaskStore.Stored::record).containsExactly(released, current);
            assertThat(Tasks.needsMigration(database)).isFalse();
            try (var files = Files.list(data.namespace("default"))) {
                for (Path file : files.toList()) {
                    assertThat(Files.readString(file, ISO_8859_1))
                            .as("%s", file)
                            .doesNotContain("marker");
                }
            }
        }
    }

    private static TaskRecord createTask(String id) {
        var spec = Json.MAPPER.readTree("{\"source\": {\"commit\": \"c\", \"setupCommand\": \"TOKEN=marker make\"}}");
        return new TaskRecord(id, "delegate", "Title", 1, Contract.NONE, spec, false, null, null);
    }
}
