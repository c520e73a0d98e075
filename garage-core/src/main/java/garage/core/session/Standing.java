package garage.core.session;

import java.util.Optional;
import java.util.function.LongFunction;

/** A session at one moment: its summary, and the few events that this points to, each read only when it is asked for. */
public final class Standing {
    private final SessionSummary summary;
    private final LongFunction<Optional<SessionEvent>> events;

    Standing(SessionSummary summary, LongFunction<Optional<SessionEvent>> events) {
        this.summary = summary;
        this.events = events;
    }

    public SessionSummary summary() {
        return summary;
    }

    /** The last thing that the agent said. */
    public Optional<String> answer() {
        return at(summary.places().answer(), SessionEvent.Replied.class)
                .map(replied -> replied.reply().text());
    }

    public Optional<SessionEvent.SlotOpened> question() {
        return at(summary.places().slot(), SessionEvent.SlotOpened.class);
    }

    /** That of the latest turn: an earlier one is no answer to a follow-up. */
    public Optional<Delivery> delivery() {
        return at(summary.places().delivery(), SessionEvent.Delivered.class).map(SessionEvent.Delivered::delivery);
    }

    public Optional<String> progress() {
        return at(summary.places().progress(), SessionEvent.Progressed.class).map(SessionEvent.Progressed::message);
    }

    private <T extends SessionEvent> Optional<T> at(long seq, Class<T> type) {
        return seq == 0
                ? Optional.empty()
                : events.apply(seq).filter(type::isInstance).map(type::cast);
    }
}
