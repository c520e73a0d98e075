package garage.core.session;

import static java.util.Objects.requireNonNull;

import garage.core.permission.PermissionMode;
import garage.core.store.Database;
import garage.core.store.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** A session that ran elsewhere, told as events and then stored whole. For use while no server has the namespace open. */
public final class PastSession {
    private final SessionSpec spec;
    private final SessionState state;
    private final List<LogEntry> entries = new ArrayList<>();
    private SessionSummary summary;

    public PastSession(SessionSpec spec, PermissionMode mode, long lastActivity) {
        this.spec = spec;
        state = new SessionState(spec.createdAt());
        summary = SessionSummary.initial(mode, false, lastActivity);
    }

    public static Set<String> idsIn(Database database) {
        return new SessionStore(database)
                .all().stream().map(stored -> stored.spec().id()).collect(Collectors.toSet());
    }

    /** Folds the event at once, so that no log is stored which could not be read back. */
    public void add(long at, SessionEvent event) {
        var entry = new LogEntry(entries.size() + 1L, at, null, event);
        state.apply(entry);
        summary = summary.after(entry);
        entries.add(entry);
    }

    public void switchTo(long at, String agentId) {
        if (!state.active.spec.id().equals(agentId)) {
            add(at, new SessionEvent.AgentSwitched(agentId, requireNonNull(state.roster.get(agentId)).answerSeq));
        }
    }

    /** @param replies as they were counted where it ran, or 0 to count those in the log */
    public void store(Database database, int replies, Consumer<Sql> along) {
        var counted = new SessionSummary(
                summary.mode(),
                false,
                null,
                summary.title(),
                summary.lastActivity(),
                summary.messages(),
                0,
                replies > 0 ? replies : summary.replies(),
                summary.totals(),
                summary.places(),
                summary.lastEnding(),
                null);
        new SessionStore(database).insert(new SessionStore.Stored(spec, counted), entries, along);
    }
}
