package garage.tasks.seat;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAlias;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Text;
import garage.core.model.ModelChoice;
import garage.core.permission.PermissionMode;
import garage.core.session.Command;
import garage.core.session.NewSession;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Fills and empties a project's seat. Only the person can, since no tool reaches this. */
public record Seating(Project project) {
    /** @param goal the person's first words to it */
    public record Wanted(
            @Nullable String sessionId,
            Seat.@Nullable Power powers,
            @JsonAlias("model") @Nullable String profile,
            @Nullable String goal) {}

    /**
     * @param next the profile that the policy would give it now, if that is another
     * @param already whether it was taken before this request
     */
    public record Shown(
            boolean occupied,
            @Nullable String sessionId,
            Seat.@Nullable Power powers,
            boolean adopted,
            @Nullable Instant since,
            @Nullable String profile,
            @Nullable String next,
            boolean already,
            List<Desk.Line> lines) {}

    public Shown show(boolean already) {
        var lines = project.desk().lines().reversed().stream().limit(50).toList();
        var seat = project.seat().orElse(null);
        var session = seat == null
                ? null
                : project.services().sessions().find(seat.sessionId()).orElse(null);
        if (seat == null || session == null) {
            return new Shown(false, null, null, false, null, null, null, false, lines);
        }
        String profile = session.summary().profileId() != null
                ? session.summary().profileId()
                : session.spec().model().profileId();
        String next = choice().ready().stream()
                .findFirst()
                .filter(first -> !first.equals(profile))
                .orElse(null);
        return new Shown(
                true, seat.sessionId(), seat.powers(), seat.adopted(), seat.since(), profile, next, already, lines);
    }

    /** A new session, or with {@code sessionId} one of the project's own. */
    public Shown fill(Wanted wanted) {
        String goal = Text.optional("goal", wanted.goal(), 20_000);
        return project.changing(() -> {
            var taken = project.seat()
                    .filter(seat ->
                            project.services().sessions().find(seat.sessionId()).isPresent());
            if (taken.isPresent()
                    && wanted.sessionId() != null
                    && !wanted.sessionId().equals(taken.get().sessionId())) {
                throw new GarageException(CONFLICT, "Another session holds this seat");
            }
            if (taken.isEmpty()) {
                sit(wanted, goal);
            }
            return show(taken.isPresent());
        });
    }

    /** Powers change at once, even within a turn. A change of profile ends the running turn, and keeps the conversation. */
    public Shown change(Wanted wanted) {
        var seat = project.changing(() -> {
            var changed = occupant()
                    .with(requireNonNullElse(wanted.powers(), occupant().powers()));
            project.services().documents().write(project.saving(changed));
            return changed;
        });
        if (wanted.profile() != null) {
            project.services().sessions().get(seat.sessionId()).execute(new Command.SetProfile(wanted.profile()));
        }
        return show(false);
    }

    /** Its workers go on, and all that it said and learnt stays. */
    public void standDown() {
        var seat = project.changing(() -> {
            var leaving = occupant();
            project.services().documents().write(project.services().documents().deleting(Seat.KIND, project.id(), ""));
            return leaving;
        });
        if (!seat.adopted()
                && project.services().sessions().find(seat.sessionId()).isPresent()) {
            project.services().sessions().delete(seat.sessionId(), false);
        }
    }

    private Seat occupant() {
        return project.seat().orElseThrow(() -> new GarageException(NOT_FOUND, "The seat is empty"));
    }

    /** The seat is stored before its session is made, so that no crash leaves a session that nobody holds. */
    private void sit(Wanted wanted, @Nullable String goal) {
        var services = project.services();
        services.allowance().admitWork();
        if (wanted.sessionId() != null) {
            var session = services.sessions().get(wanted.sessionId());
            if (!session.workspace().id().equals(project.id())
                    || session.spec().taskType() != null
                    || services.crew().livesIn(wanted.sessionId())) {
                throw GarageException.invalid("`sessionId` must be a plain session in this project's workspace");
            }
        }
        var profiles = wanted.profile() != null
                ? List.of(wanted.profile())
                : wanted.sessionId() != null ? List.<String>of() : choice().order(null);
        profiles.forEach(services.policies().models()::requireProfile);
        var seat = new Seat(
                project.id(),
                requireNonNullElse(wanted.sessionId(), Ids.fresh("seat_")),
                requireNonNullElse(wanted.powers(), Seat.Power.SPEAK),
                wanted.sessionId() != null,
                project.now(),
                project.now(),
                Set.of());
        if (project.desk().lines().isEmpty()) {
            services.rules().seed(project.id());
        }
        var watch = new Watch(project);
        if (seat.adopted()) {
            services.documents()
                    .write(project.saving(
                            seat.told(project.now(), watch.findings(seat).keySet())));
            return;
        }
        services.documents().write(project.saving(seat));
        services.sessions()
                .create(new NewSession(
                        seat.sessionId(),
                        project.workspace().path(),
                        ModelChoice.ofProfile(profiles.isEmpty() ? null : profiles.getFirst()),
                        PermissionMode.NORMAL,
                        null,
                        null,
                        null,
                        null,
                        false));
        watch.wake(seat, "You have been seated." + (goal == null ? "" : " The person says:\n" + goal));
    }

    private Policies.Choice choice() {
        return project.services().policies().choose(project.policy(), Policy.SEAT);
    }
}
