package garage.server.mcp;

import static garage.core.Json.object;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.NameSuggestions;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One argument of a tool: its schema, and the check of its shape. What a value means is for the API to judge.
 *
 * @param shape what {@code fits} asks for, in words
 */
record Argument(String name, boolean needed, ObjectNode schema, Predicate<JsonNode> fits, String shape) {
    static Argument text(String name, String about) {
        return new Argument(name, false, schema("string", about), JsonNode::isString, "a string");
    }

    static Argument flag(String name, String about) {
        return new Argument(name, false, schema("boolean", about), JsonNode::isBoolean, "true or false");
    }

    static Argument number(String name, String about) {
        return new Argument(name, false, schema("number", about), JsonNode::isNumber, "a number");
    }

    static Argument map(String name, String about) {
        return new Argument(name, false, schema("object", about), JsonNode::isObject, "an object");
    }

    static Argument whole(String name, int least, int most, String about) {
        return new Argument(
                name,
                false,
                schema("integer", about).put("minimum", least).put("maximum", most),
                value -> value.isIntegralNumber() && value.doubleValue() >= least && value.doubleValue() <= most,
                "a whole number from " + least + " to " + most);
    }

    static Argument choice(String name, String about, String... choices) {
        return new Argument(
                name,
                false,
                schema("string", about).set("enum", Json.tree(choices)),
                value -> value.isString() && List.of(choices).contains(value.asString()),
                "one of " + String.join(", ", choices));
    }

    Argument required() {
        return new Argument(name, true, schema, fits, shape);
    }

    /** Shows an object's fields. Whoever uses it checks them. */
    Argument with(List<Argument> fields) {
        return new Argument(name, needed, schema.deepCopy().setAll(schema(fields)), fits, shape);
    }

    /** An array of these. */
    Argument upTo(int most) {
        var item = schema.deepCopy();
        return new Argument(
                name,
                needed,
                schema("array", item.remove("description").asString())
                        .put("minItems", 1)
                        .put("maxItems", most)
                        .set("items", item),
                value -> value.isArray()
                        && !value.isEmpty()
                        && value.size() <= most
                        && value.valueStream().allMatch(fits),
                "an array of 1 to " + most + " items, each " + shape);
    }

    static ObjectNode schema(List<Argument> arguments) {
        var schema = object().put("type", "object").put("additionalProperties", false);
        var properties = schema.putObject("properties");
        for (var argument : arguments) {
            properties.set(argument.name, argument.schema);
            if (argument.needed) {
                schema.withArrayProperty("required").add(argument.name);
            }
        }
        return schema;
    }

    /** The values less the nulls, which models send for what they mean to leave out. */
    static ObjectNode checked(List<Argument> arguments, JsonNode given) {
        var values = object();
        for (var argument : arguments) {
            var value = given.path(argument.name);
            if (given.hasNonNull(argument.name) && argument.fits.test(value)) {
                values.set(argument.name, value);
            } else if (given.hasNonNull(argument.name) || argument.needed) {
                throw GarageException.invalid("`" + argument.name + "` must be " + argument.shape);
            }
        }
        for (String name : given.propertyNames()) {
            if (given.hasNonNull(name) && !values.has(name)) {
                throw GarageException.invalid("`" + name + "` "
                        + NameSuggestions.describeUnknown(
                                name, arguments.stream().map(Argument::name).toList()));
            }
        }
        return values;
    }

    private static ObjectNode schema(String type, String about) {
        return object().put("type", type).put("description", about);
    }
}
