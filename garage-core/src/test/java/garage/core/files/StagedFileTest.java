package garage.core.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StagedFileTest {
    @Test
    void commitIfAbsentReplacesNothing(@TempDir Path temp) throws IOException {
        var folder = new Folder(temp.toRealPath());
        Files.writeString(temp.resolve("file"), "theirs");
        Files.createDirectory(temp.resolve("folder"));
        Files.createSymbolicLink(temp.resolve("link"), Path.of("nowhere"));
        for (String path : List.of("file", "folder", "link", "new/file")) {
            try (var file = folder.stage(".")) {
                file.write(ByteBuffer.wrap(new byte[] {'x'}));
                assertThat(file.commitIfAbsent(path).isPresent()).isEqualTo(path.equals("new/file"));
            }
        }
        assertThat(temp.resolve("file")).hasContent("theirs");
        assertThat(temp.resolve("new/file")).hasContent("x");
        assertThat(temp.toFile().list()).containsExactlyInAnyOrder("file", "folder", "link", "new");
    }
}
