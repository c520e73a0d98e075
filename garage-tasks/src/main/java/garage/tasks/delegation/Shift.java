package garage.tasks.delegation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.Json;
import garage.core.agent.Agents;
import garage.core.agent.Duty;
import garage.core.model.Failure;
import garage.core.model.Message;
import garage.core.model.ModelException;
import garage.core.session.SessionEvent;
import garage.core.session.Turn;
import garage.core.tool.Toolbox;
import garage.tasks.Watchdog;
import garage.tasks.delegation.verify.Verdict;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One turn of a delegation's worker: a run and its judging, and again for each fix round. The phase is in the log, so a restart goes on from it. */
record Shift(WorkOrder order, Turn turn, Agents agents, RunEvaluator evaluator, Runnable clearLogLine) implements Duty {
    static final String RUNNING = "running";
    static final String TESTING = "testing";

    private static final String REPORT = """

      End your final message with this block:
      ## RESULT
      status: done, partial, blocked, needs_approval or needs_input
      summary: what you did or found
      files_changed: their paths
      tests: what you ran, and what came of it
      concerns: separated by ; or none
      needs: what a person must approve or tell you, or none""";

    /** @param failure set if the run did not end by itself */
    record Ended(Findings findings, @Nullable ModelException failure) {}

    private record Stop(Verdict verdict, ModelException failure) {}

    Ended work() throws InterruptedException {
        if (turn.sinceProgress().isEmpty()) {
            var unusable = turn.withoutPermit(evaluator::checkEnvironment).orElse(null);
            if (unusable != null) {
                return new Ended(unusable, failure(unusable.errors().getFirst()));
            }
        }
        while (true) {
            clearLogLine.run();
            var stop = run();
            var said = SelfReport.of(stop == null ? turn.standing().answer().orElse("") : "");
            String model = stop != null && stop.failure().failure().kind() == Failure.Kind.CONFIG
                    ? null
                    : turn.model().info().label();
            // Each command of the verification takes a permit of its own.
            var findings = turn.withoutPermit(() -> evaluator.evaluateRun(
                    turn.sandbox().files(),
                    said,
                    model,
                    stop == null
                            ? null
                            : new RunEvaluator.Interruption(
                                    stop.verdict(),
                                    String.valueOf(stop.failure().getMessage()))));
            if (!goOn(findings)) {
                return new Ended(
                        findings,
                        stop != null
                                ? stop.failure()
                                : findings.errors().isEmpty()
                                        ? null
                                        : failure(findings.errors().getFirst()));
            }
        }
    }

    @Override
    public Toolbox tools(Toolbox usual) {
        return usual.only(name -> !name.startsWith("ask_") && !name.equals("show_info") && !name.equals("web_fetch"));
    }

    @Override
    public String context() {
        var terms = order.terms();
        String testCommand = evaluator.dossier().base().testCommand();
        return "\n\n# This is a delegation\nNobody is watching"
                + (terms.network()
                        ? ". "
                        : order.source().allowsInstalls()
                                ? ", and the network reaches only the hosts that dependencies are installed from. "
                                : ", and there is no network. ")
                + (terms.allowsCommits()
                        ? "You may commit, but do not change branches. "
                        : "Do not commit or change branches. ")
                + (order.mode() == WorkOrder.Mode.REVIEW
                        ? "Review the uncommitted changes, which git diff shows, and change nothing."
                        : terms.readOnly()
                                ? "The workspace is read-only: your findings are the result."
                                : "Your changes are the result. When you stop, Garage runs "
                                        + (testCommand == null ? "the project's tests" : "`" + testCommand + "`")
                                        + " on a clean checkout with them. Files that git ignores are left out. "
                                        + (order.verificationOptions().allowsTestChanges()
                                                ? "You may change tests where the task calls for it."
                                                : "You may add tests, but the existing ones must still run and pass as they were."))
                + "\n" + REPORT;
    }

