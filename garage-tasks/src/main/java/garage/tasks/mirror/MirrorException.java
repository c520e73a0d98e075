package garage.tasks.mirror;

import static java.util.Objects.requireNonNull;

/** A failure whose message may be shown to a tenant. */
final class MirrorException extends RuntimeException {
    private final boolean outage;

    private MirrorException(String message, boolean outage) {
        super(message, null, false, false);
        this.outage = outage;
    }

    /** This request failed; one for another file may not. */
    static MirrorException refusal(String message) {
        return new MirrorException(message, false);
    }

    /** No other request would fare better just now. */
    static MirrorException outage(String message) {
        return new MirrorException(message, true);
    }

    static MirrorException stopped() {
        return outage("The transfer was stopped, and will be tried again");
    }

    boolean isOutage() {
        return outage;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
