package garage.core.session;

import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.model.Failure;
import garage.core.model.Message;
import garage.core.permission.Answer;
import garage.core.permission.PermissionMode;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Everything that follows from a session's log. Live events and replay go through the same fold. Not thread-safe. */
final class SessionState {
    private static final int RECENT_ERRORS = 10;
    private static final int PROMPT_SHOWN = 200;

    /**
     * @param files the id of the workspace's state
     * @param seq where in the log it stands
     */
    record Saved(
            Checkpoint checkpoint, String files, long seq, String activeId, Map<String, AgentState.Memory> agents) {}

    final Map<String, AgentState> roster = new LinkedHashMap<>();
    final Deque<SessionEvent.MessageQueued> queue = new ArrayDeque<>();
    final Map<String, Slot> slots = new LinkedHashMap<>();
    final Map<String, Saved> checkpoints = new LinkedHashMap<>();
    final List<SessionEvent.Spoke> remarks = new ArrayList<>();

    AgentState active;

    @Nullable
    TurnState running;
    /** The files of a rewind that have yet to be put back. */
    @Nullable
    String unrestored;

    long seq;
    /** From the loading of a turn that was running, until its next commit. */
    boolean cutOff;
    /** Spent in model calls and tools. */
    long workedMs;

    int steps;

    private final long createdAt;
    private final Askers askers = new Askers();
    private final Map<String, Long> queuedAt = new HashMap<>();
    private final Map<String, TurnReport> reports = new HashMap<>();
    private final Deque<Failure> failures = new ArrayDeque<>();
    private SessionSummary counters;
    private long toolsSince;
    private @Nullable StreamEvent setup;

    SessionState(long createdAt) {
        this.createdAt = createdAt;
        active = new AgentState(AgentSpec.MAIN, createdAt);
        roster.put(AgentSpec.MAIN.id(), active);
        counters = SessionSummary.initial(PermissionMode.NORMAL, false, createdAt);
    }

    AgentState agent(@Nullable String helper) {
        return helper == null ? active : requireNonNull(turn().helperStates.get(helper), helper);
    }

    TurnState turn() {
        return requireNonNull(running);
    }

    /** The events that are about to be committed, with those that must go along. */
    List<SessionEvent> completed(@Nullable String helper, List<SessionEvent> events) {
        var all = new ArrayList<>(askers.closingSlots(helper, events));
        if (cutOff) {
            all.addFirst(new SessionEvent.Resumed());
        }
        return all;
    }

