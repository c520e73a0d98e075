package garage.tasks.mirror;

import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.stream.Collectors.toSet;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.Threads;
import garage.core.files.Handle;
import garage.core.workspace.FileExchange;
import garage.core.workspace.FileExchange.Listed;
import garage.tasks.mirror.BucketFolder.Stored;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One attempt to bring a session's files and objects together. A file that fails does not hold up the others. */
final class Transfer {
    /** So many in a row are taken to be the bucket's doing, not the files'. */
    private static final int MAX_FAILURES = 10;

    private final String session;
    private final BucketFolder bucket;
    private final MirrorStore store;
    private final Permits permits;
    private @Nullable MirrorException firstFailure;
    private int failuresInARow;

    Transfer(String session, BucketFolder bucket, MirrorStore store, Permits permits) {
        this.session = session;
        this.bucket = bucket;
        this.store = store;
        this.permits = permits;
    }

    void pull(FileExchange uploads) {
        var present = permits.holding(uploads::list).stream().map(Listed::path).collect(toSet());
        bucket.list(
                "",
                page -> page.stream()
                        .filter(object -> !present.contains(object.path()))
                        .forEach(object -> attempt("fetch", object.path(), () -> fetch(object, uploads))));
    }

    /** Comes before a push, which restores the object of any file that was made again since its delete. */
    void delete() {
        var paths = store.owedDeletes(session);
        if (paths.isEmpty()) {
            return;
        }
        store.forget(
                session,
                store.mirrored(session).stream()
                        .filter(file -> isWithinAny(file.path(), paths))
                        .toList());
        for (String path : shuffled(paths)) {
            attempt("delete", path, () -> {
                bucket.delete(path);
                bucket.list(path + "/", page -> page.forEach(object -> bucket.delete(object.path())));
                store.settleDelete(session, path);
            });
        }
        failuresInARow = 0;
    }

    void push(FileExchange uploads) {
        for (String path : shuffled(permits.holding(() -> changed(uploads)))) {
            attempt("push", path, () -> send(path, uploads));
        }
    }

    /** Throws the first failure, if there was one. */
    void finish() {
        if (firstFailure != null) {
            throw firstFailure;
        }
    }

    private List<String> changed(FileExchange uploads) {
        Set<Listed> files = uploads.list().stream().collect(toSet());
        var mirrored = store.mirrored(session);
        store.forget(
                session, mirrored.stream().filter(file -> !files.contains(file)).toList());
        return files.stream()
                .filter(file -> !mirrored.contains(file))
                .map(Listed::path)
                .toList();
    }

    private void send(String path, FileExchange uploads) {
        try (var file = uploads.open(path);
                var channel = FileChannel.open(file.path())) {
            var before = listed(path, file);
            try {
                bucket.put(path, channel, before.size());
            } catch (MirrorException e) {
                checkUnchanged(before, file); // That would be the real cause.
                throw e;
            }
            checkUnchanged(before, file);
            store.remember(session, before);
        } catch (GarageException e) {
            // Since the scan it has gone, or become something other than a file of this folder.
            if (e.code() != NOT_FOUND && e.code() != BAD_REQUEST) {
                throw e;
            }
        } catch (IOException e) {
            throw MirrorException.refusal("The file cannot be read");
        }
    }

    private void fetch(Stored object, FileExchange uploads) {
        try (var upload = uploads.upload()) {
            if (isWanted(object.path(), uploads)) {
                var file = upload.add(object.path());
                bucket.get(object, file);
                Threads.offload(() -> {
                    file.sync();
                    return file;
                });
                // Asked again with all the slow work done: the name may have been taken or deleted meanwhile.
                if (isWanted(object.path(), uploads)) {
                    upload.commitIfAbsent().forEach(fetched -> store.remember(session, fetched));
                }
            }
        } catch (GarageException e) {
            // No file can have this name here: it is too long, leads outside, or has something in its way.
            if (e.code() != BAD_REQUEST) {
                throw e;
            }
        }
    }

    private boolean isWanted(String path, FileExchange uploads) {
        if (isWithinAny(path, store.owedDeletes(session))) {
            return false;
        }
        try (var _ = uploads.open(path)) {
            return false;
        } catch (GarageException e) {
            if (e.code() != NOT_FOUND) {
                throw e;
            }
            return true;
        }
    }

    private void attempt(String verb, String path, Runnable step) {
        if (Thread.currentThread().isInterrupted()) {
            throw MirrorException.stopped();
        }
        if (failuresInARow == MAX_FAILURES) {
            return;
        }
        try {
            step.run();
            failuresInARow = 0;
        } catch (MirrorException | GarageException e) {
            if (e instanceof MirrorException failure && failure.isOutage()) {
                throw e;
            }
            failuresInARow++;
            if (firstFailure == null) {
                firstFailure =
                        MirrorException.refusal("Cannot " + verb + " " + Text.head(path, 80) + ". " + e.getMessage());
            }
        }
    }

    private static void checkUnchanged(Listed before, Handle file) {
        if (!before.equals(listed(before.path(), file))) {
            throw MirrorException.refusal("The file changed on the way, and will be pushed again");
        }
    }

    private static Listed listed(String path, Handle file) {
        var stat = file.stat();
        return new Listed(path, stat.size(), stat.modified());
    }

    private static boolean isWithinAny(String path, List<String> filesOrFolders) {
        return filesOrFolders.stream().anyMatch(other -> ObjectKeys.isWithin(path, other));
    }

    /** In a fixed order, the same run of failures would end every attempt at the same place. */
    private static List<String> shuffled(List<String> paths) {
        var copy = new ArrayList<>(paths);
        Collections.shuffle(copy);
        return copy;
    }
}
