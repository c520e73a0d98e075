package garage.core.mcp;

import garage.core.Ids;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/** Renames the top-level parameters of a tool that Anthropic rejects, since one such name fails the whole request. */
final class ParameterNames {
    private static final int MAX_LENGTH = 64;
    private static final int DIGEST_LENGTH = 8;
    private static final Pattern INVALID_CHARACTER = Pattern.compile("[^a-zA-Z0-9_.-]");

    private ParameterNames() {}

    /** Changes {@code schema} in place, and returns the original name for each new one. Valid names are kept. */
    static Map<String, String> renameInvalid(ObjectNode schema) {
        var properties = schema.withObjectProperty("properties");
        var usedNames = new HashSet<>(properties.propertyNames());
        var newNames = new HashMap<String, String>();
        var originalNames = new HashMap<String, String>();
        for (String original : properties.propertyNames()) {
            String sanitized = INVALID_CHARACTER.matcher(original).replaceAll("_");
            if (sanitized.equals(original) && hasValidLength(original)) {
                continue;
            }
            String name = sanitized;
            for (int attempt = 0; !hasValidLength(name) || !usedNames.add(name); attempt++) {
                name = sanitized.substring(0, Math.min(sanitized.length(), MAX_LENGTH - DIGEST_LENGTH - 1)) + "_"
                        + Ids.sha256(original + " " + attempt).substring(0, DIGEST_LENGTH);
            }
            newNames.put(original, name);
            originalNames.put(name, original);
        }
        if (!newNames.isEmpty()) {
            schema.set("properties", renameFields(properties, newNames));
            var required = schema.path("required");
            if (required.isArray()) {
                var renamed = schema.putArray("required");
                required.forEach(name -> renamed.add(newNames.getOrDefault(name.asString(""), name.asString(""))));
            }
        }
        return Map.copyOf(originalNames);
    }

    /** Returns a shallow copy of {@code object} in the same order. Fields that are not in {@code newNames} keep their names. */
    static ObjectNode renameFields(ObjectNode object, Map<String, String> newNames) {
        var copy = object.objectNode();
        object.forEachEntry((name, value) -> copy.set(newNames.getOrDefault(name, name), value));
        return copy;
    }

    private static boolean hasValidLength(String name) {
        return !name.isEmpty() && name.length() <= MAX_LENGTH;
    }
}
