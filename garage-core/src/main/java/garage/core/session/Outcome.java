package garage.core.session;

/** How a turn ended. {@code TIMEOUT} is only ever reported to a caller who stopped waiting. */
public enum Outcome {
    OK,
    ERROR,
    ABORTED,
    BUDGET,
    TIMEOUT
}
