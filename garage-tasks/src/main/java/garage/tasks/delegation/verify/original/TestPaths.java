package garage.tasks.delegation.verify.original;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** Classifies a repository's paths by the naming conventions of test runners. */
final class TestPaths {
    private static final Set<String> TEST_DIRECTORIES = Set.of(
            "test",
            "tests",
            "e2e",
            "testdata",
            "__tests__",
            "__snapshots__",
            "__fixtures__",
            "testfixtures",
            "integrationtest");
    /** Below the repository's root these are also ordinary names of source packages. */
    private static final Set<String> ROOT_TEST_DIRECTORIES = Set.of("spec", "specs", "fixtures");

    private static final Pattern TEST_FILE_NAME = Pattern.compile(
            "(?i:tests?\\.\\w+|test[_-].+|.+[_.-]tests?\\.\\w+|.+\\.(spec|test-d)\\.\\w+|.+_spec\\.rb|.+\\.(snap|bats))"
                    + "|.*(Tests?|TestCase|IT|Spec)\\.(java|kt|scala|groovy|cs|php|swift)");
    private static final Pattern SOURCE_FILE_NAME =
            Pattern.compile(".+\\.([cm]?[jt]sx?|py|go|java|kt|scala|groovy|rb|php|cs|swift|sh|bats)");
    private static final Pattern RUNNER_CONFIGURATION_NAME = Pattern.compile(
            "conftest\\.py|\\.?pytest\\.(ini|toml)|tox\\.ini|noxfile\\.py|(site|user)customize\\.py|.+\\.pth"
                    + "|(jest|vitest|vite|ava|playwright|cypress)\\.(config|setup|workspace)\\..+|setupTests\\.\\w+"
                    + "|karma\\.conf\\.\\w+|\\.(mocharc|taprc|nycrc|c8rc|yarnrc|pnpmfile).*|mocha\\.opts|node\\.config\\.json"
                    + "|\\.npmrc|bunfig\\.toml|mvnw|gradlew|junit-platform\\.properties|testng\\.xml|nextest\\.toml"
                    + "|\\.rspec|phpunit\\.xml.*");
    /** Python imports a module at the root in place of the runner of the same name. */
    private static final Pattern RUNNER_CONFIGURATION_PATH = Pattern.compile(
            "(pytest|unittest)(\\.py|/.*)|\\.mvn/.*|\\.cargo/config.*|gradle/wrapper/.*|node_modules/.*",
            Pattern.DOTALL);

    private TestPaths() {}

    /** Includes test helpers, fixtures and snapshots. */
    static boolean isTestFile(String path) {
        var segments = List.of(path.toLowerCase(Locale.ROOT).split("/", -1));
        var directories = segments.subList(0, segments.size() - 1);
        String name = getFileName(path);
        if (name.contains("requirements") && name.endsWith(".txt")) {
            return false;
        }
        int productionRoot = Collections.indexOfSubList(directories, List.of("src", "main"));
        if (productionRoot >= 0) {
            return !Collections.disjoint(TEST_DIRECTORIES, directories.subList(0, productionRoot));
        }
        return !Collections.disjoint(TEST_DIRECTORIES, directories)
                || (!directories.isEmpty() && ROOT_TEST_DIRECTORIES.contains(directories.getFirst()))
                || TEST_FILE_NAME.matcher(name).matches();
    }

    /** Whether a runner may find and execute the file, as opposed to data that another test reads. */
    static boolean isTestSource(String path) {
        return isTestFile(path)
                && (SOURCE_FILE_NAME.matcher(getFileName(path)).matches()
                        || (path.endsWith(".rs") && !("/" + path).contains("/src/")));
    }

    static boolean isRunnerConfiguration(String path) {
        return RUNNER_CONFIGURATION_NAME.matcher(getFileName(path)).matches()
                || RUNNER_CONFIGURATION_PATH.matcher(path).matches()
                || ("/" + path).contains("/__mocks__/");
    }

    static String getFileName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    /** Returns an empty string at the root, and otherwise a path that ends with a slash. */
    static String getDirectory(String path) {
        return path.substring(0, path.lastIndexOf('/') + 1);
    }
}
