package garage.core.session;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What became of one message. {@code items} is its part of the history. */
public record TurnReport(
        List<HistoryItem> items,
        List<Helper.SubagentNews> subagents,
        List<Helper.SpawnNews> spawned,
        Outcome outcome,
        @Nullable String error,
        long durationMs) {
    /** The last thing that the agent said. */
    public @Nullable String text() {
        return items.reversed().stream()
                .filter(item -> item.kind() == HistoryItem.Kind.AGENT)
                .findFirst()
                .map(HistoryItem::text)
                .orElse(null);
    }
}
