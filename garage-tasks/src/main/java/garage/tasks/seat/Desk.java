package garage.tasks.seat;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Text;
import garage.core.store.Documents;
import garage.core.store.Sql;
import garage.core.tool.About;
import garage.tasks.crew.Memory;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What passes between one project's workers, its seat and its person. Guarded by its {@link Project}. */
public record Desk(String project, Documents documents, Memory memory, Clock clock) {
    private static final Documents.Kind<Report> REPORTS = new Documents.Kind<>("report", Report.class);
    static final Documents.Kind<Need> NEEDS = new Documents.Kind<>("need", Need.class);
    private static final Documents.Kind<Line> LINES = new Documents.Kind<>("line", Line.class);
    private static final Documents.Kind<String> PAPERS = new Documents.Kind<>("paper", String.class);
    private static final int KEPT = 500;
    private static final int MAX_OPEN_NEEDS = 20;
    private static final int READ_AT_ONCE = 10;

    /** The person's standing words: the doctrine to the seat, and the brief to each worker. */
    public enum Paper {
        DOCTRINE,
        BRIEF
    }

    public record Said(
            String state,
            @Nullable String blocked,
            @Nullable String need,
            @Nullable String cost,
            @Nullable String raw) {
        public Said {
            state = Text.required("state", state, 600);
            blocked = Text.optional("blocked", blocked, 600);
            need = Text.optional("need", need, 600);
            cost = Text.optional("cost", cost, 600);
            raw = Text.optional("raw", raw, 8000);
        }
    }

    public record Report(
            String id,
            String agent,
            String state,
            @Nullable String blocked,
            @Nullable String need,
            @Nullable String cost,
            @Nullable String raw,
            Instant at,
            @Nullable Instant readAt) {}

    @About("Ask the person for a decision. It does not wait; you are woken with the answer.")
    public record Asked(
            String text,
            @Nullable String recommend,
            @About("What you have seen") @Nullable String proof,
            @Nullable String cost) {
        public Asked {
            text = Text.required("text", text, 300);
            recommend = Text.optional("recommend", recommend, 300);
            proof = Text.optional("proof", proof, 300);
            cost = Text.optional("cost", cost, 80);
        }
    }

    public record Need(
            String id,
            String text,
            @Nullable String recommend,
            @Nullable String proof,
            @Nullable String cost,
            Instant created,
            @Nullable Instant doneAt,
            @Nullable String outcome) {}

    public record Line(String text, String by, Instant at) {}

    String paper(Paper paper) {
        return documents
                .find(PAPERS, project, Json.name(paper))
                .orElseGet(() -> Text.resource(Desk.class, Json.name(paper) + ".md"));
    }

    void setPaper(Paper paper, String text) {
        documents.write(documents.saving(
                PAPERS,
                project,
                Json.name(paper),
                Text.required("text", text, paper == Paper.DOCTRINE ? 65_536 : 8000)));
    }

    /** Oldest first. */
    List<Report> reports() {
        return documents.list(REPORTS, project);
    }

    Consumer<Sql> reporting(String agent, Said said) {
        return saving(new Report(
                        Ids.fresh("report_"),
                        agent,
                        said.state(),
                        said.blocked(),
                        said.need(),
                        said.cost(),
                        said.raw(),
                        clock.instant(),
                        null))
                .andThen(documents.trimming(REPORTS, project, KEPT));
    }

    /** Only those that are returned are marked. */
    List<Report> takeUnread() {
        var taken = reports().stream()
                .filter(report -> report.readAt() == null)
                .limit(READ_AT_ONCE)
                .toList();
        documents.write(taken.stream()
                .map(report -> saving(new Report(
                        report.id(),
                        report.agent(),
                        report.state(),
                        report.blocked(),
                        report.need(),
                        report.cost(),
                        report.raw(),
                        report.at(),
                        clock.instant())))
                .reduce(_ -> {}, Consumer::andThen));
        return taken;
    }

    /** Oldest first. */
    List<Need> needs() {
        return documents.list(NEEDS, project);
    }

    /** One that is open already is not raised again. Empty if too many are. */
    Optional<Need> raise(Asked asked) {
        var all = needs();
        var open = all.stream().filter(need -> need.doneAt() == null).toList();
        var same =
                open.stream().filter(need -> need.text().equals(asked.text())).findFirst();
        if (same.isPresent() || open.size() >= MAX_OPEN_NEEDS) {
            return same;
        }
        var need = new Need(
                Ids.fresh("need_"),
                asked.text(),
                asked.recommend(),
                asked.proof(),
                asked.cost(),
                clock.instant(),
                null,
                null);
        documents.write(
                documents.saving(NEEDS, project, need.id(), need),
                all.stream()
                        .filter(old -> old.doneAt() != null && all.size() >= KEPT)
                        .findFirst()
                        .map(old -> documents.deleting(NEEDS, project, old.id()))
                        .orElse(_ -> {}));
        return Optional.of(need);
    }

    /** The decision becomes a precedent. */
    Need answer(String id, String outcome) {
        var need = documents.find(NEEDS, project, id).orElseThrow(() -> new GarageException(NOT_FOUND, "No such need"));
        if (need.doneAt() != null) {
            throw new GarageException(CONFLICT, "This need has been answered");
        }
        var done = new Need(
                id,
                need.text(),
                need.recommend(),
                need.proof(),
                need.cost(),
                need.created(),
                clock.instant(),
                Text.required("answer", outcome, 500));
        documents.write(
                documents.saving(NEEDS, project, id, done),
                memory.noting(project, Text.head(need.text(), 200) + " → " + done.outcome()));
        return done;
    }

    /** Oldest first. */
    List<Line> lines() {
        return documents.list(LINES, project);
    }

    Line say(String text, Actor actor) {
        var line = new Line(Text.required("text", Text.oneLine(text), 500), actor.name(), clock.instant());
        documents.write(
                documents.saving(LINES, project, Ids.fresh(""), line), documents.trimming(LINES, project, KEPT));
        return line;
    }

    private Consumer<Sql> saving(Report report) {
        return documents.saving(REPORTS, project, report.id(), report);
    }
}
