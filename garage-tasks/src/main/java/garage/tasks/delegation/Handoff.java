package garage.tasks.delegation;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.tasks.delegation.verify.Verdict;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Who has to do what next. */
@JsonInclude(NON_NULL)
@JsonNaming(SnakeCaseStrategy.class)
public record Handoff(
        @Nullable State state,
        @Nullable String owner,
        @Nullable String nextAction,
        @Nullable String note) {
    static final Handoff CLOSED = supervisor(State.CLOSED, "None");

    public enum State {
        DONE,
        NEEDS_REVIEW,
        NEEDS_FIX,
        RETRYABLE,
        NEEDS_APPROVAL,
        NEEDS_INPUT,
        BLOCKED,
        CLOSED
    }

    static Handoff of(Verdict verdict, SelfReport said) {
        return switch (verdict) {
            case SUCCESS, SUCCESS_UNTESTED ->
                !said.status().equals("done")
                        ? supervisor(
                                State.NEEDS_FIX,
                                "The worker did not report the work as done. Read the patch, or continue the task")
                        : verdict == Verdict.SUCCESS
                                ? supervisor(State.DONE, "Apply the patch")
                                : supervisor(State.NEEDS_REVIEW, "No tests ran. Review the patch before you apply it");
            case TESTS_FAILED -> supervisor(State.NEEDS_FIX, "Read the test log, and continue the task");
            case TESTS_MODIFIED ->
                supervisor(
                        State.NEEDS_REVIEW,
                        "The patch changes what the tests check. Read the evidence and the patch, or continue the task");
            case ENVIRONMENT_ERROR ->
                new Handoff(State.BLOCKED, "human", "Fix the set-up or the test command, and submit a new task", null);
            case NO_CHANGES ->
                supervisor(
                        State.NEEDS_FIX,
                        "Nothing was changed. Read the summary, and continue the task if a change is needed");
            case TIMEOUT, STALLED, WORKER_ERROR ->
                supervisor(State.RETRYABLE, "Continue the task, perhaps on another profile");
            case CANCELLED -> CLOSED;
            case INTEGRITY_VIOLATION ->
                new Handoff(
                        State.BLOCKED,
                        "human",
                        "The worker left its branch or broke a rule. Do not apply the patch unread",
                        null);
            case BLOCKED ->
                new Handoff(
                        said.status().equals("needs_input")
                                ? State.NEEDS_INPUT
                                : said.status().equals("needs_approval") || said.needs() != null
                                        ? State.NEEDS_APPROVAL
                                        : State.BLOCKED,
                        "human",
                        requireNonNullElse(said.needs(), "Read the summary, and say how to go on"),
                        null);
        };
    }

    boolean parks() {
        return state == State.NEEDS_APPROVAL || state == State.NEEDS_INPUT;
    }

    /** With whatever the other sets. */
    Handoff with(Handoff other) {
        return new Handoff(
                other.state != null ? other.state : state,
                other.owner != null ? other.owner : owner,
                other.nextAction != null ? other.nextAction : nextAction,
                other.note != null ? other.note : note);
    }

    private static Handoff supervisor(State state, String action) {
        return new Handoff(state, "supervisor", action, null);
    }
}
