package garage.core.session;

import garage.core.permission.Answer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Who waits at each open slot, so that none stays open with nobody behind it. Guarded with {@link SessionState}. */
final class Askers {
    private record Asker(@Nullable String helper, String callId) {
        boolean leavesAt(@Nullable String author, SessionEvent event) {
            return switch (event) {
                case SessionEvent.ToolCleared(var id) -> equals(new Asker(author, id));
                case SessionEvent.ToolFinished finished -> equals(new Asker(author, finished.callId()));
                case SessionEvent.HelperFinished _ -> Objects.equals(helper, author);
                case SessionEvent.TurnEnded _ -> true;
                default -> false;
            };
        }
    }

    private final Map<String, Asker> bySlot = new HashMap<>();

    void note(@Nullable String helper, SessionEvent event) {
        if (event instanceof SessionEvent.SlotOpened opened) {
            bySlot.put(opened.slotId(), new Asker(helper, opened.callId()));
        } else if (event instanceof SessionEvent.SlotClosed closed) {
            bySlot.remove(closed.slotId());
        }
    }

    /** The events that are about to be committed, each after the closing of any slot that it leaves behind. */
    List<SessionEvent> closingSlots(@Nullable String helper, List<SessionEvent> events) {
        var ahead = new Askers();
        ahead.bySlot.putAll(bySlot);
        var all = new ArrayList<SessionEvent>();
        for (var event : events) {
            Map.copyOf(ahead.bySlot).forEach((slotId, asker) -> {
                if (asker.leavesAt(helper, event)) {
                    ahead.bySlot.remove(slotId);
                    all.add(new SessionEvent.SlotClosed(slotId, new Answer.Rejected("No answer is needed any more.")));
                }
            });
            ahead.note(helper, event);
            all.add(event);
        }
        return all;
    }
}