    /** Returns what watchers are to be told of the entry. Of a helper's work they see only its questions and its spend. */
    List<StreamEvent> apply(LogEntry entry) {
        seq = entry.seq();
        counters = counters.after(entry);
        askers.note(entry.helper(), entry.event());
        var told = new ArrayList<StreamEvent>();
        var agent = agent(entry.helper());
        var shown = entry.helper() == null ? told : new ArrayList<StreamEvent>();
        switch (entry.event()) {
            case SessionEvent.Provisioning(var progress) -> {
                setup = new StreamEvent.ProvisionStep(progress);
                told.add(setup);
            }
            case SessionEvent.MessageQueued queued -> {
                setup = null;
                queue.add(queued);
                queuedAt.put(queued.id(), entry.at());
                told.add(new StreamEvent.QueueDepth(queue.size()));
            }
            case SessionEvent.TurnStarted _ -> {
                running = new TurnState(entry.seq());
                active.skills.clear();
                take(entry, queue.element(), told);
            }
            case SessionEvent.Resumed _ -> {
                cutOff = false;
                toolsSince = entry.at();
            }
            case SessionEvent.Joined(var messageId) ->
                take(
                        entry,
                        queue.stream()
                                .filter(queued -> queued.id().equals(messageId))
                                .findFirst()
                                .orElseThrow(),
                        told);
            case SessionEvent.Briefed briefed -> agent.brief(briefed);
            case SessionEvent.EngineAttached attached -> agent.engine = attached;
            case SessionEvent.Expanded(var name, var skill, var text) -> {
                turn().fresh = false;
                agent.tell(text);
                if (skill) {
                    agent.skills.add(name);
                }
                told.add(skill ? new StreamEvent.SkillUsed(name, "user") : new StreamEvent.Hook(name));
            }
            case SessionEvent.SkillLoaded(var name) -> {
                agent.skills.add(name);
                shown.add(new StreamEvent.SkillUsed(name, "agent"));
            }
            case SessionEvent.Replied(var reply) -> {
                turn().fresh = false;
                agent.reply(entry, reply);
                if (!reply.text().isBlank()) {
                    say(
                            agent,
                            HistoryItem.said(entry, HistoryItem.Kind.AGENT, reply.text(), reply.reasoning(), 0),
                            shown);
                }
                told.add(new StreamEvent.StatsChanged(stats()));
            }
            case SessionEvent.Nudged(var text, var reminder) -> {
                agent.tell(text);
                turn().reminders += reminder ? 1 : 0;
            }
            case SessionEvent.Compacted(var digest) -> {
                agent.replace(List.of(digest));
                agent.contextPercent = 0;
                agent.briefingChecked = false; // The provider's cache of the conversation is lost anyway.
                shown.add(new StreamEvent.Compaction("end"));
            }
            case SessionEvent.Addressed(var speaker, var prompt) -> {
                turn().floorGiven = true;
                agent.replace(List.of(new Message.User(prompt, List.of())));
                say(agent, HistoryItem.said(entry, HistoryItem.Kind.SYSTEM, speaker + " has the floor", null, 0), told);
            }
            case SessionEvent.Spoke remark -> {
                turn().fresh = false;
                turn().floorGiven = false;
                turn().remarks++;
                remarks.add(remark);
            }
            case SessionEvent.Charged(var charge) -> {
                workedMs += charge.durationMs();
                steps += charge.purpose().isStep() ? 1 : 0;
            }
            case SessionEvent.ToolStarted started ->
                shown.add(new StreamEvent.ToolStarted(agent.start(entry, started)));
            case SessionEvent.ToolCleared(var callId) -> {
                agent.progress(callId).cleared = true;
                toolsSince = entry.at();
            }
            case SessionEvent.ToolFinished finished -> {
                if (agent.progress(finished.callId()).cleared) {
                    workedMs += toolsSince < createdAt ? 0 : entry.at() - toolsSince; // A fork's past is not its own.
                    toolsSince = entry.at();
                }
                Optional.ofNullable(agent.finish(entry, finished))
                        .map(StreamEvent.ToolFinished::new)
                        .ifPresent(shown::add);
            }
            case SessionEvent.SlotOpened(var slotId, var callId, var question) -> {
                var slot = Slot.of(slotId, question, entry.at());
                slots.put(slotId, slot);
                agent.progress(callId).slotIds.put(Json.text(question), slotId);
                told.add(new StreamEvent.SlotPushed(slot));
            }
            case SessionEvent.SlotClosed(var slotId, var answer) -> {
                var slot = slots.remove(slotId);
                if (slot != null && running != null && running.progressedAt != null) {
                    running.progressedAt += entry.at() - slot.createdAt();
                }
                toolsSince = entry.at();
                Stream.concat(
                                Stream.of(active),
                                running == null ? Stream.empty() : running.helperStates.values().stream())
                        .flatMap(asker -> asker.calls.values().stream())
                        .filter(call -> call.slotIds.containsValue(slotId))
                        .forEach(call -> call.answers.put(slotId, answer));
                told.add(new StreamEvent.SlotResolved(slotId));
            }
            case SessionEvent.Planned(var title, var body) -> {
                agent.plan = new Plan(
                        title,
                        body,
                        agent.plan == null ? 1 : agent.plan.revision() + 1,
                        Instant.ofEpochMilli(entry.at()));
                shown.add(new StreamEvent.PlanChanged(agent.plan));
            }
            case SessionEvent.Listed(var checklist) -> {
                agent.checklist = checklist;
                shown.add(new StreamEvent.ChecklistChanged(checklist));
            }
            case SessionEvent.HelperStarted(var callId, var spec, var task, var awaited) -> {
                var state = new AgentState(spec, entry.at());
                state.task = task;
                state.tell(task);
                turn().helperStates.put(spec.id(), state);
                agent.progress(callId).helperId = spec.id();
                told.add(turn().update(new Helper(spec, awaited, null, awaited), false));
            }
            case SessionEvent.HelperFinished report -> {
                var helper = helper(requireNonNull(entry.helper()));
                told.add(turn().update(new Helper(helper.spec(), helper.awaited(), report, helper.heard()), false));
            }
            case SessionEvent.HelperHeard(var id, var text) -> {
                turn().helpers
                        .put(id, new Helper(helper(id).spec(), false, helper(id).report(), true));
                agent.tell(text);
            }
            case SessionEvent.AgentAdded(var spec) -> roster.put(spec.id(), new AgentState(spec, entry.at()));
            case SessionEvent.AgentSwitched(var id, var _) -> {
                active = requireNonNull(roster.get(id));
                told.addAll(List.of(hydrate(), rosterEvent()));
            }
            case SessionEvent.AgentRemoved(var id) -> {
                roster.remove(id);
                told.add(rosterEvent());
            }
            case SessionEvent.Checkpointed(var id, var files) -> save(entry, id, files);
            case SessionEvent.Rewound(var id, var _) -> {
                var saved = requireNonNull(checkpoints.get(id));
                roster.clear();
                saved.agents().forEach((agentId, memory) -> {
                    memory.agent().recall(memory);
                    roster.put(agentId, memory.agent());
                });
                active = requireNonNull(roster.get(saved.activeId()));
                unrestored = saved.files();
                told.addAll(List.of(hydrate(), rosterEvent()));
            }
            case SessionEvent.Restored _ -> unrestored = null;
            case SessionEvent.GrantChanged(var key, var grant) -> active.grants.compute(key, (_, _) -> grant);
            case SessionEvent.ModeChanged(var mode) -> told.add(new StreamEvent.ModeChanged(mode));
            case SessionEvent.Titled(var title) -> told.add(new StreamEvent.Title(title));
            case SessionEvent.Progressed _ ->
                Optional.ofNullable(running).ifPresent(turn -> turn.progressedAt = entry.at());
            case SessionEvent.OwnKeyChanged _, SessionEvent.ProfileChanged _, SessionEvent.Delivered _ -> {}
            case SessionEvent.TurnEnded ending -> end(entry, ending, told);
        }
        return told;
    }

