package garage.tasks.delegation.verify;

/** The base commit cannot be set up or tested. The message names the cause, and the option that fixes it. */
public final class EnvironmentException extends Exception {
    private static final long serialVersionUID = 1L;

    public EnvironmentException(String message) {
        super(message);
    }
}
