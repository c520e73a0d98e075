package garage.templates.git;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.util.ArrayList;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.eclipse.jgit.internal.storage.file.BasePackIndexWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdOwnerMap;
import org.eclipse.jgit.transport.PackedObjectInfo;

/**
 * A pack being written, with no deltas. JGit's own inserter cannot take back an object whose file shrank, and shows
 * its pack before that is on disk.
 */
final class NewPack implements AutoCloseable {
    private static final int HEADER = 12;
    private static final int SAMPLE = 64 << 10;

    private final Path path;
    private final FileChannel file;
    private final OutputStream out;
    private final Deflater deflater = new Deflater(Deflater.BEST_SPEED);
    private final ObjectIdOwnerMap<PackedObjectInfo> objects = new ObjectIdOwnerMap<>();
    private long end = HEADER;

    NewPack(Path folder) throws IOException {
        path = folder.resolve("incoming");
        file = FileChannel.open(path, CREATE, TRUNCATE_EXISTING, READ, WRITE);
        out = new BufferedOutputStream(Channels.newOutputStream(file.position(end)), 64 << 10);
    }

    boolean has(ObjectId id) {
        return objects.contains(id);
    }

    ObjectId add(Content content) throws IOException {
        int level = isWorthDeflating(content) ? Deflater.BEST_SPEED : Deflater.NO_COMPRESSION;
        deflater.reset();
        deflater.setLevel(level);
        var checked = new CheckedOutputStream(out, new CRC32());
        int headerLength = 1;
        long next = content.type() << 4 | (content.size() & 15);
        for (long rest = content.size() >> 4; rest > 0; rest >>= 7, headerLength++) {
            checked.write((int) next | 0x80);
            next = rest & 0x7f;
        }
        checked.write((int) next);
        var deflating = new DeflaterOutputStream(checked, deflater, 4096);
        PackedObjectInfo object;
        try {
            object = new PackedObjectInfo(content.copyTo(deflating));
        } catch (EOFException e) {
            takeBack();
            throw e;
        }
        deflating.finish();
        if (has(object)) { // The file became like another since it was hashed.
            takeBack();
        } else {
            object.setOffset(end);
            object.setCRC((int) checked.getChecksum().getValue());
            objects.add(object);
            end += headerLength + deflater.getBytesWritten();
        }
        return object.copy();
    }

    /** The index comes last: a pack without one is never looked at. */
    void commit() throws IOException {
        out.flush();
        file.write(
                ByteBuffer.allocate(HEADER)
                        .put(Constants.PACK_SIGNATURE)
                        .putInt(2)
                        .putInt(objects.size())
                        .flip(),
                0);
        var digest = Constants.newMessageDigest();
        Channels.newInputStream(file.position(0))
                .transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
        byte[] checksum = digest.digest();
        out.write(checksum);
        out.flush();
        file.force(false);
        String name = "pack-" + ObjectId.fromRaw(checksum).name();
        StateStore.rename(path, path.resolveSibling(name + ".pack"));
        var sorted = new ArrayList<PackedObjectInfo>();
        objects.forEach(sorted::add);
        sorted.sort(ObjectId::compareTo);
        StateStore.replace(
                path.resolveSibling(name + ".idx"),
                index -> BasePackIndexWriter.createVersion(index, 2).write(sorted, checksum));
    }

    @Override
    public void close() throws IOException {
        deflater.end();
        file.close();
        Files.deleteIfExists(path);
    }

    private void takeBack() throws IOException {
        out.flush();
        file.truncate(end);
    }

    /** Archives and media would take ten times as long, and be no smaller. */
    private boolean isWorthDeflating(Content content) throws IOException {
        if (content.size() < 4 * SAMPLE) {
            return true;
        }
        deflater.reset();
        deflater.setLevel(Deflater.BEST_SPEED);
        var sample = new DeflaterOutputStream(OutputStream.nullOutputStream(), deflater);
        sample.write(content.head(SAMPLE));
        sample.finish();
        return deflater.getBytesWritten() < SAMPLE * 0.95;
    }
}
