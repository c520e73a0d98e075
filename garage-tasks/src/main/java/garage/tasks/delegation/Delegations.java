package garage.tasks.delegation;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_ACTIVE;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.agent.Agents;
import garage.core.files.Folder;
import garage.core.model.ModelChoice;
import garage.core.model.NamespaceModels;
import garage.core.permission.Rulebook;
import garage.core.sandbox.Sandbox;
import garage.core.session.Command;
import garage.core.session.Session;
import garage.core.session.Standing;
import garage.core.session.Turn;
import garage.core.usage.Totals;
import garage.core.workspace.Setup;
import garage.tasks.Submission;
import garage.tasks.TaskKind;
import garage.tasks.TaskRecord;
import garage.tasks.TaskView;
import garage.tasks.Tasks;
import garage.tasks.delegation.verify.RunLogs;
import garage.tasks.delegation.verify.Verdict;
import garage.tasks.delegation.verify.VerificationOptions;
import garage.templates.Contract;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The {@code delegate} kind of task: a prompt becomes a patch, and the server says whether it holds. Thread-safe. */
public final class Delegations implements TaskKind {
    public static final String TYPE = "delegate";
    public static final String HANDOFF_QUESTION = "handoff";

    public record Ending(
            Verdict verdict,
            String summary,
            @Nullable String needs,
            @Nullable String diffstat) {}

    private final Supplier<Tasks> tasks;
    private final Checkouts checkouts;
    private final NamespaceModels models;
    private final Agents agents;
    /** By task, while a set-up or tests run. They are shown as its progress, and are not stored. */
    private final Map<String, String> latestLogLines = new ConcurrentHashMap<>();

    public Delegations(Supplier<Tasks> tasks, Checkouts checkouts, NamespaceModels models, Agents agents) {
        this.tasks = tasks;
        this.checkouts = checkouts;
        this.models = models;
        this.agents = agents;
    }

    public Repos repos() {
        return checkouts.repos();
    }

    public Bundles bundles() {
        return checkouts.bundles();
    }

    @Override
    public Admitted admit(String id, Submission submission) throws InterruptedException {
        return admit(id, submission, Terms.USUAL);
    }

    public Admitted admit(String id, Submission submission, Terms terms) throws InterruptedException {
        var order = new Admission(checkouts, models, this::reviewable).admit(submission, terms);
        try {
            var _ = checkouts.defineEnvironment(order);
        } catch (GarageException e) {
            throw GarageException.invalid(e.getMessage());
        }
        return admitted(id, order);
    }

    @Override
    public @Nullable Setup setup(TaskRecord task, Submission submission, boolean afterRestart) {
        var order = WorkOrder.of(task);
        return order.attempts() > 1
                ? null
                : site -> {
                    try {
                        return checkouts
                                .forWorker(order, dossier(task.id()), createLogs(task.id()))
                                .run(site);
                    } finally {
                        latestLogLines.remove(task.id());
                    }
                };
    }

    @Override
    public ModelChoice model(TaskRecord task) {
        return ModelChoice.ofProfile(WorkOrder.of(task).profile());
    }

    @Override
    public void run(TaskRecord task, Turn turn) throws InterruptedException {
        var order = WorkOrder.of(task);
        if (order.cleanedUp()
                || (order.attempts() > 1 && turn.standing().summary().messages() > 1)) {
            throw Shift.failure("This task has no workspace of its own to go on in");
        }
        var subtasks = new Subtasks(this, tasks.get(), task, order, turn);
        var ended = order.attempts() > 1 ? subtasks.bestOf() : runWorker(task.id(), order, turn);
        var findings = ended.findings();
        if (order.attempts() == 1
                && order.mode() == WorkOrder.Mode.IMPLEMENT
                && order.persistence().autoReview()
                && findings.verdict().compareTo(Verdict.SUCCESS_UNTESTED) <= 0) {
            findings = findings.with(subtasks.review(), null);
        }
        turn.defer(findings.delivered());
        if (ended.failure() != null) {
            throw ended.failure();
        }
    }

    @Override
    public TaskView project(TaskRecord task, TaskView plain, @Nullable Standing standing) {
        return shown(task, plain, standing).over(plain, latestLogLines.get(task.id()));
    }

    /** With its attempts and its reviews, which were its doing. */
    @Override
    public void deleted(TaskRecord task) {
        children(task.id()).forEach(tasks.get()::delete);
        checkouts.area().root().discard(dossier(task.id()).folder().root());
    }

    @Override
    public void cancelled(TaskRecord task) {
        children(task.id()).forEach(tasks.get()::cancel);
        if (Optional.ofNullable(shown(task.id()).handoff())
                .filter(Handoff::parks)
                .isPresent()) {
            amend(task.id(), Handoff.CLOSED);
        }
    }

    /** Refuses to continue one that has no workspace. */
    public void requireContinuable(String id) {
        var order = order(id);
        if (order.cleanedUp() || order.attempts() > 1) {
            throw new GarageException(
                    CONFLICT,
                    order.cleanedUp()
                            ? "The task's workspace has been cleaned up"
                            : "Continue one of its attempts, such as " + id + "-1");
        }
    }

