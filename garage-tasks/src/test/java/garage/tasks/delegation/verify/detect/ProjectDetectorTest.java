package garage.tasks.delegation.verify.detect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.files.Folder;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProjectDetectorTest {
    private static final String PACKAGE =
            "{\"scripts\": {\"test\": \"mocha\"}, \"devDependencies\": {\"mocha\": \"1\"}}";

    @TempDir
    Path root;

    static Stream<Arguments> listProjects() {
        return Stream.of(
                Arguments.of(Map.of("package.json", PACKAGE, "package-lock.json", ""), "npm ci", "npm test"),
                Arguments.of(
                        Map.of("package.json", "\uFEFF" + PACKAGE + "\r\n"),
                        "npm install --no-package-lock",
                        "npm test"),
                Arguments.of(Map.of("package.json", PACKAGE, "pnpm-lock.yaml", ""), "--frozen-lockfile", "pnpm test"),
                Arguments.of(
                        Map.of(
                                "package.json",
                                "{\"packageManager\": \"pnpm@10.1.0+sha512.ab\"}",
                                "pnpm-workspace.yaml",
                                ""),
                        "pnpm@10.1.0 ",
                        "pnpm --recursive"),
                Arguments.of(Map.of("package.json", PACKAGE, "yarn.lock", ""), "--pure-lockfile", "yarn test"),
                Arguments.of(
                        Map.of("package.json", PACKAGE, "yarn.lock", "", ".yarnrc.yml", ""),
                        "@yarnpkg/cli-dist",
                        "yarn test"),
                Arguments.of(
                        Map.of("package.json", "{\"workspaces\": [\"a\"], \"scripts\": {\"build\": \"tsc\"}}"),
                        "npm run build",
                        "npm test --workspaces"),
                Arguments.of(Map.of("pom.xml", ""), "mvn --batch-mode", "mvn --batch-mode --offline"),
                Arguments.of(Map.of("build.gradle.kts", ""), "--init-script", "gradle --no-daemon"),
                Arguments.of(Map.of("go.mod", "", "package.json", "{}"), "go mod download", "go test"),
                Arguments.of(Map.of("Cargo.toml", ""), "cargo fetch", "cargo test --offline"),
                Arguments.of(Map.of("pyproject.toml", """
                                [project]
                                optional-dependencies = {test = ["pytest"], docs = ["sphinx"]}
                                [dependency-groups]
                                dev = ["ruff"]
                                shared = ["clock>=2", {include-group = "tests"}]
                                tests = [{include-group = "shared"}]
                                """), "'-e' '.[test]' 'clock>=2' 'pytest'", "python3 -m pytest"),
                Arguments.of(Map.of("pyproject.toml", "[tool.pytest]", "uv.lock", ""), "uv sync", "python3 -m pytest"),
                Arguments.of(
                        Map.of(
                                "requirements.txt",
                                "",
                                "requirements-dev.txt",
                                "",
                                "tests/test_a.py",
                                "import unittest"),
                        "'-r' 'requirements.txt' '-r' 'requirements-dev.txt'",
                        "python3 -m unittest discover -v -s tests"));
    }

    @ParameterizedTest
    @MethodSource("listProjects")
    void theManifestsDecideBothCommands(Map<String, String> files, String expectedSetup, String expectedTest) {
        var checkout = createCheckout(files);

        String testCommand = ProjectDetector.detectTestCommand(checkout).orElseThrow();

        assertThat(testCommand).startsWith(expectedTest);
        assertThat(ProjectDetector.selectTools(checkout, testCommand))
                .singleElement()
                .satisfies(tool -> assertThat(tool.setupCommand()).contains(expectedSetup));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{",
                "[]",
                "{\"scripts\": {\"test\": {}}, \"packageManager\": []}",
                "{\"scripts\": {\"test\": \"echo no test specified\"}}"
            })
    void aPackageWithNoDependenciesOrTestsNeedsNeitherCommand(String manifest) {
        var checkout = createCheckout(Map.of("package.json", manifest, "pyproject.toml", "= not TOML"));

        assertThat(ProjectDetector.detectTestCommand(checkout)).isEmpty();
        assertThat(ProjectDetector.selectTools(checkout, null))
                .extracting(BuildTool::setupCommand)
                .containsOnlyNulls();
    }

    private Folder createCheckout(Map<String, String> files) {
        var checkout = new Folder(root);
        files.forEach((path, text) -> checkout.write(path, text.getBytes(UTF_8), null));
        return checkout;
    }
}
