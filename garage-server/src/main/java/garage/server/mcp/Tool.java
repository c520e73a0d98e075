package garage.server.mcp;

import static garage.core.Json.object;

import garage.core.GarageException;
import garage.core.Json;
import garage.server.client.Client;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An MCP tool: checked arguments in, calls of the REST API, and one block of JSON out. */
record Tool(String name, String about, boolean onlyReads, Action action, List<Argument> arguments) {
    interface Action {
        JsonNode run(Client api, ObjectNode values);
    }

    /** One that is a single route, as {@link Client#call(String, ObjectNode)} takes it. */
    static Tool of(String name, String about, String route, Argument... arguments) {
        return new Tool(
                name, about, route.startsWith("GET "), (api, values) -> api.call(route, values), List.of(arguments));
    }

    static Tool reading(String name, String about, Action action, Argument... arguments) {
        return new Tool(name, about, true, action, List.of(arguments));
    }

    static Tool changing(String name, String about, Action action, Argument... arguments) {
        return new Tool(name, about, false, action, List.of(arguments));
    }

    Tool inAnyNamespace() {
        var namespace = Argument.text("namespace", "For admin keys: the namespace to act in.");
        return new Tool(
                name,
                about,
                onlyReads,
                (api, values) -> action.run(
                        values.has("namespace")
                                ? api.in(values.remove("namespace").asString())
                                : api,
                        values),
                Stream.concat(arguments.stream(), Stream.of(namespace)).toList());
    }

    ObjectNode listing() {
        return object().put("name", name)
                .put("description", about)
                .set("inputSchema", Argument.schema(arguments))
                .set("annotations", object().put("readOnlyHint", onlyReads));
    }

    /** A refusal is a result, so that the model sees it and can mend its call. */
    ObjectNode call(Client api, JsonNode given) {
        try {
            return result(action.run(api, Argument.checked(arguments, given)).toString());
        } catch (GarageException e) {
            return result(describe(e)).put("isError", true);
        }
    }

    static String describe(GarageException refusal) {
        return "Error: " + refusal.code().status() + " " + Json.name(refusal.code()) + ": " + refusal.getMessage();
    }

    private static ObjectNode result(String text) {
        var result = object();
        result.putArray("content").addObject().put("type", "text").put("text", text);
        return result;
    }
}
