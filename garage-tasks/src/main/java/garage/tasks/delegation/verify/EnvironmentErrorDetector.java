package garage.tasks.delegation.verify;

import garage.core.files.Folder;
import garage.tasks.delegation.verify.detect.ProjectFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells from a failed baseline's output whether the test command lacks a program or a dependency. A failing test, a
 * compile error, or a missing file or module of the project's own is no such error: fixing it may be the task.
 */
final class EnvironmentErrorDetector {
    private static final int MAX_INSPECTED_BYTES = 4 << 20;
    private static final int MAX_LINE_CHARS = 1000;

    /** The first group is the shell or script that reports it. */
    private static final Pattern MISSING_PROGRAM = Pattern.compile(
            "(?<!\\S)([^\\s:]{1,200}): (?:(?:line )?\\d{1,9}: )?(?:exec: )?['‘]?([^\\s:'’]{1,200})['’]?:"
                    + " ((?:command )?not found|No such file or directory)$");

    private static final Pattern MISSING_PYTHON_MODULE = Pattern.compile("No module named ('?)(\\w{1,100})('|$)");
    private static final Pattern MISSING_NODE_PACKAGE = Pattern.compile(
            "(?:Cannot find (?:module|package)|Failed to load url) '?((?:@[\\w.-]{1,100}/)?\\w[\\w.-]{0,100})");
    private static final List<String> OFFLINE_MESSAGES = List.of(
            "in offline mode and the artifact",
            "available for offline mode",
            "but --offline was specified",
            "you're using offline mode",
            "Couldn't find the node_modules state file",
            "JAVA_HOME is not set",
            "JAVA_HOME environment variable is not defined");
    private static final List<String> PYTHON_MANIFESTS = List.of(
            "pyproject.toml",
            "setup.py",
            "setup.cfg",
            "requirements.txt",
            "requirements-dev.txt",
            "requirements-test.txt");

    private EnvironmentErrorDetector() {}

    /** Returns the line of the log that shows what is missing. */
    static Optional<String> findCause(TestRun baseline, Path log, Folder checkout) {
        var report = baseline.report();
        if (baseline.exitCode() == 0 || (report != null && report.counts().passed() > 0)) {
            return Optional.empty();
        }
        var files = new ProjectFiles(checkout);
        return Folder.above(log)
                .readText(log.toString(), MAX_INSPECTED_BYTES)
                .lines()
                .filter(line -> line.length() <= MAX_LINE_CHARS)
                .map(String::strip)
                .distinct()
                .filter(line -> OFFLINE_MESSAGES.stream().anyMatch(line::contains)
                        || (line.contains("go: downloading") && !files.hasAny("vendor"))
                        || (report == null && isMissingProgram(line, files))
                        || isMissingPythonModule(line, files)
                        || isMissingNodePackage(line, files))
                .findFirst();
    }

    private static boolean isMissingProgram(String line, ProjectFiles files) {
        var match = MISSING_PROGRAM.matcher(line);
        if (!match.find()) {
            return false;
        }
        String reporter = match.group(1);
        String program = match.group(2);
        if (match.group(3).startsWith("No such") && !reporter.endsWith("env") && !reporter.startsWith("make")) {
            return false;
        }
        if (program.contains("/")) {
            return Stream.of("node_modules/", "venv/").anyMatch(program::contains)
                    || (program.startsWith("/") && !program.contains("/workspace/"))
                    || files.hasAny(program); // The file exists, so its interpreter does not.
        }
        // In a script that sources other files, the name may be a function that the task is to write.
        return !program.equals("Makefile")
                && files.readText(reporter)
                        .lines()
                        .map(String::strip)
                        .noneMatch(scriptLine -> scriptLine.startsWith(". ") || scriptLine.startsWith("source "));
    }

    /** Without quotes the message is from {@code python -m}. */
    private static boolean isMissingPythonModule(String line, ProjectFiles files) {
        var match = MISSING_PYTHON_MODULE.matcher(line);
        if (!match.find()) {
            return false;
        }
        String module = match.group(2);
        String distribution = module.toLowerCase(Locale.ROOT).replace('_', '-');
        return Set.of("pytest", "tox", "nox", "coverage").contains(module)
                || files.hasAny("src/" + module + "/__init__.py")
                || PYTHON_MANIFESTS.stream()
                        .flatMap(path -> files.readText(path).lines())
                        .filter(manifestLine -> !manifestLine.strip().startsWith("name"))
                        .flatMap(manifestLine -> Stream.of(manifestLine
                                .toLowerCase(Locale.ROOT)
                                .replace('_', '-')
                                .split("[\"',\\[]", -1)))
                        .map(requirement -> requirement.strip().split("[<>=!~; ]", 2)[0])
                        .anyMatch(name -> name.equals(distribution)
                                || name.equals("py" + distribution)
                                || name.equals("python-" + distribution));
    }

    private static boolean isMissingNodePackage(String line, ProjectFiles files) {
        var match = MISSING_NODE_PACKAGE.matcher(line);
        if (!match.find()) {
            return false;
        }
        var manifest = files.readJson("package.json");
        return Stream.of("dependencies", "devDependencies", "peerDependencies")
                .anyMatch(section -> manifest.path(section).has(match.group(1)));
    }
}
