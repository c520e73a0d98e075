package garage.core.sandbox.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.files.Name;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One of the user's repositories, as the host's git sees it.
 *
 * @param commonDirectory differs from {@code gitDirectory} in a linked worktree
 * @param settings from every scope, in git's order. Empty if git is not installed or cannot read them
 */
record HostRepository(Path workTree, Path gitDirectory, Path commonDirectory, List<Setting> settings) {
    static final String GIT = ".git";

    private static final int GIT_TIMEOUT_SECONDS = 30;
    private static final int MAX_TEXT_BYTES = 64 << 10;
    private static final Pattern WORK_TREE_SETTING = Pattern.compile("(?m)^[ \\t]*+worktree = (.+)$");

    /** @param origin {@code file:} and the path of the file that has the setting */
    record Setting(String origin, String name, String value) {}

    /** @param scratch a directory for git's output */
    static HostRepository open(Path workTree, Path scratch) {
        Path gitDirectory = findGitDirectory(workTree);
        Path commonDirectory =
                isLinkedWorktree(workTree, gitDirectory) ? Folder.real(gitDirectory.resolve("../..")) : gitDirectory;
        var records = runGit(workTree, gitDirectory, scratch, "config", "--list", "--show-origin", "-z");
        var settings = new ArrayList<Setting>();
        for (int index = 0; index + 1 < records.size(); index += 2) {
            String[] nameAndValue = new Name(records.get(index + 1)).toString().split("\n", 2);
            settings.add(new Setting(
                    new Name(records.get(index)).toString(),
                    nameAndValue[0],
                    nameAndValue.length == 1 ? "true" : nameAndValue[1]));
        }
        return new HostRepository(workTree, gitDirectory, commonDirectory, settings);
    }

    /** Returns the real path that {@code .git} is or points to. */
    static Path findGitDirectory(Path workTree) {
        return Folder.real(readPointer(workTree).orElse(workTree.resolve(GIT)));
    }

    /** Returns the path in a {@code .git} file, unresolved. */
    static Optional<Path> readPointer(Path workTree) {
        String pointer = readText(workTree.resolve(GIT));
        return pointer.startsWith("gitdir: ") ? resolvePath(workTree, pointer.substring(8)) : Optional.empty();
    }

    /**
     * Whether {@code gitDirectory} names {@code workTree} as its own, as that of a linked worktree or a submodule does.
     * A {@code .git} file alone proves nothing: a command may have written one that points to any repository.
     */
    static boolean hasBackReference(Path workTree, Path gitDirectory) {
        var setting = WORK_TREE_SETTING.matcher(readText(gitDirectory.resolve("config")));
        return isLinkedWorktree(workTree, gitDirectory)
                || (setting.find() && refersTo(gitDirectory, setting.group(1), workTree));
    }

    Optional<String> getSetting(String name) {
        return settings.reversed().stream()
                .filter(setting -> setting.name().equals(name))
                .map(Setting::value)
                .findFirst();
    }

    /** Returns the paths of the submodules in the index, with one char for each byte. */
    Set<String> listGitlinks(Path scratch) {
        return runGit(workTree, gitDirectory, scratch, "ls-files", "--stage", "-z").stream()
                .filter(entry -> entry.startsWith("160000 "))
                .map(entry -> entry.substring(entry.indexOf('\t') + 1))
                .collect(toSet());
    }

    /** Returns "" unless {@code file} is a readable regular file. */
    static String readText(Path file) {
        try {
            Path real = Folder.real(file);
            return Folder.above(real).readText(String.valueOf(real.getFileName()), MAX_TEXT_BYTES);
        } catch (GarageException e) {
            return "";
        }
    }

    static Optional<Path> resolvePath(Path base, String path) {
        try {
            return Optional.of(base.resolve(path));
        } catch (InvalidPathException e) {
            return Optional.empty();
        }
    }

    private static boolean isLinkedWorktree(Path workTree, Path gitDirectory) {
        return Folder.real(gitDirectory.resolve("..")).endsWith("worktrees")
                && Files.isRegularFile(workTree.resolve(GIT), LinkOption.NOFOLLOW_LINKS)
                && refersTo(gitDirectory, readText(gitDirectory.resolve("gitdir")), workTree.resolve(GIT));
    }

    private static boolean refersTo(Path base, String path, Path expected) {
        return resolvePath(base, path).map(Folder::real).equals(Optional.of(expected));
    }

    /** Returns NUL-terminated records with one char for each byte, or none on failure. The commands used run no hook or filter. */
    private static List<String> runGit(Path workTree, Path gitDirectory, Path scratch, String... arguments) {
        var command = Stream.concat(
                Stream.of("git", "--no-pager", "-c", "core.fsmonitor=false", "--git-dir=" + gitDirectory),
                Stream.of(arguments));
        var builder = new ProcessBuilder(command.toList())
                .directory(workTree.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectError(Redirect.DISCARD);
        builder.environment().keySet().removeIf(name -> name.startsWith("GIT_") && !name.startsWith("GIT_CONFIG_"));
        builder.environment().put("GIT_ALLOW_PROTOCOL", ""); // A partial clone must not fetch.
        try {
            Path output = Files.createTempFile(scratch, "git-", ".out");
            try {
                var process = builder.redirectOutput(output.toFile()).start();
                process.onExit()
                        .completeOnTimeout(process, GIT_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                        .join();
                if (process.isAlive()) {
                    process.destroyForcibly();
                    throw GarageException.invalid("git " + arguments[0] + " did not finish within "
                            + GIT_TIMEOUT_SECONDS + " seconds in " + workTree);
                }
                return process.exitValue() == 0
                        ? List.of(Files.readString(output, ISO_8859_1).split("\0", -1))
                        : List.of();
            } finally {
                Files.delete(output);
            }
        } catch (IOException e) {
            return List.of();
        }
    }
}
