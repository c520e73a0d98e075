package garage.core.permission;

public enum PermissionMode {
    /** A person approves each change. */
    NORMAL,
    /** Changes run unasked, but for destructive commands. */
    AUTO,
    /** Everything runs unasked. */
    BYPASS
}