    /** What a new watcher is greeted with. */
    List<StreamEvent> snapshot() {
        var events = new ArrayList<>(List.of(hydrate(), new StreamEvent.Busy(running != null)));
        slots.values().forEach(slot -> events.add(new StreamEvent.SlotPushed(slot)));
        if (setup != null) {
            events.add(setup);
        }
        events.add(rosterEvent());
        failures.forEach(failure -> events.add(new StreamEvent.Failed(failure)));
        return events;
    }

    /** The events that end the running turn from outside. Every call gets its one result, as providers demand. */
    List<SessionEvent> cutShort(ToolStatus status, String why, SessionEvent.TurnEnded ending) {
        var events = new ArrayList<>(abandonCalls(status, why));
        events.add(ending);
        return events;
    }

    List<SessionEvent> abandonCalls(ToolStatus status, String why) {
        var events = new ArrayList<SessionEvent>();
        slots.keySet().forEach(slot -> events.add(new SessionEvent.SlotClosed(slot, new Answer.Rejected(why))));
        for (var progress : active.calls.values()) {
            if (progress.result == null) {
                String output = why
                        + (progress.cleared || progress.helperId != null
                                ? " This call may have partly run."
                                : " This call did not run.");
                events.add(new SessionEvent.ToolFinished(progress.call.id(), status, output, List.of()));
            }
        }
        return events;
    }

    boolean isWorkingOn(String messageId) {
        return queuedAt.containsKey(messageId) && !reports.containsKey(messageId);
    }

    boolean hasEnded(String messageId) {
        if (!queuedAt.containsKey(messageId)) {
            throw new GarageException(NOT_FOUND, "The message went to an earlier session of this id, since deleted");
        }
        return reports.containsKey(messageId);
    }

    /** A turn that has not ended is reported as far as it has got, with this outcome and error. */
    TurnReport report(String messageId, long now, Outcome otherwise, @Nullable String error) {
        if (hasEnded(messageId)) {
            return requireNonNull(reports.get(messageId));
        }
        long duration = now - requireNonNull(queuedAt.get(messageId));
        return Stream.ofNullable(running)
                .flatMap(current -> requireNonNull(current).asked.stream())
                .filter(asked -> asked.queued().id().equals(messageId))
                .findFirst()
                .map(asked -> turn().report(asked, active.history, otherwise, error, duration))
                .orElse(new TurnReport(List.of(), List.of(), List.of(), otherwise, error, duration));
    }

