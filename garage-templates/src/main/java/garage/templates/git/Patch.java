package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.eclipse.jgit.lib.Constants.OBJ_BLOB;

import garage.core.files.QuotedPath;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.eclipse.jgit.diff.DiffFormatter;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;
import org.eclipse.jgit.diff.HistogramDiff;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.diff.SequenceComparator;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.util.io.BinaryHunkOutputStream;
import org.jspecify.annotations.Nullable;

/** Writes the difference between two states as {@code git diff --binary --no-renames} would. */
final class Patch {
    /** Larger texts are streamed as binary files are. */
    private static final int MAX_TEXT_BYTES = 4 << 20;

    private static final int MAX_TEXT_LINES = 200_000;
    private static final int MAX_COMPARISONS = 50_000_000;

    /** Some file system would take these for git's own, so git refuses the whole of a patch that names one. */
    private static final Pattern REFUSED = Pattern.compile("(?i)(^|[/\\\\])(\\.git|git~1)[ .]*(\\z|[/\\\\:])");

    private static final Pattern REFUSED_LINK =
            Pattern.compile("(?i)(^|[/\\\\])(\\.gitmodules|gitmod~[1-4])[ .]*(\\z|[/:])");

    private final StateStore store;
    private final OutputStream out;

    Patch(StateStore store, OutputStream out) {
        this.store = store;
        this.out = new BufferedOutputStream(out, 64 << 10);
    }

    void write(String from, String to) throws IOException {
        folder("", store.state(from), store.state(to));
        out.flush();
    }

    private void folder(String base, @Nullable Node from, @Nullable Node to) throws IOException {
        var before = store.children(from);
        var after = store.children(to);
        var names = new TreeSet<>(before.keySet());
        names.addAll(after.keySet());
        for (var name : names) {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException();
            }
            var old = before.get(name);
            var now = after.get(name);
            if (old == null || now == null || (old.isFolder() == now.isFolder() && old.isLink() == now.isLink())) {
                entry(base + name.raw(), old, now);
            } else {
                entry(base + name.raw(), old, null);
                entry(base + name.raw(), null, now);
            }
        }
    }

    /** Where there are two nodes, they are of one kind. */
    private void entry(String path, @Nullable Node old, @Nullable Node now) throws IOException {
        var either = old != null ? old : now;
        if (either == null || (id(old).equals(id(now)) && mode(old).equals(mode(now)))) {
            return;
        }
        if (either.isFolder()) {
            folder(path + "/", old, now);
        } else if (!(REFUSED.matcher(path).find()
                || (either.isLink() && REFUSED_LINK.matcher(path).find()))) {
            file(path, old, now);
        }
    }

    private void file(String path, @Nullable Node old, @Nullable Node now) throws IOException {
        line("diff --git " + QuotedPath.quote("a/" + path) + " " + QuotedPath.quote("b/" + path));
        boolean sameMode = mode(old).equals(mode(now));
        if (old == null) {
            line("new file mode " + mode(now));
        } else if (now == null) {
            line("deleted file mode " + mode(old));
        } else if (!sameMode) {
            line("old mode " + mode(old));
            line("new mode " + mode(now));
        }
        if (id(old).equals(id(now))) {
            return;
        }
        line("index " + id(old).name() + ".." + id(now).name() + (sameMode ? " " + mode(now) : ""));
        var before = content(old);
        var after = content(now);
        var oldText = readText(before);
        var newText = readText(after);
        if (oldText == null || newText == null) {
            line("GIT binary patch");
            literal(after);
            literal(before);
        } else if (before.size() + after.size() > 0) {
            line("--- " + (old == null ? "/dev/null" : QuotedPath.quote("a/" + path)));
            line("+++ " + (now == null ? "/dev/null" : QuotedPath.quote("b/" + path)));
            try (var hunks = new DiffFormatter(out)) {
                hunks.format(edits(oldText, newText), oldText, newText);
            }
        }
    }

    private void literal(Content content) throws IOException {
        line("literal " + content.size());
        var encoding = new BinaryHunkOutputStream(out);
        try (var deflater = new Deflater(Deflater.BEST_SPEED)) {
            var deflating = new DeflaterOutputStream(encoding, deflater, 8192);
            content.copyTo(deflating);
            deflating.finish();
        }
        encoding.flush();
        line("");
    }

    private Content content(@Nullable Node node) throws IOException {
        return node == null ? Content.of(OBJ_BLOB, new byte[0]) : store.content(node);
    }

    private void line(String text) throws IOException {
        out.write((text + "\n").getBytes(ISO_8859_1));
    }

    /** Returns null for binary content, and for text that is too large to compare. */
    static @Nullable RawText readText(Content content) throws IOException {
        if (content.size() > MAX_TEXT_BYTES) {
            return null;
        }
        byte[] bytes = content.bytes();
        int lines = 0;
        for (byte next : bytes) {
            if (next == 0 || (next == '\n' && ++lines > MAX_TEXT_LINES)) {
                return null;
            }
        }
        return new RawText(bytes);
    }

    /** Some texts take quadratic time to compare; those are replaced whole. */
    private static EditList edits(RawText before, RawText after) {
        var algorithm = new HistogramDiff();
        algorithm.setFallbackAlgorithm(null);
        try {
            return algorithm.diff(new Rationed(), before, after);
        } catch (IllegalStateException e) {
            return EditList.singleton(new Edit(0, before.size(), 0, after.size()));
        }
    }

    private static ObjectId id(@Nullable Node node) {
        return node == null ? ObjectId.zeroId() : node.id();
    }

    private static String mode(@Nullable Node node) {
        return node == null ? "" : node.isLink() ? "120000" : (node.mode() & 0100) != 0 ? "100755" : "100644";
    }

    private static final class Rationed extends SequenceComparator<RawText> {
        private int comparisons;

        @Override
        public boolean equals(RawText a, int aLine, RawText b, int bLine) {
            if (++comparisons > MAX_COMPARISONS) {
                throw new IllegalStateException();
            }
            return RawTextComparator.DEFAULT.equals(a, aLine, b, bLine);
        }

        @Override
        public int hash(RawText text, int line) {
            return RawTextComparator.DEFAULT.hash(text, line);
        }
    }
}
