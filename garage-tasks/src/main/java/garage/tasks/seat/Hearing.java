package garage.tasks.seat;

import garage.core.Json;
import garage.core.Text;
import garage.core.model.Failure;
import garage.core.session.Session;
import garage.core.session.Standing;
import garage.core.usage.Totals;
import garage.tasks.delegation.verify.Verdict;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the endings of a project's agents into reports, each once. Guarded by its {@link Project}. */
record Hearing(Project project) {
    private static final Duration READABLE = Duration.ofDays(1);
    private static final Set<Verdict> FAILURES = EnumSet.of(
            Verdict.WORKER_ERROR,
            Verdict.ENVIRONMENT_ERROR,
            Verdict.TIMEOUT,
            Verdict.STALLED,
            Verdict.INTEGRITY_VIOLATION);

    void hear(Hand hand) {
        var documents = project.services().documents();
        var row = project.field().row(hand).orElse(null);
        var leaving = documents.deleting(Field.HANDS, project.id(), hand.name());
        if (row == null) {
            documents.write(
                    leaving,
                    project.backlog().releasing(hand.name()),
                    project.desk()
                            .reporting(hand.name(), new Desk.Said("gone: it was deleted", null, null, null, null)));
            return;
        }
        var standing = project.services().sessions().find(hand.id()).map(Session::standing);
        int messages = Math.max(
                hand.role() == null ? 0 : 1,
                standing.map(known -> known.summary().messages()).orElse(0));
        if (row.state() == Field.State.IDLE && messages > hand.reported()) {
            report(hand, row, standing, messages);
        } else if (row.state() == Field.State.IDLE
                && hand.role() != null
                && project.now().isAfter(row.since().plus(READABLE))
                && project.backlog().list().stream().noneMatch(item -> item.isHeldBy(hand.name()))) {
            documents.write(leaving);
        }
    }

    private void report(Hand hand, Field.Row row, Optional<Standing> standing, int messages) {
        var ending = hand.role() == null
                ? null
                : project.services().delegations().ending(hand.id()).orElse(null);
        String error = hand.role() != null
                ? project.services().tasks().view(hand.id()).error()
                : standing.map(known -> known.summary().lastFailure())
                        .map(Failure::sentence)
                        .orElse(null);
        String answer = standing.flatMap(Standing::answer).orElse("");
        var totals = standing.map(known -> known.summary().totals()).orElse(Totals.NONE);
        boolean moved = hand.reported() == 0 && hand.role() != null && !Objects.equals(row.profile(), hand.profile());
        boolean failed = ending != null && FAILURES.contains(ending.verdict());
        boolean neverStarted = standing.isEmpty() || (ending != null && ending.verdict() == Verdict.ENVIRONMENT_ERROR);
        if (moved) {
            project.services()
                    .audit()
                    .note(
                            "policy",
                            "move",
                            project.id() + " " + hand.name(),
                            hand.profile() + " would not begin, so " + row.profile() + " took over");
        }
        if (failed
                && (hand.failures() > 0
                        || standing.filter(known -> known.summary().replies() > 0)
                                .isEmpty())) {
            project.desk()
                    .raise(new Desk.Asked(
                            hand.name() + (hand.failures() > 0 ? " has failed again" : " could not begin"),
                            null,
                            cut(error, 300),
                            null));
        }
        var said = new Desk.Said(
                Text.head(
                        ending == null
                                ? "idle: " + answer
                                : Json.name(ending.verdict())
                                        + (ending.diffstat() == null ? "" : ", " + ending.diffstat())
                                        + (moved ? ", on " + row.profile() : "") + ": " + ending.summary(),
                        599),
                cut(error, 600),
                ending == null ? null : cut(ending.needs(), 600),
                totals.tokens() + " tokens"
                        + (totals.costKnown() ? String.format(Locale.ROOT, ", $%.2f", totals.costUsd()) : ""),
                cut(answer, 8000));
        project.services()
                .documents()
                .write(
                        neverStarted ? project.backlog().releasing(hand.name()) : _ -> {},
                        project.desk().reporting(hand.name(), said),
                        project.field().saving(hand.heard(messages, failed)));
    }

    private static @Nullable String cut(@Nullable String text, int limit) {
        return text == null ? null : Text.head(text, limit - 1);
    }
}
