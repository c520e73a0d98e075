package garage.core.session;

public enum ToolStatus {
    RUNNING,
    SUCCESS,
    ERROR,
    ABORTED
}
