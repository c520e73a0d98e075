package garage.tasks.delegation;

import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.model.ModelException;
import garage.core.session.Turn;
import garage.core.usage.Budget;
import garage.tasks.Submission;
import garage.tasks.TaskRecord;
import garage.tasks.Tasks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The tasks that one turn of a delegation starts and waits for: its attempts, or its review. */
record Subtasks(Delegations delegations, Tasks tasks, TaskRecord task, WorkOrder order, Turn turn) {
    private static final Duration FOREVER = Duration.ofDays(3650);

    /** Each attempt is a task of its own, with an equal share of the budget. */
    Shift.Ended bestOf() throws InterruptedException {
        var budget = turn.spec().budget();
        var ids = IntStream.rangeClosed(1, order.attempts())
                .mapToObj(number -> task.id() + "-" + number)
                .toList();
        for (int at = 0; at < ids.size(); at++) {
            start(
                    ids.get(at),
                    order.attempt(at),
                    turn.requests().getFirst().text(),
                    budget == null ? null : budget.share(order.attempts()));
        }
        var results = new ArrayList<DelegationView>();
        for (String id : ids) {
            results.add(await(id));
        }
        ToLongFunction<DelegationView> size = result ->
                result.findings() == null ? Long.MAX_VALUE : result.findings().diffBytes();
        var best = Collections.min(
                results,
                Comparator.comparing((DelegationView result) -> requireNonNull(result.verdict()))
                        .thenComparing(result ->
                                result.findings() != null && result.findings().dependsOnTestChanges())
                        .thenComparingLong(size));
        delegations
                .dossier(task.id())
                .takeResultsOf(delegations.dossier(best.taskId())); // The attempt itself can be continued.
        String error = tasks.plainView(best.taskId()).error();
        var findings = best.findings() != null
                ? best.findings()
                : Findings.unjudged(requireNonNull(best.verdict()), SelfReport.of(""), String.valueOf(error));
        return new Shift.Ended(
                findings.with(
                        findings.review(),
                        results.stream()
                                .map(result -> new Findings.Attempt(
                                        result.taskId(),
                                        result.profile(),
                                        requireNonNull(result.verdict()),
                                        result.findings() == null
                                                ? 0
                                                : result.findings().diffBytes(),
                                        result.equals(best)))
                                .toList()),
                error == null ? null : Shift.failure("No attempt succeeded: " + error));
    }

    /** Advisory: whatever comes of it, the verdict stands. It may spend what the worker has left. */
    Findings.Review review() throws InterruptedException {
        var summary = turn.standing().summary();
        var budget = turn.spec().budget();
        String id = task.id() + "-review" + summary.messages();
        try {
            start(
                    id,
                    order.review(task.id()),
                    "Review the change that was made for this request:\n" + turn.everyRequest(),
                    budget == null ? null : budget.less(summary.totals(), summary.replies()));
            var findings = await(id).findings();
            return new Findings.Review(
                    id,
                    findings == null ? "The review did not finish" : findings.summary(),
                    findings == null ? List.of() : findings.workerReported().concerns());
        } catch (ModelException e) {
            return new Findings.Review(id, e.failure().message(), List.of());
        }
    }

    /** After a restart it is there already. */
    private void start(String id, WorkOrder child, String prompt, @Nullable Budget budget) {
        try {
            tasks.submitOnce(
                    id,
                    new Submission(Delegations.TYPE, prompt, Map.of(), turn.mode(), budget, null, false, false),
                    () -> delegations.admitted(id, child),
                    _ -> {});
        } catch (GarageException e) {
            throw Shift.failure("Task " + id + " could not be started: " + e.getMessage());
        }
    }

    private DelegationView await(String id) throws InterruptedException {
        return turn.withoutPermit(() -> {
            tasks.await(id, FOREVER, _ -> delegations.shown(id).verdict() != null);
            return delegations.shown(id);
        });
    }
}
