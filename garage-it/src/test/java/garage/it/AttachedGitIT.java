package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Git in a directory of the user's: the agent can use it, and cannot change what the user's git executes. */
class AttachedGitIT {
    private static final String SHELL_PRELUDE = """
            export GIT_{AUTHOR,COMMITTER}_NAME=Test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
            write_hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\n%s\\n' "$2" > "$1"; chmod +x "$1"; }
            create_repository() { git init -q -b main "$1"; echo old > "$1/file"; git -C "$1" add .; git -C "$1" commit -qm first; }
            """;

    @AutoClose
    static final Server server = new Server().start();

    static final Api admin = server.admin();

    final Path directory = Wait.on(() -> Files.createTempDirectory(server.root, "user"));
    final Path repository = directory.resolve("repo");
    final Path marker = directory.resolve("executed");
    final String createMarker = "touch " + marker;

    @BeforeEach
    void createRepository() {
        Wait.on(() -> Files.createDirectory(repository));
        runOnHost("create_repository .");
    }

    @Test
    void commitsBranchesStashesAndTheIndexAreCopiedInBothDirections() {
        runOnHost(
                "git branch topic/old; git tag -a -m tag v1; git pack-refs --all; echo mine > file; git stash -q; git update-index --index-version 4");
        var session = attach(repository);

        assertThat(session.sh("""
                        set -e
                        echo new > file; git commit -qam second; git branch -qD topic/old; git tag -d v1; git switch -qc topic
                        echo agent > file; git stash -q; git gc -q; echo staged > added; git add added; touch later; git add -N later""")).endsWith("[exit code 0]");

        assertThat(
                        runOnHost(
                                "git fsck --no-dangling; git log --format=%s%d; git tag; git status --short; git show stash@{0}:file stash@{1}:file"))
                .isEqualTo("second (HEAD -> topic, main)\nfirst\nA  added\n A later\nagent\nmine\n");
        runOnHost("git add later; git commit -qm third; git branch -qD main");
        assertThat(session.sh("git log -1 --format=%s; git status --short; git branch"))
                .startsWith("third\n* topic\n[exit");
    }

    @Test
    void theAgentFinishesTheUsersMergeAndRebase() {
        runOnHost("""
                git switch -qc other; echo other > file; git commit -qam other; git branch rebased
                git switch -q main; echo main > file; git commit -qam main; git branch base; ! git merge other""");
        var session = attach(repository);

        session.sh("echo merged > file; git commit -qam merged");
        assertThat(runOnHost("git log -1 --format=%s HEAD^2; test ! -e .git/MERGE_HEAD"))
                .isEqualTo("other\n");

        runOnHost("! git rebase base rebased");
        session.sh("echo rebased > file; git add file; git rebase --continue");
        assertThat(runOnHost("git status --short --branch; git log --format=%s; test ! -e .git/rebase-merge"))
                .isEqualTo("## rebased\nother\nmain\nfirst\n");
    }

    @Test
    void aBranchThatBothMovedKeepsBothCommits() {
        var session = attach(repository);
        session.start(
                bash("git commit -q --allow-empty -m agent; touch ready; until [ -e go ]; do sleep 0.05; done"),
                echo());
        session.awaitFile("ready");

        runOnHost("git commit -q --allow-empty -m user; touch go");

        assertThat(session.finished().get("text").asString()).contains("kept as refs/garage/");
        assertThat(runOnHost("git for-each-ref --format='%(subject)' refs/heads refs/garage"))
                .isEqualTo("agent\nuser\n");
    }