    /** For a parked task: yes or instructions go on, and no closes it. */
    public void answerHandoff(String id, JsonNode answer) throws InterruptedException {
        if (Optional.ofNullable(shown(id).handoff()).filter(Handoff::parks).isEmpty()) {
            throw new GarageException(NOT_FOUND, "No open question has this id");
        }
        String given = answer.asString("").strip();
        if (given.matches("(?i)|false|no")) {
            amend(id, Handoff.CLOSED);
        } else {
            requireContinuable(id);
            tasks.get()
                    .followUp(
                            id,
                            Command.Send.of(
                                    given.matches("(?i)true|yes")
                                            ? "Approved. Go on. The sandbox stays as it is."
                                            : given,
                                    null,
                                    false,
                                    false),
                            null);
        }
    }

    public void amend(String id, Handoff change) {
        var handoff = shown(id).handoff();
        if (handoff == null) {
            throw new GarageException(NOT_ACTIVE, "The task is still at work");
        }
        int messages = tasks.get()
                .session(id)
                .map(session -> session.summary().messages())
                .orElse(0);
        update(id, order -> order.amended(new WorkOrder.Amendment(handoff.with(change), messages), order.cleanedUp()));
    }

    public Terms terms(String id) {
        return order(id).terms();
    }

    /** Empty while it is at work. */
    public Optional<Ending> ending(String id) {
        var view = shown(id);
        var said = view.findings() == null ? SelfReport.of("") : view.findings().workerReported();
        return Optional.ofNullable(view.verdict())
                .map(verdict -> new Ending(
                        verdict,
                        said.summary(),
                        said.needs(),
                        view.findings() == null ? null : view.findings().diffstat()));
    }

    /** Verifies the task's patch with {@code command} in place of its test command. */
    public Proof prove(String id, String command, boolean allowsTestChanges, Rulebook rules)
            throws InterruptedException {
        requireContinuable(id);
        var workspace = new Folder(tasks.get().worker(id, CONFLICT).workspace().path());
        if (!hasJudgedPatch(id)) {
            dossier(id).writePatch(checkouts.history(), workspace, Dossier.PATCH);
        }
        try (var scratch = checkouts.service().createTemporaryCheckout()) {
            var logs = new RunLogs(scratch.site().files(), _ -> {});
            return new RunEvaluator(order(id), dossier(id), checkouts, logs, rules)
                    .verifyProof(command, allowsTestChanges);
        }
    }

    /** Runs {@code command} on a sandbox's files as they are, and stops the sandbox. */
    public Proof prove(Sandbox sandbox, String command) throws InterruptedException {
        try (var scratch = checkouts.service().createTemporaryCheckout()) {
            var logs = new RunLogs(scratch.site().files(), _ -> {});
            return Proof.of(checkouts.verifier().verifyFiles(sandbox, command, VerificationOptions.DEFAULT, logs));
        }
    }

    /** Whether the stored patch belongs to the task's verdict, so that only another run may replace it. */
    boolean hasJudgedPatch(String id) {
        return shown(id).findings() != null
                && dossier(id).folder().stat(Dossier.PATCH).isPresent();
    }

    WorkOrder order(String id) {
        var task = tasks.get().record(id);
        if (!task.type().equals(TYPE)) {
            throw GarageException.invalid("This task is not a delegation");
        }
        return WorkOrder.of(task);
    }

    void update(String id, UnaryOperator<WorkOrder> change) {
        tasks.get().updateSpec(id, task -> Json.tree(change.apply(WorkOrder.of(task))));
    }

    DelegationView shown(String id) {
        order(id);
        return shown(
                tasks.get().record(id),
                tasks.get().plainView(id),
                tasks.get().session(id).map(Session::standing).orElse(null));
    }

    /** The task whose workspace and conversation are this one's: itself, or the attempt that it chose. */
    String holder(String id) {
        return Optional.ofNullable(shown(id).findings())
                .flatMap(Findings::chosenTask)
                .filter(tasks.get()::has)
                .orElse(id);
    }

    Dossier dossier(String id) {
        return new Dossier(checkouts.area(), id);
    }

    Checkouts checkouts() {
        return checkouts;
    }

    List<String> children(String id) {
        return tasks.get().idsBeneath(id);
    }

    private Shift.Ended runWorker(String id, WorkOrder order, Turn turn) throws InterruptedException {
        try {
            var evaluator = new RunEvaluator(order, dossier(id), checkouts, createLogs(id), turn.rules());
            return new Shift(order, turn, agents, evaluator, () -> latestLogLines.remove(id)).work();
        } finally {
            latestLogLines.remove(id);
        }
    }

    private RunLogs createLogs(String id) {
        return new RunLogs(dossier(id).folder(), line -> latestLogLines.put(id, line));
    }

    private DelegationView shown(TaskRecord task, TaskView plain, @Nullable Standing standing) {
        var spent = children(task.id()).stream()
                .flatMap(child -> tasks.get().session(child).stream())
                .map(session -> session.summary().totals())
                .reduce(plain.usage().totals(), Totals::plus);
        return DelegationView.of(task, plain, standing, spent);
    }

    Admitted admitted(String id, WorkOrder order) {
        if (order.reviewOf() != null) {
            dossier(id).folder().create();
            dossier(id).folder().copyIn(dossier(order.reviewOf()).folder(), Dossier.PATCH, Dossier.REVIEWED);
        }
        return new Admitted(Contract.NONE, Json.tree(order));
    }

    private WorkOrder reviewable(String id) {
        try {
            var findings = shown(id).findings();
            if (findings != null && findings.diffBytes() > 0) {
                return order(id);
            }
        } catch (GarageException e) {
            // Refused below.
        }
        throw GarageException.invalid("`review_task_id` must name a finished delegation that changed something");
    }
}
