package garage.tasks.delegation.verify.detect;

import static java.util.Objects.requireNonNullElse;

import garage.core.files.Folder;
import garage.core.permission.ShellLine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Detects the set-up and the test command of a project from the manifests at its root. */
public final class ProjectDetector {
    /** The environment that the detected commands, and the programs that they install, rely on. */
    public static final Map<String, String> ENVIRONMENT = Map.of(
            "PATH", "$HOME/.venv/bin:$HOME/.tools/node_modules/.bin:$PATH",
            "COREPACK_ENABLE_DOWNLOAD_PROMPT", "0");

    /**
     * Surefire resolves its provider only once it has found a test class, so every class is selected with a method that
     * does not exist. Source that does not compile is no failure of the set-up, since fixing it may be the task.
     */
    private static final String MAVEN_SETUP = """
            { $MAVEN --batch-mode --no-transfer-progress --fail-at-end test -Dmaven.test.failure.ignore \
            -Dtest='*Test#none,*Tests#none,Test*#none,*TestCase#none' -Dsurefire.failIfNoSpecifiedTests=false \
            -DfailIfNoTests=false; echo $? > /tmp/maven.status; } 2>&1 | tee /tmp/maven.log
            grep -qx 0 /tmp/maven.status || grep -q 'Compilation failure' /tmp/maven.log""";

    /** Runs each test task with a filter that matches nothing, which resolves its whole classpath. */
    private static final String GRADLE_SETUP = """
            cat > /tmp/no-tests.gradle <<'END'
            allprojects { afterEvaluate { tasks.withType(Test).configureEach {
                filter.setIncludePatterns('NoSuchTest'); filter.failOnNoMatchingTests = false
            } } }
            END
            { $GRADLE --no-daemon --console=plain --continue --init-script /tmp/no-tests.gradle test; \
            echo $? > /tmp/gradle.status; } 2>&1 | tee /tmp/gradle.log
            grep -qx 0 /tmp/gradle.status || grep -qE 'Compilation (failed|error)' /tmp/gradle.log""";

    private ProjectDetector() {}

    /** The first tool that has a test command decides how a project with several manifests is tested. */
    public static Optional<String> detectTestCommand(Folder checkout) {
        return detectTools(checkout).stream()
                .flatMap(tool -> Stream.ofNullable(tool.testCommand()))
                .findFirst();
    }

    /** Returns the tools that {@code testCommand} names, or all of the project's tools if it names none of them. */
    public static List<BuildTool> selectTools(Folder checkout, @Nullable String testCommand) {
        var programs = ShellLine.calls(requireNonNullElse(testCommand, "")).stream()
                .flatMap(call -> call.words().stream())
                .map(word -> word.substring(word.lastIndexOf('/') + 1))
                .toList();
        var tools = detectTools(checkout);
        var named = tools.stream()
                .filter(tool -> !Collections.disjoint(tool.programs(), programs))
                .toList();
        return named.isEmpty() ? tools : named;
    }

    private static List<BuildTool> detectTools(Folder checkout) {
        var files = new ProjectFiles(checkout);
        var tools = new ArrayList<BuildTool>();
        NodeDetector.detectTool(files).ifPresent(tools::add);
        if (files.hasAny("go.mod", "go.work")) {
            String packages = files.hasAny("go.work") ? "$(go list -m -f '{{.Path}}/...')" : "./...";
            tools.add(new BuildTool(
                    Set.of("go", "gotestsum"),
                    // Compiling the tests fills the build cache. It may fail, since fixing that may be the task.
                    "go mod download -modcacherw && { go test -exec true " + packages + " > /dev/null || true; }",
                    "go test -count=1 -v " + packages,
                    "go env GOPROXY; echo https://$(go env GOSUMDB)"));
        }
        if (files.hasAny("Cargo.toml")) {
            tools.add(new BuildTool(
                    Set.of("cargo"),
                    "cargo fetch",
                    "cargo test --offline --workspace --no-fail-fast",
                    "grep -qs ^source Cargo.lock || CARGO_NET_RETRY=0 cargo info libc > /dev/null 2>&1"));
        }
        if (files.hasAny("pom.xml")) {
            String maven = files.isExecutable("mvnw") ? "./mvnw" : "mvn";
            tools.add(new BuildTool(
                    Set.of("mvn", "mvnw"),
                    MAVEN_SETUP.replace("$MAVEN", maven),
                    maven + " --batch-mode --offline --fail-at-end test",
                    null));
        }
        if (files.hasAny("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")) {
            String gradle = files.isExecutable("gradlew") ? "./gradlew" : "gradle";
            tools.add(new BuildTool(
                    Set.of("gradle", "gradlew"),
                    GRADLE_SETUP.replace("$GRADLE", gradle),
                    gradle + " --no-daemon --console=plain --offline --no-build-cache --continue test",
                    null));
        }
        PythonDetector.detectTool(files).ifPresent(tools::add);
        return tools;
    }
}
