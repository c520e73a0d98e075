package garage.tasks;

public enum TaskStatus {
    QUEUED,
    STAGED,
    WORKING,
    NEEDS_INPUT,
    COMPLETED,
    FAILED;

    /** Whether it stays so until the caller does something. */
    public boolean awaitsCaller() {
        return this != QUEUED && this != WORKING;
    }
}
