package garage.core.mcp;

import static java.util.Objects.requireNonNull;

import garage.core.Ids;
import garage.core.Json;
import garage.core.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A server's tool as a model is offered it.
 *
 * @param schema JSON text of an object schema
 * @param remoteName what the server calls it
 * @param identityArgument the argument that Garage added to choose an identity, if there are several
 * @param remoteParameterNames the server's name for each parameter that {@code schema} has under another name
 */
public record McpTool(
        String name,
        String description,
        String schema,
        boolean readOnly,
        String provider,
        String remoteName,
        @Nullable String identityArgument,
        Map<String, String> remoteParameterNames) {
    private static final int MAX_NAME = 64;
    private static final List<String> SCHEMA_MAP_KEYWORDS =
            List.of("properties", "patternProperties", "dependentSchemas", "$defs", "definitions");
    private static final List<String> SUBSCHEMA_KEYWORDS = List.of(
            "items",
            "prefixItems",
            "contains",
            "additionalProperties",
            "allOf",
            "anyOf",
            "oneOf",
            "not",
            "if",
            "then",
            "else");

    /** In the order given, each under a name of its own. */
    static List<McpTool> of(List<Listing> listings) {
        var taken = new HashSet<String>();
        var tools = new ArrayList<McpTool>();
        for (var listing : listings) {
            for (var tool : listing.tools()) {
                tools.add(of(listing, tool, name(listing.provider(), tool.name(), taken)));
            }
        }
        return List.copyOf(tools);
    }

    static String name(String provider, String tool, Set<String> taken) {
        String plain = (provider + "__" + tool).replaceAll("[^\\w-]", "_");
        String name = plain;
        for (int attempt = 0; name.length() > MAX_NAME || !taken.add(name); attempt++) {
            name = plain.substring(0, Math.min(plain.length(), MAX_NAME - 9)) + "_"
                    + Ids.sha256(provider + " " + tool + " " + attempt).substring(0, 8);
        }
        return name;
    }

    private static McpTool of(Listing listing, ListedTool tool, String name) {
        var schema = objectSchema(tool.schema());
        var remoteParameterNames = ParameterNames.renameInvalid(schema);
        var properties = schema.withObjectProperty("properties");
        var accounts = listing.server().accounts();
        String argument = null;
        if (accounts.size() > 1) {
            argument = "identity";
            while (properties.has(argument)) {
                argument = "mcp_" + argument;
            }
            String labels = accounts.stream()
                    .filter(account -> account.label() != null)
                    .map(account -> "; " + account.name() + " is " + Text.head(requireNonNull(account.label()), 100))
                    .collect(Collectors.joining());
            String usual = requireNonNull(listing.server().identity(null)).name();
            var choices = properties
                    .putObject(argument)
                    .put("type", "string")
                    .put("description", "The account to act as, by default " + usual + labels)
                    .putArray("enum");
            accounts.forEach(account -> choices.add(account.name()));
        }
        return new McpTool(
                name,
                tool.description(),
                Json.text(schema),
                tool.readOnly() && listing.origin() != Listing.Origin.WORKSPACE,
                listing.provider(),
                tool.name(),
                argument,
                remoteParameterNames);
    }

    /** Model providers refuse a whole request over one schema that is anything but a plain object at the top. */
    private static ObjectNode objectSchema(String text) {
        var schema = Json.read(text, ObjectNode.class).put("type", "object");
        var properties = schema.path("properties") instanceof ObjectNode given ? given : schema.putObject("properties");
        for (String keyword : List.of("allOf", "anyOf", "oneOf", "enum", "not")) {
            for (var branch : schema.path(keyword)) {
                branch.path("properties")
                        .properties()
                        .forEach(property -> properties.putIfAbsent(property.getKey(), property.getValue()));
            }
            schema.remove(keyword);
        }
        if (!schema.path("required").isArray()) {
            schema.remove("required");
        }
        addMissingItems(schema);
        return schema;
    }

    /** JSON Schema lets an array omit {@code items}, but OpenAI refuses the request for it. */
    private static void addMissingItems(JsonNode schema) {
        if (!(schema instanceof ObjectNode object)) {
            schema.forEach(McpTool::addMissingItems);
            return;
        }
        var type = object.path("type");
        boolean isArray = Stream.concat(Stream.of(type), type.valueStream())
                .anyMatch(name -> name.isString() && name.asString().equals("array"));
        if (isArray && !object.hasNonNull("items")) {
            object.putObject("items");
        }
        SCHEMA_MAP_KEYWORDS.forEach(keyword -> object.path(keyword).forEach(McpTool::addMissingItems));
        SUBSCHEMA_KEYWORDS.forEach(keyword -> addMissingItems(object.path(keyword)));
    }
}
