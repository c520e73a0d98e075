package garage.core.session;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * An agent that another has set to work, within the same turn, sandbox and budget.
 *
 * @param awaited whether the call that started it waits for its report, which otherwise comes as a message
 * @param report null while it works
 * @param heard whether that message has been given
 */
public record Helper(AgentSpec spec, boolean awaited, SessionEvent.@Nullable HelperFinished report, boolean heard) {
    /** How the wire contract tells of an awaited helper. */
    @JsonInclude(NON_NULL)
    public record SubagentNews(
            String name,
            String phase,
            @Nullable ToolStatus status,
            @Nullable String message) {}

    /** How it tells of any other. */
    public record SpawnNews(String id, String label, String action, String role) {}

    SubagentNews asSubagent() {
        return report == null
                ? new SubagentNews(spec.label(), "start", null, null)
                : new SubagentNews(
                        spec.label(),
                        "end",
                        report.ok() ? ToolStatus.SUCCESS : ToolStatus.ERROR,
                        report.ok() ? null : report.text());
    }

    SpawnNews asSpawned(boolean cutShort) {
        return new SpawnNews(
                spec.id(),
                spec.label(),
                cutShort ? "interrupted" : report == null ? "spawned" : "stopped",
                spec.role());
    }
}
