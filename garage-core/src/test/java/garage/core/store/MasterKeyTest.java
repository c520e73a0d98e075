package garage.core.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MasterKeyTest {
    @Test
    void itMayBeALinkAndOneThatDanglesIsNotReplaced(@TempDir Path folder) throws IOException {
        try (var data = new DataDirectory(folder.resolve("data"))) {
            byte[] derived = MasterKey.of(data).derive("test");
            Path file = data.root().resolve(MasterKey.FILE);
            Path mounted = Files.move(file, folder.resolve("mounted"));
            Files.createSymbolicLink(file, mounted);

            assertThat(MasterKey.of(data).derive("test")).isEqualTo(derived);
            Files.delete(mounted);
            assertThatThrownBy(() -> MasterKey.of(data)).hasMessageContaining("cannot be read");
        }
    }
}
