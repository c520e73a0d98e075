package garage.core.permission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Seeded;
import garage.core.files.Folder;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares the classification of git commands with what they do to a real repository. */
class GitCommandsTest {
    private static final String PATH = "src/main.c";

    @TempDir
    Path directory;

    private Folder workspace;

    @BeforeEach
    void createRepository() throws IOException {
        workspace = new Folder(directory.toRealPath());
        workspace.write(PATH, "committed".getBytes(UTF_8), null);
        Seeded.git(directory, "init", "-q", "--initial-branch=main");
        Seeded.git(directory, "add", ".");
        Seeded.git(directory, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "First");
        Seeded.git(directory, "branch", "topic");
        workspace.write(PATH, "uncommitted".getBytes(UTF_8), null);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "git checkout src",
                "git checkout src/main.c 2>&1",
                "git checkout '*.c'",
                "git checkout topic src",
                "git checkout HEAD -- src/main.c",
                "git checkout -qf topic",
                "git checkout --forc",
                "git checkout -fb fresh",
                "cd src && git checkout main.c",
                "git -C src checkout main.c",
                "git checkout topic $(git diff --name-only)",
                "git diff --name-only | xargs git checkout HEAD",
                "for f in src/*; do git checkout $f; done",
                "git restore src",
                "git restore -SW :/",
                "git restore --staged --work --source=topic .",
                "git switch --discard-changes topic",
                "git switch -f topic",
                "git reset --har",
                "git --git-dir .git --work-tree . reset -q --hard HEAD",
                "git rm -f src/main.c",
                "git checkout-index -af",
                "git read-tree -u --reset HEAD",
                "git diff | git apply -R",
                "git show HEAD:src/main.c > src/main.c",
                "git -c user.name=T -c user.email=t@example.com stash && git stash drop",
                "git -c alias.undo='reset --hard' undo",
                "git config alias.undo 'reset --hard'; git undo",
                "echo 'git restore .' | sh",
                "find src -type f -exec git checkout {} +",
                "find . -maxdepth 0 -exec sh -c 'git reset --hard' \\;",
                "bash -o pipefail -c 'git restore .'",
                "trap 'git restore .' EXIT"
            })
    void aCommandThatDiscardsAChangeNeedsConfirmation(String command) throws Exception {
        assertThat(needsConfirmation(command)).isTrue();
        assertThat(runAndReadFile(command)).isNotEqualTo("uncommitted");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "git checkout topic",
                "git checkout topic 2>&1 | tail -n 1",
                "cd src && git checkout topic",
                "git checkout -bfix",
                "git checkout -b fix topic",
                "git checkout --detach HEAD",
                "git switch -c fix",
                "git restore --staged .",
                "git reset -q HEAD",
                "git clean -nd",
                "git rm -f --cached src/main.c",
                "git stash list",
                "git add . && git -c user.name=T -c user.email=t@example.com commit -m 'git restore .'",
                "echo git restore . > notes",
                "git show HEAD:src/main.c > old.c"
            })
    void aCommandThatKeepsItDoesNot(String command) throws Exception {
        assertThat(needsConfirmation(command)).isFalse();
        assertThat(runAndReadFile(command)).isEqualTo("uncommitted");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "git clean -d",
                "git clean -f -enode_modules",
                "git stash clear",
                "git reset --merge",
                "git merge --abort",
                "git rebase --skip",
                "git checkout --theirs a",
                "git mv -f a b",
                "git worktree remove --force ../other",
                "git submodule deinit -f lib",
                "git submodule foreach --recursive 'git reset --hard'",
                "git submodule foreach git clean -fdx",
                "git reflog expire --expire=now --all",
                "git branch --delete --force topic",
                "git push --force-with-lease",
                "git push origin :topic",
                "cd $DIR && git checkout name",
                "/opt/git/bin/git -C 'two words' restore .",
                "flock lock git restore ."
            })
    void otherDestructiveCommandsNeedConfirmation(String command) {
        assertThat(needsConfirmation(command)).isTrue();
    }

    private boolean needsConfirmation(String command) {
        return CommandRules.clearance(command, workspace) instanceof Clearance.Gated gated && gated.danger() != null;
    }

    private String runAndReadFile(String command) throws IOException, InterruptedException {
        var builder = new ProcessBuilder("bash", "-c", command)
                .directory(directory.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true);
        builder.environment().keySet().removeIf(name -> name.startsWith("GIT_"));
        builder.environment().put("GIT_CONFIG_GLOBAL", "/dev/null");
        var process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return workspace.stat(PATH).isPresent() ? workspace.readText(PATH, 100) : "";
    }
}
