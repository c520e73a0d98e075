package garage.core.session;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Text;
import garage.core.mcp.McpConnections;
import garage.core.mcp.Status;
import garage.core.model.Briefing;
import garage.core.model.Conversation;
import garage.core.model.Failure;
import garage.core.model.Message;
import garage.core.model.Meter;
import garage.core.model.Model;
import garage.core.model.ModelInfo;
import garage.core.model.ToolCall;
import garage.core.model.ToolSpec;
import garage.core.permission.Answer;
import garage.core.permission.Grant;
import garage.core.permission.PermissionMode;
import garage.core.permission.Question;
import garage.core.permission.Rulebook;
import garage.core.sandbox.Sandbox;
import garage.core.store.DiskReserve;
import garage.core.usage.Charge;
import garage.core.usage.DiskBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One turn, as one agent sees it: the active one, or a helper that it has started. Used by that agent's own thread. Once
 * the turn has been aborted or the session closed, nothing more can be recorded through it, and that thread is interrupted.
 */
public final class Turn {
    private static final Duration FOREVER = Duration.ofDays(36_500);

    /**
     * A tool call with no result.
     *
     * @param startedUnder the mode when it was announced, or null if it has not been
     * @param cleared whether it may have run
     */
    public record PendingCall(ToolCall call, @Nullable PermissionMode startedUnder, boolean cleared) {}

    public interface Wait<T> {
        T result() throws InterruptedException;
    }

    private final Session session;
    private final SessionLog log;
    private final SessionServices services;
    private final @Nullable Turn lead;
    private final @Nullable String helper;
    private final List<SessionEvent> deferred = new ArrayList<>();
    private final Team team;
    private final TurnPermit permit;
    /** Shared with its helpers. */
    private final AtomicLong activityCount;

    private final Set<String> keptQueued = new HashSet<>();
    private Predicate<String> needsOwnTurn = _ -> false;

    private boolean over; // Guarded by log.

    Turn(Session session, SessionServices services, @Nullable Turn lead, @Nullable String helper) {
        this.session = session;
        this.log = session.log();
        this.services = services;
        this.lead = lead;
        this.helper = helper;
        permit = lead != null ? lead.permit : new TurnPermit(services.allowance());
        activityCount = lead != null ? lead.activityCount : new AtomicLong();
        team = new Team(this, id -> new Turn(session, services, this, id));
    }

    public SessionSpec spec() {
        return session.spec();
    }

    public Standing standing() {
        return log.standing();
    }

    public Sandbox sandbox() {
        return session.sandbox();
    }

    public McpConnections mcp() {
        return session.mcp();
    }

    public Model model() {
        return session.model();
    }

    public PermissionMode mode() {
        return log.summary().mode();
    }

    public Team team() {
        return team;
    }

    public boolean isHelper() {
        return helper != null;
    }

    public AgentSpec agent() {
        return own(agent -> agent.spec);
    }

    public Conversation conversation() {
        return own(agent -> agent.conversation);
    }

    /** How many replies the conversation holds. */
    public int repliesInContext() {
        return own(agent -> agent.repliesInContext);
    }

    public Optional<Plan> plan() {
        return own(agent -> Optional.ofNullable(agent.plan));
    }

    public List<Todo> checklist() {
        return own(agent -> agent.checklist);
    }

    public Optional<SessionEvent.EngineAttached> attachedEngine() {
        return own(agent -> Optional.ofNullable(agent.engine));
    }

    /** The message that began the turn, and those that have joined it. */
    public List<Message.User> requests() {
        return read(state -> state.turn().asked.stream()
                .map(asked -> asked.queued().message())
                .toList());
    }

    /** What this agent was asked to do, if it is a helper. */
    public Optional<String> task() {
        return own(agent -> Optional.ofNullable(agent.task));
    }

    /** The names of those that this agent has been given in this turn. */
    public Set<String> skills() {
        return own(agent -> Set.copyOf(agent.skills));
    }

    /** Whether nothing has been done about the message yet. */
    public boolean isFresh() {
        return read(state -> state.turn().fresh);
    }

    /** How many this turn has had. */
    public int reminders() {
        return read(state -> state.turn().reminders);
    }

    /** How long ago this turn last recorded its progress, if it has, less the time spent waiting for a person. */
    public Optional<Duration> sinceProgress() {
        return read(state -> Optional.ofNullable(state.turn().progressedAt)
                .map(at -> Duration.ofMillis(state.slots.values().stream()
                                .mapToLong(Slot::createdAt)
                                .min()
                                .orElse(services.engine().clock().millis())
                        - at)));
    }

    /** Increases with each commit of this turn or its helpers, and with each piece of model output. */
    public long getActivityCount() {
        return activityCount.get();
    }

    /** Whether one of its agents is executing a tool, other than to wait for a helper. */
    public boolean isRunningTool() {
        return read(state -> Stream.concat(
                        Stream.of(state.active),
                        state.turn().helpers.keySet().stream().map(state::agent))
                .flatMap(agent -> agent.calls.values().stream())
                .anyMatch(call -> call.cleared && call.result == null && call.helperId == null));
    }

