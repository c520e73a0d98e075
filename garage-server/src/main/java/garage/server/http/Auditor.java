package garage.server.http;

import garage.auth.Namespace;
import garage.auth.Principal;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.audit.AuditLog;
import garage.server.tenant.Tenant;
import garage.server.tenant.Tenants;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes one request's entry in the audit log: for every change, and for every refusal but a read of something absent. */
final class Auditor {
    private static final Set<Integer> REFUSED_READS = Set.of(401, 403, 429);

    private final Tenants tenants;
    private final String action;
    private final boolean changes;
    private final boolean forAdmins;
    private String target;
    private boolean written;

    /** @param forAdmins whether the route acts on the server and not in a namespace */
    Auditor(Tenants tenants, String action, String target, boolean forAdmins) {
        this.tenants = tenants;
        this.action = action;
        this.changes = !action.startsWith("GET ");
        this.target = target;
        this.forAdmins = forAdmins;
    }

    void made(String id) {
        target += "/" + id;
    }

    /**
     * @param caller null for a stranger
     * @param tenant null if the request never got as far as one
     */
    void finish(
            @Nullable Principal caller, @Nullable Tenant tenant, String address, @Nullable GarageException refusal) {
        if (written
                || !(changes
                        || (refusal != null
                                && REFUSED_READS.contains(refusal.code().status())))) {
            return;
        }
        written = true;
        var act = new AuditLog.Act(
                caller == null ? "stranger at " + address : caller.name(),
                caller == null ? null : caller.keyId(),
                action,
                target,
                refusal == null,
                refusal == null ? null : Json.name(refusal.code()) + ": " + refusal.getMessage());
        String home = tenant != null
                ? tenant.namespace().id()
                : caller != null && caller.namespace() != null ? caller.namespace() : Namespace.DEFAULT.id();
        tenants.audit(home, act, home.equals(Namespace.DEFAULT.id()) && (forAdmins || caller == null));
    }
}
