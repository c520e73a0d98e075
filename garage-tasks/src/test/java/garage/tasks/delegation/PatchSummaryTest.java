package garage.tasks.delegation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.files.Folder;
import garage.templates.git.GitFileHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PatchSummaryTest {
    private static final List<String> NAMES =
            List.of("a", "a b", "é", "say \"b\"", "back\\slash", "tab\there", "dir/ b/x");
    private static final List<String> LINES =
            List.of("plain", "++ b/x", "-- a/x", "diff --git a/x b/x", "@@ -1 +1 @@", "cr\r+in", "");

    @TempDir
    Path root;

    @Test
    void itCountsWhatGitCounts() throws IOException, InterruptedException {
        var random = new Random(8);
        var history = new GitFileHistory();
        Path work =
                Files.createDirectories(root.resolve("work/dir/ b")).getParent().getParent();
        String before = history.capture(root.resolve("history"), new Folder(work));
        for (int round = 0; round < 20; round++) {
            for (String name : NAMES) {
                if (random.nextInt(4) == 0) {
                    Files.deleteIfExists(work.resolve(name));
                } else {
                    Files.writeString(
                            work.resolve(name),
                            random.ints(random.nextInt(6), 0, LINES.size())
                                    .mapToObj(LINES::get)
                                    .collect(joining("\n")));
                }
            }
            String after = history.capture(root.resolve("history"), new Folder(work));
            try (var out = Files.newOutputStream(root.resolve("patch"))) {
                history.diff(root.resolve("history"), before, after, out);
            }
            before = after;
            var git = new ProcessBuilder("git", "apply", "--numstat", "-z", "patch")
                    .directory(root.toFile())
                    .start();

            assertThat(PatchSummary.of(root.resolve("patch")).files().stream()
                            .map(change -> change.added() + "\t" + change.deleted() + "\t" + change.path() + "\0")
                            .collect(joining()))
                    .isEqualTo(new String(git.getInputStream().readAllBytes(), UTF_8));
        }
    }
}
