package garage.tasks.seat;

public enum Role {
    /** Reads, and reports what it finds. */
    SCOUT,
    BUILDER,
    /** Reads another worker's patch. */
    VERIFIER
}
