package garage.core.sandbox.git;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.sandbox.git.HostRepository.GIT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Mount;
import garage.core.files.Name;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Keeps a sandbox on an attached directory from changing anything that the host's git would execute. The repositories
 * that exist at its launch get private git directories, and their hooks are mounted read-only. No mount can prevent a new
 * repository, so those are sanitized after each command. Thread-safe.
 */
public final class GitGuard {
    private static final int MAX_PRIVATE_DIRECTORY_COUNT = 64;
    /** Bubblewrap takes at most 9,000 arguments. */
    private static final int MAX_MOUNT_COUNT = 2000;

    private static final int MAX_NOTE_COUNT = 10;
    private static final int FINAL_ATTEMPT_COUNT = 20;
    private static final Duration LOCK_RETRY_DELAY = Duration.ofMillis(100);
    private static final String MOUNT_ROOT = "/run/garage-git/";

    private final Folder workspace;
    private final Path scratch;
    private final Folder storage;
    private final ProtectedPaths protectedPaths;
    private final Map<Path, Long> knownInodes = new HashMap<>();
    private final Map<Path, Name> knownLinkTargets = new HashMap<>();
    private final Map<Path, Mount> mounts = new TreeMap<>();
    private final List<PrivateGitDirectory> privateDirectories = new ArrayList<>();
    private final Set<String> notes = new LinkedHashSet<>();
    private boolean isClosed;

    /**
     * @param scratch a directory of the server's, which no sandbox sees
     * @param toolchainPaths other paths that must stay unchanged if they lie in the workspace, since every sandbox mounts them
     */
    public GitGuard(Path workspaceRoot, Path scratch, List<Path> toolchainPaths) {
        this.workspace = new Folder(workspaceRoot);
        this.scratch = scratch;
        storage = new Folder(scratch.resolve(Ids.fresh("git-")));
        protectedPaths = new ProtectedPaths(workspaceRoot);
        try {
            toolchainPaths.forEach(protectedPaths::addPath);
            planMounts();
        } catch (RuntimeException e) {
            storage.remove();
            throw e;
        }
    }

    /** Refuses a write by the server's own file tools to {@code path}, a real path in the workspace, if git may execute it. */
    public static void checkWritable(Path workspaceRoot, Path path, Path scratch) {
        var protectedPaths = new ProtectedPaths(workspaceRoot);
        boolean isGitFile = path.endsWith(GitMetadata.HEAD) || path.endsWith("commondir");
        for (Path ancestor : listAncestors(path)) {
            if (ancestor.startsWith(workspaceRoot)) {
                isGitFile |= String.valueOf(ancestor.getFileName()).equalsIgnoreCase(GIT)
                        || HostRepository.readText(ancestor.resolve(GitMetadata.HEAD))
                                .matches("(?s)(ref:|[0-9a-fA-F]{40}).*");
            }
            if (!isGitFile && Files.exists(ancestor.resolve(GIT))) {
                protectedPaths.addRepository(HostRepository.open(ancestor, scratch), false);
            }
        }
        if (isGitFile || protectedPaths.contains(path)) {
            throw new GarageException(
                    FORBIDDEN,
                    workspaceRoot.relativize(path) + " is read-only: git may read or run it outside the sandbox");
        }
    }

    /** Returns the mounts to make after the workspace's own, each directory before its contents. */
    public List<Mount> getMounts() {
        return List.copyOf(mounts.values());
    }

    /** Whether this guard's sandbox is unable to rename or replace any mount point of {@code other}'s. */
    public boolean protectsMountPointsOf(GitGuard other) {
        return other.mounts.keySet().stream()
                .flatMap(target -> listAncestors(target).stream())
                .filter(path -> path.startsWith(workspace.root()) && !path.equals(workspace.root()))
                .allMatch(mounts::containsKey);
    }

    /** Copies git's changes in both directions. */
    public synchronized void synchronizeRepositories() {
        if (!isClosed) {
            synchronizeOnce();
        }
    }

