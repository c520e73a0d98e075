package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Toolchains outside {@code /usr} and {@code /opt}: the caller's for an embedded server, the operator's otherwise. */
class ToolchainsIT {
    private static final Step DONE = say("## RESULT\nstatus: done\nsummary: Done\n");
    private static final String SHELL_FUNCTIONS = """
            set -e
            write_file() { mkdir -p "$(dirname "$1")"; printf '%s\\n' "$2" > "$1"; }
            write_program() { write_file "$1" '#!/bin/sh'; printf '%s\\n' "$2" >> "$1"; chmod +x "$1"; }
            """;

    @AutoClose
    final Server server = new Server();

    final Path home = server.root;

    @BeforeEach
    void createRepository() {
        runShell("git init -q repo; echo 'VALUE = 1' > repo/library.py; echo .venv > repo/.gitignore");
    }

    @Test
    void theCallersToolchainsRunAndNoCredentialIsVisible() {
        runShell("""
                node=.nvm/versions/node/v26.0.0
                write_program $node/lib/node_modules/runner/cli 'echo node-ok'
                mkdir $node/bin; ln -s ../lib/node_modules/runner/cli $node/bin/runner
                write_program .pyenv/versions/3.13.0/bin/snake 'echo pyenv-ok'
                write_file .pyenv/version 3.13.0
                write_program .pyenv/shims/snake 'exec $PYENV_ROOT/versions/$(cat $PYENV_ROOT/version)/bin/snake'
                write_program .rustup/toolchains/stable/bin/cargo 'echo rustup-ok'
                write_program .cargo/bin/rustup 'exec $RUSTUP_HOME/toolchains/stable/bin/cargo'
                write_program .sdkman/candidates/maven/3.10.0/bin/build 'cat $(dirname $0)/../conf/settings.xml'
                ln -s 3.10.0 .sdkman/candidates/maven/current
                write_file jdk/release jdk-ok
                write_file .tool-versions 'ruby 3.4.1'
                write_program .asdf/installs/ruby/3.4.1/bin/gem 'echo asdf-ok'
                write_program .asdf/shims/gem 'exec $ASDF_DATA_DIR/installs/ruby/$ASDF_RUBY_VERSION/bin/gem'
                pipx=$PWD/.local/share/pipx/venvs/lint
                write_file $pipx/pyvenv.cfg 'home = /usr/bin'; write_file $pipx/data pipx-ok
                write_program $pipx/bin/lint "cat $pipx/data"
                mkdir .local/bin; ln -s $pipx/bin/lint .local/bin/lint
                write_program project/bin/deploy 'echo bin-ok'
                for file in $node/etc/npmrc $node/lib/node_modules/npm/npmrc .cargo/credentials.toml $pipx/pip.conf \\
                    .sdkman/candidates/maven/3.10.0/conf/settings.xml .local/share/keyrings/login .ssh/id_rsa .npmrc \\
                    .pyenv/versions/3.13.0/pip.conf project/notes project/bin/.env notes; do
                  write_file $file PRIVATE-VALUE
                done
                ln -s $PWD/.ssh/id_rsa .local/bin/key""");
        setSearchPath(
                ".nvm/versions/node/v26.0.0/bin",
                ".pyenv/shims",
                ".cargo/bin",
                ".sdkman/candidates/maven/current/bin",
                ".asdf/shims",
                ".local/bin",
                "project/bin",
                "");
        server.env("JAVA_HOME", home + "/jdk").env("UNRELATED", "PRIVATE-VALUE");
        String command = "runner; snake; rustup; build; cat $JAVA_HOME/release; gem; lint; deploy; env; touch " + home
                + "/.cargo/bin/new; grep -Rhs PRIVATE- " + home;
        String prompt = server.model().script(bash(command + " > result"), DONE);

        var exit = runGarage("run", prompt, "--setup", "true", "--test", "runner && lint");

        assertThat(exit.out()).as(exit.toString()).contains("Verdict: success");
        assertThat(server.model().requests(prompt).getLast().body().toString())
                .contains("node-ok\\npyenv-ok\\nrustup-ok\\n<settings/>\\njdk-ok\\nasdf-ok\\npipx-ok\\nbin-ok\\n")
                .contains("Read-only file system")
                .doesNotContain("PRIVATE-VALUE");
        assertThat(exit.out()).doesNotContain("PRIVATE-VALUE");
    }

    @Test
    void anActivatedEnvironmentImportsThePatchedSource() {
        runShell("""
                /usr/bin/python3 -m venv --without-pip repo/.venv
                packages=$(echo repo/.venv/lib/*/site-packages)
                write_file repo/src/editable.py 'VALUE = 1'
                write_file $packages/editable.pth $PWD/repo/src
                write_file $packages/dependency.py 'VALUE = 3'
                write_file $packages/library.py 'VALUE = 1'
                write_file $packages/library-1.dist-info/RECORD 'library.py,,'
                write_file $packages/library-1.dist-info/direct_url.json '{"url": "file://'$PWD'/repo", "dir_info": {}}'
                write_program repo/bin/check 'echo unpatched; exit 1'""");
        setSearchPath("repo/.venv/bin", "repo/bin");
        String prompt = server.model()
                .script(bash("sed -i s/1/2/ src/editable.py library.py; sed -i 's/echo.*/true/' bin/check"), DONE);
        String test = "check && cd / && python -B -c 'import editable, dependency, library;"
                + " assert (editable.VALUE, dependency.VALUE) == (2, 3) and not hasattr(library, \"VALUE\")'";

        var exit = runGarage("run", prompt, "--setup", "true", "--test", test);

        assertThat(exit.out()).as(exit.toString()).contains("Verdict: success");
    }

    @Test
    void aServerMasksCredentialsInTheOperatorsPathsAndIgnoresItsOwnSearchPath() {
        runShell("""
                write_program listed/bin/tool 'echo $MIRROR $MAVEN_OPTS'
                write_file listed/etc/npmrc PRIVATE-VALUE
                write_file listed/pip.conf shown-on-purpose
                write_program unlisted/bin/other true""");
        setSearchPath("unlisted/bin");
        var sandbox = Json.of(
                "readOnlyPaths", List.of(home + "/listed", home + "/listed/pip.conf"),
                "path", List.of(home + "/listed/bin"),
                "env", Json.of("MIRROR", "mirror-url", "MAVEN_OPTS", "-Xmx1g"));
        var api = server.file("garage.json", Json.of("sandbox", sandbox).toString())
                .start()
                .api();
        String command = "tool; other; grep -rh . " + home + "/listed";

        assertThat(api.session().sh(command))
                .startsWith("mirror-url -Dhttp.proxyHost")
                .contains("-Xmx1g\n", "other: command not found", "shown-on-purpose")
                .doesNotContain("PRIVATE-VALUE");

        runShell("rm listed/etc/npmrc; write_file listed/credentials.toml PRIVATE-VALUE");
        assertThat(api.session().sh(command)).startsWith("mirror-url").doesNotContain("PRIVATE-VALUE");
    }

    private void setSearchPath(String... directories) {
        server.env("PATH", home + "/" + String.join(":" + home + "/", directories) + ":/usr/bin:/bin");
    }

    private Server.Exit runGarage(String... arguments) {
        return Server.run(
                server.launch(arguments).directory(home.resolve("repo").toFile()));
    }

    private void runShell(String script) {
        var exit = Server.run(new ProcessBuilder("bash", "-c", SHELL_FUNCTIONS + script).directory(home.toFile()));
        assertThat(exit.code()).as(exit.toString()).isZero();
    }
}
