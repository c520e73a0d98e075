package garage.core.session;

import static garage.core.ErrorCode.CREDENTIAL_ERROR;
import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.NOT_ACTIVE;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.mcp.McpConnections;
import garage.core.model.Briefing;
import garage.core.model.Conversation;
import garage.core.model.Credentials;
import garage.core.model.Failure;
import garage.core.model.Message;
import garage.core.model.Model;
import garage.core.model.ModelChoice;
import garage.core.model.ModelException;
import garage.core.model.Prompt;
import garage.core.permission.Answer;
import garage.core.permission.Grant;
import garage.core.permission.Question;
import garage.core.sandbox.Sandbox;
import garage.core.store.DiskReserve;
import garage.core.store.Receipts;
import garage.core.store.Sql;
import garage.core.usage.BudgetTracker;
import garage.core.usage.Charge;
import garage.core.usage.Ledger;
import garage.core.workspace.FileExchange;
import garage.core.workspace.Setup;
import garage.core.workspace.Workspace;
import garage.core.workspace.Workspaces;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A conversation with an agent in a workspace. Unloaded, it is only its spec and summary. Thread-safe. */
public final class Session {
    private static final int MAX_AGENTS = 50;

    private final SessionSpec spec;
    private final Workspace workspace;
    private final SessionServices services;
    private final SessionLog log;
    private final TurnRunner runner;
    private final Sandbox sandbox;
    private final McpConnections mcp;
    private volatile @Nullable Credentials credentials;
    private volatile boolean provisioning;
    private @Nullable BudgetTracker budgetTracker; // Guarded by log.

    Session(
            SessionStore.Stored stored,
            boolean isNew,
            Workspace workspace,
            @Nullable Credentials credentials,
            SessionServices services) {
        this.log = new SessionLog(this, stored, isNew, services);
        this.spec = stored.spec();
        this.workspace = workspace;
        this.credentials = credentials;
        this.services = services;
        runner = new TurnRunner(this, log, services);
        var variables = new HashMap<>(
                spec.taskType() == null
                        ? services.engine().sandboxes().getReportedPathVariables(workspace.path())
                        : Map.of("GLORP_GARAGE", "1", "GLORP_TASK_ID", spec.id(), "GLORP_TASK_TYPE", spec.taskType()));
        variables.put("GLORP_SESSION_ID", spec.id());
        sandbox = services.engine()
                .sandboxes()
                .open(
                        services.workspaces().area().namespace(),
                        new Folder(workspace.path()),
                        services.workspaces().area().home(workspace),
                        Map.copyOf(variables),
                        () -> services.workspaces().envelope(workspace));
        mcp = services.mcp().connections(workspace.id(), sandbox);
    }

    public SessionSpec spec() {
        return spec;
    }

    public Workspace workspace() {
        return workspace;
    }

    /** False until its creation is on disk. */
    public boolean isEstablished() {
        return log.isStored();
    }

    public boolean isProvisioning() {
        return provisioning;
    }

    /** The folder of this name in the workspace, for clients' files. */
    public FileExchange exchange(String name) {
        log.requireStored();
        checkpoints().requireRestoredWorkspace();
        return new FileExchange(sandbox.files(), name);
    }

    Sandbox sandbox() {
        return sandbox;
    }

    McpConnections mcp() {
        return mcp;
    }

    SessionLog log() {
        return log;
    }

    public SessionSummary summary() {
        return log.summary();
    }

    public boolean isLoaded() {
        return log.isLoaded();
    }

    public int watchers() {
        return log.audience().size();
    }

    public @Nullable Credentials credentials() {
        return credentials;
    }

    /** Null while the session is unloaded or has no model to run on. */
    public @Nullable String modelLabel() {
        try {
            return isLoaded() ? model().info().label() : null;
        } catch (ModelException e) {
            return null;
        }
    }

    /** Returns once the command is on disk. */
    public void execute(Command command) {
        switch (command) {
            case Command.Send send -> send(send, null);
            case Command.Abort _ -> runner.abort();
            case Command.AnswerSlot(var slotId, var answer) -> answer(slotId, answer);
            case Command.SetMode(var mode) -> log.append(new SessionEvent.ModeChanged(mode));
            case Command.RevokeGrant(var key) -> log.append(new SessionEvent.GrantChanged(key, null));
            case Command.SetProfile(var id) -> {
                services.models().requireProfile(id);
                runner.interject(false, _ -> List.of(new SessionEvent.ProfileChanged(id)));
            }
            case Command.AddAgent(var agent) -> runner.interject(false, state -> adding(state, agent));
            case Command.SwitchAgent(var id) -> runner.interject(false, state -> switching(state, id));
            case Command.RemoveAgent(var id) -> runner.interject(false, state -> removing(state, id));
            case Command.SetCredentials(var own) -> {
                services.models().requireKnown(own == null ? null : own.provider(), CREDENTIAL_ERROR);
                synchronized (log) {
                    log.append(new SessionEvent.OwnKeyChanged(own != null));
                    credentials = own;
                }
            }
        }
    }

