package garage.core.session;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.model.ToolCall;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One line of the transcript that clients see. The API calls it a turn. */
@JsonInclude(NON_NULL)
public record HistoryItem(
        String id,
        Kind kind,
        @Nullable String text,
        @Nullable String reasoning,
        @Nullable ToolRun tool,
        @Nullable Meta meta,
        long createdAt) {
    public enum Kind {
        USER,
        AGENT,
        TOOL,
        SYSTEM
    }

    public record Meta(int imageCount) {}

    @JsonInclude(NON_NULL)
    public record ToolRun(
            String id,
            String name,
            JsonNode input,
            ToolStatus status,
            @Nullable String output,
            long startedAt,
            @Nullable Long endedAt) {}

    static HistoryItem said(LogEntry entry, Kind kind, String text, @Nullable String reasoning, int images) {
        return new HistoryItem(
                "turn_" + entry.seq(), kind, text, reasoning, null, images == 0 ? null : new Meta(images), entry.at());
    }

    /** The id is Garage's own, since some providers use the same call id in every reply. */
    static HistoryItem started(LogEntry entry, ToolCall call) {
        var run = new ToolRun(
                "tool_" + entry.seq(), call.name(), call.input(), ToolStatus.RUNNING, null, entry.at(), null);
        return new HistoryItem("turn_" + entry.seq(), Kind.TOOL, null, null, run, null, entry.at());
    }

    HistoryItem finished(SessionEvent.ToolFinished result, long at) {
        var run = requireNonNull(tool);
        return new HistoryItem(
                id,
                kind,
                null,
                null,
                new ToolRun(run.id(), run.name(), run.input(), result.status(), result.output(), run.startedAt(), at),
                null,
                createdAt);
    }
}
