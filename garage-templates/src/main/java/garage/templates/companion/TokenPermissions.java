package garage.templates.companion;

import garage.core.GarageException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The permissions to request for installation tokens: GitHub's permission names, each with a level. */
public record TokenPermissions(Map<String, String> levels) {
    /** Enough to clone, push and open a pull request. */
    public static final String DEFAULT = "contents:write,pull_requests:write";

    /** In ascending order. */
    private static final List<String> LEVELS = List.of("read", "write", "admin");

    /** Parses comma-separated {@code name:level} pairs; {@code variable} names them in the error. */
    public static TokenPermissions parse(String text, String variable) {
        var levels = new TreeMap<String, String>();
        for (String pair : text.toLowerCase(Locale.ROOT).split(",", -1)) {
            String[] parts = pair.split(":", 2);
            String name = parts[0].strip().replace('-', '_');
            if (parts.length < 2 || !name.matches("[a-z_]+") || !LEVELS.contains(parts[1].strip())) {
                throw GarageException.invalid(variable
                        + " must list name:level pairs with a level of read, write or admin, as in " + DEFAULT);
            }
            levels.put(name, parts[1].strip());
        }
        return new TokenPermissions(levels);
    }

    /**
     * Returns these permissions, lowered to those {@code granted} to the installation: GitHub rejects a request for more.
     * Every installation has {@code metadata:read}, which keeps the result from being empty and thus unrestricted.
     */
    Map<String, String> limitTo(Map<String, String> granted) {
        var requested = new TreeMap<>(Map.of("metadata", "read"));
        levels.forEach((name, level) -> {
            int index = Math.min(LEVELS.indexOf(level), LEVELS.indexOf(granted.getOrDefault(name, "")));
            if (index >= 0) {
                requested.put(name, LEVELS.get(index));
            }
        });
        return requested;
    }
}
