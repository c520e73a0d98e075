package garage.core.session;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.core.mcp.Status;
import garage.core.model.Failure;
import garage.core.permission.PermissionMode;
import garage.core.usage.Totals;
import garage.core.workspace.Setup;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What watchers of a session are told. Each is derived from the log, but for those about a reply in progress. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
sealed interface StreamEvent {
    /** The wire format has an inbox, which this agent does not keep. */
    @JsonTypeName("session_hydrate")
    record Hydrate(
            List<HistoryItem> turns,
            @Nullable String title,
            @Nullable Plan plan,
            List<Todo> tasks,
            List<Void> inbox,
            Stats stats)
            implements StreamEvent {}

    @JsonTypeName("provision_step")
    record ProvisionStep(@JsonUnwrapped Setup.Progress progress) implements StreamEvent {}

    @JsonTypeName("busy")
    record Busy(boolean busy) implements StreamEvent {}

    @JsonTypeName("queue_depth")
    record QueueDepth(int depth) implements StreamEvent {}

    @JsonTypeName("turn")
    record Said(HistoryItem turn) implements StreamEvent {}

    @JsonTypeName("text_delta")
    record TextDelta(String text) implements StreamEvent {}

    @JsonTypeName("text_clear")
    record TextClear() implements StreamEvent {}

    @JsonTypeName("tool_started")
    record ToolStarted(HistoryItem.ToolRun tool) implements StreamEvent {}

    @JsonTypeName("tool_finished")
    record ToolFinished(HistoryItem.ToolRun tool) implements StreamEvent {}

    @JsonTypeName("display_slot_pushed")
    record SlotPushed(Slot slot) implements StreamEvent {}

    @JsonTypeName("display_slot_resolved")
    record SlotResolved(String slotId) implements StreamEvent {}

    @JsonTypeName("stats")
    record StatsChanged(Stats stats) implements StreamEvent {}

    @JsonTypeName("permission_mode_changed")
    record ModeChanged(PermissionMode mode) implements StreamEvent {}

    @JsonTypeName("agent_roster")
    record RosterChanged(@JsonUnwrapped Roster roster) implements StreamEvent {}

    @JsonTypeName("title")
    record Title(String title) implements StreamEvent {}

    @JsonTypeName("plan")
    record PlanChanged(Plan plan) implements StreamEvent {}

    @JsonTypeName("tasks")
    record ChecklistChanged(List<Todo> tasks) implements StreamEvent {}

    @JsonTypeName("compaction")
    record Compaction(String phase) implements StreamEvent {}

    @JsonTypeName("hook")
    record Hook(String name) implements StreamEvent {}

    @JsonTypeName("skill")
    record SkillUsed(String name, String source) implements StreamEvent {}

    @JsonTypeName("subagent")
    record Subagent(@JsonUnwrapped Helper.SubagentNews news) implements StreamEvent {}

    @JsonTypeName("orchestrator_agent")
    record Spawned(Helper.SpawnNews agent) implements StreamEvent {}

    @JsonTypeName("mcp_status")
    record McpStatus(List<Status> servers) implements StreamEvent {}

    @JsonTypeName("model_fallback")
    record ModelFallback(String from, String to, Failure.Kind kind, String message) implements StreamEvent {}

    @JsonTypeName("error")
    record Failed(@JsonUnwrapped Failure failure) implements StreamEvent {}

    @JsonTypeName("model_status")
    @JsonInclude(NON_NULL)
    record ModelStatus(String state, @Nullable Long elapsedSec) implements StreamEvent {}

    @JsonTypeName("model_retry")
    @JsonNaming(SnakeCaseStrategy.class)
    record ModelRetry(int attempt, long waitMs, Failure.Kind kind, String message) implements StreamEvent {}

    record Stats(int turns, @JsonUnwrapped Totals totals, int contextPct) {}
}
