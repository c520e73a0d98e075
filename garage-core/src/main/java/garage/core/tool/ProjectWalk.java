package garage.core.tool;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Visits the files in a search's {@link SearchScope} in order of name. No link is followed. */
final class ProjectWalk {
    private static final int MAX_DEPTH = 64;

    interface Visitor {
        /**
         * Returns whether to continue.
         *
         * @param entry a regular file, or a link that git tracks
         * @param path relative to the workspace
         */
        boolean visit(Handle directory, Handle.Entry entry, String path, BooleanSupplier isTrackedOrNamed);
    }

    private final Folder workspace;
    private final String start;
    /** What the paths in another mount are shown after. */
    private final String prefix;

    private final @Nullable Pattern glob;
    private final Set<String> globSegments;
    private final Deadline deadline;

    /** @param glob is matched against the path from {@code start}, or from the workspace */
    ProjectWalk(Folder workspace, @Nullable String start, @Nullable String glob, Deadline deadline) {
        this.workspace = workspace.holding(start != null ? start : requireNonNullElse(glob, ""));
        this.prefix = this.workspace.equals(workspace) ? "" : this.workspace.shown() + "/";
        this.start = this.workspace.relative(requireNonNullElse(start, "."));
        this.glob = glob == null || glob.isEmpty() ? null : Glob.search(this.workspace.stripRoot(glob));
        this.globSegments = Set.copyOf(List.of(requireNonNullElse(glob, "").split("[/{},]", -1)));
        this.deadline = deadline;
    }

    /** What is named as the start is visited even if it is ignored. */
    void run(Visitor visitor) {
        var scope = SearchScope.of(workspace);
        var names = start.isEmpty() ? List.<String>of() : List.of(start.split("/", -1));
        boolean startsAtFile = workspace
                .stat(start)
                .filter(stat -> stat.kind() == FileKind.FILE)
                .isPresent();
        for (int index = 0; index < names.size(); index++) {
            var name = Name.of(names.get(index));
            try (var parent = workspace.openFolder(scope.base())) {
                if (startsAtFile && index == names.size() - 1) {
                    visitor.visit(parent, new Handle.Entry(name, FileKind.FILE), prefix + start, () -> true);
                    return;
                }
                scope = scope.load(parent).enter(name, false);
            }
        }
        try (var directory = workspace.openFolder(start)) {
            walkDirectory(directory, scope.load(directory).asStart(deadline), visitor, 0);
        }
    }

    private boolean walkDirectory(Handle directory, SearchScope scope, Visitor visitor, int depth) {
        for (var entry : directory.list()) {
            deadline.check();
            try {
                boolean continues = entry.kind() == FileKind.FOLDER
                        ? depth == MAX_DEPTH || visitDirectory(directory, entry.name(), scope, visitor, depth + 1)
                        : visitFile(directory, entry, scope, visitor);
                if (!continues) {
                    return false;
                }
            } catch (GarageException e) {
                if (e.code() != NOT_FOUND && e.code() != FORBIDDEN) { // A deleted or unreadable entry is skipped.
                    throw e;
                }
            }
        }
        return true;
    }

    private boolean visitDirectory(Handle parent, Name name, SearchScope scope, Visitor visitor, int depth) {
        if (name.equals(SearchScope.GIT)) {
            return true;
        }
        boolean isExcluded = (scope.isSkippedByName(name) && !globSegments.contains(name.toString()))
                || scope.isIgnored(name, true, deadline);
        if (isExcluded && !scope.isTracked(name, true)) {
            return true;
        }
        try (var directory = parent.folder(name)) {
            return walkDirectory(directory, scope.enter(name, isExcluded).load(directory), visitor, depth);
        }
    }

    private boolean visitFile(Handle directory, Handle.Entry entry, SearchScope scope, Visitor visitor) {
        String path = scope.base() + entry.name();
        BooleanSupplier isTracked = () -> scope.isTracked(entry.name(), false);
        boolean isIncluded = entry.kind() != FileKind.SPECIAL
                && matchesGlob(path)
                && ((entry.kind() == FileKind.FILE && !scope.isIgnored(entry.name(), false, deadline))
                        || isTracked.getAsBoolean());
        return !isIncluded || visitor.visit(directory, entry, prefix + path, isTracked);
    }

    private boolean matchesGlob(String path) {
        return glob == null
                || deadline.finds(glob, path)
                || (!start.isEmpty() && deadline.finds(glob, path.substring(start.length() + 1)));
    }
}
