package garage.core.files;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.Ids;
import java.util.function.BiConsumer;

/** Walks and deletes trees that a command made, however deep they go and whatever their permissions. */
final class Trees {
    /** Each level holds a descriptor and a stack frame. */
    private static final int MAX_DEPTH = 64;

    /** A command that is still running may keep refilling the tree. */
    private static final int MAX_PASSES = 100_000;

    private Trees() {}

    /** What vanishes, cannot be read or lies too deep is passed over. */
    static void walk(Handle folder, String base, BiConsumer<String, Stat> visitor, int depth) {
        for (var entry : folder.list()) {
            folder.stat(entry.name()).ifPresent(stat -> visitor.accept(base + entry.name(), stat));
            if (entry.kind() == FileKind.FOLDER && depth < MAX_DEPTH) {
                try (var child = folder.folder(entry.name())) {
                    walk(child, base + entry.name() + "/", visitor, depth + 1);
                } catch (GarageException e) {
                    if (e.code() != NOT_FOUND && e.code() != FORBIDDEN) {
                        throw e;
                    }
                }
            }
        }
    }

    static void delete(Handle parent, Handle.Entry entry) {
        if (entry.kind() == FileKind.FOLDER) {
            try (var top = parent.folder(entry.name())) {
                top.unlock();
                int passes = 0;
                while (empty(top, top, 0) && passes < MAX_PASSES) {
                    passes++;
                }
            }
        }
        parent.remove(entry);
    }

    /** Returns whether something too deep was moved up to the top, for another pass. */
    private static boolean empty(Handle top, Handle folder, int depth) {
        boolean moved = false;
        for (var entry : folder.list()) {
            if (entry.kind() == FileKind.FOLDER) {
                try (var child = folder.folder(entry.name())) {
                    child.unlock();
                    if (depth == MAX_DEPTH) {
                        folder.move(entry.name(), top, new Name(Ids.fresh("deep-")));
                        moved = true;
                        continue;
                    }
                    moved |= empty(top, child, depth + 1);
                }
            }
            folder.remove(entry);
        }
        return moved;
    }
}