    /** Returns null if the worker stopped by itself. */
    private @Nullable Stop run() throws InterruptedException {
        if (turn.sinceProgress().isEmpty()) {
            turn.record(new SessionEvent.Progressed(RUNNING));
        }
        String phase = turn.standing().progress().orElseThrow();
        if (phase.startsWith(TESTING)) {
            return phase.equals(TESTING)
                    ? null
                    : stopped(Verdict.valueOf(
                            phase.substring(phase.lastIndexOf(' ') + 1).toUpperCase(Locale.ROOT)));
        }
        Stop stop = null;
        try {
            var alarm = Watchdog.guard(
                    turn, order.persistence().timeoutMs(), order.persistence().stallMs(), this::runOnFirstThatStarts);
            stop = alarm == null ? null : stopped(alarm == Watchdog.Alarm.TIMEOUT ? Verdict.TIMEOUT : Verdict.STALLED);
        } catch (ModelException e) {
            stop = new Stop(Verdict.WORKER_ERROR, e);
        }
        turn.team().stop();
        turn.sandbox().stop();
        turn.abandonCalls("The run was stopped.");
        turn.record(
                new SessionEvent.Progressed(stop == null ? TESTING : TESTING + " after " + Json.name(stop.verdict())));
        return stop;
    }

    /** A standby takes over only from a profile that would not begin. */
    private void runOnFirstThatStarts() throws InterruptedException {
        while (true) {
            try {
                agents.run(turn, this);
                return;
            } catch (ModelException e) {
                var summary = turn.standing().summary();
                var standby = order.terms().standby();
                int next = summary.profileId() == null ? 0 : standby.indexOf(summary.profileId()) + 1;
                if (summary.messages() > 1
                        || summary.replies() > 0
                        || next >= standby.size()
                        || !EnumSet.of(Failure.Kind.RATE_LIMIT, Failure.Kind.QUOTA, Failure.Kind.AUTH)
                                .contains(e.failure().kind())) {
                    throw e;
                }
                turn.record(new SessionEvent.ProfileChanged(standby.get(next)));
            }
        }
    }

    /** Each profile gets its fix rounds. Then the stronger one starts afresh, on the files as they are. */
    private boolean goOn(Findings findings) {
        var persistence = order.persistence();
        int done = turn.reminders();
        int rounds = persistence.fixRounds();
        if (order.mode() == WorkOrder.Mode.REVIEW
                || (findings.verdict() != Verdict.TESTS_FAILED && findings.verdict() != Verdict.TESTS_MODIFIED)
                || done >= (persistence.escalateTo() == null ? rounds : Math.min(2 * rounds + 1, 6))) {
            return false;
        }
        if (done == rounds) {
            turn.defer(new SessionEvent.ProfileChanged(requireNonNull(persistence.escalateTo())));
            turn.defer(new SessionEvent.Compacted(new Message.User(
                    turn.everyRequest()
                            + "\n\nAnother worker has tried this. Its changes are in the workspace, uncommitted.",
                    List.of())));
        }
        turn.defer(new SessionEvent.Nudged(buildFixRequest(findings), true));
        turn.record(new SessionEvent.Progressed(RUNNING));
        return true;
    }

    private static String buildFixRequest(Findings findings) {
        var results = requireNonNullElse(findings.originalTestResults(), findings.testResults());
        return "Garage ran `" + results.command() + "` on a clean checkout with the changes"
                + (findings.verdict() == Verdict.TESTS_MODIFIED
                        ? ", and compared it with the original tests. Restore those, and fix the code so that they pass.\n"
                        : ", and it failed. Fix the cause.\n")
                + findings.message() + "\n" + results.tail();
    }

    private static Stop stopped(Verdict verdict) {
        return new Stop(
                verdict,
                failure(
                        switch (verdict) {
                            case TIMEOUT -> "The run took longer than timeout_minutes";
                            case STALLED -> "The run showed no activity for stall_minutes";
                            default -> "The run failed";
                        }));
    }

    static ModelException failure(String message) {
        return new ModelException(new Failure(Failure.Kind.UPSTREAM, message, "Send the task a message to go on."));
    }
}
