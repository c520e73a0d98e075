package garage.server.tenant;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.session.Feed;
import garage.core.session.Outcome;
import garage.core.session.Session;
import garage.core.session.SessionObserver;
import garage.core.session.SessionSummary;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Tells a namespace's feed of each change in a session's state, and never of what was said. */
record SessionAnnouncer(Feed feed) implements SessionObserver {
    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Announcement(
            String type,
            String id,
            @Nullable String state,
            @Nullable Boolean needsInput,
            @Nullable Outcome outcome) {
        static Announcement of(Session session, SessionSummary summary) {
            var ending = summary.lastEnding();
            return new Announcement(
                    "session",
                    session.spec().id(),
                    summary.busy() ? "busy" : summary.error() != null ? "error" : "idle",
                    summary.openSlot() != 0,
                    ending == null ? null : ending.outcome());
        }
    }

    @Override
    public void created(Session session) {
        feed.publish(Announcement.of(session, session.summary()));
    }

    @Override
    public void committed(Change change) {
        if (feed.isWatched()) {
            var now = Announcement.of(change.session(), change.after().summary());
            if (!now.equals(Announcement.of(change.session(), change.before()))) {
                feed.publish(now);
            }
        }
    }

    @Override
    public void deleted(Session session) {
        feed.publish(new Announcement("session_deleted", session.spec().id(), null, null, null));
    }
}
