package garage.core.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Schema;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkspaceStoreTest {
    @TempDir
    Path directory;

    @Test
    void theMigrationFromTheFirstReleaseMarksWorkspacesThatAClientCreated() throws Exception {
        try (var data = new DataDirectory(directory.resolve("data"))) {
            data.database("default").migrate(Schema.of("workspaces", """
                    CREATE TABLE workspaces (
                        id TEXT PRIMARY KEY, name TEXT NOT NULL, path TEXT NOT NULL UNIQUE, created_at INTEGER NOT NULL,
                        envelope TEXT, state TEXT NOT NULL);""", """
                    ALTER TABLE workspaces ADD COLUMN first_path TEXT;
                    INSERT INTO workspaces (id, name, path, created_at, state) VALUES
                        ('unnamed', 'ws.abc', 'ws.abc', 1, 'READY'), ('named', 'Shop', 'shop', 1, 'READY'),
                        ('implicit', 'session1', 'session1', 1, 'READY'), ('attached', 'app', '/srv/app', 1, 'READY');"""));
        }

        try (var data = new DataDirectory(directory.resolve("data"))) {
            var rows = new WorkspaceStore(data.database("default"), new Cipher(data), directory).all();

            assertThat(rows).hasSize(4);
            assertThat(rows.stream()
                            .filter(WorkspaceStore.Row::isStandalone)
                            .map(row -> row.workspace().id()))
                    .containsExactlyInAnyOrder("unnamed", "named");
        }
    }
}
