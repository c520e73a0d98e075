package garage.core.session;

import garage.core.Json;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A stream event as JSON, ready for any number of watchers.
 *
 * @param cursor where a client that has this frame would resume, or 0 if it is not derived from the log
 */
public record Frame(String event, long cursor) {
    /** A log entry makes a few frames, and a connection can drop between any two, so each has a cursor of its own. */
    private static final int PER_ENTRY = 100;

    static Frame passing(StreamEvent event) {
        return new Frame(Json.text(event), 0);
    }

    static List<Frame> of(long seq, List<StreamEvent> events) {
        return IntStream.range(0, events.size())
                .mapToObj(at -> new Frame(Json.text(events.get(at)), seq * PER_ENTRY + at))
                .toList();
    }

    /** A cursor past every frame of this entry. */
    static long cursorAfter(long seq) {
        return (seq + 1) * PER_ENTRY - 1;
    }
}
