package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.files.Folder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StateEditorTest {
    private static final List<String> PATHS = List.of("a", "b", "d/a", "d/e/a", "é f");

    @TempDir
    Path root;

    @Test
    void revertingSomeChangesLeavesExactlyTheOthers() throws InterruptedException {
        var random = new Random(5);
        var editor = new StateEditor(root.resolve("history"));
        for (int round = 0; round < 20; round++) {
            var before = generateFiles(random);
            var after = generateFiles(random);
            var reverted = PATHS.stream().filter(_ -> random.nextBoolean()).collect(Collectors.toSet());
            String from = captureFiles(before);

            String state = editor.revertChanges(from, captureFiles(after), reverted, Map.of());

            assertThat(editor.listChanges(from, state))
                    .extracting(StateEditor.FileChange::path)
                    .containsExactlyElementsOf(PATHS.stream()
                            .filter(path ->
                                    !reverted.contains(path) && !Objects.equals(before.get(path), after.get(path)))
                            .toList());
        }
    }

    @Test
    void rebasingLeavesOutWhatOnlyTheIntermediateStateChanged() throws InterruptedException {
        var editor = new StateEditor(root.resolve("history"));
        String onto = captureFiles(Map.of("lock", "format 1\nalpha\n", "same", "1", "conflict", "1", "deleted", "1"));
        String from = captureFiles(Map.of("lock", "format 2\nalpha\n", "same", "2", "conflict", "2", "deps/a", "2"));
        String to = captureFiles(
                Map.of("lock", "format 2\nalpha\nbeta\n", "same", "2", "conflict", "3", "deps/a", "3", "new", "3"));

        var rebased = editor.rebaseChanges(onto, from, to);

        assertThat(rebased.omittedDirectories()).containsExactly("deps/");
        assertThat(rebased.state())
                .isEqualTo(captureFiles(Map.of(
                        "lock", "format 1\nalpha\nbeta\n", "same", "1", "conflict", "3", "deleted", "1", "new", "3")));
    }

    private static Map<String, String> generateFiles(Random random) {
        return PATHS.stream()
                .filter(_ -> random.nextInt(3) > 0)
                .collect(Collectors.toMap(path -> path, _ -> String.valueOf(random.nextInt(2))));
    }

    private String captureFiles(Map<String, String> files) throws InterruptedException {
        var workspace = new Folder(root.resolve("work"));
        workspace.remove();
        workspace.create();
        files.forEach((path, text) -> workspace.write(path, text.getBytes(UTF_8), null));
        return new GitFileHistory().capture(root.resolve("history"), workspace);
    }
}
