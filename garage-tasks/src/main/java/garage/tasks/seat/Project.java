package garage.tasks.seat;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.LIMIT_EXCEEDED;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.session.Turn;
import garage.core.store.Sql;
import garage.core.workspace.Workspace;
import garage.tasks.crew.Memory;
import garage.tasks.delegation.Proof;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A workspace, as the place where a seat, a queue and workers meet. Its monitor guards what is stored of those. */
public final class Project {
    /** @param thin whether what was found is only a hint */
    public record Recalled(String question, List<String> rules, List<String> decided, boolean thin) {}

    /**
     * @param powers null while the seat is empty
     * @param queued the items that are not done
     * @param needs the open ones, oldest first
     */
    public record Summary(
            String id,
            String name,
            Seat.@Nullable Power powers,
            long queued,
            List<Desk.Need> needs,
            List<Rules.Entry> pendingRules) {}

    private final Workspace workspace;
    private final Projects.Services services;
    private final Set<String> proving = ConcurrentHashMap.newKeySet();

    Project(Workspace workspace, Projects.Services services) {
        this.workspace = workspace;
        this.services = services;
    }

    public String id() {
        return workspace.id();
    }

    public Seating seating() {
        return new Seating(this);
    }

    public Workers workers() {
        return new Workers(this);
    }

    public WorkQueue queue() {
        return new WorkQueue(this);
    }

    public List<Field.Row> agents() {
        return field().rows(seat().map(Seat::sessionId).orElse(null));
    }

    public String paper(Desk.Paper paper) {
        return desk().paper(paper);
    }

    public void setPaper(Desk.Paper paper, String text) {
        desk().setPaper(paper, text);
    }

    /** Newest first. Only the seat's own reading marks them. */
    public synchronized List<Desk.Report> reports() {
        hear();
        return desk().reports().reversed();
    }

    public Desk.Report report(Desk.Said said, Actor sender) {
        return changing(() -> {
            services.documents().write(desk().reporting(sender.name(), said));
            return desk().reports().getLast();
        });
    }

    /** Newest first. */
    public List<Desk.Need> needs() {
        return desk().needs().reversed();
    }

    public Desk.Need raise(Desk.Asked asked) {
        return changing(() -> desk().raise(asked))
                .orElseThrow(() -> new GarageException(LIMIT_EXCEEDED, "20 needs are open already"));
    }

    public Desk.Need answer(String need, String outcome) {
        return changing(() -> desk().answer(need, outcome));
    }

    public Desk.Line say(String text, Actor actor) {
        return desk().say(text, actor);
    }

    /** What the person has ruled and decided that shares words with the question. */
    public Recalled recall(String question) {
        var words = Memory.words(Text.required("q", question, 1000));
        var rules = services.rules().list(id()).stream()
                .flatMap(Rules.Entry::inForce)
                .filter(rule -> !Collections.disjoint(words, Memory.words(rule.match())))
                .map(rule -> rule.match() + " → " + Json.name(rule.setting()))
                .toList();
        var decided = services.crew().memory().recall(List.of(id(), Projects.ALL), question, 6);
        return new Recalled(
                question,
                rules,
                decided.stream().map(found -> found.fact().content()).toList(),
                rules.isEmpty() && decided.stream().allMatch(found -> found.shared() < 2));
    }

    Summary summary() {
        return new Summary(
                id(),
                workspace.name(),
                seating().show(false).powers(),
                backlog().list().stream()
                        .filter(item -> item.state() != Item.State.DONE)
                        .count(),
                desk().needs().stream().filter(need -> need.doneAt() == null).toList(),
                services.rules().list(id()).stream()
                        .filter(rule -> rule.pending() != null)
                        .toList());
    }

    Workspace workspace() {
        return workspace;
    }

    Projects.Services services() {
        return services;
    }

    Instant now() {
        return services.clock().instant();
    }

    Policy policy() {
        return services.policies().of(id());
    }

    Optional<Seat> seat() {
        return services.documents().find(Seat.KIND, id(), "");
    }

    Consumer<Sql> saving(Seat seat) {
        return services.documents().saving(Seat.KIND, id(), "", seat);
    }

    Field field() {
        return new Field(id(), services.documents(), services.sessions(), services.tasks());
    }

    Backlog backlog() {
        return new Backlog(id(), services.documents(), services.clock());
    }

    Desk desk() {
        return new Desk(id(), services.documents(), services.crew().memory(), services.clock());
    }

    /** Makes a change that the seat may need to hear of. */
    synchronized <T> T changing(Supplier<T> change) {
        try {
            return change.get();
        } finally {
            stir();
        }
    }

    /** One at a time for each agent, since its proofs share its patch. */
    Proof proving(String holder, Turn.Wait<Proof> proof) throws InterruptedException {
        if (!proving.add(holder)) {
            throw new GarageException(CONFLICT, "A proof is running for " + holder + " already");
        }
        try {
            return proof.result();
        } finally {
            proving.remove(holder);
        }
    }

    /** Has it looked at soon. It takes no lock of the project's or of any session's. */
    void stir() {
        services.scheduler().set("stir " + id(), now(), this::look);
    }

    synchronized void hear() {
        field().hands().forEach(new Hearing(this)::hear);
    }

    private synchronized void look() {
        if (services.premises().workspaces().find(id()).isPresent()) {
            hear();
            new Watch(this).look().ifPresent(next -> services.scheduler().set("look " + id(), next, this::look));
        }
    }
}