    Roster roster() {
        return new Roster(
                roster.values().stream()
                        .map(agent -> new Roster.Member(
                                agent.spec.id(),
                                agent.spec.label(),
                                agent.spec.role(),
                                agent.equals(active),
                                agent.equals(active) && running != null,
                                agent.createdAt,
                                agent.lastActiveAt,
                                agent.replies))
                        .toList(),
                active.spec.id());
    }

    private void take(LogEntry entry, SessionEvent.MessageQueued queued, List<StreamEvent> told) {
        queue.remove(queued);
        turn().asked.add(new TurnState.Asked(queued, active.history.size()));
        active.add(queued.message());
        active.lastActiveAt = entry.at();
        told.add(new StreamEvent.QueueDepth(queue.size()));
        if (turn().asked.size() == 1) {
            told.add(new StreamEvent.Busy(true));
        }
        say(
                active,
                HistoryItem.said(
                        entry,
                        HistoryItem.Kind.USER,
                        queued.message().text(),
                        null,
                        queued.message().images().size()),
                told);
    }

    /** A turn's checkpoint is its first event, and stands before its message. */
    private void save(LogEntry entry, String id, String files) {
        var memories = new LinkedHashMap<String, AgentState.Memory>();
        roster.forEach((agentId, agent) ->
                memories.put(agentId, agent.remember(running != null && agent.equals(active) ? 1 : 0)));
        var turn = running;
        var checkpoint = new Checkpoint(
                id,
                Instant.ofEpochMilli(entry.at()),
                turn == null ? null : Text.head(turn.message().message().text(), PROMPT_SHOWN));
        checkpoints.put(
                id,
                new Saved(checkpoint, files, turn == null ? entry.seq() : turn.startSeq, active.spec.id(), memories));
        if (turn != null) {
            turn.checkpointed = true;
        }
    }

    private void end(LogEntry entry, SessionEvent.TurnEnded ending, List<StreamEvent> told) {
        var turn = turn();
        List.copyOf(turn.helpers.values()).stream()
                .filter(helper -> helper.report() == null)
                .map(helper -> new Helper(
                        helper.spec(),
                        helper.awaited(),
                        new SessionEvent.HelperFinished(false, "The turn ended first"),
                        true))
                .forEach(helper -> told.add(turn.update(helper, true)));
        if (ending.outcome() == Outcome.ABORTED) {
            say(active, HistoryItem.said(entry, HistoryItem.Kind.SYSTEM, "aborted", null, 0), told);
        }
        var failure = ending.failure();
        if (failure != null) {
            failures.add(failure);
            if (failures.size() > RECENT_ERRORS) {
                failures.remove();
            }
            if (failure.kind() == Failure.Kind.MODALITY) {
                active.dropImages();
            }
            told.add(new StreamEvent.Failed(failure));
        }
        for (var asked : turn.asked) {
            String id = asked.queued().id();
            reports.put(
                    id,
                    turn.report(
                            asked,
                            active.history,
                            ending.outcome(),
                            failure == null ? null : failure.sentence(),
                            entry.at() - requireNonNull(queuedAt.get(id))));
        }
        running = null;
        told.addAll(List.of(new StreamEvent.Busy(false), new StreamEvent.StatsChanged(stats()), rosterEvent()));
    }

    private Helper helper(String id) {
        return requireNonNull(turn().helpers.get(id), id);
    }

    private static void say(AgentState agent, HistoryItem item, List<StreamEvent> told) {
        agent.history.add(item);
        told.add(new StreamEvent.Said(item));
    }

    private StreamEvent hydrate() {
        return new StreamEvent.Hydrate(
                active.history, counters.title(), active.plan, active.checklist, List.of(), stats());
    }

    private StreamEvent.Stats stats() {
        return new StreamEvent.Stats(counters.replies(), counters.totals(), active.contextPercent);
    }

    private StreamEvent rosterEvent() {
        return new StreamEvent.RosterChanged(roster());
    }
}
