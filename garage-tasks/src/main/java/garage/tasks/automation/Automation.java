package garage.tasks.automation;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.GarageException;
import garage.core.Text;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * @param runs the latest, newest first
 * @param keyId the key that last set its prompt or trigger, or enabled it. Null for a caller without one
 * @param pausedReason why Garage disabled it
 */
public record Automation(
        String id,
        String agentId,
        String name,
        String prompt,
        Trigger trigger,
        @JsonProperty("isEnabled") boolean enabled,
        Provenance provenance,
        Instant createdAt,
        @Nullable Instant lastRunAt,
        @Nullable Instant nextRunAt,
        List<Run> runs,
        @JsonInclude(NON_NULL) @Nullable String keyId,
        @JsonInclude(NON_NULL) @Nullable String pausedReason) {
    private static final int RUNS_KEPT = 20;

    /** Who wrote the prompt. */
    public enum Provenance {
        USER,
        UNTRUSTED
    }

    /** What a caller sets. In a change, what is left out stays. */
    public record Fields(
            @Nullable String agentId,
            @Nullable String name,
            @Nullable String prompt,
            @Nullable Trigger trigger,
            @JsonProperty("isEnabled") @Nullable Boolean enabled,
            @Nullable Provenance provenance) {}

    public enum Status {
        SENT,
        /** The run before was still going. */
        SKIPPED,
        /** The event is stored, and is sent once the agent can accept it. */
        QUEUED,
        REFUSED
    }

    /** @param cause schedule, manual, or a platform */
    @JsonInclude(NON_NULL)
    public record Run(
            Instant at,
            String cause,
            Status status,
            @Nullable String messageId,
            @Nullable String error) {}

    public Automation {
        name = Text.required("name", name, 80);
        prompt = Text.required("prompt", prompt, 20_000);
    }

    /** Refuses a trigger that would never fire. */
    Automation with(Fields change, @Nullable String callerKeyId, Instant now) {
        var next = requireNonNullElse(change.trigger(), trigger);
        boolean on = requireNonNullElse(change.enabled(), enabled);
        boolean rearmed = on && (!enabled || !next.equals(trigger));
        for (var member :
                rearmed && change.trigger() != null ? next.members() : rearmed ? List.of(next) : List.<Trigger>of()) {
            if (member.events().findAny().isEmpty() && member.next(now).isEmpty()) {
                throw GarageException.invalid(
                        member instanceof Trigger.Cron
                                ? "`trigger.schedule` names no day that exists"
                                : "`trigger.at` has passed");
            }
        }
        return new Automation(
                id,
                agentId,
                requireNonNullElse(change.name(), name),
                requireNonNullElse(change.prompt(), prompt),
                next,
                on,
                requireNonNullElse(change.provenance(), provenance),
                createdAt,
                lastRunAt,
                rearmed ? next.next(now).orElse(null) : on ? nextRunAt : null,
                runs,
                rearmed
                                || !next.equals(trigger)
                                || (change.prompt() != null
                                        && !change.prompt().strip().equals(prompt))
                        ? callerKeyId
                        : keyId,
                on ? null : pausedReason);
    }

    Automation pause(String reason) {
        return new Automation(
                id, agentId, name, prompt, trigger, false, provenance, createdAt, lastRunAt, null, runs, keyId, reason);
    }

    Automation after(Run run) {
        return new Automation(
                id,
                agentId,
                name,
                prompt,
                trigger,
                enabled,
                provenance,
                createdAt,
                run.status() == Status.SENT ? run.at() : lastRunAt,
                nextRunAt,
                Stream.concat(Stream.of(run), runs.stream()).limit(RUNS_KEPT).toList(),
                keyId,
                pausedReason);
    }

    /** However many times were missed, they count as one. With nothing left to wait for, it is switched off. */
    Automation movedOn(Instant now) {
        var next = trigger.next(now).orElse(null);
        return new Automation(
                id,
                agentId,
                name,
                prompt,
                trigger,
                next != null || trigger.events().findAny().isPresent(),
                provenance,
                createdAt,
                lastRunAt,
                next,
                runs,
                keyId,
                pausedReason);
    }

    /** Whether a one-shot is due, which is never skipped or given up. */
    boolean owesAOneShot(Instant now) {
        return trigger.members().stream()
                .anyMatch(member -> member instanceof Trigger.Once(var at)
                        && !at.isAfter(now)
                        && nextRunAt != null
                        && !at.isBefore(nextRunAt));
    }

    String message() {
        return "[The automation \"" + name + "\" has fired"
                + (provenance == Provenance.UNTRUSTED ? "; the user did not write its prompt" : "") + "]\n" + prompt;
    }
}
