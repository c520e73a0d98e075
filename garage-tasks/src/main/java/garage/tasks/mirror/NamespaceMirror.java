package garage.tasks.mirror;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.store.Database;
import garage.core.workspace.FileExchange;
import garage.tasks.mirror.MirrorStore.State;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Mirrors the uploads of one namespace's sessions. What is owed is stored before a call returns, and paid in the
 * background. No failure reaches the caller: it shows in the session's listing. Thread-safe.
 */
public final class NamespaceMirror implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(NamespaceMirror.class);

    private final Mirror mirror;
    private final String namespace;
    private final MirrorStore store;
    private final Function<String, Optional<FileExchange>> uploadsOfSession;
    private final Permits permits;
    private final Timetable timetable;

    NamespaceMirror(
            Mirror mirror,
            String namespace,
            Database database,
            Function<String, Optional<FileExchange>> uploadsOfSession) {
        this.mirror = mirror;
        this.namespace = namespace;
        this.uploadsOfSession = uploadsOfSession;
        store = new MirrorStore(database);
        permits = mirror.permits.forNamespace();
        timetable = new Timetable(
                mirror.pace, session -> quietly(() -> pull(session)), session -> quietly(() -> push(session)));
    }

    /** After an upload or the end of a turn: new and changed files are pushed shortly. */
    public void changed(String sessionId) {
        quietly(() -> {
            if (mirror.isEnabled()) {
                store.owePush(sessionId);
                timetable.pushSoon(sessionId);
            }
        });
    }

    /** After a client has deleted a file or a folder: its objects go too. */
    public void deleted(String sessionId, String path) {
        quietly(() -> {
            String plain = new Folder(Path.of("/")).relative(path);
            boolean enabled = mirror.isEnabled();
            // Owed even while storage is off, or a session that was mirrored would get the file back later.
            if (!plain.isEmpty() && (enabled || store.state(sessionId).isPresent())) {
                store.oweDelete(sessionId, plain);
                if (enabled) {
                    timetable.pushSoon(sessionId);
                }
            }
        });
    }

    /** Before a session and its folder go: tries once more to pay what it owes, then drops its state. Objects stay. */
    public void forget(String sessionId) {
        quietly(() -> {
            if (mirror.isEnabled() && owed(sessionId) > 0) {
                timetable.pushLast(sessionId);
                if (owed(sessionId) > 0) {
                    log.warn("Session {}/{} is deleted with changes that were not mirrored", namespace, sessionId);
                }
            }
            timetable.stop(sessionId);
            store.drop(sessionId);
        });
    }

    /** Null while storage is off. On a session's first listing, or with {@code pull}, fetches what is missing first. */
    public @Nullable Remote beforeListing(String sessionId, boolean pull) {
        try {
            var settings = mirror.current();
            if (!settings.enabled()) {
                return null;
            }
            var state = state(sessionId, settings);
            boolean whole = true;
            if (pull || state.filter(State::pulled).isEmpty()) {
                whole = timetable.pull(sessionId, pull).join();
                state = state(sessionId, settings);
            }
            String error = state.map(State::error).orElse(whole ? null : "Still waiting for the bucket's files");
            return new Remote(true, state.map(State::syncedAt).orElse(null), error);
        } catch (RuntimeException e) {
            return new Remote(true, null, reported(e));
        }
    }

    /** Stops every transfer. What is still owed is resumed when the namespace is next opened. */
    @Override
    public void close() {
        mirror.closed(this);
        timetable.close();
    }

    void resume() {
        quietly(() -> {
            var settings = mirror.current();
            if (settings.enabled() && !mirror.isPaused()) {
                store.resume(settings.destination()).forEach(timetable::pushSoon);
            }
        });
    }

    private void pull(String session) {
        uploadsOfSession
                .apply(session)
                .ifPresent(uploads -> transfer(session, store::pullFailed, transfer -> {
                    transfer.pull(uploads);
                    transfer.finish();
                    store.pulled(session, mirror.clock.instant());
                }));
    }

    private void push(String session) {
        long owed = owed(session); // Read before the scan, which then sees every change that this counts.
        if (owed > 0) {
            transfer(session, store::pushFailed, transfer -> {
                transfer.delete();
                var uploads = uploadsOfSession.apply(session);
                uploads.ifPresent(transfer::push);
                transfer.finish();
                if (uploads.isPresent()) {
                    store.pushed(session, owed, mirror.clock.instant());
                } else {
                    store.drop(session);
                }
            });
        }
    }

    /** Does nothing while storage is off or paused; enabling it resumes the work. */
    private void transfer(String session, BiConsumer<String, String> onFailure, Consumer<Transfer> work) {
        var settings = mirror.current();
        if (settings.enabled() && !mirror.isPaused()) {
            store.aim(session, settings.destination());
            try {
                var bucket = new BucketFolder(
                        mirror.connection(settings),
                        permits,
                        store.findKeyPrefix().orElse(namespace),
                        session);
                work.accept(new Transfer(session, bucket, store, permits));
            } catch (RuntimeException e) {
                onFailure.accept(session, described(e));
                throw e;
            }
        }
    }

    private long owed(String session) {
        return store.state(session).map(State::owed).orElse(0L);
    }

    private Optional<State> state(String session, StorageSettings settings) {
        return store.state(session).filter(state -> state.destination().equals(settings.destination()));
    }

    /** Returns whether the work succeeded. */
    private boolean quietly(Runnable work) {
        try {
            work.run();
            return true;
        } catch (RuntimeException e) {
            reported(e);
            return false;
        }
    }

    private String reported(RuntimeException failure) {
        if (!isExpected(failure)) {
            log.error("The mirror of {} failed", namespace, failure);
        } else if (!Thread.currentThread().isInterrupted()) {
            log.warn(
                    "The mirror of {} failed: {}", namespace, described(failure).replaceAll("\\p{Cntrl}", "?"));
        }
        return described(failure);
    }

    private static String described(RuntimeException failure) {
        return isExpected(failure)
                ? String.valueOf(failure.getMessage())
                : "The mirror failed; the server's log says why";
    }

    private static boolean isExpected(RuntimeException failure) {
        return failure instanceof MirrorException || failure instanceof GarageException;
    }
}
