package garage.templates.git;

import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.files.StagedFile;
import java.util.ArrayList;
import java.util.List;

/** Lists what a capture of a workspace omits because git ignores it. Reads no file but the ignore rules and the index. */
public final class IgnoredPaths {
    private static final int MAX_VISITED_ENTRIES = 200_000;

    private final List<String> paths = new ArrayList<>();
    private final int maxPathCount;
    private int visitedEntryCount;

    private IgnoredPaths(int maxPathCount) {
        this.maxPathCount = maxPathCount;
    }

    /**
     * Returns at most {@code maxPathCount} topmost ignored paths, in order of name. An ignored directory is not
     * entered, and its path ends in a slash.
     */
    public static List<String> listTopmost(Folder workspace, int maxPathCount) {
        var result = new IgnoredPaths(maxPathCount);
        try (var root = workspace.open()) {
            result.visitDirectory(root, Scope.of(workspace), 0);
        }
        return result.paths;
    }

    private void visitDirectory(Handle directory, Scope outerScope, int depth) {
        var entries = Survey.orNull(directory::list);
        if (entries == null || depth > Capture.MAX_DEPTH) {
            return;
        }
        var scope = outerScope.withRepository(directory).withGitignore(directory);
        for (var entry : entries) {
            var name = entry.name();
            boolean isDirectory = entry.kind() == FileKind.FOLDER;
            if (paths.size() >= maxPathCount || ++visitedEntryCount > MAX_VISITED_ENTRIES) {
                return;
            } else if (name.equals(Scope.GIT) || StagedFile.isStaged(name.raw())) {
                continue;
            }
            if (!scope.holds(name, isDirectory)) {
                paths.add(new Name(scope.base() + name.raw()) + (isDirectory ? "/" : ""));
            } else if (isDirectory) {
                try (var child = Survey.orNull(() -> directory.folder(name))) {
                    if (child != null) {
                        visitDirectory(child, scope.enter(name), depth + 1);
                    }
                }
            }
        }
    }
}
