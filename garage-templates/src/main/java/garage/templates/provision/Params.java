package garage.templates.provision;

import garage.core.Json;
import garage.core.Secret;
import garage.templates.Entry;
import java.util.HashMap;
import java.util.Map;

/**
 * The values that a template is used with.
 *
 * @param byAdmin whether whoever gave them may name what the operator may
 * @param managed the operator's, which win
 */
public record Params(Map<String, Secret> given, boolean byAdmin, Map<String, Secret> managed) {
    /** The managed ones that this template gets. */
    public static Map<String, Secret> managedFor(Entry.Usable entry, Grants grants, Map<String, Secret> all) {
        var managed = new HashMap<>(all);
        if (!entry.trusted()) {
            managed.keySet().retainAll(Json.orNone(grants.params()));
        }
        return managed;
    }
}
