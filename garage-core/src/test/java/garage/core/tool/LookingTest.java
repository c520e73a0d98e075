package garage.core.tool;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Seeded;
import garage.core.permission.Clearance;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LookingTest {
    @TempDir
    Path temp;

    @Test
    void searchesIgnoreExactlyWhatGitDoes() throws IOException {
        var bench = FileBench.in(temp);
        Seeded.git(temp, "init", "-q");
        for (String folder : List.of("", "a/", "a/b/", "b/", "b/a/a/")) {
            List.of("x.log", "y.txt", "ab", "c d").forEach(name -> bench.put(folder + name, ""));
        }
        Seeded.forAll(250, random -> {
            for (String file : List.of(".gitignore", "a/.gitignore")) {
                bench.put(
                        file,
                        Stream.generate(() -> Seeded.pick(random, "", "", "!", "/", "#")
                                        + Seeded.text(random, 2, "a/", "b/", "**/", "*/")
                                        + Seeded.pick(
                                                random, "a", "b", "*", "**", "*.log", "?.txt", "[a-x]*", "[!a]b",
                                                "c\\ d", "a/", "y.txt  "))
                                .limit(random.nextInt(4))
                                .collect(joining(Seeded.pick(random, "\n", "\r\n"), "", "\n")));
            }
            var found = bench.output(new FindFiles("*", null, null))
                    .lines()
                    .filter(line -> !line.equals("No files match."));
            assertThat(found)
                    .as("%s and in a/ %s", bench.get(".gitignore"), bench.get("a/.gitignore"))
                    .containsExactlyInAnyOrderElementsOf(Seeded.git(temp, "ls-files", "--others", "--exclude-standard")
                            .lines()
                            .toList());
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            *.js             |       | a.js src/b.js src/deep/c.js
            **/*.{js,md}     | src   | src/b.js src/deep/c.js src/d.md
            src/*.js         |       | src/b.js
            src/**/?.[jk]s   |       | src/b.js src/deep/c.js
            *.js             | dist  | dist/e.js
            *.js             | .venv | .venv/lib/g.js
            """)
    void globMatchesPathsOrNamesAndEntersWhatItIsSentTo(String pattern, String path, String found) throws Exception {
        var bench = FileBench.in(temp).put(".gitignore", "dist/*\n").put(".venv/.gitignore", "*\n");
        List.of("a.js", "src/b.js", "src/deep/c.js", "src/d.md", "dist/e.js", "node_modules/f.js", ".venv/lib/g.js")
                .forEach(file -> bench.put(file, ""));

        assertThat(bench.output(new FindFiles(pattern, path, null)).lines())
                .containsExactlyInAnyOrder(found.split(" ", -1));
    }

    @Test
    void grepShowsContextAndSaysWhatItLeftOut() throws Exception {
        var bench = FileBench.in(temp)
                .put("a", FileText.BOM + "Hit 1\r\nx\r\nhit 2\r\ny\r\nz\r\nhit 3")
                .put("0-big", "hit 0\n".repeat(200_000))
                .put("0-binary", "hit 0\0");

        assertThat(bench.output(new Grep("^hit [[:digit:]]$", null, null, true, 2, 1)))
                .isEqualTo(
                        "a:1:Hit 1\na-2-x\na:3:hit 2\na-4-y\n[Stopped after 2 matches.]\n[Untracked files over 1 MiB are searched only when `path` names them. Skipped 1: 0-big]\n");
        assertThat(bench.output(new Grep("3", "a", null, null, null, null))).isEqualTo("a:6:hit 3\n");
    }

    @Test
    void ignoreFilesAreBoundedAndNeverReadToHalfARule() throws Exception {
        String rules = "x\n".repeat(15_000);
        var bench = FileBench.in(temp)
                .put(".gitignore", "#".repeat(256 * 1024 - 2) + "\n*.log\n")
                .put("a/.gitignore", rules)
                .put("a/kept.txt", "");
        assertThat(bench.output(new FindFiles("*.txt", null, null))).isEqualTo("a/kept.txt");

        bench.put("a/b/.gitignore", rules);
        assertThatThrownBy(() -> bench.output(new FindFiles("*.txt", null, null)))
                .hasMessageContaining("a/b/.gitignore, more than 20000 ignore rules");
    }

    @Test
    void aPatternThatBacktracksIsMatchedInLinearTimeOrRefused() throws Exception {
        var bench = FileBench.in(temp).put("a", "a".repeat(200) + "\n" + "a".repeat(200) + "B\n");

        assertThat(bench.output(new Grep("(?i)(.*a){20}[bc]", null, null, null, null, null)))
                .contains("a:2:")
                .doesNotContain("a:1:");
        assertThatThrownBy(() -> bench.output(new Grep("(.*a){20}(?=[cd])", null, null, null, null, null)))
                .hasMessageContaining("backtracks too much");
    }

    @Test
    void anInterruptEndsALongSearch() throws IOException {
        var bench = FileBench.in(temp).put("a", ("a".repeat(200) + "\n").repeat(2000));
        var caller = Thread.currentThread();
        CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS).execute(caller::interrupt);

        assertThatThrownBy(() -> bench.output(new Grep("(.*){900}[bc]", null, null, null, null, null)))
                .hasMessageContaining("simplify");
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void readPagesAndLsPutsFoldersFirst() throws Exception {
        var bench = FileBench.in(temp).put("a", "one\r\ntwo\r\nthree").put("z/.hidden", "\0");

        assertThat(bench.output(new Read("a", 2, 1))).isEqualTo("2\ttwo\n[1 more lines; go on with offset 3.]\n");
        assertThat(new Read("z/.hidden", null, null).run(bench).failed()).isTrue();
        assertThat(bench.output(new ListFolder(null, null))).isEqualTo("z/\na (15 bytes)");
        assertThat(bench.output(new ListFolder("z", null))).isEqualTo("(empty folder)");
        assertThat(new Write("report.PDF", "").clearance(bench.files())).isInstanceOf(Clearance.Blocked.class);
    }
}
