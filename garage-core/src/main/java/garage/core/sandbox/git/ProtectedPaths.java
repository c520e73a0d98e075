package garage.core.sandbox.git;

import static java.util.Objects.requireNonNullElse;

import garage.core.files.Folder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files in a workspace, outside its {@code .git} directories, that the host's git executes or reads settings from. */
final class ProtectedPaths {
    private static final int MAX_LINK_COUNT = 40;
    private static final Pattern COMMAND_SETTING = Pattern.compile(
            "core\\.(fsmonitor|sshcommand|editor|pager|askpass|gitproxy)|sequence\\.editor|(alias|pager|filter|hook)\\..*"
                    + "|.*\\.(textconv|command|driver|cmd|helper|program|external|difffilter)");
    private static final Pattern INCLUDE_SETTING = Pattern.compile("include(if\\..*)?\\.path");
    /** The installed hooks of these managers run whatever their file lists. */
    private static final List<String> HOOK_MANAGER_FILES =
            List.of(".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml");

    /** Real paths that exist. */
    final Set<Path> existingPaths = new TreeSet<>();
    /** Each path that does not exist, with the first of its segments that is missing. */
    final Map<Path, Path> missingPaths = new HashMap<>();
    /** The symbolic links on the way to those, with their targets. A mount cannot protect a link. */
    final Map<Path, Path> links = new HashMap<>();

    private final Path workspace;

    ProtectedPaths(Path workspace) {
        this.workspace = workspace;
    }

    /** @param createsHooksDirectory whether to create a missing hooks directory in the workspace, so that it can be mounted */
    void addRepository(HostRepository repository, boolean createsHooksDirectory) {
        Path workTree = repository.workTree();
        HostRepository.readPointer(workTree).ifPresent(this::addPath);
        Path hooks = repository
                .getSetting("core.hookspath")
                .map(path -> expandPath(workTree, path))
                .orElse(repository.commonDirectory().resolve("hooks"));
        if (createsHooksDirectory
                && isInWorkTree(Folder.real(hooks))
                && !Files.exists(hooks, LinkOption.NOFOLLOW_LINKS)) {
            new Folder(Folder.real(hooks)).create();
        }
        addHooks(hooks, workTree);
        for (var setting : repository.settings()) {
            Path origin = expandPath(workTree, setting.origin().replaceFirst("^file:", ""));
            if (setting.origin().startsWith("file:")) {
                addPath(origin);
            }
            if (INCLUDE_SETTING.matcher(setting.name()).matches()) {
                addPath(expandPath(requireNonNullElse(origin.getParent(), origin), setting.value()));
            } else if (COMMAND_SETTING.matcher(setting.name()).matches()) {
                Stream.of(setting.value().split("[\\s\"'!;&|()=]+", -1))
                        .map(word -> expandPath(workTree, word))
                        .filter(Files::isRegularFile)
                        .forEach(this::addPath);
            }
        }
    }

    /** Resolves {@code path} one segment at a time, to record every link in the workspace that leads to it. */
    void addPath(Path path) {
        var remaining = new ArrayDeque<Path>();
        path.forEach(remaining::addLast);
        Path current = Path.of("/");
        for (int linkCount = 0; !remaining.isEmpty() && linkCount <= MAX_LINK_COUNT; ) {
            Path next = current.resolve(remaining.removeFirst()).normalize();
            if (!Files.exists(next, LinkOption.NOFOLLOW_LINKS)) {
                if (isInWorkTree(next)) {
                    missingPaths.put(remaining.stream().reduce(next, Path::resolve), next);
                }
                return;
            }
            try {
                Path target = Files.readSymbolicLink(next);
                linkCount++;
                if (isInWorkTree(next)) {
                    links.put(next, target);
                }
                for (int index = target.getNameCount() - 1; index >= 0; index--) {
                    remaining.addFirst(target.getName(index));
                }
                current = target.isAbsolute() ? Path.of("/") : current;
            } catch (IOException e) {
                current = next; // It is not a link.
            }
        }
        if (isInWorkTree(current)) {
            existingPaths.add(current);
        }
    }

    boolean contains(Path path) {
        return Stream.of(existingPaths, missingPaths.keySet(), links.keySet())
                .flatMap(Set::stream)
                .anyMatch(path::startsWith);
    }

    private void addHooks(Path directory, Path workTree) {
        addPath(directory);
        if (directory.endsWith("_")) { // Husky's hooks run the scripts in the directory above.
            addPath(directory.resolve(".."));
        }
        var hooks = Stream.of(requireNonNullElse(directory.toFile().list(), new String[0]))
                .filter(name -> !name.endsWith(".sample"))
                .toList();
        hooks.forEach(name -> addPath(expandPath(directory, name)));
        if (!hooks.isEmpty()) {
            HOOK_MANAGER_FILES.stream()
                    .map(workTree::resolve)
                    .filter(Files::exists)
                    .forEach(this::addPath);
        }
    }

    private boolean isInWorkTree(Path path) {
        return path.startsWith(workspace) && !("/" + workspace.relativize(path) + "/").contains("/.git/");
    }

    private static Path expandPath(Path base, String path) {
        String home = System.getenv().getOrDefault("HOME", "/");
        return HostRepository.resolvePath(base, path.startsWith("~/") ? home + path.substring(1) : path)
                .filter(_ -> !path.isEmpty())
                .orElse(Path.of("/dev/null"));
    }
}
