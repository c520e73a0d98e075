package garage.server.http;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.permission.PermissionMode;
import garage.core.session.Session;
import garage.core.session.SessionSummary;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A session as the API shows it. Listings leave out {@code wsUrl}. */
@JsonNaming(SnakeCaseStrategy.class)
record SessionView(
        String id,
        State state,
        String workspace,
        String workspaceId,
        @Nullable String title,
        @Nullable String modelLabel,
        PermissionMode permissionMode,
        Instant createdAt,
        Instant lastActivity,
        int connectedClients,
        boolean busy,
        boolean needsInput,
        boolean loaded,
        long tokensIn,
        long tokensOut,
        double costUsd,
        boolean costKnown,
        int turnCount,
        @Nullable String error,
        @Nullable OwnKey customCredentials,
        @JsonInclude(NON_NULL) @Nullable String taskType,
        @JsonInclude(NON_NULL) @Nullable String wsUrl) {

    enum State {
        PROVISIONING,
        IDLE,
        BUSY,
        ERROR;

        static State of(Session session, SessionSummary summary) {
            return session.isProvisioning()
                    ? PROVISIONING
                    : summary.busy() ? BUSY : summary.error() != null ? ERROR : IDLE;
        }
    }

    record OwnKey(String provider, String last4) {}

    static SessionView of(Call call, Session session, @Nullable String wsUrl) {
        var summary = session.summary();
        var totals = summary.totals();
        var credentials = session.credentials();
        return new SessionView(
                session.spec().id(),
                State.of(session, summary),
                session.workspace().path().toString(),
                session.workspace().id(),
                call.tenant().tasks().titleOf(session),
                session.modelLabel(),
                summary.mode(),
                Instant.ofEpochMilli(session.spec().createdAt()),
                Instant.ofEpochMilli(summary.lastActivity()),
                session.watchers(),
                summary.busy(),
                summary.openSlot() != 0,
                session.isLoaded(),
                totals.tokensIn(),
                totals.tokensOut(),
                totals.costUsd(),
                totals.costKnown(),
                summary.replies(),
                summary.error(),
                credentials == null ? null : new OwnKey(credentials.provider(), credentials.last4()),
                session.spec().taskType(),
                wsUrl);
    }
}
