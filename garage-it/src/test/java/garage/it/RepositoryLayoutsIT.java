package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** {@code garage run} on checkouts as developers have them. */
class RepositoryLayoutsIT {
    private static final Step DONE = say("## RESULT\nstatus: done\nsummary: Done\n");
    private static final String SHELL_PRELUDE = """
            set -e
            export GIT_{AUTHOR,COMMITTER}_NAME=Test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
            write_file() { mkdir -p "$(dirname "$1")"; printf '%s\\n' "$2" > "$1"; }
            commit_all() { git -C "$1" init -q; git -C "$1" add -A; git -C "$1" commit -qm commit; }
            add_submodule() { git -C "$1" -c protocol.file.allow=always submodule -q add "$HOME/$2" "$3"; commit_all "$1"; }
            """;

    @AutoClose
    final Server server = new Server();

    @Test
    void submodulesAndNestedRepositoriesAreSentAsTheyAreAndPatched() {
        runShell("""
                write_file inner/file inner; commit_all inner
                write_file outer/file outer; commit_all outer; add_submodule outer inner nested
                write_file repo/file top; commit_all repo
                add_submodule repo outer 'vendor/lib [1]'; add_submodule repo inner absent
                cd repo
                git -c protocol.file.allow=always submodule -q update --init --recursive
                git submodule -q deinit -f absent
                echo local >> 'vendor/lib [1]/nested/file'; write_file 'vendor/lib [1]/untracked' new
                printf '*.tmp\\n/anchored\\n!keep.tmp\\n' >> "$(git -C 'vendor/lib [1]' rev-parse --git-path info/exclude)"
                write_file draft/file draft; git -C draft init -q
                write_file clone/file clone; commit_all clone
                git worktree add -q trees/other""");

        var exit = runAndApply(
                "echo patched >> draft/file; echo top > top.tmp; cd vendor/lib*; echo patched >> nested/file; rm file;"
                        + " mkdir sub; touch sub/a.tmp keep.tmp anchored sub/anchored",
                "grep -q local vendor/lib*/nested/file && test -f vendor/lib*/untracked -a -f clone/file -a -d absent -a ! -e trees");

        assertThat(exit.err()).contains("not initialized: absent", "worktrees of this repository: trees/other/");
        assertThat(
                        runShell(
                                "cd repo; cat draft/file top.tmp; cd vendor/lib*; cat nested/file; git status --short -uall --ignored"))
                .isEqualTo("""
                        draft
                        patched
                        top
                        inner
                        local
                        patched
                         D file
                         m nested
                        ?? keep.tmp
                        ?? sub/anchored
                        ?? untracked
                        """);
    }

    @Test
    void aPatchAppliesOutsideTheConeOfASparseLinkedWorktree() {
        runShell("""
                for name in inside/a outside/changed outside/deleted outside/kept; do write_file main/$name old; done
                commit_all main; git -C main worktree add -q ../repo
                git -C repo sparse-checkout set --cone --sparse-index inside
                write_file repo/notes/draft draft""");

        runAndApply(
                "echo new > outside/changed; rm outside/deleted; echo new > outside/added",
                "test -f outside/kept -a -f notes/draft");

        assertThat(runShell("cd repo; git status --short; ls outside; cat outside/changed"))
                .isEqualTo(
                        " M outside/changed\n D outside/deleted\n?? notes/\n?? outside/added\nadded\nchanged\nnew\n");
    }