    /** Queues a message and returns its id. The session is busy by then. */
    public String send(Command.Send send, Receipts.@Nullable Claim claim) {
        return services.receipts().once(claim, String.class, receipt -> {
            if (spec.taskType() != null && summary().messages() == 0) {
                throw new GarageException(NOT_ACTIVE, "The task has not started");
            }
            services.allowance().admitWork();
            String id = enqueue(send, receipt);
            if (send.hops() == 0) {
                dismissCard();
            }
            return id;
        });
    }

    /** Queues a message that has been admitted already. The receipt is committed with it. */
    public String enqueue(Command.Send send, Receipts.Receipt<String> receipt) {
        String id = Ids.fresh("msg_");
        runner.enqueue(
                new SessionEvent.MessageQueued(
                        id,
                        new Message.User(
                                sandbox.getRedactor()
                                        .scrubPlaintext(send.message().text()),
                                send.message().images()),
                        send.autoApprove(),
                        send.steer(),
                        send.hops()),
                sql -> receipt.keep(sql, id));
        return id;
    }

    /** Waits for that message's turn to end. If the time runs out first, the turn runs on. */
    public TurnReport awaitTurn(String messageId, Duration patience) throws InterruptedException {
        synchronized (log) {
            var state = log.state();
            boolean ended = log.await(() -> state.hasEnded(messageId), patience);
            var closed = log.closedBecause();
            long now = services.engine().clock().millis();
            if (ended || closed == null) {
                return state.report(
                        messageId,
                        now,
                        Outcome.TIMEOUT,
                        "The turn did not end within " + patience.toMillis() + " ms, and is still going");
            }
            if (closed.code() == NOT_FOUND) {
                return state.report(messageId, now, Outcome.ABORTED, null);
            }
            throw closed;
        }
    }

    /** Whether this message is queued or being answered. */
    public boolean isWorkingOn(String messageId) {
        return summary().busy() && log.peek(state -> state.isWorkingOn(messageId));
    }

    public Standing standing() {
        return log.standing();
    }

    /** Returns as soon as no message is left unfinished, or when the time is up. */
    public Standing awaitIdle(Duration patience) throws InterruptedException {
        if (patience.isPositive() && !log.await(() -> !summary().busy(), patience)) {
            log.requireOpen();
        }
        return standing();
    }

    public List<HistoryItem> history() {
        return log.peek(state -> List.copyOf(state.active.history));
    }

    public Optional<Plan> plan() {
        return log.peek(state -> Optional.ofNullable(state.active.plan));
    }

    public List<Todo> checklist() {
        return log.peek(state -> state.active.checklist);
    }

    /** A room's transcript. */
    public List<SessionEvent.Spoke> remarks() {
        return log.peek(state -> List.copyOf(state.remarks));
    }

    public Roster roster() {
        return log.peek(SessionState::roster);
    }

    public Checkpoints checkpoints() {
        return new Checkpoints(this, services);
    }

    public List<Slot> slots() {
        return summary().busy() ? log.peek(state -> List.copyOf(state.slots.values())) : List.of();
    }

    public Map<String, Grant> grants() {
        return log.peek(state -> new TreeMap<>(state.active.grants));
    }

    /** @param after a frame's cursor, to go on from there in place of a snapshot */
    public Subscription subscribe(@Nullable Long after) {
        return log.subscribe(after);
    }

    /** Refuses a cursor that this session's stream has not come to. */
    public void requireReached(long cursor) {
        log.requireReached(cursor);
    }

    public void resync(Subscription watcher) {
        log.resync(watcher);
    }

    Model model() {
        Credentials own;
        boolean lost;
        synchronized (log) {
            own = credentials;
            lost = own == null && summary().ownKey();
        }
        if (lost) {
            throw new ModelException(new Failure(
                    Failure.Kind.CONFIG,
                    "This session's own provider key was lost when the server restarted",
                    "POST its `credentials` again, or DELETE them to use the server's keys."));
        }
        String profile = summary().profileId();
        return services.models().resolve(profile == null ? spec.model() : ModelChoice.ofProfile(profile), own);
    }

    /**
     * One question to the model, apart from the conversation and without tools.
     *
     * @throws IncompleteReplyException if the reply is truncated or refused
     */
    String consult(Charge.Purpose purpose, String instructions, String text, int maxOutputTokens)
            throws InterruptedException {
        var conversation = new Conversation();
        conversation.add(new Message.User(text, List.of()));
        var unheard = new Model.Listener() {
            @Override
            public void heard() {
                log.requireOpen();
            }

            @Override
            public void text(String delta) {}

            @Override
            public void retrying(int attempt, Duration wait, Failure cause) {
                log.requireOpen();
            }
        };
        var reply = model().briefly(maxOutputTokens)
                .reply(
                        new Briefing(new Prompt(instructions, List.of()), "Be exact."),
                        conversation,
                        unheard,
                        new SessionMeter(this, services, purpose, () -> {}, this::charge));
        if (reply.stop() != Message.Stop.FINISHED) {
            throw new IncompleteReplyException(reply.stop());
        }
        return reply.text();
    }

