package garage.core.tool;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Seeded;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchCoverageTest {
    private static final List<String> TRACKED_PATHS = List.of(
            ".circleci/config.yml",
            "dist/index.js",
            "lib/build/rules.mk",
            "node_modules/patched/index.js",
            "generated/deep/schema.sql",
            "forced.log");

    @TempDir
    Path directory;

    @Test
    void searchesFindEveryTrackedFileAndNoIgnoredOne() throws Exception {
        var bench = FileBench.in(directory).put(".gitignore", "generated/\n*.log\n");
        TRACKED_PATHS.forEach(path -> bench.put(path, "needle\n"));
        Seeded.git(directory, "init", "-q");
        Seeded.git(directory, "add", "--force", ".");
        List.of("generated/deep/other.sql", "other.log", "lib/node_modules/a/index.js", ".git/stray")
                .forEach(path -> bench.put(path, "needle\n"));

        assertThat(bench.output(new FindFiles("**/*", null, null)).lines())
                .containsExactlyInAnyOrderElementsOf(
                        Seeded.git(directory, "ls-files").lines().toList());
        assertThat(grep(bench, "needle", null).lines().map(line -> line.replace(":1:needle", "")))
                .containsExactlyInAnyOrderElementsOf(TRACKED_PATHS);
        assertThat(grep(bench, "needle", "lib")).isEqualTo("lib/build/rules.mk:1:needle\n");
    }

    @Test
    void searchesFindLinksNewFilesAndTheFilesOfANestedRepository() throws Exception {
        var bench = FileBench.in(directory).put(".gitignore", "*.txt\n").put("inner/.gitignore", "b.txt\n");
        List.of("inner/a.txt", "inner/b.txt", ".github/new.yml").forEach(path -> bench.put(path, ""));
        Files.createSymbolicLink(directory.resolve("link.yml"), Path.of(".github/new.yml"));
        Seeded.git(directory, "init", "-q");
        Seeded.git(directory, "add", "link.yml");
        Seeded.git(directory.resolve("inner"), "init", "-q");
        Seeded.git(directory.resolve("inner"), "add", "--force", ".");

        assertThat(bench.output(new FindFiles("*.{txt,yml}", null, null)).lines())
                .containsExactlyInAnyOrder("inner/a.txt", "inner/b.txt", ".github/new.yml", "link.yml");
    }

    @Test
    void aWorkspaceInsideARepositoryIsSearchedByItsIgnoreRules() throws Exception {
        var bench = FileBench.in(directory.resolve("package")).put("build/rules.mk", "");
        Seeded.git(directory, "init", "-q");

        assertThat(bench.output(new FindFiles("*.mk", null, null))).isEqualTo("build/rules.mk");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            app/[slug]/*.{ts,tsx}   | app/[slug]/page.tsx
            app/[user-id]/page.tsx  | app/[user-id]/page.tsx
            app/[[...rest]]/**      | app/[[...rest]]/page.tsx
            {{name}}/setup.py       | {{name}}/setup.py
            app/[a-c].ts            | app/b.ts
            .github/**/*.yml        | .github/workflows/test.yml
            """)
    void globMatchesLiteralBracketsAndEntersADirectoryThatItNames(String pattern, String path) throws Exception {
        var bench = FileBench.in(directory).put(path, "").put("app/other/page.tsx", "");

        assertThat(bench.output(new FindFiles(pattern, null, null))).isEqualTo(path);
    }

    @Test
    void grepStreamsALargeFileThatIsTrackedOrNamed() throws Exception {
        String content = "filler\r\n".repeat(200_000) + "before\r\nneedle\r\nafter\r\nend";
        var bench = FileBench.in(directory).put("tracked", content);
        Seeded.git(directory, "init", "-q");
        Seeded.git(directory, "add", ".");
        bench.put("untracked", content);

        assertThat(bench.output(new Grep("^needle$", null, null, null, null, 1)))
                .startsWith("tracked-200001-before\ntracked:200002:needle\ntracked-200003-after\n[")
                .endsWith("Skipped 1: untracked]\n");
        assertThat(grep(bench, "^end$", "untracked")).isEqualTo("untracked:200004:end\n");
    }

    @ParameterizedTest
    @CsvSource({"0", "260", "495", "9000", "1114110", "3000000"})
    void grepShowsAMatchAtAnyColumn(int column) throws Exception {
        var bench = FileBench.in(directory).put("f", "x".repeat(column) + "needle" + "y".repeat(600) + "\nneedle\n");

        assertThat(grep(bench, "needle", "f").lines())
                .satisfiesExactly(
                        line -> assertThat(line)
                                .startsWith("f:1:")
                                .contains("needle")
                                .hasSizeLessThan(510),
                        line -> assertThat(line).isEqualTo("f:2:needle"));
    }

    private static String grep(FileBench bench, String pattern, String path) throws InterruptedException {
        return bench.output(new Grep(pattern, path, null, null, null, null));
    }
}
