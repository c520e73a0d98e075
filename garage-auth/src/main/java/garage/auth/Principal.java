package garage.auth;

import static garage.core.ErrorCode.FORBIDDEN;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who is calling.
 *
 * @param namespace the one it is bound to, or null
 * @param authenticated false for the nameless admin that every caller is while auth is off
 */
public record Principal(
        String name,
        @Nullable String keyId,
        List<Scope> scopes,
        @Nullable String namespace,
        boolean authenticated) {
    static final Principal ANYONE = new Principal("anyone", null, List.of(Scope.ADMIN), null, false);

    public boolean has(Scope needed) {
        for (var scope : scopes) {
            if (scope.compareTo(needed) >= 0) {
                return true;
            }
        }
        return false;
    }

    public void require(Scope needed) {
        if (!has(needed)) {
            throw new GarageException(FORBIDDEN, "This needs a key with the `" + Json.name(needed) + "` scope");
        }
    }

    /** The namespace that a request acts in. Only an admin may name one that is not its own. */
    public String namespaceFor(@Nullable String named) {
        String own = requireNonNullElse(namespace, Namespace.DEFAULT.id());
        if (named != null && !named.equals(own) && !has(Scope.ADMIN)) {
            throw new GarageException(FORBIDDEN, "This key belongs to another namespace");
        }
        return requireNonNullElse(named, own);
    }
}
