package garage.tasks.delegation.verify.detect;

import static java.util.stream.Collectors.joining;

import garage.core.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Detects uv and pip. Both install into a virtual environment under the home directory. */
final class PythonDetector {
    private static final Set<String> PROGRAMS = Set.of("python", "python3", "pytest", "tox", "nox", "uv", "coverage");
    private static final List<String> TEST_GROUPS = List.of("test", "tests", "testing");
    private static final List<String> DEVELOPMENT_GROUPS = List.of("dev", "develop", "development");
    private static final List<String> REQUIREMENTS_FORMATS = List.of(
            "requirements-%s.txt",
            "requirements_%s.txt", "%s-requirements.txt", "requirements/%s.txt", "%s/requirements.txt");
    private static final int MAX_INSPECTED_TEST_FILES = 20;

    private final ProjectFiles files;
    private final JsonNode pyproject;
    private final List<String> testFiles;

    private PythonDetector(ProjectFiles files) {
        this.files = files;
        pyproject = files.readToml("pyproject.toml");
        testFiles = Stream.of("", "tests/", "test/")
                .flatMap(directory -> files.listDirectory(directory).stream())
                .filter(PythonDetector::isTestModule)
                .limit(MAX_INSPECTED_TEST_FILES)
                .toList();
    }

    static Optional<BuildTool> detectTool(ProjectFiles files) {
        var detector = new PythonDetector(files);
        boolean usesPytest = detector.usesPytest();
        String testCommand = usesPytest ? "python3 -m pytest -v" : detector.detectUnittestCommand();
        String setupCommand = detector.buildSetupCommand(usesPytest);
        return setupCommand == null && testCommand == null
                ? Optional.empty()
                : Optional.of(new BuildTool(PROGRAMS, setupCommand, testCommand, null));
    }

    private boolean usesPytest() {
        return files.hasAny("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py")
                || Stream.concat(
                                Stream.of("pyproject.toml", "setup.cfg", "setup.py", "tox.ini"),
                                listRequirementsFiles().stream())
                        .anyMatch(path -> files.readText(path).contains("pytest"))
                || testFiles.stream()
                        .map(files::readText)
                        .anyMatch(source -> source.contains("pytest")
                                || source.contains("\ndef test")
                                || source.startsWith("def test"));
    }

    private @Nullable String detectUnittestCommand() {
        if (files.hasAny("tests/__init__.py", "test/__init__.py")) {
            return "python3 -m unittest -v";
        }
        return testFiles.stream()
                .findFirst()
                .map(path -> path.contains("/")
                        ? "python3 -m unittest discover -v -s " + path.substring(0, path.indexOf('/'))
                        : "python3 -m unittest -v")
                .orElse(null);
    }

    private @Nullable String buildSetupCommand(boolean usesPytest) {
        var arguments = new ArrayList<String>();
        var extras = selectGroups(pyproject.at("/project/optional-dependencies")::has);
        if (pyproject.has("project") || pyproject.has("build-system") || files.hasAny("setup.py")) {
            // The extras of a setup.py are unknown until it runs, and pip only warns about one that does not exist.
            var requested = pyproject.has("project") ? extras : TEST_GROUPS;
            arguments.addAll(List.of("-e", requested.isEmpty() ? "." : ".[" + String.join(",", requested) + "]"));
        }
        listRequirementsFiles().forEach(path -> arguments.addAll(List.of("-r", path)));
        var groups = selectGroups(pyproject.path("dependency-groups")::has);
        var visitedGroups = new HashSet<String>();
        groups.forEach(group -> addGroupRequirements(group, visitedGroups, arguments));
        selectGroups(pyproject.at("/tool/poetry/group")::has)
                .forEach(group -> arguments.addAll(pyproject
                        .at("/tool/poetry/group/" + group + "/dependencies")
                        .propertyNames()));
        boolean hasDependencies = !arguments.isEmpty();
        if (usesPytest) {
            arguments.add("pytest");
        }
        String pip = "python3 -m venv ~/.venv && ~/.venv/bin/python -m pip install --disable-pip-version-check "
                + arguments.stream().map(Text::shellWord).collect(joining(" "));
        if (files.hasAny("uv.lock")) {
            return "if command -v uv; then UV_PROJECT_ENVIRONMENT=~/.venv uv sync --all-packages"
                    + extras.stream().map(extra -> " --extra " + extra).collect(joining())
                    + groups.stream().map(group -> " --group " + group).collect(joining())
                    + (usesPytest ? " && uv pip install --python ~/.venv pytest" : "")
                    + "; else " + pip + "; fi";
        }
        return hasDependencies
                ? pip
                : usesPytest ? "python3 -c 'import pytest' 2> /dev/null || { " + pip + "; }" : null;
    }

    private void addGroupRequirements(String group, Set<String> visitedGroups, List<String> requirements) {
        if (visitedGroups.size() < 100 && visitedGroups.add(group)) {
            for (var entry : pyproject.path("dependency-groups").path(group)) {
                if (entry.isString()) {
                    requirements.add(entry.asString());
                } else {
                    addGroupRequirements(entry.path("include-group").asString(""), visitedGroups, requirements);
                }
            }
        }
    }

    private List<String> listRequirementsFiles() {
        Function<String, Stream<String>> findFiles = group -> REQUIREMENTS_FORMATS.stream()
                .map(format -> format.replace("%s", group))
                .filter(files::hasAny);
        return Stream.concat(
                        Stream.of("requirements.txt").filter(files::hasAny),
                        selectGroups(group -> findFiles.apply(group).findAny().isPresent()).stream()
                                .flatMap(findFiles))
                .toList();
    }

    /** Development dependencies are installed only if the project has no separate ones for its tests. */
    private static List<String> selectGroups(Predicate<String> exists) {
        var testGroups = TEST_GROUPS.stream().filter(exists).toList();
        return testGroups.isEmpty() ? DEVELOPMENT_GROUPS.stream().filter(exists).toList() : testGroups;
    }

    private static boolean isTestModule(String path) {
        String name = path.substring(path.lastIndexOf('/') + 1);
        return (name.startsWith("test") && name.endsWith(".py")) || name.endsWith("_test.py");
    }
}