    /** Null if the session has no budget. */
    @Nullable
    BudgetTracker getBudgetTracker() {
        var budget = spec.budget();
        if (budget == null) {
            return null;
        }
        synchronized (log) {
            if (budgetTracker == null) {
                budgetTracker = new BudgetTracker(budget, summary().totals(), log.state().steps);
            }
            return budgetTracker;
        }
    }

    /** Bills a call outside of a turn's own commits. The ledger gets its row even if the session is gone. */
    void charge(Charge charge) {
        try {
            DiskReserve.runWithReserve(() -> {
                synchronized (log) {
                    if (log.closedBecause() == null) {
                        log.append(new SessionEvent.Charged(charge));
                    } else {
                        services.ledger().add(bill(charge));
                    }
                }
            });
        } catch (GarageException e) {
            LoggerFactory.getLogger(Session.class)
                    .warn("A model call of session {} is not billed: {}", spec.id(), e.getMessage());
        }
    }

    void provision(Workspaces.Opening opening, Setup setup) {
        provisioning = true;
        opening.setUp(setup, progress -> log.note(new SessionEvent.Provisioning(progress)));
        provisioning = false;
    }

    Ledger.Row bill(Charge charge) {
        return new Ledger.Row(
                services.engine().clock().millis(),
                new Ledger.Payer(spec.id(), workspace.id(), workspace.name()),
                charge);
    }

    void resume() {
        runner.resume();
    }

    void unloadIfIdle(long cutoff) {
        synchronized (log) {
            if (log.unloadIfIdle(cutoff)) {
                runner.stop();
            }
        }
    }

    /** Leaves the log as it stands, so that a running turn is resumed at the next start. Returns what to wait for. */
    Thread close(GarageException reason) {
        synchronized (log) {
            log.close(reason);
            return runner.stop();
        }
    }

    /** No append can come after the deletion, so the session cannot come back. */
    void delete(Consumer<Sql> along) {
        Thread stopping;
        synchronized (log) {
            services.store().delete(spec.id(), along);
            stopping = close(new GarageException(NOT_FOUND, "The session was deleted"));
        }
        Threads.awaitBriefly(stopping);
    }

    private static List<SessionEvent> adding(SessionState state, AgentSpec agent) {
        if (state.roster.size() >= MAX_AGENTS) {
            throw new GarageException(LIMIT_EXCEEDED, "A session may have " + MAX_AGENTS + " agents");
        }
        return List.of(new SessionEvent.AgentAdded(agent), new SessionEvent.AgentSwitched(agent.id(), 0));
    }

    private static List<SessionEvent> switching(SessionState state, String id) {
        var agent = state.roster.get(id);
        return agent == null || agent.equals(state.active)
                ? List.of()
                : List.of(new SessionEvent.AgentSwitched(id, agent.answerSeq));
    }

    private static List<SessionEvent> removing(SessionState state, String id) {
        var agent = state.roster.get(id);
        return agent == null || agent.spec.isMain()
                ? List.of()
                : Stream.concat(
                                agent.equals(state.active)
                                        ? switching(state, AgentSpec.MAIN.id()).stream()
                                        : Stream.empty(),
                                Stream.of(new SessionEvent.AgentRemoved(id)))
                        .toList();
    }

    private void answer(String slotId, Answer answer) {
        synchronized (log) {
            var slot = log.state().slots.get(slotId);
            if (slot == null) {
                throw new GarageException(NOT_FOUND, "No open slot has this id");
            }
            var checked = slot.question().checked(answer);
            if (slot.renderer() == Question.Renderer.SECRET && checked instanceof Answer.Given(var secret)) {
                log.append(
                        null,
                        List.of(new SessionEvent.SlotClosed(slotId, Answer.of(true))),
                        services.gather(observer -> observer.confiding(this, slot.input(), secret.asString())));
            } else {
                log.append(new SessionEvent.SlotClosed(slotId, checked));
            }
        }
    }

    /** A card may ask to be closed once the user has moved on to something else. */
    private void dismissCard() {
        if (summary().openSlot() != 0) {
            synchronized (log) {
                slots().stream()
                        .filter(slot -> slot.input().path("dismissOnMoveOn").asBoolean(false))
                        .forEach(slot -> answer(
                                slot.slotId(),
                                new Answer.Rejected("they moved on. Take it as no, and do not ask again.")));
            }
        }
    }
}
