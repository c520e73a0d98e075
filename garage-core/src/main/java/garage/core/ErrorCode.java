package garage.core;

/** Why a request was refused. Clients see the name in lower case, with this HTTP status. */
public enum ErrorCode {
    BAD_REQUEST(400),
    CANNOT_DELETE_DEFAULT(400),
    CREDENTIAL_ERROR(400),
    MCP_PROVISION_FAILED(400),
    MCP_SYNC_FAILED(400),
    NAMESPACE_ERROR(400),
    PROFILE_ERROR(400),
    WORKSPACE_ERROR(400),
    UNAUTHORIZED(401),
    FORBIDDEN(403),
    FORBIDDEN_ORIGIN(403),
    NOT_FOUND(404),
    NOT_CONFIGURED(404),
    NOT_INSTALLED(404),
    METHOD_NOT_ALLOWED(405),
    CONFLICT(409),
    NOT_ACTIVE(409),
    SESSION_EXISTS(409),
    TOO_LARGE(413),
    LIMIT_EXCEEDED(429),
    BUDGET_EXCEEDED(429),
    INTERNAL(500),
    LOGIN_DISABLED(501),
    GITHUB_ERROR(502),
    GITHUB_TIMEOUT(502),
    UPSTREAM_ERROR(502),
    UPSTREAM_UNREACHABLE(502),
    UNAVAILABLE(503),
    STORAGE_FULL(507);

    private final int status;

    ErrorCode(int status) {
        this.status = status;
    }

    public int status() {
        return status;
    }
}
