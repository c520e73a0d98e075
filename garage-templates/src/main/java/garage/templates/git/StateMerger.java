package garage.templates.git;

import static org.eclipse.jgit.lib.Constants.OBJ_BLOB;

import garage.core.files.Name;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import org.eclipse.jgit.diff.HistogramDiff;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.merge.MergeAlgorithm;
import org.eclipse.jgit.merge.MergeFormatter;
import org.jspecify.annotations.Nullable;

/** The three-way merge of {@link StateEditor#rebaseChanges}. */
final class StateMerger {
    private final StateStore objects;
    private final List<String> omittedDirectories = new ArrayList<>();

    StateMerger(StateStore objects) {
        this.objects = objects;
    }

    List<String> getOmittedDirectories() {
        return omittedDirectories;
    }

    /** Null stands for no entry, in the parameters and in the result. */
    @Nullable
    Node mergeEntry(String path, @Nullable Node onto, @Nullable Node from, @Nullable Node to) throws IOException {
        if (Objects.equals(from, to)) {
            return onto;
        }
        if (Objects.equals(onto, from) || to == null) {
            return to;
        }
        if (!to.isFolder()) {
            return onto == null || from == null ? to : mergeFile(onto, from, to);
        }
        if (onto == null && from != null && from.isFolder()) {
            omittedDirectories.add(path + "/");
            return null;
        }
        var ontoChildren = objects.children(onto);
        var fromChildren = objects.children(from);
        var toChildren = objects.children(to);
        var names = new TreeSet<>(ontoChildren.keySet());
        names.addAll(toChildren.keySet());
        var children = new TreeMap<Name, Node>();
        for (var name : names) {
            var child = mergeEntry(
                    path.isEmpty() ? name.toString() : path + "/" + name,
                    ontoChildren.get(name),
                    fromChildren.get(name),
                    toChildren.get(name));
            if (child != null) {
                children.put(name, child);
            }
        }
        return children.isEmpty() ? null : objects.addDirectory(children);
    }

    private Node mergeFile(Node onto, Node from, Node to) throws IOException {
        var ontoText = readText(onto);
        var fromText = readText(from);
        var toText = readText(to);
        if (ontoText == null || fromText == null || toText == null) {
            return to;
        }
        var diffAlgorithm = new HistogramDiff();
        diffAlgorithm.setFallbackAlgorithm(null); // The fallback takes quadratic time on repetitive text.
        var result = new MergeAlgorithm(diffAlgorithm).merge(RawTextComparator.DEFAULT, fromText, ontoText, toText);
        if (result.containsConflicts()) {
            return to;
        }
        var merged = new ByteArrayOutputStream();
        new MergeFormatter().formatMerge(merged, result, List.of("from", "onto", "to"), StandardCharsets.UTF_8);
        return new Node(
                from.mode() == to.mode() ? onto.mode() : to.mode(),
                objects.add(Content.of(OBJ_BLOB, merged.toByteArray())));
    }

    private @Nullable RawText readText(Node node) throws IOException {
        return node.isFolder() || node.isLink() ? null : Patch.readText(objects.content(node));
    }
}
