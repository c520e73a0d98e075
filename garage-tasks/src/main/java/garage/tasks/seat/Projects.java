package garage.tasks.seat;

import garage.core.Scheduler;
import garage.core.agent.Duty;
import garage.core.audit.AuditLog;
import garage.core.permission.Rulebook;
import garage.core.session.Session;
import garage.core.session.SessionObserver;
import garage.core.session.SessionSpec;
import garage.core.session.Sessions;
import garage.core.session.Turn;
import garage.core.store.Documents;
import garage.core.usage.Allowance;
import garage.core.workspace.Workspace;
import garage.tasks.Tasks;
import garage.tasks.crew.Crew;
import garage.tasks.delegation.Delegations;
import java.time.Clock;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A namespace's projects. It follows their sessions and workers, so that a seat is woken by changes and not by a clock. Thread-safe. */
public final class Projects implements SessionObserver {
    /** Owns the policy and the rules for every project. */
    public static final String ALL = "*";

    public record Services(
            Documents documents,
            Sessions sessions,
            Tasks tasks,
            Delegations delegations,
            Crew crew,
            Policies policies,
            Rules rules,
            Premises premises,
            Allowance allowance,
            AuditLog audit,
            Scheduler scheduler,
            Clock clock) {}

    private final Services services;
    private final Map<String, Project> open = new ConcurrentHashMap<>();

    public Projects(Services services) {
        this.services = services;
    }

    public static boolean anyActive(Documents documents) {
        return !documents.all(Seat.KIND).isEmpty()
                || !documents.all(Field.HANDS).isEmpty();
    }

    public void start() {
        services.tasks().watch(this::taskChanged);
        having(Seat.KIND, Field.HANDS).forEach(Project::stir);
    }

    public Project of(Workspace workspace) {
        return open.computeIfAbsent(workspace.id(), _ -> new Project(workspace, services));
    }

    /** Those with a seat, a queue, a worker, a need or a rule, by name. Most workspaces have none. */
    public List<Project.Summary> inUse() {
        return having(Seat.KIND, Backlog.KIND, Field.HANDS, Desk.NEEDS, Rules.KIND)
                .map(Project::summary)
                .sorted(Comparator.comparing(Project.Summary::name).thenComparing(Project.Summary::id))
                .toList();
    }

    public Policies policies() {
        return services.policies();
    }

    public Rules rules() {
        return services.rules();
    }

    /** A worker is under the rules of the project that started it. */
    public Rulebook rulesOf(SessionSpec session) {
        var terms = Delegations.TYPE.equals(session.taskType())
                ? services.delegations().terms(session.id())
                : null;
        return terms == null || terms.project() == null
                ? services.rules().book(session.workspaceId(), List.of())
                : services.rules().book(terms.project(), terms.deny());
    }

    public boolean isSeat(SessionSpec session) {
        return seatOf(session).isPresent();
    }

    /** Empty unless the session holds a seat. */
    public Optional<Duty> dutyOf(Turn turn) {
        return seatOf(turn.spec())
                .flatMap(seat -> services.premises().workspaces().find(seat.project()))
                .map(workspace -> new SeatDuty(of(workspace), turn));
    }

    @Override
    public void committed(Change change) {
        var project = open.get(change.session().workspace().id());
        if (project != null
                && (change.endsATurn()
                        || change.after().summary().openSlot()
                                != change.before().openSlot())) {
            project.stir();
        }
    }

    @Override
    public void deleted(Session session) {
        Optional.ofNullable(open.get(session.workspace().id())).ifPresent(Project::stir);
    }

    private Stream<Project> having(Documents.Kind<?>... kinds) {
        return Stream.of(kinds)
                .flatMap(kind -> services.documents().counts(kind).keySet().stream())
                .distinct()
                .flatMap(id -> services.premises().workspaces().find(id).stream())
                .map(this::of);
    }

    private Optional<Seat> seatOf(SessionSpec session) {
        return services.documents()
                .find(Seat.KIND, session.workspaceId(), "")
                .filter(seat -> seat.sessionId().equals(session.id()));
    }

    /** A task that has been deleted can no longer say whose it was. */
    private void taskChanged(String id) {
        if (!open.isEmpty()) {
            services.scheduler()
                    .set(
                            "task " + id,
                            services.clock().instant(),
                            () -> services.documents().counts(Field.HANDS).keySet().stream()
                                    .filter(project -> services.documents().list(Field.HANDS, project).stream()
                                            .anyMatch(hand -> hand.id().equals(id)))
                                    .flatMap(project -> Stream.ofNullable(open.get(project)))
                                    .forEach(Project::stir));
        }
    }
}
