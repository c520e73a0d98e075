package garage.core.sandbox.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.GarageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GitIndexTest {
    private static final String LIST_ENTRIES = "git ls-files --stage -t";

    @TempDir
    Path repository;

    @ParameterizedTest
    @CsvSource({"2, sha1, 20", "4, sha1, 20", "4, sha256, 32"})
    void gitReadsWhatWasSerializedAndDamageIsRefused(int version, String objectFormat, int idLength) throws Exception {
        runShell("""
                git init -q --object-format=%s
                name=; for length in $(seq 20); do name=${name}x; mkdir $name; echo $length > $name/file; done
                echo text > $'caf\\xe9'; git add .; git write-tree
                git update-index --add --cacheinfo 160000,$(git write-tree),module
                git update-index --skip-worktree x/file --index-version %d""".formatted(objectFormat, version));
        String expected = runShell(LIST_ENTRIES);
        Path file = repository.resolve(".git/index");
        byte[] original = Files.readAllBytes(file);

        var index = GitIndex.parse(original, idLength);
        Files.write(file, index.serialize());

        assertThat(runShell(LIST_ENTRIES)).isEqualTo(expected);
        assertThat(index.getGitlinks()).containsExactly("module");
        assertThat(index.retainGitlinks(Set.of()).entries()).hasSize(21);
        var random = new Random(version);
        for (int round = 0; round < 2000; round++) {
            byte[] damaged =
                    Arrays.copyOf(original, round % 4 == 0 ? 1 + random.nextInt(original.length) : original.length);
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            GitIndex parsed;
            try {
                parsed = GitIndex.parse(damaged, idLength);
            } catch (GarageException e) {
                continue;
            }
            assertThat(GitIndex.parse(parsed.serialize(), idLength).computeDigest())
                    .isEqualTo(parsed.computeDigest());
        }
    }

    @ParameterizedTest
    @CsvSource({
        ".git/config, true",
        "a/.GIT/b, true",
        "../a, true",
        "/a, true",
        "a//b, true",
        ".gitignore, false",
        "a.git/..b, false"
    })
    void aPathThatLeavesTheWorkTreeIsUnsafe(String path, boolean expected) {
        var index = new GitIndex(List.of(new GitIndex.Entry(new byte[62], path)), 20, true);

        assertThat(index.hasUnsafePath()).isEqualTo(expected);
    }

    private String runShell(String script) throws IOException, InterruptedException {
        var process = new ProcessBuilder("bash", "-ec", script)
                .directory(repository.toFile())
                .start();
        String output = new String(process.getInputStream().readAllBytes(), ISO_8859_1);
        assertThat(process.waitFor()).isZero();
        return output;
    }
}
