package garage.templates.git;

import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.util.zip.CRC32;
import org.eclipse.jgit.internal.storage.file.BasePackIndexWriter;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectDatabase;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.transport.PackLock;
import org.eclipse.jgit.transport.PackParser;
import org.eclipse.jgit.transport.PackedObjectInfo;
import org.jspecify.annotations.Nullable;

/**
 * Stores and indexes a pack from a server. JGit's own parser allocates whatever the pack's headers ask for; this one
 * refuses first, and still lets a large file stream through.
 */
final class IncomingPack extends PackParser {
    private static final int HEAP_PER_OBJECT = 150;

    private final GitDirectory directory;
    private final Budget budget;
    private final RandomAccessFile file;
    private final CRC32 crc = new CRC32();
    private byte[] checksum = {};

    IncomingPack(ObjectDatabase database, InputStream in, GitDirectory directory, Budget budget) throws IOException {
        super(database, in);
        this.directory = directory;
        this.budget = budget;
        this.file = new RandomAccessFile(directory.incomingPack().toFile(), "rw");
        setCheckObjectCollisions(false);
    }

    @Override
    public @Nullable PackLock parse(ProgressMonitor receiving, ProgressMonitor resolving) throws IOException {
        try (file) {
            file.setLength(0);
            super.parse(receiving, resolving);
        }
        var objects = getSortedObjectList(null);
        for (int i = 1; i < objects.size(); i++) {
            // A second copy can be a delta of itself, which a reader would follow for ever.
            if (AnyObjectId.isEqual(objects.get(i - 1), objects.get(i))) {
                throw Failures.of("the server sent an object twice");
            }
        }
        try (var out = directory.create(directory.acceptPack(ObjectId.fromRaw(checksum)))) {
            BasePackIndexWriter.createVersion(out, 2).write(objects, checksum);
        }
        return null;
    }

    @Override
    protected void onPackHeader(long objectCount) {
        budget.expectInMemory(objectCount * HEAP_PER_OBJECT);
    }

    @Override
    protected void onStoreStream(byte[] bytes, int offset, int length) throws IOException {
        budget.spend(length);
        file.write(bytes, offset, length);
    }

    @Override
    protected void onPackFooter(byte[] hash) throws IOException {
        checksum = hash;
        onStoreStream(hash, 0, hash.length);
        setMaxObjectSizeLimit(Budget.MAX_IN_MEMORY); // From here on it applies to the results of deltas alone.
    }

    @Override
    protected void onBeginWholeObject(long position, int type, long size) {
        begin(type == Constants.OBJ_BLOB ? 0 : size);
    }

    @Override
    protected void onBeginOfsDelta(long position, long basePosition, long size) {
        begin(size);
    }

    @Override
    protected void onBeginRefDelta(long position, AnyObjectId base, long size) {
        begin(size);
    }

    @Override
    protected void onObjectHeader(Source source, byte[] bytes, int offset, int length) {
        crc.update(bytes, offset, length);
    }

    @Override
    protected void onObjectData(Source source, byte[] bytes, int offset, int length) {
        crc.update(bytes, offset, length);
    }

    @Override
    protected void onEndWholeObject(PackedObjectInfo object) {
        object.setCRC((int) crc.getValue());
    }

    @Override
    protected UnresolvedDelta onEndDelta() {
        var delta = new UnresolvedDelta();
        delta.setCRC((int) crc.getValue());
        return delta;
    }

    @Override
    protected ObjectTypeAndSize seekDatabase(PackedObjectInfo base, ObjectTypeAndSize header) throws IOException {
        begin(base.getFullSize());
        file.seek(base.getOffset());
        return readObjectHeader(header);
    }

    @Override
    protected ObjectTypeAndSize seekDatabase(UnresolvedDelta delta, ObjectTypeAndSize header) throws IOException {
        begin(0);
        file.seek(delta.getOffset());
        return readObjectHeader(header);
    }

    @Override
    protected int readDatabase(byte[] target, int offset, int length) throws IOException {
        return file.read(target, offset, length);
    }

    @Override
    protected boolean checkCRC(int expected) {
        return expected == (int) crc.getValue();
    }

    @Override
    protected void onInflatedObjectData(PackedObjectInfo object, int type, byte[] data) {}

    @Override
    protected boolean onAppendBase(int type, byte[] data, PackedObjectInfo object) {
        throw new IllegalStateException("A thin pack was not asked for");
    }

    @Override
    protected void onEndThinPack() {}

    private void begin(long sizeInMemory) {
        if (sizeInMemory < 0 || sizeInMemory > Budget.MAX_IN_MEMORY) {
            throw Failures.of(Budget.OBJECT_TOO_LARGE);
        }
        budget.expectInMemory(sizeInMemory);
        crc.reset();
    }
}
