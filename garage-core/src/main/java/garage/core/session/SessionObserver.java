package garage.core.session;

import garage.core.GarageException;
import garage.core.store.Sql;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** Follows a namespace's sessions. One session's changes come in order, and hold it up for as long as they take. */
public interface SessionObserver {
    /** @param helper whose events they are, if a helper's */
    record Change(
            Session session,
            SessionSummary before,
            Standing after,
            @Nullable String helper,
            List<SessionEvent> events) {
        public boolean endsATurn() {
            return events.stream().anyMatch(SessionEvent.TurnEnded.class::isInstance);
        }
    }

    /** Logs an observer's exception, and continues with the next observer. */
    static void notifyEach(List<SessionObserver> observers, Consumer<SessionObserver> notification) {
        for (var observer : observers) {
            try {
                notification.accept(observer);
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(SessionObserver.class)
                        .atError()
                        .setCause(e instanceof GarageException ? null : e)
                        .log(
                                "Session observer {} failed: {}",
                                observer.getClass().getName(),
                                e.getMessage());
            }
        }
    }

    default void created(Session session) {}

    /** Returns the SQL to commit with the change, which may yet fail. */
    default Consumer<Sql> committing(Change change) {
        return _ -> {};
    }

    default void committed(Change change) {}

    /** A piece of the reply that is being streamed. */
    default void saying(Session session, String delta) {}

    /** The model call failed and is made again, so the pieces streamed for it are void. */
    default void onDraftDiscarded(Session session) {}

    default void compacting(Session session) {}

    /** Called while the session and its folder are still there. Returns the SQL to commit with the deletion. */
    default Consumer<Sql> deleting(Session session) {
        return _ -> {};
    }

    default void deleted(Session session) {}

    /** Is handed the answer to a secret request, which the log never holds. Returns the SQL that keeps it. */
    default Consumer<Sql> confiding(Session session, JsonNode request, String secret) {
        return _ -> {};
    }
}
