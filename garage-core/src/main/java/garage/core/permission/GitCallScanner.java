package garage.core.permission;

import garage.core.GarageException;
import garage.core.files.Folder;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the git invocations in a shell command, and tracks the working directory that each one runs in. */
final class GitCallScanner {
    /** Programs whose arguments are data, so that a {@code git} among them is not run. */
    private static final Set<String> DATA_PROGRAMS = Set.of("echo", "printf", "grep", "rg", "man", "which", "type");

    /** Syntax that adds operands or changes directory in a way that cannot be followed without running it. */
    private static final Pattern DYNAMIC_SYNTAX = Pattern.compile("\\$\\(|`|\\bxargs\\b|\\bpopd\\b|\\benv +-");

    private static final Pattern SUBSHELL_SYNTAX = Pattern.compile("\\(|\\b(ba|z|da|k)?sh\\b");
    private static final int MAX_GIT_CALLS = 256;

    private final Folder workspace;
    private final boolean isDynamic;
    private final boolean hasSubshell;
    /** Null once it is unknown. */
    private @Nullable String workingDirectory = ".";

    private int gitCallCount;

    GitCallScanner(String command, Folder workspace) {
        this.workspace = workspace;
        isDynamic = DYNAMIC_SYNTAX.matcher(command).find();
        hasSubshell = SUBSHELL_SYNTAX.matcher(command).find();
    }

    /** Returns what the first destructive git invocation in {@code calls} destroys. */
    Optional<String> findDanger(List<ShellLine.Call> calls) {
        for (var call : calls) {
            var words = call.words();
            if (words.getFirst().equals("cd") || words.getFirst().equals("pushd")) {
                workingDirectory = words.size() == 2 && !hasSubshell ? resolve(workingDirectory, words.get(1)) : null;
            } else if (!DATA_PROGRAMS.contains(words.getFirst())) {
                for (int index = 0; index < words.size(); index++) {
                    var danger = classifyAt(words, index);
                    if (danger.isPresent()) {
                        return danger;
                    }
                }
            }
        }
        return Optional.empty();
    }

    /** At an {@code index} above 0, git may be run by a wrapper such as {@code flock} or {@code find -exec}. */
    private Optional<String> classifyAt(List<String> words, int index) {
        String word = words.get(index);
        if (!word.equals("git") && !word.endsWith("/git")) {
            return Optional.empty();
        }
        if (++gitCallCount > MAX_GIT_CALLS) {
            return Optional.of("runs git more than " + MAX_GIT_CALLS + " times, too often to check");
        }
        var git = new GitCommandClassifier(words.subList(index + 1, words.size()));
        return git.findDanger(operand -> index > 0 || mayBePath(git.getDirectories(), operand), index == 0);
    }

    private boolean mayBePath(List<String> gitDirectories, String operand) {
        String directory = workingDirectory;
        for (String gitDirectory : gitDirectories) {
            directory = resolve(directory, gitDirectory);
        }
        try {
            return isDynamic
                    || directory == null
                    || workspace.stat(directory + "/" + operand).isPresent();
        } catch (GarageException e) {
            return true; // The path is outside the workspace, or cannot be read.
        }
    }

    private static @Nullable String resolve(@Nullable String directory, String path) {
        if (directory == null || path.matches("(?s)[-~].*|.*[$*?].*") || directory.length() > 4096) {
            return null;
        }
        return path.startsWith("/") ? path : directory + "/" + path;
    }
}
