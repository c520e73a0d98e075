package garage.core.permission;

/** A person's remembered answer to a permission request. */
public enum Grant {
    GRANTED,
    DENIED
}
