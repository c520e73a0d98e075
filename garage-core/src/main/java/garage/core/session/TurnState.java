package garage.core.session;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The running turn. Guarded with {@link SessionState}. */
final class TurnState {
    /** A message that the turn is answering, and where in the history it came. */
    record Asked(SessionEvent.MessageQueued queued, int from) {}

    final long startSeq;
    /** The one that began it, and those that joined it. */
    final List<Asked> asked = new ArrayList<>();

    final Map<String, Helper> helpers = new LinkedHashMap<>();
    final Map<String, AgentState> helperStates = new HashMap<>();
    final List<Helper.SubagentNews> subagents = new ArrayList<>();
    final List<Helper.SpawnNews> spawned = new ArrayList<>();

    /** Until the agent has done anything about the message. */
    boolean fresh = true;

    boolean checkpointed;
    int reminders;
    int remarks;
    boolean floorGiven;

    @Nullable
    Long progressedAt;

    TurnState(long startSeq) {
        this.startSeq = startSeq;
    }

    SessionEvent.MessageQueued message() {
        return asked.getFirst().queued();
    }

    /** Notes the helper's new state, and returns what watchers are told of it. */
    StreamEvent update(Helper helper, boolean cutShort) {
        helpers.put(helper.spec().id(), helper);
        if (helper.awaited()) {
            subagents.add(helper.asSubagent());
            return new StreamEvent.Subagent(subagents.getLast());
        }
        spawned.add(helper.asSpawned(cutShort));
        return new StreamEvent.Spawned(spawned.getLast());
    }

    TurnReport report(
            Asked message, List<HistoryItem> history, Outcome outcome, @Nullable String error, long durationMs) {
        return new TurnReport(
                List.copyOf(history.subList(message.from(), history.size())),
                List.copyOf(subagents),
                List.copyOf(spawned),
                outcome,
                error,
                durationMs);
    }
}
