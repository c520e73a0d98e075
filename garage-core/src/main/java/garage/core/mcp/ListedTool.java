package garage.core.mcp;

import garage.core.Json;
import garage.core.Redactor;
import garage.core.Text;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A tool as its server describes it, within bounds. A stored format. */
record ListedTool(String name, String description, String schema, boolean readOnly) {
    private static final int MAX_NAME = 128;
    private static final int MAX_DESCRIPTION = 2048;
    private static final int MAX_SCHEMA = 32 * 1024;

    /** Empty for one that cannot be offered, which spares the server's other tools. */
    static Optional<ListedTool> of(JsonNode tool, Redactor redactor) {
        String name = tool.path("name").asString("");
        String schema = tool.path("inputSchema") instanceof ObjectNode given ? Json.text(given) : "{}";
        boolean requiresTask = tool.at("/execution/taskSupport").asString("").equals("required");
        if (requiresTask || name.isBlank() || name.length() > MAX_NAME || schema.length() > MAX_SCHEMA) {
            return Optional.empty();
        }
        String description = redactor.scrub(tool.path("description").asString(""));
        return Optional.of(new ListedTool(
                name,
                description.isBlank() ? name : Text.head(description, MAX_DESCRIPTION),
                schema,
                tool.path("annotations").path("readOnlyHint").booleanValue(false)));
    }
}
