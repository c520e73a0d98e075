package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.files.FileHistory;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.files.Stat;
import garage.core.files.TrackedPaths;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.jgit.lib.Constants;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileHistoryTest {
    private static final List<String> NAMES =
            List.of("a", "a.b", "b", "two words", " edge ", "q\"\\", "tab\tline\n", "\u00ff\u00c3", "-x");
    private static final List<String> LINES =
            List.of("one\n", "two\n", "two", "dos\r\n", "\n", "\r", "-- a\n", "\\ No\n", "\u00e9 \n", "@@ -1 +1 @@\n");

    private final FileHistory history = new GitFileHistory();

    @TempDir
    Path temp;

    private Path store;
    private Folder workspace;

    @BeforeEach
    void makeWorkspace() {
        store = temp.resolve("store");
        workspace = folder("workspace");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void patchesAndRestoresLeadFromAnyStateToAnyOther(int seed) throws Exception {
        var random = new Random(seed);
        var ids = new ArrayList<String>();
        var states = new ArrayList<Map<String, String>>();
        for (int i = 0; i < 15; i++) {
            for (int changes = random.nextInt(15); changes >= 0; changes--) {
                change(random);
            }
            ids.add(capture());
            states.add(files(workspace, 0777));
        }
        for (int i = 0; i < 20; i++) {
            int to = random.nextInt(ids.size());
            String from = capture();
            var copy = folder("copy" + i);
            copy.copyIn(workspace, ".", ".");
            var before = files(copy, 0100);
            history.restore(store, ids.get(to), workspace);
            assertThat(files(workspace, 0777)).isEqualTo(states.get(to));
            assertThat(capture()).isEqualTo(ids.get(to));

            byte[] patch = diff(from, ids.get(to)).getBytes(ISO_8859_1);
            // Git cannot put a file where an empty folder is, and no state knows of those.
            shell(copy, "find . -mindepth 1 -type d -empty -delete");
            new Repo(copy.root()).git(patch, "apply", "--allow-empty");
            assertThat(files(copy, 0100)).isEqualTo(files(workspace, 0100));
            assertThat(patch.length == 0).isEqualTo(before.equals(files(copy, 0100)));
        }
        assertPacksSound();
    }

    @Test
    void largeFilesAreStreamedAndRefusedNamesLeftOutOfThePatch() throws Exception {
        String empty = capture();
        var noise = new byte[3 << 20];
        new Random(1).nextBytes(noise);
        workspace.write("noise", noise, 0644);
        write("text", "line\n".repeat(1_000_000), "z", "last\n", ".GIT/x", "", "git~1", "");
        String full = capture();
        String patch = diff(empty, full);
        assertThat(patch.contains("GIT binary patch\nliteral 5000000\n")).isTrue();
        var copy = folder("copy");
        new Repo(copy.root()).git(patch.getBytes(ISO_8859_1), "apply");
        assertThat(files(workspace, 0100)).containsAllEntriesOf(files(copy, 0100));
        assertThat(files(copy, 0)).containsOnlyKeys("noise", "text", "z");
        new Repo(copy.root()).git(patch.getBytes(ISO_8859_1), "apply", "-R");
        assertThat(files(copy, 0)).isEmpty();
        assertPacksSound();
    }

    @Test
    void ignoredFilesSurviveAChangeOfRulesAndASecondRun() throws Exception {
        write(".gitignore", "*.old\n", "keep", "1", "forced.new", "first");
        String first = capture();
        write(".gitignore", "*.new\n", "a.old", "", "d/b.new", "", "d/gone", "", "e/f/gone", "", "forced.new", "2");
        write("cache/.gitignore", "*\n", "cache/x", "", "busy", "1");
        capture();
        write("late", "", "busy", "2");
        var untouched = workspace.stat("keep");
        for (int run = 0; run < 2; run++) {
            history.restore(store, first, workspace);
            assertThat(files(workspace, 0))
                    .containsOnlyKeys(
                            ".gitignore",
                            "keep",
                            "forced.new",
                            "a.old",
                            "d/b.new",
                            "cache/.gitignore",
                            "cache/x",
                            "late",
                            "busy",
                            "forced.new.kept-1/.gitignore",
                            "forced.new.kept-1/forced.new");
        }
        assertThat(workspace.root().resolve("forced.new")).hasContent("first");
        assertThat(workspace.root().resolve("forced.new.kept-1/forced.new")).hasContent("2");
        assertThat(workspace.root().resolve("e")).doesNotExist();
        assertThat(workspace.stat("keep")).isEqualTo(untouched);
    }

    @Test
    void aRestoreThatWasCutShortCanBeRunAgain() throws Exception {
        write("a", "1");
        String first = capture();
        write(".gitignore", "secret\n", "secret", "", "a", "2", "d/b", "");
        capture();
        shell(workspace, "rm .gitignore d/b; touch .garage-staged-dead-1");
        history.restore(store, first, workspace);
        assertThat(workspace.root().toFile().list()).containsExactlyInAnyOrder("a", "secret");
    }

    @Test
    void whatIsInTheWayAndUnheldIsSetAside() throws Exception {
        write(".gitignore", "*.log\n", "x", "file", "y/z", "");
        String first = capture();
        shell(workspace, "rm -r x y; echo y >> .gitignore");
        write("x/a.log", "", "x/held", "", "x/.git/HEAD", "", "x/.gitignore", "*.log", "y", "");
        capture();
        history.restore(store, first, workspace);
        assertThat(files(workspace, 0))
                .containsKeys("x", "y/z", "x.kept-1/x/a.log", "x.kept-1/x/.git/HEAD", "y.kept-1/y")
                .hasSize(8);
    }

    @Test
    void whatIsSetAsideStaysOutOfCheckpointsAndOutOfGit() throws Exception {
        write(".env", "example", "d/.gitignore", "");
        String first = capture();
        write(".gitignore", ".env\n", ".env", "secret", "d/.gitignore", "*");
        capture();
        history.restore(store, first, workspace);

        assertThat(workspace.root().resolve(".env.kept-1/.env")).hasContent("secret");
        assertThat(workspace.root().resolve("d/.gitignore.kept-1/gitignore")).hasContent("*");
        assertThat(capture()).isEqualTo(first);
        shell(workspace, "git init -q && git add --all && ! git ls-files | grep kept");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sha1 2", "sha1 3", "sha1 4", "sha256 2", "sha256 4"})
    void holdsWhatGitWouldInEachRepository(String format) throws Exception {
        String empty = capture();
        write(".gitignore", "*.log\r\nbuild/\n!keep.log\n/top\n**/deep/*.[oa]\n");
        for (String path : List.of(
                "a.log",
                "keep.log",
                "tracked.log",
                "build/t/in",
                "build/t/out",
                "top",
                "s/top",
                "s/deep/x.o",
                "private",
                "inner/b.log",
                "inner/c.tmp",
                "inner/d.tmp")) {
            write(path, "x");
        }
        write("inner/.gitignore", "*.tmp");
        var outer = new Repo(workspace.root());
        outer.git("init", "-q", "--object-format=" + format.substring(0, format.indexOf(' ')));
        outer.git("add", "-f", "tracked.log", "build/t/in");
        outer.git("add", "-N", "keep.log");
        outer.git("update-index", "--index-version", format.substring(format.indexOf(' ') + 1));
        write(".git/info/exclude", "private\n");
        var inner = new Repo(workspace.root().resolve("inner"));
        inner.git(
                "init",
                "-q",
                "--separate-git-dir",
                workspace.root().resolve(".git/inner").toString());
        inner.git("add", "-f", "d.tmp");
        assertThat(added(empty, capture()))
                .containsExactlyInAnyOrder(
                        ".gitignore",
                        "keep.log",
                        "tracked.log",
                        "build/t/in",
                        "s/top",
                        "inner/.gitignore",
                        "inner/b.log",
                        "inner/d.tmp");

        byte[] index = workspace.read(".git/index", 1 << 20);
        var random = new Random(1);
        for (int i = 0; i < 500; i++) {
            byte[] damaged = index.clone();
            damaged[random.nextInt(index.length)] = (byte) random.nextInt();
            assertThat(TrackedPaths.none().inner("", _ -> damaged).includes("never", true))
                    .isFalse();
        }
        var git = files(new Folder(workspace.root().resolve(".git")), 0777);
        history.restore(store, empty, workspace);
        assertThat(files(new Folder(workspace.root().resolve(".git")), 0777)).isEqualTo(git);
    }

    @Test
    void followsNoLinkAndOpensNoPipe() throws Exception {
        var outside = folder("outside");
        outside.write("f", new byte[] {'*'}, 0600);
        var before = files(outside, 0777);
        write("d/f", "mine", "g", "mine", "p", "mine");
        String first = capture();
        shell(
                workspace,
                "rm -r d g p; ln -s ../outside d; ln -s ../outside/f g; ln -s ../outside/f .gitignore; mkdir -p e/.git; mkfifo p e/.gitignore e/.git/index");
        assertThat(added(first, capture())).containsExactlyInAnyOrder(".gitignore", "d", "g");
        history.restore(store, first, workspace);
        assertThat(capture()).isEqualTo(first);
        assertThat(files(outside, 0777)).isEqualTo(before);
    }

    @Test
    void seesAChangeThatKeepsSizeAndTime() throws Exception {
        Path file = workspace.root().resolve("f");
        var ids = new HashSet<String>();
        for (int i = 0; i < 10; i++) {
            Files.setLastModifiedTime(Files.writeString(file, "" + i), FileTime.fromMillis(1000));
            if (i == 5) {
                Thread.sleep(150); // Old enough to be cached.
            }
            assertThat(ids.add(capture())).isTrue();
        }
    }

    @Test
    void worksOnCopies() throws Exception {
        write("a", "1");
        String first = capture();
        write("a", "2", "b", "");
        capture();
        var both = folder("both");
        both.copyIn(new Folder(store.toRealPath()), ".", "store");
        both.copyIn(workspace, ".", "workspace");
        var copy = new Folder(both.root().resolve("workspace"));
        history.restore(both.root().resolve("store"), first, copy);
        assertThat(history.capture(both.root().resolve("store"), copy)).isEqualTo(first);
    }

    @Test
    void staysSoundUnderChangingFilesAndSeveralThreads() throws Exception {
        var done = new AtomicBoolean();
        var ids = new ArrayList<String>();
        try (var threads = Executors.newCachedThreadPool()) {
            var churn = threads.submit(() -> {
                var random = new Random(1);
                try (var file =
                        new RandomAccessFile(workspace.root().resolve("log").toFile(), "rw")) {
                    while (!done.get()) {
                        file.setLength(random.nextInt(3 << 20));
                        change(random);
                    }
                }
                return null;
            });
            try {
                for (var result : threads.invokeAll(Collections.<Callable<String>>nCopies(20, this::capture))) {
                    ids.add(result.get());
                }
            } finally {
                done.set(true);
            }
            churn.get();
        }
        assertPacksSound();
        capture();
        for (String id : ids) {
            history.restore(store, id, workspace);
            assertThat(capture()).isEqualTo(id);
        }
    }

    @Test
    void anObjectThatEndsEarlyIsTakenBack() throws Exception {
        var whole = Content.of(Constants.OBJ_BLOB, new byte[500_000]);
        try (var pack = new NewPack(Files.createDirectory(store))) {
            assertThatThrownBy(() -> pack.add(new Content(whole.type(), 600_000, whole.source())))
                    .isInstanceOf(IOException.class);
            assertThat(pack.add(whole)).isEqualTo(pack.add(whole));
            pack.commit();
        }
        assertPacksSound();
    }

    @Test
    void refusesWhatIsTooMuchOrUnknown() throws Exception {
        String empty = capture();
        for (String id : List.of("nonsense", "1".repeat(40))) {
            assertThatThrownBy(() -> history.restore(store, id, workspace)).hasMessageContaining("not stored");
            assertThatThrownBy(() -> diff(empty, id)).hasMessageContaining("not stored");
        }
        write("d/".repeat(101) + "f", "");
        assertThatThrownBy(this::capture).hasMessageContaining("more than 100 deep");
        shell(workspace, "rm -r d; truncate -s 9G sparse");
        assertThatThrownBy(this::capture).hasMessageContaining("8 GiB");
        write(".gitignore", "x\n".repeat(10_001));
        assertThatThrownBy(this::capture).hasMessageContaining("10000 rules");
        shell(workspace, "rm .gitignore; truncate -s 7G sparse");
        Thread.currentThread().interrupt();
        assertThatThrownBy(this::capture).isInstanceOf(InterruptedException.class);
        workspace.delete("sparse");
        assertThat(capture()).isEqualTo(empty);
    }

    /** Edits, removes or replaces one name, at the top or in a folder. */
    private void change(Random random) {
        try (var root = workspace.open()) {
            var above = new Name(NAMES.get(random.nextInt(3)));
            if (random.nextInt(12) == 0) {
                workspace.delete(above.raw());
                return;
            }
            root.makeFolder(above);
            try (var inner = root.folderOrNull(above)) {
                var folder = inner == null || random.nextBoolean() ? root : inner;
                var name = new Name(NAMES.get(random.nextInt(NAMES.size())));
                var text = new StringBuilder();
                switch (folder.stat(name).map(Stat::kind).orElse(FileKind.SPECIAL)) {
                    case FOLDER -> workspace.delete(name.raw());
                    case FILE -> {
                        try (var file = folder.file(name)) {
                            text.append(new String(file.read(10_000), ISO_8859_1).replace("\0", ""));
                        }
                    }
                    case LINK, SPECIAL -> {}
                }
                int choice = random.nextInt(8);
                if (choice < 2) {
                    folder.remove(new Handle.Entry(name, FileKind.FILE));
                    if (choice == 0) {
                        folder.makeLink(name, new Name("to " + NAMES.get(random.nextInt(NAMES.size()))));
                    }
                    return;
                }
                for (int lines = random.nextInt(4) * random.nextInt(5); lines > 0; lines--) {
                    text.insert(random.nextInt(text.length() + 1), LINES.get(random.nextInt(LINES.size())));
                }
                try (var file = workspace.stage(folder)) {
                    file.write(ByteBuffer.wrap((text + (choice == 2 ? "\0" : "")).getBytes(ISO_8859_1)));
                    file.commit(name, List.of(0644, 0755, 0600).get(random.nextInt(3)));
                }
            }
        }
    }

    private String capture() throws InterruptedException {
        return history.capture(store, workspace);
    }

    private String diff(String from, String to) throws Exception {
        var out = new ByteArrayOutputStream();
        history.diff(store, from, to, out);
        return out.toString(ISO_8859_1);
    }

    private List<String> added(String from, String to) throws Exception {
        return diff(from, to)
                .lines()
                .filter(line -> line.startsWith("+++ b/"))
                .map(line -> line.substring(6))
                .toList();
    }

    private Folder folder(String name) {
        return new Folder(Folder.createPrivate(temp.resolve(name)));
    }

    /** From paths and their texts, in turn. */
    private void write(String... files) {
        for (int i = 0; i < files.length; i += 2) {
            workspace.write(files[i], files[i + 1].getBytes(ISO_8859_1), null);
        }
    }

    private void assertPacksSound() throws Exception {
        shell(new Folder(store), "git verify-pack pack-*.idx");
    }

    private static void shell(Folder folder, String script) throws Exception {
        var process = Repo.process()
                .command("sh", "-ec", script)
                .directory(folder.root().toFile());
        assertThat(process.redirectError(ProcessBuilder.Redirect.INHERIT)
                        .start()
                        .waitFor())
                .as(script)
                .isZero();
    }

    private static Map<String, String> files(Folder folder, int modeBits) throws IOException {
        var files = new TreeMap<String, String>();
        try (var paths = Files.walk(folder.root())) {
            for (Path path : paths.toList()) {
                String name = folder.root().relativize(path).toString();
                if (Files.isSymbolicLink(path)) {
                    files.put(name, "-> " + Files.readSymbolicLink(path));
                } else if (Files.isRegularFile(path, NOFOLLOW_LINKS)) {
                    int mode = (int) Files.getAttribute(path, "unix:mode") & modeBits;
                    files.put(name, mode + " " + Files.readString(path, ISO_8859_1));
                }
            }
        }
        return files;
    }
}
