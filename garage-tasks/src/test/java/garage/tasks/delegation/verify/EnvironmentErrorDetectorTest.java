package garage.tasks.delegation.verify;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.files.Folder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvironmentErrorDetectorTest {
    @TempDir
    Path root;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            true  | sh: 1: jest: not found
            true  | bash: line 1: cargo: command not found
            true  | ./plain.sh: 2: runner: not found
            true  | sh: 1: node_modules/.bin/mocha: not found
            true  | /usr/bin/env: 'ruby': No such file or directory
            true  | make: pytest: No such file or directory
            true  | /usr/bin/python3: No module named pytest
            true  | E   ModuleNotFoundError: No module named 'yaml'
            true  | E   ModuleNotFoundError: No module named 'freeze_time'
            true  | Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'left-pad' imported from /workspace/a.mjs
            true  | Error: Cannot find module '@scope/tool/register'
            true  | [ERROR] Cannot access central in offline mode and the artifact a:b:jar:1 has not been downloaded
            false | sh: 1: ./check.sh: not found
            false | sh: 0: cannot open check.sh: No such file
            false | sourcing.sh: 2: add: not found
            false | cat: answer: No such file or directory
            false | npm error Missing script: "test"
            false | E   ModuleNotFoundError: No module named 'calculator'
            false | E   ModuleNotFoundError: No module named 'yaml.extra'
            false | Error: Cannot find module './sum'
            false | Error: Cannot find module '/workspace/check.js'
            false | Error: Cannot find package 'undeclared' imported from /workspace/a.mjs
            """)
    void onlyAMissingProgramOrDeclaredDependencyIsAnEnvironmentError(boolean expected, String line) throws IOException {
        Files.writeString(root.resolve("plain.sh"), "set -e\nrunner\n");
        Files.writeString(root.resolve("sourcing.sh"), ". ./add.sh\nadd 1 2\n");
        Files.writeString(root.resolve("requirements.txt"), "PyYAML>=6\r\nfreeze-time\r\n");
        Files.writeString(
                root.resolve("package.json"),
                "\uFEFF{\"dependencies\": {\"left-pad\": \"1\"}, \"devDependencies\": {\"@scope/tool\": \"1\"}}");
        Path log = Files.writeString(root.resolve("log"), "starting\n" + line + "\n");

        var cause = EnvironmentErrorDetector.findCause(
                new TestRun(1, false, null, 1, "", null, false), log, new Folder(root));

        assertThat(cause).isEqualTo(expected ? Optional.of(line) : Optional.empty());
    }
}
