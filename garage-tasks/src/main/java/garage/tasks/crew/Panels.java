package garage.tasks.crew;

import static garage.core.ErrorCode.BAD_REQUEST;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Secret;
import garage.core.agent.Agents;
import garage.core.agent.Duty;
import garage.core.model.Failure;
import garage.core.model.ModelChoice;
import garage.core.model.ModelException;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.session.Delivery;
import garage.core.session.SessionEvent;
import garage.core.session.Turn;
import garage.core.workspace.Setup;
import garage.tasks.Submission;
import garage.tasks.TaskKind;
import garage.tasks.TaskRecord;
import garage.tasks.TextParams;
import garage.tasks.Watchdog;
import garage.templates.Contract;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/**
 * The tasks that borrow agents: one to run once, several to discuss, or either to decide a job. The task's own session plays
 * them, from their profiles as they were at its submission, so the agents are untouched and there is nothing to clear away.
 */
public record Panels(NamedAgents named, Memory memory, Homes homes, Agents agents, Clock clock) implements TaskKind {
    public static final String RUN_ONCE = "run-once";
    public static final String DISCUSS = "discuss";
    public static final String JOB = "crew-job";
    static final Failure LATE =
            new Failure(Failure.Kind.BUDGET, "The task ran out of time", "Send it a message to go on.");

    /**
     * Its JSON is stored.
     *
     * @param rounds 0 for one agent alone
     * @param decideOnly whether it works read-only and offline
     */
    record Panel(
            List<NamedAgent> members,
            int rounds,
            boolean withMemory,
            boolean decideOnly,
            long timeoutMs,
            @Nullable Instant deadline) {
        static Panel of(TaskRecord task) {
            return Json.MAPPER.treeToValue(requireNonNull(task.spec()), Panel.class);
        }

        Admitted admitted() {
            return new Admitted(Contract.NONE, Json.tree(this));
        }
    }

    @JsonNaming(SnakeCaseStrategy.class)
    private record Alone(
            @Nullable String agent,
            @Nullable String withMemory,
            @Nullable String timeoutMinutes) {}

    @JsonNaming(SnakeCaseStrategy.class)
    private record Together(
            String agents,
            @Nullable String maxRounds,
            @Nullable String withMemory,
            @Nullable String timeoutMinutes) {}

    record Discussed(List<Rooms.Remark> turns) {}

    @Override
    public Admitted admit(String id, Submission submission) {
        var params = Secret.revealJson(submission.params());
        if (submission.type().equals(RUN_ONCE)) {
            var given = JsonInput.bindExactly(params, Alone.class);
            return admitted(
                    given.agent() == null ? List.of() : List.of(named.get(given.agent(), BAD_REQUEST)),
                    0,
                    given.withMemory(),
                    given.timeoutMinutes());
        }
        if (submission.type().equals(DISCUSS)) {
            var given = JsonInput.bindExactly(params, Together.class);
            return admitted(
                    Rooms.resolve(named, "agents", List.of(given.agents().split(",", -1))),
                    TextParams.count("max_rounds", given.maxRounds(), 3, 1, Debate.MAX_ROUNDS),
                    given.withMemory(),
                    given.timeoutMinutes());
        }
        throw GarageException.invalid("A job is submitted with POST /jobs");
    }

    /** By the first member's template, for its skills. */
    @Override
    public @Nullable Setup setup(TaskRecord task, Submission submission, boolean afterRestart) {
        var panel = Panel.of(task);
        var skills = homes.setup(
                panel.members().isEmpty() ? null : panel.members().getFirst().template());
        return !panel.decideOnly()
                ? skills
                : site -> (skills == null ? Envelope.DEFAULT : skills.run(site)).confined(Network.NONE, true);
    }

    @Override
    public ModelChoice model(TaskRecord task) {
        var panel = Panel.of(task);
        return ModelChoice.ofProfile(
                panel.rounds() > 0 || panel.members().isEmpty()
                        ? null
                        : panel.members().getFirst().profileId());
    }

    @Override
    public void run(TaskRecord task, Turn turn) throws InterruptedException {
        var panel = Panel.of(task);
        var members = panel.members().stream()
                .map(agent -> panel.withMemory()
                        ? Persona.of(agent).with(new MemoryTools(memory, agent.id()), false)
                        : Persona.of(agent))
                .toList();
        if (turn.sinceProgress().isEmpty()) {
            turn.record(new SessionEvent.Progressed("running"));
        }
        long limit = panel.deadline() == null
                ? panel.timeoutMs()
                : Duration.between(clock.instant(), panel.deadline())
                        .plus(turn.sinceProgress().orElseThrow())
                        .toMillis();
        var alarm = Watchdog.guard(turn, limit, Long.MAX_VALUE, () -> {
            if (panel.rounds() == 0) {
                agents.run(turn, members.isEmpty() ? Duty.NONE : members.getFirst());
            } else {
                new Debate(turn, agents, members, panel.rounds(), clock).run();
            }
        });
        turn.sandbox().stop();
        if (panel.rounds() > 0) {
            var turns = Rooms.Remark.of(turn.floor().remarks());
            turn.defer(new SessionEvent.Delivered(new Delivery(
                    turns.isEmpty() ? "" : turns.getLast().text(), List.of(), Json.tree(new Discussed(turns)))));
        }
        if (alarm != null) {
            throw new ModelException(LATE);
        }
    }

    private static Admitted admitted(
            List<NamedAgent> members, int rounds, @Nullable String withMemory, @Nullable String timeoutMinutes) {
        return new Panel(
                        members,
                        rounds,
                        TextParams.flag("with_memory", withMemory),
                        false,
                        TextParams.millis("timeout_minutes", timeoutMinutes, 30),
                        null)
                .admitted();
    }
}
