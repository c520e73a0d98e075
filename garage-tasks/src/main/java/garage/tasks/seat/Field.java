package garage.tasks.seat;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.NOT_FOUND;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Text;
import garage.core.session.Session;
import garage.core.session.SessionSummary;
import garage.core.session.Sessions;
import garage.core.store.Documents;
import garage.core.store.Sql;
import garage.tasks.TaskQuestion;
import garage.tasks.TaskView;
import garage.tasks.Tasks;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The agents of one project, as they stand. */
public record Field(String project, Documents documents, Sessions sessions, Tasks tasks) {
    static final Documents.Kind<Hand> HANDS = new Documents.Kind<>("hand", Hand.class);

    public enum State {
        WORKING,
        WAITING,
        IDLE
    }

    /**
     * @param needsYou its open question
     * @param since when it last did anything
     */
    @JsonInclude(NON_NULL)
    public record Row(
            String name,
            String sessionId,
            @Nullable Role role,
            boolean owned,
            State state,
            @Nullable String doing,
            @Nullable String needsYou,
            Instant since,
            @Nullable String profile,
            @Nullable Leeway envelope,
            @Nullable String because) {}

    /** The hands, and the project's other sessions, but never the seat's. */
    List<Row> rows(@Nullable String seat) {
        var hands = hands();
        var enlisted = hands.stream().map(Hand::id).collect(Collectors.toSet());
        var strangers = sessions
                .latestFirst(session -> session.workspace().id().equals(project)
                        && !enlisted.contains(session.spec().id()))
                .stream()
                .limit(50)
                .map(Field::stranger);
        return Stream.concat(hands.stream(), strangers)
                .filter(hand -> !hand.id().equals(seat))
                .flatMap(hand -> row(hand).stream())
                .toList();
    }

    List<Hand> hands() {
        return documents.list(HANDS, project);
    }

    /** By name. A session of the project goes by its id. */
    Hand get(String name) {
        return documents
                .find(HANDS, project, name)
                .or(() -> sessions.find(name)
                        .filter(session -> session.workspace().id().equals(project))
                        .map(Field::stranger))
                .orElseThrow(() -> new GarageException(NOT_FOUND, "This project has no agent " + Text.head(name, 130)));
    }

    /** Empty if it is gone. */
    Optional<Row> row(Hand hand) {
        var session = sessions.find(hand.id()).filter(Session::isEstablished);
        var task = hand.role() == null
                ? Optional.<TaskView>empty()
                : tasks.views(List.of(hand.id())).stream().findFirst();
        if (session.isEmpty() && task.isEmpty()) {
            return Optional.empty();
        }
        var summary = session.map(Session::summary);
        var question = session.flatMap(found -> found.standing().question())
                .map(slot -> Text.head(TaskQuestion.of(slot).prompt(), 300));
        boolean working = summary.filter(SessionSummary::busy).isPresent()
                || task.filter(view -> !view.status().awaitsCaller()).isPresent();
        return Optional.of(new Row(
                hand.name(),
                hand.id(),
                hand.role(),
                hand.owned(),
                question.isPresent() ? State.WAITING : working ? State.WORKING : State.IDLE,
                task.map(TaskView::title)
                        .or(() -> summary.map(SessionSummary::title))
                        .orElse(null),
                question.orElse(null),
                summary.map(known -> Instant.ofEpochMilli(known.lastActivity()))
                        .orElseGet(() -> task.orElseThrow().updatedAt()),
                summary.map(SessionSummary::profileId).orElse(hand.profile()),
                hand.envelope(),
                hand.role() == null ? null : hand.because()));
    }

    boolean isRunning(Hand hand) {
        return row(hand).filter(row -> row.state() != State.IDLE).isPresent();
    }

    Consumer<Sql> saving(Hand hand) {
        return documents.saving(HANDS, project, hand.name(), hand);
    }

    private static Hand stranger(Session session) {
        var summary = session.summary();
        return new Hand(
                session.spec().id(),
                session.spec().id(),
                null,
                null,
                null,
                "",
                false,
                summary.messages() - summary.unfinished(),
                0);
    }
}
