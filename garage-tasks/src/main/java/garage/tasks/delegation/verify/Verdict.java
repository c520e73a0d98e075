package garage.tasks.delegation.verify;

/** The outcome of a delegation's run, from the best to the worst. */
public enum Verdict {
    SUCCESS,
    TESTS_MODIFIED,
    SUCCESS_UNTESTED,
    TESTS_FAILED,
    NO_CHANGES,
    BLOCKED,
    TIMEOUT,
    STALLED,
    ENVIRONMENT_ERROR,
    WORKER_ERROR,
    CANCELLED,
    INTEGRITY_VIOLATION
}
