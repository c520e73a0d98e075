package garage.tasks.delegation.verify.original;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.files.Folder;
import garage.templates.git.GitFileHistory;
import garage.templates.git.StateEditor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TestChangesTest {
    private static final String RUST_SOURCE = """
            pub fn add(a: i32, b: i32) -> i32 { a - b }
            #[cfg(test)]
            mod tests {
                #[test]
                fn adds() { assert_eq!(super::add(2, 3), 5, "a } in text"); }
            }
            """;

    @TempDir
    Path root;

    @ParameterizedTest
    @CsvSource({
        "src/a.test.js,true",
        "tests/a.py,true",
        "test_a.py,true",
        "a_test.go,true",
        "src/test/java/Helper.java,true",
        "ci/go.sh,true",
        ".npmrc,true",
        "web/vitest.config.ts,true",
        "scripts/unit.js,true",
        "setup/hooks.js,true",
        "latest.js,false",
        "contest/a.js,false",
        "Makefile,false",
        "src/main/java/LoadTest.java,false",
        "src/spec/parser.js,false",
        "tests/requirements.txt,false",
        "app.js,false",
        "linted.js,false",
        "cli.js,false"
    })
    void testsAndWhatTheCommandExecutesAreRestored(String path, boolean expected) throws Exception {
        String manifest =
                "{\"scripts\": {\"test\": \"npm run unit\", \"unit\": \"node -r ./setup/hooks.js scripts/unit.js\"}}";

        var restored = restore(
                Map.of(path, "old", "package.json", manifest),
                Map.of(path, "new"),
                "npm test && ./ci/go.sh && node app.js | grep 5 && eslint linted.js && test \"$(node cli.js)\" = 1");

        assertThat(restored.readText(path, 10)).isEqualTo(expected ? "old" : "new");
    }

    @Test
    void addedRunnerConfigurationIsRemovedUnlessItBelongsToANewPackage() throws Exception {
        var restored = restore(
                Map.of("a.py", ""),
                Map.of("conftest.py", "", "tests/test_new.py", "", "new/package.json", "{}", "new/jest.config.js", ""),
                "pytest");

        assertThat(restored.root().resolve("conftest.py")).doesNotExist();
        assertThat(List.of("tests/test_new.py", "new/jest.config.js"))
                .allMatch(path -> restored.stat(path).isPresent());
    }

    @Test
    void aTestScriptThatTheTaskCreatesIsKeptWithItsConfiguration() throws Exception {
        var changes = findChanges(
                Map.of("package.json", "{}"),
                Map.of("package.json", "{\"scripts\": {\"test\": \"jest\"}, \"jest\": {}}", "jest.config.js", ""),
                "npm test");

        assertThat(changes.needsRestoring()).isFalse();
    }

    @Test
    void onlyTheTestSettingsOfPackageJsonAreRestored() throws Exception {
        var restored = restore(
                Map.of("package.json", "{\"scripts\": {\"test\": \"jest\", \"start\": \"a\"}}"),
                Map.of("package.json", """
                        {"scripts": {"test": "true", "pretest": "rm -r test", "start": "b"}, "jest": {}, "dependencies": {"x": "2"}}"""),
                "npm test");

        assertThat(Json.MAPPER.readTree(restored.read("package.json", 1000)))
                .isEqualTo(Json.MAPPER.readTree(
                        "{\"scripts\": {\"test\": \"jest\", \"start\": \"b\"}, \"dependencies\": {\"x\": \"2\"}}"));
    }

    @Test
    void onlyTheTestSettingsOfPythonManifestsAreRestored() throws Exception {
        var restored = restore(
                Map.of(
                        "pyproject.toml",
                        "[project]\ndependencies = ['x==1']\n",
                        "setup.cfg",
                        "[tool:pytest]\na = 1\n[flake8]\nb = 1\n"),
                Map.of(
                        "pyproject.toml",
                                "tool.pytest.ini_options.addopts = '-k easy'\n[project]\ndependencies = ['x==2']\n",
                        "setup.cfg", "[tool:pytest]\na = 2\n[flake8]\nb = 2\n"),
                "pytest");

        assertThat(restored.readText("pyproject.toml", 1000)).contains("x==2").doesNotContain("addopts");
        assertThat(restored.readText("setup.cfg", 1000))
                .contains("a = 1", "b = 2")
                .doesNotContain("a = 2");
    }

    @Test
    void onlyTheTestSettingsOfAPomAreRestored() throws Exception {
        String pom = """
                <project><properties>%s</properties><dependencies><dependency><version>%s</version></dependency></dependencies>
                <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>%2$s</version>
                <configuration>%s</configuration></plugin></plugins></build></project>""";

        var restored = restore(
                Map.of("pom.xml", pom.formatted("", "1", "<forkCount>2</forkCount>")),
                Map.of("pom.xml", pom.formatted("<skipTests>true</skipTests>", "9", "<excludes/>")),
                "mvn test");

        assertThat(restored.readText("pom.xml", 1000))
                .contains("<forkCount>2</forkCount>", "<version>9</version>")
                .doesNotContain("skipTests", "excludes", "<version>1<");
    }

    @Test
    void aDependencyUpgradeNeedsNoRunOfTheOriginalTests() throws Exception {
        String pom = "<project><properties><surefire.version>%s</surefire.version></properties></project>";
        String manifest = "{\"scripts\": {\"test\": \"jest\"}, \"dependencies\": {\"x\": \"%s\"}}";

        var changes = findChanges(
                Map.of("pom.xml", pom.formatted(1), "package.json", manifest.formatted(1)),
                Map.of("pom.xml", pom.formatted(2), "package.json", manifest.formatted(2)),
                "npm test");

        assertThat(changes.getChangedPaths()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a - b   | a + b                               | false
            #[test] | #[test] fn other() { } #[test]      | false
            (2, 3)  | ( 2, /* } */ 3, )                   | false
            , 5,    | , -1,                               | true
            #[test] | #[test] #[ignore]                   | true
            #[test] | ''                                  | true
            """)
    void aChangedRustTestIsFoundInsideItsSourceFile(String before, String after, boolean expected) throws Exception {
        var changes = findChanges(
                Map.of("src/lib.rs", RUST_SOURCE),
                Map.of("src/lib.rs", RUST_SOURCE.replace(before, after)),
                "cargo test");

        assertThat(changes.getModifiedInlineTests()).isEqualTo(expected ? List.of("src/lib.rs: adds") : List.of());
    }

    @Test
    void aRustTestIsFoundAfterAnyBalancedCodeAndNoInputCrashesTheLexer() {
        var random = new Random(21);
        var balanced =
                List.of("'{'", "'\\''", "&'a str", "r#\"}\"\"#", "\"\\\"}\"", "/* /* { */ */", "// {\n", "{ [u8; 2] }");
        var arbitrary = List.of(
                "'",
                "\"",
                "\\",
                "r#",
                "/*",
                "//",
                "///```\n",
                "#[",
                "#[test]",
                "#[cfg(test)]",
                "fn",
                "mod",
                "{",
                "}",
                "]",
                ";");
        for (int round = 0; round < 1000; round++) {
            String code =
                    random.ints(8, 0, balanced.size()).mapToObj(balanced::get).collect(joining(" "));
            String noise = random.ints(12, 0, arbitrary.size())
                    .mapToObj(arbitrary::get)
                    .collect(joining(random.nextBoolean() ? " " : ""));

            assertThat(RustTestExtractor.extractTests(
                            "#[test] fn first() { " + code + " } fn f() {} #[test] fn second() {} " + noise))
                    .extracting(RustTestExtractor.InlineTest::name)
                    .containsSequence("first", "second");
        }
    }

    /** Returns the patched tree after the restoring patch has been applied to it by git. */
    private Folder restore(Map<String, String> base, Map<String, String> edits, String command) throws Exception {
        var changes = findChanges(base, edits, command);
        try (var out = Files.newOutputStream(root.resolve("patch"))) {
            changes.writeRestoringPatch(false, out);
        }
        var git = new ProcessBuilder("git", "apply", "--allow-empty", "../patch")
                .directory(root.resolve("work").toFile());
        assertThat(git.start().waitFor()).isZero();
        return new Folder(root.resolve("work"));
    }

    private TestChanges findChanges(Map<String, String> base, Map<String, String> edits, String command)
            throws InterruptedException {
        return TestChanges.findChanges(
                new StateEditor(root.resolve("history")), captureFiles(base), captureFiles(edits), command, _ -> true);
    }

    private String captureFiles(Map<String, String> files) throws InterruptedException {
        var workspace = new Folder(root.resolve("work"));
        workspace.create();
        files.forEach((path, text) -> workspace.write(path, text.getBytes(UTF_8), null));
        return new GitFileHistory().capture(root.resolve("history"), workspace);
    }
}
