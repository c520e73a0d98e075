package garage.tasks.seat;

import static java.util.stream.Collectors.joining;

import garage.core.Json;
import garage.core.Text;
import garage.core.session.Command;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Wakes a project's seat when there is something that it has not been told. Guarded by its {@link Project}. */
record Watch(Project project) {
    private static final Duration IGNORED = Duration.ofHours(1);
    private static final Duration QUIET = Duration.ofHours(4);
    private static final Duration AFTER_FAILURE = Duration.ofMinutes(5);
    private static final int MAX_SHOWN = 30;

    record Outlook(List<Field.Row> field, List<Item> queue, List<Desk.Need> openNeeds) {}

    /** Returns when to look again if nothing happens. A busy seat is told all at once when its turn ends. */
    Optional<Instant> look() {
        var seat = project.seat().orElse(null);
        var session = seat == null
                ? null
                : project.services().sessions().find(seat.sessionId()).orElse(null);
        if (seat == null || session == null) {
            if (seat != null) {
                project.services()
                        .documents()
                        .write(project.services().documents().deleting(Seat.KIND, project.id(), ""));
            }
            return Optional.empty();
        }
        if (session.summary().busy()) {
            return Optional.empty();
        }
        var now = project.now();
        var failure = session.summary().lastFailure();
        var retry = Instant.ofEpochMilli(session.summary().lastActivity()).plus(AFTER_FAILURE);
        if (failure != null && now.isBefore(retry)) {
            project.desk()
                    .raise(new Desk.Asked(
                            "The seat's last turn failed", null, Text.head(failure.sentence(), 299), null));
            return Optional.of(retry);
        } else if (failure != null) {
            seat = seat.told(Instant.EPOCH, Set.of()); // It may have acted on none of what it was told.
        }
        var findings = findings(seat);
        if (!seat.seen().containsAll(findings.keySet())
                || !now.isBefore(seat.wokenAt().plus(QUIET))) {
            project.services().allowance().admitWork();
            wake(seat, "You have been woken.");
            return Optional.empty();
        }
        return Stream.concat(
                        Stream.of(seat.wokenAt().plus(QUIET)),
                        project.field().rows(seat.sessionId()).stream()
                                .map(row -> row.since().plus(IGNORED)))
                .filter(now::isBefore)
                .min(Comparator.naturalOrder());
    }

    /** The message and the note that it was sent are one transaction. */
    void wake(Seat seat, String opening) {
        var findings = findings(seat);
        String news = findings.entrySet().stream()
                .filter(finding -> !seat.seen().contains(finding.getKey()))
                .limit(MAX_SHOWN)
                .map(finding -> "\n- " + finding.getValue())
                .collect(joining());
        var told = project.saving(seat.told(project.now(), findings.keySet()));
        project.services()
                .sessions()
                .get(seat.sessionId())
                .enqueue(
                        Command.Send.relayed(
                                opening + " Your powers: " + Json.name(seat.powers()) + "."
                                        + (news.isEmpty() ? " Nothing is new." : "\nNew:" + news) + "\n\n"
                                        + Json.text(outlook(seat)),
                                0),
                        (sql, _) -> told.accept(sql));
    }

    Outlook outlook(Seat seat) {
        return new Outlook(
                project.field().rows(seat.sessionId()),
                project.backlog().list().stream()
                        .filter(item -> item.state() == Item.State.OPEN || item.state() == Item.State.CLAIMED)
                        .limit(MAX_SHOWN)
                        .toList(),
                project.desk().needs().stream()
                        .filter(need -> need.doneAt() == null)
                        .toList());
    }

    /** By a key that holds no wording and no age, so that only a real change makes a new one. */
    Map<String, String> findings(Seat seat) {
        var findings = new LinkedHashMap<String, String>();
        var items = project.backlog().list();
        project.desk().reports().stream()
                .filter(report -> report.readAt() == null)
                .forEach(report -> findings.put(report.id(), report.agent() + " has reported; call read_reports"));
        project.desk().needs().stream()
                .filter(need -> need.doneAt() != null && need.doneAt().isAfter(seat.since()))
                .forEach(need ->
                        findings.put(need.id(), "To \"" + need.text() + "\" the person says: " + need.outcome()));
        for (var row : project.field().rows(seat.sessionId())) {
            String key = row.name() + " " + row.since().toEpochMilli();
            if (row.state() == Field.State.WAITING) {
                findings.put("waiting " + key, row.name() + " is waiting for the person");
            } else if (row.state() == Field.State.IDLE
                    && !project.now().isBefore(row.since().plus(IGNORED))
                    && items.stream().anyMatch(item -> item.isHeldBy(row.name()))) {
                findings.put("forgotten " + key, row.name() + " holds an item, and has been idle for an hour");
            }
        }
        items.stream()
                .filter(item -> item.state() == Item.State.OPEN && item.attempts() == 0)
                .forEach(item -> findings.put(item.id(), "The queue has " + item.id()));
        return findings;
    }
}
