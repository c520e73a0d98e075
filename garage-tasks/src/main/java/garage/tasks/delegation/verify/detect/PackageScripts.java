package garage.tasks.delegation.verify.detect;

import tools.jackson.databind.JsonNode;

/** Reads the {@code scripts} of a package.json. */
public final class PackageScripts {
    private PackageScripts() {}

    /** Returns an empty string for a script that is not defined. */
    public static String getCommand(JsonNode manifest, String name) {
        var script = manifest.path("scripts").path(name);
        return script.isString() ? script.asString() : "";
    }

    /** The placeholder that {@code npm init} writes does not count. */
    public static boolean isDefined(JsonNode manifest, String name) {
        String command = getCommand(manifest, name);
        return !command.isBlank() && !command.contains("no test specified");
    }
}