    /** Disables what commands have planted, and copies git's changes. */
    public synchronized void checkWorkspace() {
        if (!isClosed) {
            sanitizeWorkspace(false);
            synchronizeOnce();
        }
    }

    /** Returns lines that tell the agent what was disabled or not copied back since the last call. */
    public synchronized String takeNotes() {
        var text = new StringBuilder();
        notes.stream()
                .limit(MAX_NOTE_COUNT)
                .forEach(note -> text.append("Garage: ").append(note).append(".\n"));
        notes.clear();
        return text.toString();
    }

    /** To be called once the sandbox has no process. Returns what could not be copied back, and what was disabled. */
    public synchronized List<String> close() {
        if (isClosed) {
            return List.of();
        }
        isClosed = true;
        sanitizeWorkspace(true);
        for (int attempt = 1; !synchronizeOnce(); attempt++) {
            if (attempt == FINAL_ATTEMPT_COUNT) {
                notes.add("A ref or the index is locked, so the sandbox's change to it was not copied back");
                break;
            }
            LockSupport.parkNanos(LOCK_RETRY_DELAY.toNanos());
        }
        storage.remove();
        return notes.stream().limit(MAX_NOTE_COUNT).toList();
    }

    private void planMounts() {
        var workTrees = new ArrayList<Path>();
        RepositoryFinder.search(workspace, new RepositoryFinder.Visitor() {
            @Override
            public void visitGitEntry(Handle parent, Handle.Entry entry, String path) {
                Path absolute = resolvePath(path);
                if (entry.kind() == FileKind.LINK) {
                    knownLinkTargets.put(absolute, parent.linkTarget(entry.name()));
                } else {
                    parent.stat(entry.name())
                            .ifPresent(stat ->
                                    knownInodes.put(absolute, stat.stamp().inode()));
                }
                workTrees.add(requireNonNull(absolute.getParent()));
            }

            @Override
            public boolean visitBareRepository(Handle directory, String path) {
                knownInodes.put(resolvePath(path), directory.stat().stamp().inode());
                return false;
            }
        });
        for (Path path : knownInodes.keySet()) {
            if (!Files.exists(path)) {
                throw GarageException.invalid("Cannot protect the repository at " + path + ": its path is not UTF-8");
            }
            addMount(path, path, false);
        }
        knownLinkTargets.keySet().forEach(protectedPaths::addPath);
        listAncestors(workspace.root()).stream()
                .skip(1)
                .filter(ancestor -> Files.exists(ancestor.resolve(GIT)))
                .forEach(workTrees::add);
        workTrees.sort(Comparator.comparingInt(Path::getNameCount));
        workTrees.forEach(this::addRepository);
        protectedPaths.existingPaths.forEach(path -> addMount(path, path, false));
        pinAncestors();
        if (mounts.size() > MAX_MOUNT_COUNT) {
            throw GarageException.invalid(workspace.root() + " holds too many git repositories to protect ("
                    + workTrees.size() + "). Attach a directory inside it");
        }
    }

    private void addRepository(Path workTree) {
        var repository = HostRepository.open(workTree, scratch);
        protectedPaths.addRepository(repository, true);
        var gitlinks = repository.listGitlinks(scratch);
        for (String gitlink : gitlinks) {
            // The host's git runs in a submodule's directory as soon as that has a .git.
            HostRepository.resolvePath(workTree, new Name(gitlink).toString())
                    .filter(directory -> Files.isDirectory(directory) && !Files.exists(directory.resolve(GIT)))
                    .filter(directory -> directory.startsWith(workspace.root()) && !directory.equals(workspace.root()))
                    .ifPresent(protectedPaths::addPath);
        }
        if (workTree.startsWith(workspace.root())
                && privateDirectories.size() < MAX_PRIVATE_DIRECTORY_COUNT
                && supportsPrivateDirectory(repository)) {
            try {
                addPrivateDirectory(repository, gitlinks);
            } catch (GarageException e) {
                notes.add("The repository at " + workTree + " is read-only: " + e.getMessage());
            }
        }
    }

