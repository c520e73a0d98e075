package garage.core.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.files.TrackedPaths;
import java.util.Set;

/**
 * Decides which names in one directory a search covers: all that git tracks, and others unless they are excluded.
 *
 * @param base the directory's path from the workspace: empty, or ending in a slash
 * @param rawBase the same with one char for each byte, as the index has it
 * @param isExcluded whether this directory is excluded, so that only tracked files count
 */
record SearchScope(
        Folder workspace,
        String base,
        String rawBase,
        IgnoreRules rules,
        TrackedPaths tracked,
        boolean isInRepository,
        boolean isExcluded) {
    static final Name GIT = Name.of(".git");

    private static final Name GITIGNORE = Name.of(".gitignore");
    private static final int MAX_GITIGNORE_BYTES = 256 * 1024;
    private static final int MAX_GITFILE_BYTES = 4096;
    private static final Set<String> DEPENDENCY_DIRECTORIES = Set.of("node_modules", "__pycache__");
    private static final Set<String> OUTPUT_DIRECTORIES = Set.of("dist", "build", "target");

    /** A workspace may be a subdirectory of a repository, whose index is then out of reach. */
    static SearchScope of(Folder workspace) {
        boolean isInRepository = workspace.hasAncestorContaining(GIT.raw());
        return new SearchScope(workspace, "", "", IgnoreRules.NONE, TrackedPaths.none(), isInRepository, false);
    }

    SearchScope enter(Name name, boolean isChildExcluded) {
        return new SearchScope(
                workspace,
                base + name + "/",
                rawBase + name.raw() + "/",
                rules,
                tracked,
                isInRepository,
                isChildExcluded);
    }

    /** Adds the directory's own {@code .gitignore}. A repository there starts with its own index and no rules. */
    SearchScope load(Handle directory) {
        var scope = directory.stat(GIT).isEmpty()
                ? this
                : new SearchScope(
                        workspace,
                        base,
                        rawBase,
                        IgnoreRules.NONE,
                        tracked.inner(rawBase, this::readIndex),
                        true,
                        false);
        return scope.isExcluded ? scope : scope.withRules(addGitignore(scope.rules, directory));
    }

    /** Rules that ignore all of the directory that a search names are not meant for that search. */
    SearchScope asStart(Deadline deadline) {
        return !base.isEmpty() && rules.ignores(base + "\0", false, deadline) ? withRules(IgnoreRules.NONE) : this;
    }

    /** In a repository the ignore rules tell which directories are generated. Elsewhere only their names can. */
    boolean isSkippedByName(Name directoryName) {
        String name = directoryName.raw();
        return DEPENDENCY_DIRECTORIES.contains(name)
                || (!isInRepository && (name.startsWith(".") || OUTPUT_DIRECTORIES.contains(name)));
    }

    boolean isIgnored(Name name, boolean isDirectory, Deadline deadline) {
        return isExcluded || rules.ignores(base + name, isDirectory, deadline);
    }

    boolean isTracked(Name name, boolean isDirectory) {
        return tracked.includes(rawBase + name.raw(), isDirectory);
    }

    private SearchScope withRules(IgnoreRules newRules) {
        return new SearchScope(workspace, base, rawBase, newRules, tracked, isInRepository, isExcluded);
    }

    private IgnoreRules addGitignore(IgnoreRules inherited, Handle directory) {
        var stat = directory.stat(GITIGNORE).filter(found -> found.kind() == FileKind.FILE);
        if (stat.isEmpty()) {
            return inherited;
        }
        try (var file = directory.file(GITIGNORE)) {
            long size = stat.get().size();
            String text = FileText.decode(file.read((int) Math.min(size, MAX_GITIGNORE_BYTES)));
            // Half of a rule may ignore far more than the whole.
            return inherited.with(
                    base, size > MAX_GITIGNORE_BYTES ? text.substring(0, text.lastIndexOf('\n') + 1) : text);
        }
    }

    /** In a submodule or a linked worktree, {@code .git} is a file that names the git directory. */
    private byte[] readIndex(int limit) {
        String gitfile = new String(readOrEmpty(base + ".git", MAX_GITFILE_BYTES), UTF_8);
        String target = gitfile.isEmpty() ? ".git" : gitfile.strip().replaceFirst("^gitdir: ", "");
        return readOrEmpty((target.startsWith("/") ? "" : base) + target + "/index", limit);
    }

    private byte[] readOrEmpty(String path, int limit) {
        try {
            return workspace.read(path, limit);
        } catch (GarageException e) {
            return new byte[0]; // It is missing, a directory, or outside the workspace.
        }
    }
}
