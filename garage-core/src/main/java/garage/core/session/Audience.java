package garage.core.session;

import garage.core.GarageException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/** A session's watchers, and the reply that is being streamed to them. Thread-safe. */
final class Audience {
    private static final long FIRST_NOTICE_SECONDS = 10;
    private static final long NOTICE_EVERY_SECONDS = 5;

    private final List<Subscription> watchers = new CopyOnWriteArrayList<>();
    private StringBuilder draft = new StringBuilder();
    private boolean awaitingModel;
    private long heardNanos;
    private long nextNoticeSeconds = FIRST_NOTICE_SECONDS;

    int size() {
        return watchers.size();
    }

    synchronized Subscription add(List<Frame> greeting, boolean resuming) {
        var watcher = new Subscription(this);
        watchers.add(watcher);
        greet(watcher, greeting, resuming);
        return watcher;
    }

    /** @param mayHoldDraft whether the watcher may have part of the draft from before */
    synchronized void greet(Subscription watcher, List<Frame> greeting, boolean mayHoldDraft) {
        watcher.offer(greeting);
        if (!draft.isEmpty()) {
            if (mayHoldDraft) {
                watcher.offer(List.of(Frame.passing(new StreamEvent.TextClear())));
            }
            watcher.offerText(draft.toString());
        }
    }

    static boolean endsDraft(LogEntry entry) {
        var event = entry.event();
        return (entry.helper() == null
                        && event instanceof SessionEvent.Replied(var reply)
                        && !reply.text().isEmpty())
                || (event instanceof SessionEvent.TurnEnded ending && ending.outcome() != Outcome.OK);
    }

    void remove(Subscription watcher) {
        watchers.remove(watcher);
    }

    synchronized void publish(LogEntry entry, List<StreamEvent> events) {
        if ((entry.helper() == null && entry.event() instanceof SessionEvent.Replied)
                || entry.event() instanceof SessionEvent.TurnEnded) {
            awaitingModel = false;
            clearDraft();
        }
        if (!watchers.isEmpty() && !events.isEmpty()) {
            offer(Frame.of(entry.seq(), events));
        }
    }

    synchronized void offer(List<Frame> frames) {
        watchers.forEach(watcher -> watcher.offer(frames));
    }

    /** A model call has begun, or has shown a sign of life. */
    synchronized void heard() {
        if (awaitingModel && nextNoticeSeconds > FIRST_NOTICE_SECONDS) {
            tell(new StreamEvent.ModelStatus("active", null));
        }
        awaitingModel = true;
        heardNanos = System.nanoTime();
        nextNoticeSeconds = FIRST_NOTICE_SECONDS;
    }

    synchronized void text(String delta) {
        draft.append(delta);
        for (var watcher : watchers) {
            watcher.offerText(delta);
        }
    }

    synchronized void retrying(StreamEvent retry) {
        clearDraft();
        tell(retry);
    }

    /** Watchers call this as they wait, so that an unwatched session needs no timer. */
    synchronized void noteSilence() {
        long silent = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - heardNanos);
        if (awaitingModel && silent >= nextNoticeSeconds) {
            nextNoticeSeconds = silent + NOTICE_EVERY_SECONDS;
            tell(new StreamEvent.ModelStatus("waiting", silent));
        }
    }

    void end(GarageException reason) {
        watchers.forEach(watcher -> watcher.end(reason));
    }

    private void clearDraft() {
        if (!draft.isEmpty()) {
            draft = new StringBuilder();
            tell(new StreamEvent.TextClear());
        }
    }

    void tell(StreamEvent event) {
        offer(List.of(Frame.passing(event)));
    }
}