    private static boolean supportsPrivateDirectory(HostRepository repository) {
        Path gitEntry = repository.workTree().resolve(GIT);
        return !Files.isSymbolicLink(gitEntry)
                && (Files.isDirectory(gitEntry)
                        || HostRepository.hasBackReference(repository.workTree(), repository.gitDirectory()))
                && repository.getSetting("core.repositoryformatversion").isPresent()
                && repository
                        .getSetting("extensions.refstorage")
                        .orElse("files")
                        .equals("files")
                && Files.isDirectory(repository.commonDirectory().resolve("objects"), LinkOption.NOFOLLOW_LINKS);
    }

    private void addPrivateDirectory(HostRepository repository, Set<String> gitlinks) {
        String name = Ids.fresh("");
        Path mountPath = Path.of(MOUNT_ROOT, name);
        Path objectsMountPath = Path.of(MOUNT_ROOT, name + "-objects");
        var directory = new Folder(storage.root().resolve(name));
        privateDirectories.add(new PrivateGitDirectory(repository, directory, objectsMountPath.toString(), gitlinks));
        Path objects = repository.commonDirectory().resolve("objects");
        addMount(objects, objectsMountPath, false);
        Path gitEntry = repository.workTree().resolve(GIT);
        if (Files.isDirectory(gitEntry)) {
            addMount(directory.root(), gitEntry, true);
        } else {
            storage.write(name + ".gitfile", ("gitdir: " + mountPath + "\n").getBytes(UTF_8), null);
            addMount(storage.root().resolve(name + ".gitfile"), gitEntry, false);
            addMount(directory.root(), mountPath, true);
        }
        if (repository.workTree().equals(workspace.root())) {
            HostRepository.readText(objects.resolve("info/alternates"))
                    .lines()
                    .flatMap(line -> HostRepository.resolvePath(objects, line).stream())
                    .filter(path -> path.endsWith("objects")
                            && Files.isDirectory(path)
                            && Folder.real(path).equals(path))
                    .filter(path -> !path.startsWith(workspace.root()))
                    .forEach(path -> addMount(path, path, false));
        }
    }

    /** A directory above a mount point can be renamed, and replaced by another, unless it is a mount point itself. */
    private void pinAncestors() {
        var readOnlyPaths = mounts.entrySet().stream()
                .filter(mount -> !mount.getValue().writable())
                .map(Map.Entry::getKey)
                .toList();
        var parentDirectories = Stream.concat(
                        protectedPaths.links.keySet().stream(), protectedPaths.missingPaths.values().stream())
                .map(path -> requireNonNull(path.getParent()));
        for (Path target :
                Stream.concat(mounts.keySet().stream(), parentDirectories).toList()) {
            for (Path ancestor : listAncestors(target)) {
                if (ancestor.startsWith(workspace.root())
                        && !ancestor.equals(workspace.root())
                        && !mounts.containsKey(ancestor)
                        && readOnlyPaths.stream().noneMatch(ancestor::startsWith)) {
                    addMount(ancestor, ancestor, true);
                }
            }
        }
    }

    private void addMount(Path source, Path target, boolean isWritable) {
        mounts.put(target, new Mount("git", target.toString(), source, isWritable));
    }

    private boolean synchronizeOnce() {
        boolean isComplete = true;
        for (var directory : privateDirectories) {
            try {
                isComplete &= directory.synchronize(notes::add);
            } catch (GarageException e) {
                notes.add("Git's changes were not copied back: " + e.getMessage());
            }
        }
        return isComplete;
    }

