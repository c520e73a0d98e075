package garage.core.session;

/** An item of an agent's checklist. */
public record Todo(String id, String content, String activeForm, Status status) {
    public enum Status {
        PENDING,
        IN_PROGRESS,
        COMPLETED
    }
}