    public Floor floor() {
        return read(state -> new Floor(List.copyOf(state.remarks), state.turn().remarks, state.turn().floorGiven));
    }

    /** All that the user has asked in this session, in order. */
    public String everyRequest() {
        return Text.ends(
                own(agent -> agent.history.stream()
                        .filter(item -> item.kind() == HistoryItem.Kind.USER)
                        .map(HistoryItem::text)
                        .collect(joining("\n\nAnd then: "))),
                60_000);
    }

    /** How many agents have passed its message on. */
    public int hops() {
        return read(state -> state.turn().message().hops());
    }

    /** As they are now. */
    public Rulebook rules() {
        return services.agent().rules(spec());
    }

    public boolean autoApproves() {
        return read(state -> state.turn().message().autoApprove());
    }

    /** A helper has those of the agent that started it. */
    public Optional<Grant> grant(String key) {
        return read(state -> Optional.ofNullable(state.active.grants.get(key)));
    }

    public List<PendingCall> pendingCalls() {
        return own(agent -> agent.calls.values().stream()
                .filter(progress -> progress.result == null)
                .map(progress -> new PendingCall(progress.call, progress.mode, progress.cleared))
                .toList());
    }

    /** Gives every open call and question up, for an engine whose process is gone. */
    public void abandonCalls(String why) {
        synchronized (log) {
            flush();
            read(state -> state.abandonCalls(ToolStatus.ERROR, why)).forEach(this::defer);
            flush();
        }
    }

    /** Says by its text which message may not steer this turn, and stays queued for its own. */
    public void keepQueued(Predicate<String> text) {
        needsOwnTurn = text;
    }

    /** Takes the queued messages that asked to steer into the conversation. Returns whether there were any. */
    public boolean takeSteering() {
        boolean steered = false;
        for (var queued : read(this::steering)) {
            if (needsOwnTurn.test(queued.message().text())) {
                keptQueued.add(queued.id());
            } else {
                record(new SessionEvent.Joined(queued.id()));
                steered = true;
            }
        }
        return steered;
    }

    /**
     * The agent's briefing. It is made anew if the tools have changed, a check is due, or a new message finds that it no longer
     * ends with the duty. It is replaced only if it differs.
     */
    public Briefing briefing(List<ToolSpec> tools, String duty, Supplier<Briefing> anew) {
        var kept = own(agent -> Optional.ofNullable(agent.briefed))
                .map(fixed -> new Briefing(services.store().prompt(fixed.promptId()), fixed.context()));
        if (kept.isPresent()
                && own(agent -> agent.briefingChecked)
                && kept.get().prompt().tools().equals(tools)
                && (kept.get().context().endsWith(duty)
                        || !(conversation().messages().getLast() instanceof Message.User))) {
            return kept.get();
        }
        var briefing = anew.get();
        retryWhileDiskIsFull(() -> services.store().keep(briefing.prompt()));
        var briefed = new SessionEvent.Briefed(services.store().keep(briefing.prompt()), briefing.context());
        if (!own(agent -> briefed.equals(agent.briefed))) {
            defer(briefed);
            if (kept.isPresent() && pendingCalls().isEmpty()) {
                flush();
            }
        }
        own(agent -> agent.briefingChecked = true);
        return briefing;
    }

    /** Asks the model to go on with the conversation as recorded, streaming its words to the watchers. */
    public Message.Reply reply(Briefing briefing) throws InterruptedException {
        var listener = listener();
        listener.heard();
        return model().reply(
                        briefing,
                        conversation(),
                        listener,
                        meter(isHelper() ? Charge.Purpose.SUBAGENT : Charge.Purpose.TURN));
    }

    /** Passes what a model is saying on to the watchers. A helper's words are not for them. */
    public Model.Listener listener() {
        return new Model.Listener() {
            @Override
            public void heard() {
                whileRunning(Audience::heard);
            }

            @Override
            public void text(String delta) {
                whileRunning(audience -> {
                    audience.text(delta);
                    services.notifyObservers(observer -> observer.saying(session, delta));
                });
            }

            @Override
            public void retrying(int attempt, Duration wait, Failure cause) {
                discardDraft(new StreamEvent.ModelRetry(attempt, wait.toMillis(), cause.kind(), cause.message()));
            }

            @Override
            public void fellBack(ModelInfo from, ModelInfo to, Failure cause) {
                discardDraft(new StreamEvent.ModelFallback(from.label(), to.label(), cause.kind(), cause.message()));
            }

            private void discardDraft(StreamEvent reason) {
                whileRunning(audience -> {
                    audience.retrying(reason);
                    services.notifyObservers(observer -> observer.onDraftDiscarded(session));
                });
            }
        };
    }

    /** Has the model summarise, and tells the watchers that this is under way. */
    public String summarise(String instructions, String text, int maxOutputTokens) throws InterruptedException {
        whileRunning(audience -> {
            audience.tell(new StreamEvent.Compaction("start"));
            services.notifyObservers(observer -> observer.compacting(session));
        });
        flush();
        return session.consult(Charge.Purpose.SUMMARY, instructions, text, maxOutputTokens);
    }