    private void sanitizeWorkspace(boolean isFinal) {
        protectedPaths.links.forEach((link, target) -> runReportingErrors(() -> restoreLink(link, target)));
        protectedPaths.missingPaths.forEach((path, firstMissing) -> runReportingErrors(() -> {
            if (Files.exists(path)) {
                try (var parent = Folder.above(firstMissing).open()) {
                    disableEntry(parent, getName(firstMissing), firstMissing);
                }
            }
        }));
        runReportingErrors(() -> RepositoryFinder.search(workspace, new RepositoryFinder.Visitor() {
            @Override
            public void visitGitEntry(Handle parent, Handle.Entry entry, String path) {
                runReportingErrors(() -> sanitizeGitEntry(parent, entry, resolvePath(path), isFinal));
            }

            @Override
            public boolean visitBareRepository(Handle directory, String path) {
                if (isKnown(resolvePath(path), directory.stat().stamp().inode())) {
                    return false;
                }
                runReportingErrors(() -> sanitizeRepository(directory, resolvePath(path), isFinal));
                return true;
            }
        }));
    }

    private void sanitizeGitEntry(Handle parent, Handle.Entry entry, Path path, boolean isFinal) {
        var stat = parent.stat(entry.name()).orElse(null);
        if (stat == null) {
            return;
        }
        if (stat.kind() == FileKind.LINK) { // A new link may have the inode number of the one that it replaced.
            if (!parent.linkTarget(entry.name()).equals(knownLinkTargets.get(path))) {
                disableEntry(parent, entry.name(), path);
            }
        } else if (isKnown(path, stat.stamp().inode())) {
            return;
        } else if (stat.kind() == FileKind.FOLDER) {
            try (var directory = parent.folder(entry.name())) {
                sanitizeRepository(directory, path, isFinal);
            }
        } else if (stat.size() > 0 && !isUsersGitFile(path)) {
            disableEntry(parent, entry.name(), path);
        }
    }

    /** Whether the user has added this worktree or submodule since the launch, as its protected git directory confirms. */
    private boolean isUsersGitFile(Path gitFile) {
        Path workTree = requireNonNull(gitFile.getParent());
        Path gitDirectory = HostRepository.findGitDirectory(workTree);
        return HostRepository.hasBackReference(workTree, gitDirectory)
                && (!gitDirectory.startsWith(workspace.root())
                        || knownInodes.keySet().stream().anyMatch(gitDirectory::startsWith));
    }

    private void sanitizeRepository(Handle directory, Path path, boolean isFinal) {
        var disabledNames = RepositorySanitizer.sanitize(directory, isFinal);
        if (!disabledNames.isEmpty()) {
            notes.add("Disabled "
                    + String.join(
                            ", ", disabledNames.stream().limit(MAX_NOTE_COUNT).toList()) + " in " + path
                    + ", which git could act on outside the sandbox");
        }
    }

    private void restoreLink(Path link, Path target) {
        try (var parent = Folder.above(link).open()) {
            var name = getName(link);
            var expected = Name.of(target.toString());
            if (!Files.isSymbolicLink(link) || !parent.linkTarget(name).equals(expected)) {
                disableEntry(parent, name, link);
                parent.makeLink(name, expected);
            }
        }
    }

    private void disableEntry(Handle parent, Name name, Path path) {
        if (RepositorySanitizer.renameToDisabled(parent, name)) {
            notes.add("Renamed " + path + ", which git could act on outside the sandbox");
        }
    }

    /** One failure must not leave the other repositories unchecked. */
    private void runReportingErrors(Runnable action) {
        try {
            action.run();
        } catch (GarageException e) {
            notes.add("Cannot check a repository: " + e.getMessage());
        }
    }

    private boolean isKnown(Path path, long inode) {
        return Objects.equals(knownInodes.get(path), inode);
    }

    private Path resolvePath(String rawPath) {
        return HostRepository.resolvePath(workspace.root(), new Name(rawPath).toString())
                .orElse(workspace.root().resolve("?/" + GIT));
    }

    private static Name getName(Path path) {
        return Name.of(String.valueOf(path.getFileName()));
    }

    /** Returns {@code path} and the directories above it, innermost first. */
    private static List<Path> listAncestors(Path path) {
        return Stream.iterate(path, Objects::nonNull, Path::getParent).toList();
    }
}
