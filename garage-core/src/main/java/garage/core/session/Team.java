package garage.core.session;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.model.ModelException;
import garage.core.model.ToolCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The helpers of one turn, each on a thread of its own. None outlives the turn. Used by the thread of the agent that leads them. */
public final class Team {
    private static final Logger log = LoggerFactory.getLogger(Team.class);
    private static final int MAX_AT_ONCE = 5;

    /** Takes a helper from wherever it stands to its end, and returns its report. */
    public interface Work {
        String run(Turn helper) throws InterruptedException;
    }

    private final Turn lead;
    private final Function<String, Turn> turnOf;
    private final List<Thread> threads = new ArrayList<>();

    Team(Turn lead, Function<String, Turn> turnOf) {
        this.lead = lead;
        this.turnOf = turnOf;
    }

    public List<Helper> all() {
        return lead.read(state -> List.copyOf(state.turn().helpers.values()));
    }

    /** Sets those to work again that a restart cut off. */
    public void resume(Work work) {
        all().stream()
                .filter(helper -> helper.report() == null)
                .forEach(helper -> launch(helper.spec().id(), work));
    }

    /** Returns the helper's id. A call that started one before a restart does not start another. */
    public String start(ToolCall call, AgentSpec spec, String task, boolean awaited, Work work) {
        lead.flush();
        var started = lead.read(state -> Optional.ofNullable(state.active.progress(call.id()).helperId));
        if (started.isPresent()) {
            return started.get();
        }
        if (all().stream().filter(helper -> helper.report() == null).count() >= MAX_AT_ONCE) {
            throw new GarageException(
                    LIMIT_EXCEEDED, MAX_AT_ONCE + " agents are at work already; wait for one to report");
        }
        lead.record(new SessionEvent.HelperStarted(call.id(), spec, task, awaited));
        launch(spec.id(), work);
        return spec.id();
    }

    public SessionEvent.HelperFinished awaitReport(String id) throws InterruptedException {
        Function<SessionState, Helper> helper =
                state -> requireNonNull(state.turn().helpers.get(id));
        lead.awaitHelpers(state -> helper.apply(state).report() != null);
        return lead.read(state -> requireNonNull(helper.apply(state).report()));
    }

    /** Waits for a report or a steering message. Returns false at once if no report is to come. */
    public boolean awaitNews() throws InterruptedException {
        if (all().stream().allMatch(Helper::heard)) {
            return false;
        }
        lead.flush();
        lead.awaitHelpers(state -> !lead.steering(state).isEmpty()
                || state.turn().helpers.values().stream()
                        .anyMatch(helper -> !helper.heard() && helper.report() != null));
        return true;
    }

    /** Gives the lead the reports that it has not heard, and returns whether there were any. */
    public boolean hear() {
        var unheard = all().stream()
                .filter(helper -> !helper.heard() && helper.report() != null)
                .toList();
        for (var helper : unheard) {
            var report = requireNonNull(helper.report());
            lead.record(new SessionEvent.HelperHeard(
                    helper.spec().id(),
                    "[Your agent " + helper.spec().label() + (report.ok() ? " reports" : " failed")
                            + ". This is not from the user.]\n" + report.text()));
        }
        return !unheard.isEmpty();
    }

    /** Returns once all have ended, with whether any was still at work. */
    public boolean stop() {
        var working = threads.stream().filter(Thread::isAlive).toList();
        working.forEach(Thread::interrupt);
        boolean interrupted = Thread.interrupted();
        working.forEach(Threads::awaitBriefly);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return !working.isEmpty();
    }

    private void launch(String id, Work work) {
        var turn = turnOf.apply(id);
        threads.add(Thread.startVirtualThread(() -> {
            try {
                turn.takePermit();
                turn.defer(report(turn, work));
                while (!stored(turn)) { // The lead waits until it is.
                    Thread.sleep(TurnRunner.STORE_RETRY);
                }
            } catch (InterruptedException e) {
                // The turn is over, or has stopped its team.
            } finally {
                turn.releasePermit();
                turn.billLeftovers();
            }
        }));
    }

    /** Returns false if it is worth another try. */
    private static boolean stored(Turn turn) {
        try {
            turn.flush();
        } catch (RuntimeException e) {
            if (!turn.isOver()) {
                log.error("Cannot store a helper's report: {}", e.toString());
                return false;
            }
        }
        return true;
    }

    private static SessionEvent report(Turn turn, Work work) throws InterruptedException {
        try {
            return new SessionEvent.HelperFinished(true, work.run(turn));
        } catch (ModelException | GarageException e) {
            return new SessionEvent.HelperFinished(false, String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            if (!turn.isOver()) {
                log.error("A helper failed", e);
            }
            return new SessionEvent.HelperFinished(false, "Garage failed while running it");
        }
    }
}
