package garage.templates.git;

import static org.eclipse.jgit.lib.Constants.OBJ_TREE;

import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stores a workspace's files as a state. Like git, it has no record of a folder that holds none. */
final class Capture {
    static final int MAX_DEPTH = 100;

    private static final int MAX_ENTRIES = 200_000;

    private final StateStore store;
    private final Folder workspace;
    private final StatCache cache;
    private final Survey survey;
    private int entries;
    private long bytes;

    Capture(StateStore store, Folder workspace) throws IOException {
        this.store = store;
        this.workspace = workspace;
        cache = store.cache();
        survey = new Survey(cache, store::add);
    }

    String run() throws IOException {
        try (var root = workspace.open()) {
            var state = tree("", children(root, root.list(), Scope.of(workspace), 0));
            store.commit(state);
            cache.save();
            return state.id().name();
        }
    }

    private Map<Name, Node> children(Handle folder, List<Handle.Entry> listed, Scope outer, int depth)
            throws IOException {
        var scope = outer.withRepository(folder).withGitignore(folder);
        var children = new LinkedHashMap<Name, Node>();
        for (var entry : listed) {
            survey.checkTime();
            var name = entry.name();
            var stat = Survey.stat(folder, name);
            if (stat == null || !scope.holds(name, stat.kind() == FileKind.FOLDER)) {
                continue;
            }
            count(stat.kind() == FileKind.FILE ? stat.size() : 0);
            var node = stat.kind() == FileKind.FOLDER
                    ? descend(folder, name, scope.enter(name), depth + 1)
                    : survey.read(folder, name, scope.base() + name.raw(), stat);
            if (node != null) {
                children.put(name, node);
            }
        }
        return children;
    }

    private @Nullable Node descend(Handle parent, Name name, Scope scope, int depth) throws IOException {
        if (depth > MAX_DEPTH) {
            throw Survey.tooLarge("its folders are nested more than " + MAX_DEPTH + " deep");
        }
        try (var folder = Survey.orNull(() -> parent.folder(name))) {
            if (folder == null) {
                return null;
            }
            var listed = Survey.orNull(folder::list);
            var children = children(folder, listed == null ? List.of() : listed, scope, depth);
            return children.isEmpty() ? null : tree(scope.base(), children);
        }
    }

    private Node tree(String path, Map<Name, Node> children) throws IOException {
        var content = Content.of(OBJ_TREE, Node.format(children));
        var id = content.id();
        return new Node(Node.FOLDER, cache.noteFolder(path, id) ? store.add(content) : id);
    }

    private void count(long size) {
        if (++entries > MAX_ENTRIES) {
            throw Survey.tooLarge("it has more than " + MAX_ENTRIES + " files and folders that git does not ignore");
        } else if (size > Survey.MAX_BYTES - bytes) {
            throw Survey.tooLarge("it has more than " + (Survey.MAX_BYTES >> 30) + " GiB that git does not ignore");
        }
        bytes += size;
    }
}
