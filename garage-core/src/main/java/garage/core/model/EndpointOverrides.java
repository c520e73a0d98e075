package garage.core.model;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The corrections that providers' errors have stated during one conversation. They are not shared more widely, since an
 * error may quote text that a tenant chose. Thread-safe.
 */
final class EndpointOverrides {
    private record Key(String baseUrl, String model) {
        Key(Endpoint endpoint) {
            this(endpoint.connection().baseUrl(), endpoint.model().name());
        }
    }

    private final Set<Key> requiresResponses = ConcurrentHashMap.newKeySet();
    private final Map<Key, Integer> outputLimits = new ConcurrentHashMap<>();

    Endpoint applyTo(Endpoint endpoint) {
        var key = new Key(endpoint);
        var limited = endpoint.withOutputLimit(outputLimits.getOrDefault(key, Integer.MAX_VALUE));
        return requiresResponses.contains(key) ? limited.withFormat(Model.Format.RESPONSES) : limited;
    }

    /** Returns whether this changes the next request. */
    boolean requireResponses(Endpoint endpoint) {
        return endpoint.format() == Model.Format.CHAT && requiresResponses.add(new Key(endpoint));
    }

    /** Returns whether this is the first limit that the endpoint has stated. */
    boolean limitOutput(Endpoint endpoint, int maxOutputTokens) {
        return outputLimits.putIfAbsent(new Key(endpoint), maxOutputTokens) == null;
    }
}
