package garage.templates.git;

import garage.core.files.Stat.Stamp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** The ids that the last capture found, so that what has not changed need not be read. Each id here is stored. */
final class StatCache {
    private static final int ENTRY_BYTES = 56;
    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    /** A folder's stamp says nothing of the files in it, so its id is worked out anew, and compared. */
    private static final Stamp OF_FOLDER = new Stamp(-1, 0, 0, 0);

    /** The path's hash guards against file systems that make up inode numbers. */
    private record Key(int path, Stamp stamp) {}

    private final Path file;
    private final long startNanos =
            Duration.ofMillis(System.currentTimeMillis()).toNanos();
    private final Map<Key, ObjectId> unseen;
    private final Map<Key, ObjectId> seen;
    private boolean grown;

    StatCache(Path file) throws IOException {
        this.file = file;
        var in = ByteBuffer.wrap(Files.exists(file) ? Files.readAllBytes(file) : new byte[0]);
        unseen = HashMap.newHashMap(in.remaining() / ENTRY_BYTES);
        seen = HashMap.newHashMap(in.remaining() / ENTRY_BYTES);
        while (in.remaining() >= ENTRY_BYTES) {
            unseen.put(
                    new Key(in.getInt(), new Stamp(in.getLong(), in.getLong(), in.getLong(), in.getLong())),
                    new ObjectId(in.getInt(), in.getInt(), in.getInt(), in.getInt(), in.getInt()));
        }
    }

    @Nullable
    ObjectId find(String path, Stamp stamp) {
        var key = new Key(path.hashCode(), stamp);
        var id = unseen.remove(key);
        if (id != null) {
            seen.put(key, id);
        }
        return id;
    }

    /** A file changed just now is left out: a second change in the same tick of the clock would keep its stamp. */
    void note(String path, Stamp stamp, ObjectId id) {
        long tick = stamp.changedNanos() % SECOND == 0 ? 3 * SECOND : SECOND / 10;
        if (stamp.changedNanos() < startNanos - tick) {
            seen.put(new Key(path.hashCode(), stamp), id);
            grown = true;
        }
    }

    /** Notes a folder's id, and returns whether that is news. */
    boolean noteFolder(String path, ObjectId id) {
        boolean news = !id.equals(find(path, OF_FOLDER));
        if (news) {
            note(path, OF_FOLDER, id);
        }
        return news;
    }

    /** Only once the objects are on disk. */
    void save() throws IOException {
        if (grown || !unseen.isEmpty()) {
            StateStore.replace(file, out -> {
                for (var entry : seen.entrySet()) {
                    var stamp = entry.getKey().stamp();
                    out.writeInt(entry.getKey().path());
                    out.writeLong(stamp.size());
                    out.writeLong(stamp.modifiedNanos());
                    out.writeLong(stamp.changedNanos());
                    out.writeLong(stamp.inode());
                    entry.getValue().copyRawTo(out);
                }
            });
        }
    }
}