    public void announceMcp(List<Status> servers) {
        whileRunning(audience -> audience.tell(new StreamEvent.McpStatus(servers)));
    }

    /** For an external engine's calls, which come on other threads. */
    public Meter engineMeter() {
        return new SessionMeter(session, services, Charge.Purpose.ENGINE, () -> read(_ -> this), session::charge);
    }

    /** Holds an event back, to share the next commit. Nothing may depend on it until then. */
    public void defer(SessionEvent event) {
        deferred.add(event);
    }

    /** Commits the event, after those held back. */
    public void record(SessionEvent event) {
        defer(event);
        flush();
    }

    /** Commits the deferred events. While the disk is full it waits, with the log's monitor released. */
    public void flush() {
        synchronized (log) {
            retryWhileDiskIsFull(this::commitDeferred);
        }
    }

    /** Repeats {@code write} until it does not fail for lack of disk space, or the turn is over. */
    void retryWhileDiskIsFull(Runnable write) {
        while (true) {
            try {
                write.run();
                return;
            } catch (GarageException e) {
                if (!DiskReserve.isFullException(e)) {
                    throw e;
                }
            }
            try {
                log.await(this::isOver, DiskBudget.RETRY_INTERVAL);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException("The turn was interrupted while it waited for disk space");
            }
            log.requireOpen();
            requireRunning();
        }
    }

    void commitDeferred() {
        activityCount.incrementAndGet();
        synchronized (log) {
            requireRunning();
            if (!deferred.isEmpty()) {
                log.append(helper, deferred, _ -> {});
                deferred.clear(); // Only now: if the commit failed, what is recorded next still depends on these.
            }
        }
    }

    /** Waits for a person's answer. A question that this call has put before, as before a restart, is not put again. */
    public Answer ask(ToolCall call, Question question) throws InterruptedException {
        return withoutPermit(() -> {
            synchronized (log) {
                flush();
                var progress = own(agent -> agent.progress(call.id()));
                String asked = Json.text(question);
                if (!progress.slotIds.containsKey(asked)) {
                    await(state -> state.slots.isEmpty()); // One at a time, however many agents are at work.
                    record(new SessionEvent.SlotOpened(Ids.fresh("slot_"), call.id(), question));
                }
                String slotId = progress.slotIds.get(asked);
                await(_ -> progress.answers.containsKey(slotId));
                return requireNonNull(progress.answers.get(slotId));
            }
        });
    }

    /** Lets another turn have this one's place among those running, while it waits for a person or for other turns. */
    public <T> T withoutPermit(Wait<T> wait) throws InterruptedException {
        return permit.without(this, true, wait);
    }

    /** Waits with the permit left to the helpers. */
    void awaitHelpers(Predicate<SessionState> condition) throws InterruptedException {
        permit.without(this, false, () -> {
            await(condition);
            return this;
        });
    }

    /** The messages that {@link #takeSteering} has yet to look at. */
    List<SessionEvent.MessageQueued> steering(SessionState state) {
        return state.queue.stream()
                .filter(queued -> !isHelper() && queued.steer() && !keptQueued.contains(queued.id()))
                .toList();
    }

    private void await(Predicate<SessionState> condition) throws InterruptedException {
        synchronized (log) {
            log.await(() -> isOver() || read(condition::test), FOREVER);
            log.requireOpen();
            requireRunning();
        }
    }

    <T> T read(Function<SessionState, T> reader) {
        synchronized (log) {
            requireRunning();
            return reader.apply(log.state());
        }
    }

    void takePermit() throws InterruptedException {
        permit.take(this);
    }

    void releasePermit() {
        permit.leave(this);
    }

    /** A call that the turn's end cut off, or whose reply it dropped, has still been paid for. */
    void billLeftovers() {
        for (var event : deferred) {
            if (event instanceof SessionEvent.Charged(var charge)) {
                session.charge(charge);
            }
        }
    }

    List<SessionEvent> deferred() {
        return deferred;
    }

    void markOver() {
        over = true;
    }

    boolean isOver() {
        synchronized (log) {
            return lead != null ? lead.isOver() : over;
        }
    }

    private Meter meter(Charge.Purpose purpose) {
        // A failed attempt is committed before the next, so that it counts against it.
        Runnable flushCharges = () -> {
            if (deferred.stream().anyMatch(SessionEvent.Charged.class::isInstance)) {
                flush();
            }
        };
        return new SessionMeter(
                session, services, purpose, flushCharges, charge -> defer(new SessionEvent.Charged(charge)));
    }

    private <T> T own(Function<AgentState, T> reader) {
        return read(state -> reader.apply(state.agent(helper)));
    }

    private void whileRunning(Consumer<Audience> tell) {
        activityCount.incrementAndGet();
        synchronized (log) {
            requireRunning();
            if (!isHelper()) {
                tell.accept(log.audience());
            }
        }
    }

    private void requireRunning() {
        if (isOver()) {
            throw new CancellationException("The turn is over");
        }
    }
}
