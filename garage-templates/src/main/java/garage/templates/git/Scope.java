package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.files.StagedFile;
import garage.core.files.TrackedPaths;
import garage.core.tool.IgnoreRules;

/**
 * Which names in one folder belong in a state. Paths and rules are raw, a char to a byte, as git matches them.
 *
 * @param base the folder's path: empty, or ending in a slash
 * @param ruleBytes the size of all the ignore files on the way here, whose rules are in memory
 * @param ignored whether this folder or one above it is, so that only tracked files count
 */
record Scope(Folder workspace, String base, IgnoreRules rules, int ruleBytes, TrackedPaths tracked, boolean ignored) {
    static final Name GITIGNORE = new Name(".gitignore");

    static final Name GIT = new Name(".git");
    private static final int MAX_RULE_BYTES = 128 << 10;
    private static final int MAX_RULES = 10_000;

    static Scope of(Folder workspace) {
        return new Scope(workspace, "", IgnoreRules.NONE, 0, TrackedPaths.none(), false);
    }

    boolean holds(Name name, boolean isFolder) {
        return !name.equals(GIT)
                && !StagedFile.isStaged(name.raw())
                && (!ignores(name, isFolder) || tracked.includes(base + name.raw(), isFolder));
    }

    Scope enter(Name name) {
        return new Scope(workspace, base + name.raw() + "/", rules, ruleBytes, tracked, ignores(name, true));
    }

    /** A repository starts afresh. Two files of its git directory are read as plain data, if that is in the workspace. */
    Scope withRepository(Handle folder) {
        var git = Survey.stat(folder, GIT);
        if (git == null) {
            return this;
        }
        String here = new Name(base).toString();
        String pointer = new String(read(here + ".git", 4096), UTF_8).strip().replaceFirst("^gitdir: ", "");
        String directory = pointer.isEmpty() ? here + ".git" : pointer.startsWith("/") ? pointer : here + pointer;
        var index = tracked.inner(base, limit -> read(directory + "/index", limit));
        return new Scope(workspace, base, IgnoreRules.NONE, ruleBytes, index, false)
                .with(read(directory + "/info/exclude", MAX_RULE_BYTES + 1));
    }

    /** As in git, a link of that name has no effect. */
    Scope withGitignore(Handle folder) {
        try (var file = ignored ? null : Survey.orNull(() -> folder.file(GITIGNORE))) {
            if (file == null) {
                return this;
            }
            var stat = file.stat();
            return stat.kind() == FileKind.FILE
                    ? with(file.read((int) Math.min(stat.size(), MAX_RULE_BYTES + 1)))
                    : this;
        }
    }

    private Scope with(byte[] file) {
        String text = new String(file, ISO_8859_1).replaceFirst("^\\xef\\xbb\\xbf", "");
        if (ruleBytes + file.length > MAX_RULE_BYTES
                || rules.size() + text.lines().count() > MAX_RULES) {
            throw Survey.tooLarge("the ignore files that apply to one folder have more than " + (MAX_RULE_BYTES >> 10)
                    + " KiB or " + MAX_RULES + " rules");
        }
        return new Scope(workspace, base, rules.with(base, text), ruleBytes + file.length, tracked, ignored);
    }

    private boolean ignores(Name name, boolean isFolder) {
        try {
            return ignored || rules.ignores(base + name.raw(), isFolder);
        } catch (GarageException e) {
            throw Survey.tooLarge("a .gitignore pattern takes too long to match");
        }
    }

    private byte[] read(String path, int limit) {
        byte[] bytes = Survey.orNull(() -> workspace.read(path, limit));
        return bytes == null ? new byte[0] : bytes;
    }
}
