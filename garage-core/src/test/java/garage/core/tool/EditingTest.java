package garage.core.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Seeded;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EditingTest {
    @TempDir
    Path temp;

    @Test
    void anEditChangesNoByteOutsideItsMatchAndUsesTheLinesOwnEnding() {
        Seeded.forAll(3000, random -> {
            String[] noise = {"a", "\n", "\r\n", "\r", "\u0099", "\u00e9", "\0", " "};
            String before = Seeded.pick(random, "", FileText.BOM) + Seeded.text(random, 12, noise);
            String after = Seeded.text(random, 12, noise);
            String ending = Seeded.pick(random, "\n", "\r\n");

            var edited = new Edit("f", "one\ntwö", "1\n2\n€", null)
                    .applyTo(before + "one" + ending + FileText.raw("twö") + after);

            assertThat(edited.raw()).isEqualTo(before + "1" + ending + "2" + ending + FileText.raw("€") + after);
        });
    }

    @Test
    void anEditMustBeUnambiguous() {
        assertThatThrownBy(() -> new Edit("f", "aa", "b", null).applyTo("aaa")).hasMessageContaining("more than once");
        assertThatThrownBy(() -> new Edit("f", "x", "b", true).applyTo("aaa")).hasMessageContaining("is not in f");
        assertThatThrownBy(() -> new Edit("f", "a", "a", true).applyTo("aaa")).hasMessageContaining("must differ");
        assertThat(new Edit("f", ",", ",\n", true).applyTo("a,b,\r\nc,\n"))
                .isEqualTo(new Edit.Edited("a,\r\nb,\r\n\r\nc,\n\n", 3));
    }

    @Test
    void whateverGitDiffWritesIsAppliedToTheByte() throws IOException {
        var source = FileBench.in(temp.resolve("source"));
        Seeded.git(source.files().root(), "init", "-q");
        Seeded.forAll(120, random -> {
            var copy = FileBench.in(temp.resolve("copy" + random.nextLong()));
            String name = Seeded.pick(random, "plain.txt", "with space.txt", "dir/résumé.txt");
            String ending = Seeded.pick(random, "\n", "\r\n");
            Supplier<String> content = () -> "head" + ending
                    + Seeded.text(random, 25, "a\n", "b\n", "\n", "-- x\n", "++ y\n", "@@\n", "Ã©\n")
                            .replace("\n", ending)
                    + Seeded.pick(random, "", "end");
            String old = content.get();
            String changed = content.get();
            copy.put(name, old);
            source.put(name, old);
            Seeded.git(source.files().root(), "add", "-A");
            source.put(name, changed);
            String patch = Seeded.git(source.files().root(), "diff", "-U" + random.nextInt(4));

            if (!old.equals(changed)) {
                copy.output(new ApplyPatch(patch));
                assertThat(copy.get(name)).as(patch).isEqualTo(changed);
            }
        });
    }

    @Test
    void aPatchCreatesRenamesAndDeletesThoughItsCountsAreWrong() throws Exception {
        var bench = FileBench.in(temp)
                .put("old", FileText.BOM + "one\r\n\r\ntwo\r\n\u0099")
                .put("gone", "x\n");

        bench.output(new ApplyPatch("""
                diff --git a/old b/new
                rename from old
                rename to new
                --- a/old
                +++ b/new
                @@ -40,9 +40,1 @@
                -one
                +1

                 two
                --- a/gone
                +++ /dev/null
                @@ -1 +0,0 @@
                -x
                diff --git a/run.bat b/run.bat
                new file mode 100755
                --- /dev/null
                +++ b/run.bat
                @@ -0,0 +1 @@
                +echo\r

                """));

        assertThat(temp.toFile().list()).containsExactlyInAnyOrder("new", "run.bat");
        assertThat(bench.get("new")).isEqualTo(FileText.BOM + "1\r\n\r\ntwo\r\n\u0099");
        assertThat(bench.get("run.bat")).isEqualTo("echo\r\n");
        assertThat(temp.resolve("run.bat")).isExecutable();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--- a/b\n+++ b/b\n@@ -1 +1 @@\n-other\n+new\n",
                "--- a/b\n+++ b/b\n@@\n-same\n+new\n",
                "--- a/b\n+++ b/b\n@@ def somewhere():\n+new\n",
                "--- a/b\n+++ b/b\n@@ -1 +1 @@\n same\nunindented\n+new\n",
                "--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+new\n",
                "--- /dev/null\n+++ b/c\n@@ -0,0 +1 @@\n+new\n--- /dev/null\n+++ b/c/under\n@@ -0,0 +1 @@\n+new\n",
                "--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+new\n"
            })
    void aPatchThatFailsAnywhereChangesNothing(String rest) throws IOException {
        var bench = FileBench.in(temp).put("a", "one\n").put("b", "same\nsame\n");

        assertThatThrownBy(() -> bench.output(new ApplyPatch("--- a/a\n+++ b/a\n@@ -1 +1 @@\n-one\n+two\n" + rest)))
                .isInstanceOf(GarageException.class);

        assertThat(bench.get("a") + bench.get("b")).isEqualTo("one\nsame\nsame\n");
        assertThat(temp.toFile().list()).containsExactlyInAnyOrder("a", "b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Icon\r", "a\7\b\t\n\13\f\"\\b"})
    void aPatchCreatesAFileUnderTheNameThatGitQuoted(String name) throws Exception {
        var source = FileBench.in(temp.resolve("source")).put(name, "new\n");
        var copy = FileBench.in(temp.resolve("copy"));
        Seeded.git(source.files().root(), "init", "-q");
        Seeded.git(source.files().root(), "add", ".");

        copy.output(new ApplyPatch(Seeded.git(source.files().root(), "diff", "--cached")));

        assertThat(copy.files().names()).containsExactly(name);
    }
}
