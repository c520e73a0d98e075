package garage.tasks.delegation.verify.report;

/** The outcome of one test. An error is {@code FAILED}; todo, pending, ignored and expected failures are {@code SKIPPED}. */
public enum TestStatus {
    PASSED,
    FAILED,
    SKIPPED
}
