package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the functions of scripts/setup.sh without a network. A stub of curl serves the vendors' files from a directory. */
class SetupScriptIT {
    private static final String CURL = """
            output=/dev/stdout
            while [ $# -gt 1 ]; do
              [ "$1" != --output ] || output=$2
              shift
            done
            case $1 in
              */hotspot/normal/eclipse) printf https://downloads.test/jdk.tar.gz ;;
              *) cat "downloads/${1##*/}" >> "$output" ;;
            esac
            """;
    private static final String PUBLISH_ARCHIVES = """
            mkdir -p downloads release/bin && cd downloads
            echo content | tee ../release/bin/java ../release/bin/node > ../release/weed
            tar -czf jdk.tar.gz -C .. release && sha256sum jdk.tar.gz > jdk.tar.gz.sha256.txt
            for architecture in x64 arm64; do cp jdk.tar.gz node-v26.0.0-linux-$architecture.tar.gz; done
            sha256sum node-* > SHASUMS256.txt
            for name in linux_amd64.tar.gz linux_arm64.tar.gz; do
              tar -czf $name -C ../release weed && md5sum < $name | cut -d ' ' -f 1 > $name.md5
            done
            cd ..
            """;

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"download_jdk,jdk/bin/java", "download_node,node/bin/node", "download_seaweedfs,seaweedfs/bin/weed"})
    void installsADownloadOnlyIfItsChecksumMatches(String function, String program) throws IOException {
        writeProgram("curl", CURL);
        Path installed = directory.resolve("tools").resolve(program);

        var corrupted = runScript(PUBLISH_ARCHIVES + "truncate -s +512 downloads/*.tar.gz\n" + function);
        assertThat(corrupted.code()).isNotZero();
        assertThat(corrupted.err()).contains("the checksum of");
        assertThat(installed).doesNotExist();

        var intact = runScript(PUBLISH_ARCHIVES + function);
        assertThat(intact.code()).as(intact.err()).isZero();
        assertThat(installed).hasContent("content");
    }

    @ParameterizedTest
    @CsvSource({"3.8.7,mvnw", "3.9.16,mvnw", "3.10.0,mvn", "4.0.0,mvn"})
    void usesTheWrapperUnlessMavenIsRecentEnough(String version, String expectedCommand) throws IOException {
        writeProgram("mvn", "echo 'Apache Maven " + version + " (0123abc)'");

        assertThat(runScript("select_maven; basename \"$maven_command\"").out()).isEqualTo(expectedCommand + "\n");
    }

    @Test
    void requiresNode26() throws IOException {
        writeProgram("npm", "");
        writeProgram("node", "echo v24.1.0");
        assertThat(runScript("has_node").code()).isNotZero();

        writeProgram("node", "echo v26.0.0");
        assertThat(runScript("has_node").code()).isZero();
    }

    private void writeProgram(String name, String script) throws IOException {
        Path file = Files.createDirectories(directory.resolve("bin")).resolve(name);
        Files.writeString(file, "#!/bin/sh\n" + script);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    private Server.Exit runScript(String script) {
        String prelude = """
                set -euo pipefail
                source "$0"
                PATH=$PWD/bin:$PATH tools_directory=$PWD/tools
                install_missing_packages() { :; }
                """;
        String setupScript = Server.PROJECT.resolve("scripts/setup.sh").toString();
        return Server.run(new ProcessBuilder(
                        "bwrap", "--dev-bind", "/", "/", "--unshare-net", "bash", "-c", prelude + script, setupScript)
                .directory(directory.toFile()));
    }
}
