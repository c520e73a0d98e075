package garage.tasks.delegation.verify.original;

import garage.core.permission.ShellLine;
import garage.tasks.delegation.verify.detect.PackageScripts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What a test command runs, as far as its text and the base commit's package.json show.
 *
 * @param words every word of the command, and of the package scripts that it runs
 * @param scriptPaths the files that it executes. One whose output it checks is the program under test, and is not listed
 * @param packageScripts the names of the package scripts that it runs, directly or through other scripts
 * @param lacksEntryPoint whether it names a package script or a make target that the base commit does not define
 */
record TestCommandFiles(
        Set<String> words, Set<String> scriptPaths, Set<String> packageScripts, boolean lacksEntryPoint) {
    private static final Set<String> INTERPRETERS = Set.of(
            "sh", "bash", "dash", "zsh", ".", "source", "node", "tsx", "ts-node", "python", "python3", "ruby", "perl",
            "php");
    private static final Set<String> WRAPPERS = Set.of(
            "exec", "env", "time", "timeout", "npx", "cross-env", "nyc", "c8", "if", "then", "else", "do", "!", "{");
    private static final Set<String> SCRIPT_RUNNERS =
            Set.of("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo", "lerna", "--run");
    /** Options whose value is a file that configures the runner. */
    private static final Set<String> FILE_OPTIONS = Set.of("--require", "--import", "--config", "--file", "-r", "-c");

    private static final Set<String> OUTPUT_FILTERS = Set.of("tee", "cat", "head", "tail");
    private static final int MAX_COMMANDS = 200;

    static TestCommandFiles analyzeCommand(String command, JsonNode baseManifest, String baseMakefile) {
        var words = new HashSet<String>();
        var scriptPaths = new HashSet<String>();
        var packageScripts = new HashSet<String>();
        var commands = new ArrayList<>(List.of(command));
        for (int index = 0; index < commands.size() && index < MAX_COMMANDS; index++) {
            String text = commands.get(index);
            var calls = ShellLine.calls(text);
            for (int callIndex = 0; callIndex < calls.size(); callIndex++) {
                var arguments = calls.get(callIndex).words();
                arguments.forEach(word -> words.add(normalizePath(word)));
                if (!isOutputChecked(text, calls, callIndex)) {
                    scriptPaths.addAll(listExecutedFiles(arguments));
                }
                if (Collections.disjoint(arguments, SCRIPT_RUNNERS)) {
                    continue;
                }
                for (String word : arguments) {
                    if (PackageScripts.isDefined(baseManifest, word) && packageScripts.add(word)) {
                        Stream.of("pre" + word, word, "post" + word)
                                .forEach(name -> commands.add(PackageScripts.getCommand(baseManifest, name)));
                    }
                }
            }
        }
        boolean lacksEntryPoint = ShellLine.calls(command).stream()
                .anyMatch(call -> lacksEntryPoint(call.words(), baseManifest, baseMakefile));
        return new TestCommandFiles(words, scriptPaths, packageScripts, lacksEntryPoint);
    }

    boolean isScript(String path) {
        String name = TestPaths.getFileName(path);
        return scriptPaths.contains(path)
                || (words.contains("make") && (name.equalsIgnoreCase("Makefile") || name.equals("GNUmakefile")));
    }

    private static boolean lacksEntryPoint(List<String> arguments, JsonNode baseManifest, String baseMakefile) {
        String program = arguments.getFirst();
        String target = arguments.getLast();
        if (arguments.size() == 2 && program.equals("make") && !target.startsWith("-")) {
            return !baseMakefile.contains(target) && !baseMakefile.contains("include");
        }
        return Set.of("npm", "pnpm", "yarn").contains(program)
                && (arguments.equals(List.of(program, "test")) || arguments.equals(List.of(program, "run", target)))
                && !PackageScripts.isDefined(baseManifest, target);
    }

    private static boolean isOutputChecked(String text, List<ShellLine.Call> calls, int index) {
        var call = calls.get(index);
        if (index + 1 < calls.size() && calls.get(index + 1).piped()) {
            return !OUTPUT_FILTERS.contains(calls.get(index + 1).words().getFirst());
        }
        String start = String.join(
                " ", call.words().subList(0, Math.min(2, call.words().size())));
        return text.contains("$(" + start) || text.contains("`" + start);
    }

    private static List<String> listExecutedFiles(List<String> arguments) {
        var rest = arguments.stream()
                .dropWhile(word -> WRAPPERS.contains(word)
                        || word.contains("=")
                        || word.startsWith("-")
                        || (!word.isEmpty() && Character.isDigit(word.charAt(0))))
                .toList();
        var files = new ArrayList<String>();
        if (rest.isEmpty()) {
            return List.of();
        }
        boolean expectsScript = INTERPRETERS.contains(TestPaths.getFileName(rest.getFirst()));
        if (!expectsScript && rest.getFirst().contains("/")) {
            files.add(rest.getFirst());
        }
        boolean takesFileOptions = !Set.of("grep", "cp", "rm", "wc", "diff").contains(rest.getFirst());
        for (int index = 1; index < rest.size(); index++) {
            String[] option = rest.get(index).split("=", 2);
            if (Set.of("-m", "--check", "-n", "--eval", "--print").contains(option[0])) {
                expectsScript = false;
            } else if (takesFileOptions
                    && FILE_OPTIONS.contains(option[0])
                    && (option.length > 1 || index + 1 < rest.size())) {
                files.add(option.length > 1 ? option[1] : rest.get(++index));
            } else if (expectsScript && !option[0].startsWith("-")) {
                files.add(rest.get(index));
                expectsScript = false;
            }
        }
        return files.stream().map(TestCommandFiles::normalizePath).toList();
    }

    private static String normalizePath(String word) {
        return word.startsWith("./") ? word.substring(2) : word;
    }
}
