package garage.tasks.delegation.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.files.FileKind;
import garage.core.files.Folder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PackageCachesTest {
    @TempDir
    Path root;

    @Test
    void onlyDownloadsAreCopied() {
        var source = new Folder(root.resolve("source"));
        var target = new Folder(root.resolve("target"));
        source.create();
        target.create();
        Map.of(
                        ".m2/repository/lib/1/_remote.repositories", "lib-1.jar>central=\n",
                        ".m2/repository/own/1/_remote.repositories", "#comment\nown-1.jar>=\n",
                        ".m2/repository/own/1/own-1.jar", "",
                        ".cache/uv/sdists-v9/path/own.whl", "",
                        ".cache/uv/wheels-v5/lib.whl", "",
                        ".npm/_cacache/index", "",
                        ".npmrc", "",
                        ".venv/lib/own.py", "",
                        ".local/lib/python3/site-packages/own.py", "")
                .forEach((path, text) -> source.write(path, text.getBytes(UTF_8), null));

        PackageCaches.copyCaches(source, target);

        var copied = new ArrayList<String>();
        target.walk(".", (path, stat) -> {
            if (stat.kind() == FileKind.FILE) {
                copied.add(path);
            }
        });
        assertThat(copied)
                .containsExactlyInAnyOrder(
                        ".m2/repository/lib/1/_remote.repositories",
                        ".cache/uv/wheels-v5/lib.whl",
                        ".npm/_cacache/index");
    }
}
