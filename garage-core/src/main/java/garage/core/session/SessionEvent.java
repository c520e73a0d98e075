package garage.core.session;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.model.Failure;
import garage.core.model.Image;
import garage.core.model.Message;
import garage.core.permission.Answer;
import garage.core.permission.Grant;
import garage.core.permission.PermissionMode;
import garage.core.permission.Question;
import garage.core.usage.Charge;
import garage.core.workspace.Setup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A fact in a session's log. The JSON of these records is the stored format. */
@JsonInclude(NON_NULL)
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
public sealed interface SessionEvent {
    @JsonTypeName("provisioning")
    record Provisioning(Setup.Progress progress) implements SessionEvent {}

    @JsonTypeName("message_queued")
    record MessageQueued(String id, Message.User message, boolean autoApprove, boolean steer, int hops)
            implements SessionEvent {}

    /** Takes the oldest queued message. */
    @JsonTypeName("turn_started")
    record TurnStarted() implements SessionEvent {}

    /** The running turn's first event after a restart. The time since its last one was not spent on it. */
    @JsonTypeName("resumed")
    record Resumed() implements SessionEvent {}

    /** Takes a queued message into the running turn. */
    @JsonTypeName("joined")
    record Joined(String messageId) implements SessionEvent {}

    /** What a command, a skill or a mention in the message stands for. */
    @JsonTypeName("expanded")
    record Expanded(String name, boolean skill, String text) implements SessionEvent {}

    @JsonTypeName("skill_loaded")
    record SkillLoaded(String name) implements SessionEvent {}

    /** From here on the model is shown this in place of all before. */
    @JsonTypeName("compacted")
    record Compacted(Message.User digest) implements SessionEvent {}

    /** In a room: the next speaker is shown this in place of all before. */
    @JsonTypeName("addressed")
    record Addressed(String speaker, String prompt) implements SessionEvent {}

    /**
     * What a room's transcript keeps.
     *
     * @param agentId null for the user
     * @param text null for a pass
     */
    @JsonTypeName("spoke")
    record Spoke(
            String speaker,
            @Nullable String agentId,
            @Nullable String text,
            long timestampMs) implements SessionEvent {}

    @JsonTypeName("planned")
    record Planned(String title, String body) implements SessionEvent {}

    @JsonTypeName("listed")
    record Listed(List<Todo> checklist) implements SessionEvent {}

    @JsonTypeName("titled")
    record Titled(String title) implements SessionEvent {}

    @JsonTypeName("helper_started")
    record HelperStarted(String callId, AgentSpec spec, String task, boolean awaited) implements SessionEvent {}

    /** The helper's own last event. */
    @JsonTypeName("helper_finished")
    record HelperFinished(boolean ok, String text) implements SessionEvent {}

    @JsonTypeName("helper_heard")
    record HelperHeard(String id, String text) implements SessionEvent {}

    @JsonTypeName("agent_added")
    record AgentAdded(AgentSpec spec) implements SessionEvent {}

    /** @param answerSeq the place in the log of that agent's last words, for the summary */
    @JsonTypeName("agent_switched")
    record AgentSwitched(String id, long answerSeq) implements SessionEvent {}

    @JsonTypeName("agent_removed")
    record AgentRemoved(String id) implements SessionEvent {}

    /** @param files names the workspace's state in the session's file history */
    @JsonTypeName("checkpointed")
    record Checkpointed(String id, String files) implements SessionEvent {}

    @JsonTypeName("rewound")
    record Rewound(String checkpointId, long answerSeq) implements SessionEvent {}

    /** The files of the last rewind are back. */
    @JsonTypeName("restored")
    record Restored() implements SessionEvent {}

    /** Null goes back to the model that the session was created with. */
    @JsonTypeName("profile_changed")
    record ProfileChanged(@Nullable String profileId) implements SessionEvent {}

    /** @param sessionId the external engine's own name for the conversation */
    @JsonTypeName("engine_attached")
    record EngineAttached(String engine, String sessionId) implements SessionEvent {}

    /** Fixes the start of every request. The prompt is stored once for all sessions, under its digest. */
    @JsonTypeName("briefed")
    record Briefed(String promptId, String context) implements SessionEvent {}

    @JsonTypeName("replied")
    record Replied(Message.Reply reply) implements SessionEvent {}

    /** Committed together with its row in the ledger. */
    @JsonTypeName("charged")
    record Charged(Charge charge) implements SessionEvent {}

    @JsonTypeName("delivered")
    record Delivered(Delivery delivery) implements SessionEvent {}

    @JsonTypeName("progressed")
    record Progressed(String message) implements SessionEvent {}

    /** Words from Garage to the model, which clients are not shown. */
    @JsonTypeName("nudged")
    record Nudged(String text, boolean reminder) implements SessionEvent {}

    /** The call is announced, and is judged under this mode even if it is taken up again after a restart. */
    @JsonTypeName("tool_started")
    record ToolStarted(String callId, PermissionMode mode) implements SessionEvent {}

    /** From here on the call may have had effects, so it is never run again. */
    @JsonTypeName("tool_cleared")
    record ToolCleared(String callId) implements SessionEvent {}

    @JsonTypeName("tool_finished")
    record ToolFinished(String callId, ToolStatus status, String output, List<Image> images) implements SessionEvent {}

    @JsonTypeName("slot_opened")
    record SlotOpened(String slotId, String callId, Question question) implements SessionEvent {}

    @JsonTypeName("slot_closed")
    record SlotClosed(String slotId, Answer answer) implements SessionEvent {}

    /** A null grant is a revocation. */
    @JsonTypeName("grant_changed")
    record GrantChanged(String key, @Nullable Grant grant) implements SessionEvent {}

    @JsonTypeName("mode_changed")
    record ModeChanged(PermissionMode mode) implements SessionEvent {}

    /** Says whether the session runs on a key of its own. The key itself is never stored. */
    @JsonTypeName("own_key_changed")
    record OwnKeyChanged(boolean inUse) implements SessionEvent {}

    @JsonTypeName("turn_ended")
    record TurnEnded(Outcome outcome, @Nullable Failure failure) implements SessionEvent {}
}