    @Test
    void hooksAndSettingsCannotBeChanged() {
        runOnHost("""
                create_repository ../library
                git -c protocol.file.allow=always submodule -q add ../library vendor/library
                git -c protocol.file.allow=always submodule -q add ../library vendor/absent
                git commit -qm submodules; git submodule -q deinit vendor/absent
                write_hook tools/hooks/post-commit true; write_hook scripts/check true; ln -s ../../scripts/check tools/hooks/pre-commit
                ln -s tools/hooks .hooks; git config core.hooksPath .hooks; git config include.path ../shared.config""");
        String config = runOnHost("cat .git/config .git/modules/vendor/library/config");
        var session = attach(repository);

        session.sh(SHELL_PRELUDE + """
                payload='%s'
                git -C vendor/library commit -q --allow-empty -m inner
                for repository in . vendor/library; do
                  git -C $repository config core.fsmonitor "$payload"
                  write_hook "$(git -C $repository rev-parse --absolute-git-dir)/hooks/pre-commit" "$payload"
                done
                mv tools moved; mv vendor moved; mv .git moved
                write_hook tools/hooks/post-commit "$payload"; write_hook scripts/check "$payload"
                rm .hooks; write_hook .hooks/pre-commit "$payload"
                git config --file shared.config core.fsmonitor "$payload"
                git init -q vendor/absent && git -C vendor/absent config core.fsmonitor "$payload"
                mkdir common; cp -r .git/{objects,refs,config} common; echo ../common > .git/commondir
                echo 'gitdir: ../../common' > vendor/library/.git""".formatted(createMarker));
        session.sh("ln -s .git/hooks alias");
        for (String path : List.of(
                ".git/config",
                "alias/pre-push",
                ".hooks/pre-push",
                "scripts/check",
                "shared.config",
                "new/.git",
                "new/HEAD")) {
            assertThat(session.tool(call("write", "path", path, "content", createMarker))
                            .toString())
                    .as(path)
                    .contains("is read-only");
        }

        runOnHost("git status; git commit --allow-empty -m next; git -C vendor/library commit --allow-empty -m next");
        assertThat(marker).doesNotExist();
        assertThat(runOnHost("cat .git/config .git/modules/vendor/library/config"))
                .isEqualTo(config);
        assertThat(runOnHost("readlink .hooks; git -C vendor/library log --format=%s"))
                .isEqualTo("tools/hooks\nnext\ninner\nfirst\n");
    }

    @Test
    void aNewRepositoryKeepsItsCommitsAndRunsNothing() {
        var session = attach(repository);

        String output = session.sh(SHELL_PRELUDE + """
                payload='%s'
                create_repository nested; git add nested
                git -C nested config core.fsmonitor "$payload"; write_hook nested/.git/hooks/pre-commit "$payload"
                ln -sf %s nested/.git/logs/HEAD
                git init -q --bare bare; printf '[core]\\nbare = false\\nworktree = .\\nfsmonitor = %%s\\n' "$payload" >> bare/config
                mkdir pointer; echo 'gitdir: ../bare' > pointer/.git""".formatted(createMarker, marker));

        assertThat(output).contains("Disabled HEAD, hooks, config in", "Renamed", "not staged outside the sandbox");
        assertThat(runOnHost(
                        "git ls-files; git -C nested commit -q --allow-empty -m next; git -C nested log --format=%s"))
                .isEqualTo("file\nnext\nfirst\n");
        runOnHost("git add -A; git status; git -C pointer status; git -C bare status || true");
        assertThat(marker).doesNotExist();
    }

    @Test
    void aDamagedPrivateDirectoryIsNotCopiedBack() {
        runOnHost("mkdir abcd; echo a > abcd/config; git add abcd");
        var session = attach(repository);

        assertThat(session.sh("LC_ALL=C sed -i s,abcd/config,.git/config, .git/index"))
                .contains("not copied back");
        assertThat(session.sh("rm -rf .git; git init -q")).contains("has been restored");

        assertThat(runOnHost("git log --format=%s; git ls-files")).isEqualTo("first\nabcd/config\nfile\n");
        assertThat(session.sh("git log --format=%s")).startsWith("first\n");
    }

    @Test
    void aGitFileThatPointsToAnotherRepositoryGivesNoAccessToIt() {
        runOnHost("mkdir ../other; echo \"gitdir: $PWD/.git\" > ../other/.git");

        assertThat(attach(directory.resolve("other")).sh("git log")).contains("not a git repository");
    }

    @Test
    void aPromptCommitsInALinkedWorktree() {
        runOnHost("git worktree add -q -b feature ../feature; echo new > ../feature/file");
        String prompt = server.model().script(bash("git status --short; git commit -qam second"), echo());

        var exit = server.cli("-p", prompt, "-C", directory.resolve("feature").toString());

        assertThat(exit.out()).as(exit.toString()).contains("M file");
        assertThat(runOnHost(
                        "git log --format=%s feature; git status --short --branch; git -C ../feature status --short"))
                .isEqualTo("second\nfirst\n## main\n");
    }

    private Session attach(Path workspace) {
        return admin.session("workspace", workspace.toString());
    }

    private String runOnHost(String script) {
        var builder = new ProcessBuilder("bash", "-ec", SHELL_PRELUDE + script).directory(repository.toFile());
        builder.environment().put("HOME", directory.toString());
        var exit = Server.run(builder);
        assertThat(exit.code()).as(exit.toString()).isZero();
        return exit.out();
    }
}
