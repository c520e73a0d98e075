package garage.core.files;

import static garage.core.ErrorCode.STORAGE_FULL;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Threads;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes in two steps: a folder leaves its place at once, and is emptied in the background or after a restart. */
public final class Trash {
    private static final Logger log = LoggerFactory.getLogger(Trash.class);
    private static final Executor EMPTIER = Executors.newSingleThreadExecutor(Threads.daemons("garage-trash-"));

    private final Folder bin;

    /** The trash for folders beneath {@code area}, which is on one file system with them. */
    public Trash(Path area) {
        bin = new Folder(Folder.createPrivate(area.resolve(".trash")));
        EMPTIER.execute(() -> {
            try (var open = bin.open()) {
                open.list().forEach(entry -> empty(entry.name()));
            }
        });
    }

    /** Does nothing if the folder is not there. One on another file system is deleted where it is. */
    public void discard(Path folder) {
        if (!Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        var name = new Name(Ids.fresh(""));
        try (var parent = Folder.above(folder).open();
                var open = bin.open()) {
            var entry = new Handle.Entry(Name.of(folder.getFileName().toString()), FileKind.FOLDER);
            if (!tryMove(parent, entry.name(), open, name)) {
                Trees.delete(parent, entry);
            }
        }
        EMPTIER.execute(() -> empty(name));
    }

    /** A rename can fail on a full disk, since the target directory may need another block. */
    private static boolean tryMove(Handle parent, Name name, Handle target, Name targetName) {
        try {
            return parent.tryMove(name, target, targetName);
        } catch (GarageException e) {
            if (e.code() != STORAGE_FULL) {
                throw e;
            }
            return false;
        }
    }

    private void empty(Name name) {
        try {
            bin.delete(name.toString());
        } catch (GarageException e) {
            log.warn("Cannot empty {}/{}: {}", bin.root(), name, e.getMessage());
        }
    }
}
