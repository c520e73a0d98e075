package garage.templates.git;

import static org.eclipse.jgit.lib.Constants.OBJ_BLOB;
import static org.eclipse.jgit.lib.Constants.OBJ_TREE;

import garage.core.files.Name;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Reads the states in a {@link GitFileHistory} store, and derives new states from them, without a workspace.
 *
 * @param store the store's directory
 */
public record StateEditor(Path store) {
    /** A file or symbolic link that differs between two states. */
    public record FileChange(String path, Kind kind) {
        public enum Kind {
            ADDED,
            MODIFIED,
            DELETED
        }
    }

    /** Supplies the entry of a derived state for one changed path. Null stands for no entry. */
    private interface EntrySelector {
        @Nullable
        Node selectEntry(String path, @Nullable Node before, @Nullable Node after) throws IOException;
    }

    /** Lists the changes in order of path. */
    public List<FileChange> listChanges(String from, String to) throws InterruptedException {
        return GitFileHistory.runExclusively(store, objects -> {
            var changes = new ArrayList<FileChange>();
            deriveEntry(objects, "", objects.state(from), objects.state(to), (path, before, after) -> {
                changes.add(new FileChange(
                        path,
                        before == null
                                ? FileChange.Kind.ADDED
                                : after == null ? FileChange.Kind.DELETED : FileChange.Kind.MODIFIED));
                return after;
            });
            return changes;
        });
    }

    /** Returns empty if {@code path} is not a regular file of at most {@code maxBytes} in {@code state}. */
    public Optional<byte[]> readFile(String state, String path, int maxBytes) throws InterruptedException {
        return GitFileHistory.runExclusively(store, objects -> {
            Node node = objects.state(state);
            for (String segment : path.split("/", -1)) {
                node = objects.children(node).get(Name.of(segment));
            }
            if (node == null || node.isFolder() || node.isLink()) {
                return Optional.empty();
            }
            var content = objects.content(node);
            return content.size() > maxBytes ? Optional.empty() : Optional.of(content.bytes());
        });
    }

    /**
     * Stores a copy of the state {@code to} with some of its changes since {@code from} undone, and returns its id.
     *
     * @param revertedPaths changed paths that get their entry in {@code from}, or are removed if they have none
     * @param replacements changed regular files that get other content
     */
    public String revertChanges(String from, String to, Set<String> revertedPaths, Map<String, byte[]> replacements)
            throws InterruptedException {
        return GitFileHistory.runExclusively(
                store,
                objects -> saveState(
                        objects,
                        deriveEntry(objects, "", objects.state(from), objects.state(to), (path, before, after) -> {
                            byte[] replacement = replacements.get(path);
                            if (replacement != null && after != null) {
                                return new Node(after.mode(), objects.add(Content.of(OBJ_BLOB, replacement)));
                            }
                            return revertedPaths.contains(path) ? before : after;
                        })));
    }

    /** @param omittedDirectories the directories that only {@code from} added, and whose changes were left out */
    public record Rebased(String state, List<String> omittedDirectories) {}

    /**
     * Stores the state that results from applying the changes between {@code from} and {@code to} to {@code onto}.
     * Where they conflict with {@code onto}, the file of {@code to} is taken whole.
     */
    public Rebased rebaseChanges(String onto, String from, String to) throws InterruptedException {
        return GitFileHistory.runExclusively(store, objects -> {
            var merger = new StateMerger(objects);
            var merged = merger.mergeEntry("", objects.state(onto), objects.state(from), objects.state(to));
            return new Rebased(saveState(objects, merged), merger.getOmittedDirectories());
        });
    }

    private static String saveState(StateStore objects, @Nullable Node root) throws IOException {
        var id = root != null ? root.id() : objects.add(Content.of(OBJ_TREE, new byte[0]));
        objects.flushObjects();
        return id.name();
    }

    private static @Nullable Node deriveEntry(
            StateStore objects, String path, @Nullable Node before, @Nullable Node after, EntrySelector selector)
            throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException();
        }
        if (Objects.equals(before, after)) {
            return after;
        }
        Node fileBefore = before == null || before.isFolder() ? null : before;
        Node fileAfter = after == null || after.isFolder() ? null : after;
        Node file = Objects.equals(fileBefore, fileAfter) ? null : selector.selectEntry(path, fileBefore, fileAfter);
        var childrenBefore = objects.children(before);
        var childrenAfter = objects.children(after);
        var names = new TreeSet<>(childrenBefore.keySet());
        names.addAll(childrenAfter.keySet());
        var children = new TreeMap<Name, Node>();
        for (var name : names) {
            String childPath = path.isEmpty() ? name.toString() : path + "/" + name;
            var child = deriveEntry(objects, childPath, childrenBefore.get(name), childrenAfter.get(name), selector);
            if (child != null) {
                children.put(name, child);
            }
        }
        // A file and a directory can both be selected for one path only if one of them was reverted, which then wins.
        if (children.isEmpty() || (file != null && fileAfter == null)) {
            return file;
        }
        return children.equals(childrenAfter) ? after : objects.addDirectory(children);
    }
}
