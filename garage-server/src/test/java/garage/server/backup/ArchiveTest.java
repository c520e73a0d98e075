package garage.server.backup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Vault;
import garage.core.usage.Ledger;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchiveTest {
    @TempDir
    Path root;

    final List<String> warnings = new ArrayList<>();

    @BeforeEach
    void makeDataDirectory() {
        try (var data = new DataDirectory(root.resolve("data"))) {
            new Vault(data.control(), new Cipher(data)).put(new Vault.Key<>("x", String.class), "secret");
            new Ledger(data.database("default"));
        }
    }

    @Test
    void anyTreeThatACommandCanMakeComesBackTheSame() {
        var random = new Random(7);
        var workspace = new Folder(root.resolve("data/workspaces/default/w"));
        workspace.create();
        try (var top = workspace.open()) {
            fill(top, random, 0);
        }

        backup();
        Restore.run(root.resolve("a.tar.gz"), root.resolve("new"), null);

        String survey =
                "cd %s/workspaces/default/w; { find . -type l -printf '%%p %%l\\n'; find . -mindepth 1 ! -type l -printf '%%p %%y %%m %%T@\\n'; find . -type f -exec cksum {} +; } | sort | cksum";
        assertThat(sh(survey.formatted("new"))).isEqualTo(sh(survey.formatted("data")));
        assertThat(sh("mkdir plain; tar xzf a.tar.gz -C plain --warning=no-timestamp; " + survey.formatted("plain")))
                .isEqualTo(sh(survey.formatted("data")));
        assertThat(warnings).isEmpty();
    }

    @Test
    void aBoxsOwnDirectoryIsLeftOutWithItsKey() {
        sh("mkdir -p data/boxes/b && cp data/master.key data/control.db data/boxes/b");
        backup();

        assertThat(sh("tar tzf a.tar.gz")).doesNotContain("boxes", "master.key");
    }

    @Test
    void aDashIsNotTakenForAFile() {
        assertThatThrownBy(() -> Backup.write(root.resolve("data"), root.resolve("w"), Path.of("-"), warnings::add))
                .hasMessageContaining("stdout");
    }

    @Test
    void aRestoreNeverReplacesAnotherMasterKey() {
        backup();
        sh("mkdir new && printf %032d 7 > new/master.key");

        assertThatThrownBy(() ->
                        Restore.run(root.resolve("a.tar.gz"), root.resolve("new"), root.resolve("data/master.key")))
                .hasMessageContaining("another key");
        assertThat(sh("ls new; cat new/master.key")).isEqualTo("master.key\n%032d", 7);
    }

    @Test
    void aBackupThatFailsLeavesTheLastOneAsItWas() throws IOException {
        backup();
        byte[] whole = Files.readAllBytes(root.resolve("a.tar.gz"));
        Files.writeString(root.resolve("data/namespaces/default/garage.db"), "damaged ".repeat(999));

        assertThatThrownBy(this::backup).hasMessageContainingAll("No backup was made", "namespaces/default/garage.db");
        assertThatThrownBy(() ->
                        Backup.write(root.resolve("data"), root.resolve("w"), root.resolve("data/in"), warnings::add))
                .hasMessageContaining("must lie outside");
        assertThatThrownBy(
                        () -> Backup.write(root.resolve("none"), root.resolve("w"), root.resolve("b"), warnings::add))
                .hasMessageContaining("not a Garage data directory");
        assertThat(root.resolve("a.tar.gz")).hasBinaryContent(whole);
        assertThat(sh("ls -A")).isEqualTo("a.tar.gz\ndata\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            echo text > ../bad                                               | not an archive
            head -c -5 ../a.tar.gz > ../bad                                  | cut short
            pack                                                             | ends too early
            pack --transform 's,^evil,../victim/evil,' evil backup.end       | no backup has
            pack --transform "s,^evil,$PWD/../victim/evil," evil backup.end  | no backup has
            pack --transform 's,^evil,link/evil,' link evil backup.end       | Not a folder
            pack --transform 's,^evil,link,' link evil backup.end            | refused
            pack --transform 's,^link,namespaces,' link backup.end           | must not be a link
            pack --transform 's,^evil,master.key,' evil backup.end           | no backup has
            ln evil hard; pack evil hard backup.end                          | not a file
            echo '{"format": 2}' > backup.json; pack backup.end              | newer Garage""")
    void anArchiveThatIsNotWholeOrWouldLeaveTheTargetRestoresNothing(String make, String message) {
        backup();
        sh("""
                mkdir x victim new; tar xzf a.tar.gz -C x; cd x; echo evil > evil; ln -s "$PWD/../victim" link
                pack() { tar czPf ../bad backup.json control.db "$@"; }
                """ + make);

        assertThatThrownBy(() -> Restore.run(root.resolve("bad"), root.resolve("new"), null))
                .isInstanceOf(GarageException.class)
                .hasMessageContaining(message);
        assertThat(sh("find victim new -mindepth 1")).isEmpty();
    }

    @Test
    void aRestoreThatWasKilledDoesNotOpenAndCanBeRunAgain() {
        backup();
        sh("mkdir new; cp data/master.key new; touch new/restore.unfinished new/control.db new/half");

        assertThatThrownBy(() -> new DataDirectory(root.resolve("new"))).hasMessageContaining("has not finished");
        Restore.run(root.resolve("a.tar.gz"), root.resolve("new"), null);

        assertThat(root.resolve("new/half")).doesNotExist();
        try (var data = new DataDirectory(root.resolve("new"))) {
            assertThat(LostSecrets.in(data)).isEmpty();
        }
        assertThatThrownBy(() -> Restore.run(root.resolve("a.tar.gz"), root.resolve("new"), null))
                .hasMessageContaining("is not empty");
    }

    private void backup() {
        Backup.write(root.resolve("data"), root.resolve("data/workspaces"), root.resolve("a.tar.gz"), warnings::add);
    }

    /** Names are any bytes, and of lengths around the 100 that a tar header holds. */
    private static void fill(Handle folder, Random random, int depth) {
        for (int i = 0; i < 8; i++) {
            var name = new Name(
                    i == 0 ? "\n" : i + bytes(random, random.nextInt(90)).replace('/', ' '));
            var time = Instant.ofEpochMilli(random.nextLong(-1_000_000, 9_000_000_000_000L));
            int kind = random.nextInt(5);
            if (kind == 0) {
                folder.makeLink(name, new Name(bytes(random, 1 + random.nextInt(200))));
            } else if (kind < 3 && depth < 3) {
                folder.makeFolder(name);
                try (var child = folder.file(name)) {
                    fill(child, random, depth + 1);
                    child.takeAfter(0700 | random.nextInt(0100), time);
                }
            } else {
                try (var file = folder.create(name)) {
                    byte[] content = bytes(random, random.nextInt(1100)).getBytes(ISO_8859_1);
                    file.write(content, content.length, random.nextInt(100) == 0 ? 3 << 20 : 0);
                    file.takeAfter(0400 | random.nextInt(0400), time);
                }
            }
        }
    }

    private static String bytes(Random random, int count) {
        return new String(random.ints(count, 1, 256).toArray(), 0, count);
    }

    private String sh(String script) {
        try {
            var process = new ProcessBuilder("sh", "-ec", "export LC_ALL=C; " + script)
                    .directory(root.toFile())
                    .redirectErrorStream(true)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.onExit().join().exitValue()).as(output).isZero();
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
