package garage.core.session;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.model.Failure;
import garage.core.permission.PermissionMode;
import garage.core.usage.Totals;
import org.jspecify.annotations.Nullable;

/**
 * The small fold of a log that is stored beside it, so that listings and polls read no log.
 *
 * @param profileId set once it has been changed
 * @param messages all that were ever sent
 * @param unfinished those queued or running
 * @param lastEnding null before the first turn has ended, and while one runs
 * @param previousTurnState what {@link #findLastTurnState} returns while {@code lastEnding} is null
 */
@JsonInclude(NON_NULL)
public record SessionSummary(
        PermissionMode mode,
        boolean ownKey,
        @Nullable String profileId,
        @Nullable String title,
        long lastActivity,
        int messages,
        int unfinished,
        int replies,
        Totals totals,
        Places places,
        SessionEvent.@Nullable TurnEnded lastEnding,
        @Nullable Outcome previousTurnState) {
    /**
     * Where in the log to find what a poll shows, or 0 for nowhere.
     *
     * @param answer the last reply with text
     * @param slot the open one; there is at most one
     * @param delivery the latest turn's last
     */
    record Places(long answer, long slot, long delivery, long progress) {
        Places after(LogEntry entry) {
            return switch (entry.event()) {
                case SessionEvent.Replied(var reply)
                when entry.helper() == null && !reply.text().isBlank() ->
                    new Places(entry.seq(), slot, delivery, progress);
                case SessionEvent.AgentSwitched switched -> new Places(switched.answerSeq(), slot, delivery, progress);
                case SessionEvent.Rewound rewound -> new Places(rewound.answerSeq(), slot, 0, progress);
                case SessionEvent.SlotOpened _ -> new Places(answer, entry.seq(), delivery, progress);
                case SessionEvent.SlotClosed _ -> new Places(answer, 0, delivery, progress);
                case SessionEvent.Delivered _ -> new Places(answer, slot, entry.seq(), progress);
                case SessionEvent.TurnStarted _ -> new Places(answer, slot, 0, progress);
                case SessionEvent.Progressed _ -> new Places(answer, slot, delivery, entry.seq());
                default -> this;
            };
        }

        boolean include(long seq) {
            return seq == answer || seq == slot || seq == delivery || seq == progress;
        }
    }

    static SessionSummary initial(PermissionMode mode, boolean ownKey, long now) {
        return new SessionSummary(
                mode, ownKey, null, null, now, 0, 0, 0, Totals.NONE, new Places(0, 0, 0, 0), null, null);
    }

    public boolean busy() {
        return unfinished > 0;
    }

    /** The place in the log of the open question, or 0. No two questions have the same. */
    public long openSlot() {
        return places.slot();
    }

    public @Nullable Failure lastFailure() {
        return lastEnding == null ? null : lastEnding.failure();
    }

    /** Returns OK or ERROR for the last turn that ended, even while another runs. Null if none has ended. */
    public @Nullable Outcome findLastTurnState() {
        return lastEnding == null ? previousTurnState : lastEnding.failure() == null ? Outcome.OK : Outcome.ERROR;
    }

    /** Set while the session has no model to run on. */
    public @Nullable String error() {
        var failure = lastFailure();
        return failure != null && failure.kind() == Failure.Kind.CONFIG ? failure.sentence() : null;
    }

    SessionSummary after(LogEntry entry) {
        var event = entry.event();
        var moved = places.after(entry);
        int queued = event instanceof SessionEvent.MessageQueued ? 1 : 0;
        int replied = event instanceof SessionEvent.Replied ? 1 : 0;
        boolean begins = queued == 1 || event instanceof SessionEvent.TurnStarted;
        boolean ends = event instanceof SessionEvent.TurnEnded || event instanceof SessionEvent.Joined;
        boolean mayCure = (event instanceof SessionEvent.OwnKeyChanged || event instanceof SessionEvent.ProfileChanged)
                && error() != null;
        return new SessionSummary(
                event instanceof SessionEvent.ModeChanged changed ? changed.mode() : mode,
                event instanceof SessionEvent.OwnKeyChanged changed ? changed.inUse() : ownKey,
                event instanceof SessionEvent.ProfileChanged changed ? changed.profileId() : profileId,
                event instanceof SessionEvent.Titled titled ? titled.title() : title,
                begins || ends || replied == 1 || !moved.equals(places)
                        ? Math.max(entry.at(), lastActivity)
                        : lastActivity,
                messages + queued,
                unfinished + queued - (ends ? 1 : 0),
                replies + replied,
                event instanceof SessionEvent.Charged(var charge) ? totals.plus(charge.totals()) : totals,
                moved,
                event instanceof SessionEvent.TurnEnded ending ? ending : begins || mayCure ? null : lastEnding,
                event instanceof SessionEvent.TurnEnded ? null : findLastTurnState());
    }
}
