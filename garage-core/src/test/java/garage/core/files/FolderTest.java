package garage.core.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.GarageException;
import garage.core.Seeded;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderTest {
    @TempDir
    Path temp;

    Path inside;
    Path outside;
    Folder folder;

    @BeforeEach
    void makeFolders() throws IOException {
        inside = Files.createDirectories(temp.toRealPath().resolve("in"));
        outside = Files.createDirectories(temp.toRealPath().resolve("in-not"));
        Files.writeString(outside.resolve("f"), "outside");
        folder = new Folder(inside);
        folder.write("d/f", "inside".getBytes(UTF_8), null);
    }

    @Test
    void noPathLeadsOutAndLinksWithinAreFollowed() throws IOException {
        Files.createSymbolicLink(inside.resolve("up"), Path.of(".."));
        Files.createSymbolicLink(inside.resolve("out"), outside);
        Files.createSymbolicLink(inside.resolve("loop"), Path.of("loop"));
        Files.createSymbolicLink(inside.resolve("d/abs"), inside.resolve("d"));
        Files.createSymbolicLink(inside.resolve("d/rel"), Path.of("../d"));
        assertThat(folder.read(inside + "/d/abs/rel/f", 99)).asString(UTF_8).isEqualTo("inside");

        Seeded.forAll(3000, random -> {
            String path = Seeded.pick(random, "", temp + "/", inside + "/")
                    + Seeded.text(random, 5, "d/", "../", "up/", "out/", "loop/", "abs/", "rel/", "in-not/", "./")
                    + "f";
            try {
                folder.write(path, "inside".getBytes(UTF_8), null);
                assertThat(folder.read(path, 99)).asString(UTF_8).isEqualTo("inside");
            } catch (GarageException e) {
                assertThat(e.code().status()).isEqualTo(400);
            }
        });
        assertThat(outside.resolve("f")).hasContent("outside");
        assertThat(temp.toFile().list()).hasSize(2);
        assertThat(outside.toFile().list()).hasSize(1);
    }

    @Test
    void aFolderSwappedForALinkAtAnyMomentNeverLeadsOut() throws Exception {
        Files.createSymbolicLink(inside.resolve("link"), outside);
        var swaps = new FutureTask<>(() -> {
            for (int n = 0; n < 20_000; n++) {
                String name = n % 2 == 0 ? "d" : "link";
                Files.move(inside.resolve(name), inside.resolve("x"));
                Files.move(inside.resolve("x"), inside.resolve(name));
            }
            return true;
        });
        new Thread(swaps).start();
        var seen = new HashSet<String>();
        while (!swaps.isDone()) {
            try {
                seen.add(new String(folder.read("x/f", 99), UTF_8));
            } catch (GarageException e) {
                seen.add("refused");
            }
        }
        assertThat(swaps.get()).isTrue();
        assertThat(seen).isSubsetOf("inside", "refused");
    }

    @Test
    void aWriteKeepsTheModeAndANewFileGetsTheUsualOne() throws IOException {
        Files.setPosixFilePermissions(inside.resolve("d/f"), PosixFilePermissions.fromString("rwxr-x---"));

        folder.write("d/f", new byte[1], null);
        folder.write("new", new byte[1], null);

        assertThat(folder.stat("d/f").orElseThrow().mode()).isEqualTo(0750);
        assertThat(Files.getPosixFilePermissions(inside.resolve("new")))
                .isEqualTo(Files.getPosixFilePermissions(Files.createFile(inside.resolve("usual"))));
    }

    @Test
    void deleteTakesAnyTreeAndFollowsNoLink() throws Exception {
        String make =
                "cd d; ln -s ../../in-not out; mkdir \"$(printf '\\377')\"; touch \"$(printf '\\377/\\376')\"; mkdir -p $(printf 'n/%.0s' $(seq 1500)); chmod 0 n";
        assertThat(new ProcessBuilder("sh", "-c", make)
                        .directory(inside.toFile())
                        .start()
                        .waitFor())
                .isZero();

        assertThat(folder.delete("d")).isTrue();

        assertThat(inside).isEmptyDirectory();
        assertThat(outside.resolve("f")).exists();
    }
}
