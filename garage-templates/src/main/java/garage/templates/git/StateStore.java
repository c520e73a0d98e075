package garage.templates.git;

import static garage.core.ErrorCode.NOT_FOUND;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.files.Name;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.InflaterInputStream;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * One call's view of a store: a flat folder of packs, the id of the workspace's latest state, and a {@link StatCache}.
 * It is no JGit repository, whose caches would outlive the call.
 */
final class StateStore implements AutoCloseable {
    interface Writing {
        void to(DataOutputStream out) throws IOException;
    }

    private record Pack(Path file, PackIndex index) {}

    private final Path folder;
    private @Nullable List<Pack> packs;
    private @Nullable NewPack incoming;

    StateStore(Path folder) {
        this.folder = folder;
    }

    StatCache cache() throws IOException {
        return new StatCache(folder.resolve("stats"));
    }

    Node state(String id) throws IOException {
        var content = ObjectId.isId(id) ? find(ObjectId.fromString(id)) : null;
        if (content == null || content.type() != Constants.OBJ_TREE) {
            throw new GarageException(NOT_FOUND, "The files of that checkpoint are not stored");
        }
        return new Node(Node.FOLDER, ObjectId.fromString(id));
    }

    /** The state last captured or restored. */
    @Nullable
    Node latest() throws IOException {
        Path file = folder.resolve("latest");
        return Files.exists(file) ? new Node(Node.FOLDER, ObjectId.fromString(Files.readString(file))) : null;
    }

    /** Puts all that was added on disk, and then makes this state the latest. */
    void commit(Node state) throws IOException {
        flushObjects();
        var previous = latest();
        if (!state.equals(previous)) {
            replace(folder.resolve("latest"), out -> out.writeBytes(state.id().name()));
        }
        if (previous == null) {
            Folder.above(folder).sync();
        }
    }

    /** Puts all that was added on disk. */
    void flushObjects() throws IOException {
        if (incoming != null) {
            incoming.commit();
        }
    }

    Node addDirectory(Map<Name, Node> children) throws IOException {
        return new Node(Node.FOLDER, add(Content.of(Constants.OBJ_TREE, Node.format(children))));
    }

    ObjectId add(Content content) throws IOException {
        var id = content.id();
        if (incoming != null && incoming.has(id)) {
            return id;
        }
        for (var pack : packs()) {
            if (pack.index().hasObject(id)) {
                return id;
            }
        }
        if (incoming == null) {
            incoming = new NewPack(folder);
        }
        return incoming.add(content);
    }

    Content content(Node node) throws IOException {
        var content = find(node.id());
        if (content == null) {
            throw new IOException("The object " + node.id().name() + " is missing");
        }
        return content;
    }

    /** In order of name. Empty unless the node is a folder. */
    Map<Name, Node> children(@Nullable Node node) throws IOException {
        return node != null && node.isFolder() ? Node.parse(content(node).bytes()) : Map.of();
    }

    @Override
    public void close() throws IOException {
        if (incoming != null) {
            incoming.close();
        }
    }

    /** After a crash the file is as it was, or whole. */
    static void replace(Path file, Writing writing) throws IOException {
        Path draft = file.resolveSibling("draft");
        try (var raw = new FileOutputStream(draft.toFile())) {
            var out = new DataOutputStream(new BufferedOutputStream(raw, 64 << 10));
            writing.to(out);
            out.flush();
            raw.getFD().sync();
        }
        rename(draft, file);
    }

    static void rename(Path from, Path to) throws IOException {
        Files.move(from, to, ATOMIC_MOVE);
        Folder.above(to).sync();
    }

    private @Nullable Content find(ObjectId id) throws IOException {
        for (var pack : packs()) {
            long offset = pack.index().findOffset(id);
            if (offset >= 0) {
                return read(pack.file(), offset);
            }
        }
        return null;
    }

    private static Content read(Path pack, long offset) throws IOException {
        try (var file = new RandomAccessFile(pack.toFile(), "r")) {
            file.seek(offset);
            int next = file.readUnsignedByte();
            int type = (next >> 4) & 7;
            long size = next & 15;
            for (int shift = 4; next >= 0x80; shift += 7) {
                next = file.readUnsignedByte();
                size |= (next & 0x7fL) << shift;
            }
            long start = file.getFilePointer();
            return new Content(
                    type,
                    size,
                    () -> new InflaterInputStream(new BufferedInputStream(
                            Channels.newInputStream(FileChannel.open(pack).position(start)))));
        }
    }

    /** Read when first needed, which is never if nothing has changed. */
    private List<Pack> packs() throws IOException {
        if (packs == null) {
            packs = new ArrayList<>();
            if (Files.isDirectory(folder)) {
                try (var indexes = Files.newDirectoryStream(folder, "pack-*.idx")) {
                    for (Path index : indexes) {
                        String name = index.getFileName().toString().replace(".idx", ".pack");
                        packs.add(new Pack(folder.resolve(name), PackIndex.open(index.toFile())));
                    }
                }
            }
        }
        return packs;
    }
}