    @Test
    void filesAreSentAndPatchedByteForByteWhateverTheFilters() {
        runShell("""
                git config --global core.autocrlf true
                git config --global filter.upper.clean 'tr a-z A-Z'; git config --global filter.upper.smudge 'tr A-Z a-z'
                git config --global filter.git-crypt.clean rev; git config --global filter.git-crypt.smudge rev
                write_file repo/.gitattributes $'*.big filter=upper\\n*.sh eol=crlf\\nvault filter=git-crypt -text\\nwide working-tree-encoding=UTF-16LE'
                write_file repo/data.big content; write_file repo/vault plaintext; write_file repo/mixed.sh unix
                printf 'one\\r\\ntwo\\r\\n' > repo/dos.txt; printf 'a\\0\\n\\0' > repo/wide; echo old > repo/$'caf\\xe9\\n'
                commit_all repo
                echo hidden > repo/assumed; commit_all repo; git -C repo update-index --assume-unchanged assumed; echo edited > repo/assumed""");
        String checksum = runShell("cd repo; cat mixed.sh wide assumed | cksum").strip();

        var exit = runAndApply(
                "git status --short > status; echo more >> data.big; sed -i s/two/three/ dos.txt; for f in caf*; do echo new > \"$f\"; done",
                "grep -q content data.big && ! grep -q plaintext vault && [ \"$(cat mixed.sh wide assumed | cksum)\" = '"
                        + checksum + "' ]");

        assertThat(exit.err()).contains("a git filter encrypts: vault");
        assertThat(runShell("cd repo; cat status data.big dos.txt caf* vault"))
                .isEqualTo("?? status\ncontent\nmore\none\r\nthree\r\nnew\nplaintext\n");
    }

    @Test
    void ignoredFilesAndUntrackedCredentialsStayOut() {
        runShell("""
                write_file repo/.env.test tracked; write_file repo/replaced/file old; write_file repo/forced.log old; commit_all repo
                write_file .config/git/ignore '.cache/'; echo '*.log' >> repo/.git/info/exclude
                cd repo; rm -r replaced; ln -s elsewhere replaced
                write_file .env.local PRIVATE-VALUE; write_file .env.example example
                write_file .npmrc '//registry.example/:_authToken=PRIVATE-VALUE'
                write_file deploy/key $'-----BEGIN OPENSSH PRIVATE KEY-----\\nPRIVATE-VALUE'
                write_file deploy/certificate.pem '-----BEGIN CERTIFICATE-----'""");

        var exit = runAndApply(
                "mkdir .cache; touch .cache/entry debug.log; echo new > forced.log",
                "! grep -r PRIVATE-[V]ALUE . && test -f .env.test -a -f .env.example -a -f deploy/certificate.pem -a -L replaced");

        assertThat(exit.err())
                .contains("look like credentials: .env.local, .npmrc, deploy/key\n")
                .doesNotContain("SLF4J");
        assertThat(runShell("cd repo; cat forced.log; ls -A"))
                .startsWith("new\n")
                .doesNotContain(".cache", "debug.log");
    }

    @Test
    void theSameFilesGiveTheSameCommit() {
        runShell("write_file repo/file old; git -C repo init -q");
        String recordCommit = "git rev-parse HEAD > commit";

        runAndApply(recordCommit, "true");
        String firstCommit = runShell("cat repo/commit; rm repo/commit; commit_all repo");
        runAndApply(recordCommit, "true");

        assertThat(runShell("cat repo/commit"))
                .matches(Pattern.compile("[0-9a-f]{40}\n"))
                .isEqualTo(firstCommit);
    }

    private Server.Exit runAndApply(String workerCommand, String testCommand) {
        String prompt = server.model().script(bash(workerCommand), DONE);
        Path repository = server.root.resolve("repo");
        var exit = Server.run(
                server.launch("run", prompt, "--test", testCommand, "--apply").directory(repository.toFile()));
        assertThat(exit.code()).as(exit.toString()).isZero();
        return exit;
    }

    private String runShell(String script) {
        var builder = new ProcessBuilder("bash", "-c", SHELL_PRELUDE + script).directory(server.root.toFile());
        builder.environment().put("HOME", server.root.toString());
        var exit = Server.run(builder);
        assertThat(exit.code()).as(exit.toString()).isZero();
        return exit.out();
    }
}
