package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.files.Name;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/** A file, link or folder of a state. A folder is written as a git tree, but with all nine permission bits. */
record Node(int mode, ObjectId id) {
    static final int FILE = 0100000;
    static final int LINK = 0120000;
    static final int FOLDER = 0040000;

    boolean isFolder() {
        return mode == FOLDER;
    }

    boolean isLink() {
        return mode == LINK;
    }

    static byte[] format(Map<Name, Node> children) throws IOException {
        var tree = new ByteArrayOutputStream();
        for (var child : children.entrySet()) {
            String head = Integer.toOctalString(child.getValue().mode) + " "
                    + child.getKey().raw() + "\0";
            tree.writeBytes(head.getBytes(ISO_8859_1));
            child.getValue().id.copyRawTo(tree);
        }
        return tree.toByteArray();
    }

    static SortedMap<Name, Node> parse(byte[] tree) {
        var children = new TreeMap<Name, Node>();
        String text = new String(tree, ISO_8859_1);
        int at = 0;
        while (at < tree.length) {
            int space = text.indexOf(' ', at);
            int end = text.indexOf('\0', space);
            children.put(
                    new Name(text.substring(space + 1, end)),
                    new Node(Integer.parseInt(text, at, space, 8), ObjectId.fromRaw(tree, end + 1)));
            at = end + 1 + Constants.OBJECT_ID_LENGTH;
        }
        return children;
    }
}
