package garage.it;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Values made from a JSON Schema: the least that fits it, and that with one part spoilt.
 *
 * @param known by field name, what a real request would say. These fields are sent even if optional
 */
record Examples(Map<String, Object> known) {
    /** None may read as a host, or the server would call it. */
    static final List<String> ODD_TEXTS = List.of(
            "",
            " ",
            "\0",
            "a\r\nb",
            "../../up",
            "/",
            "\u202e\ud83d\ude00",
            "'\"\\%s%n{{x}}${y}",
            "([*",
            "-1",
            "1e999",
            "9223372036854775807",
            "+1000000000-12-31T23:59:59Z",
            "x".repeat(5000));

    private static final List<JsonNode> ODD = Stream.concat(
                    ODD_TEXTS.stream(),
                    Stream.of(
                            null,
                            true,
                            false,
                            0,
                            -1,
                            0.5,
                            Integer.MAX_VALUE,
                            Long.MAX_VALUE,
                            Long.MIN_VALUE,
                            BigInteger.TEN.pow(30),
                            new BigDecimal("1e999"),
                            List.of(),
                            Arrays.asList((Object) null),
                            List.of(List.of()),
                            List.of(""),
                            Collections.nCopies(2000, "x"),
                            Map.of(),
                            Map.of("", ""),
                            Map.of("a", Map.of("b", 1)),
                            Collections.singletonMap("a", null)))
            .<JsonNode>map(Json.MAPPER::valueToTree)
            .toList();

    JsonNode least(JsonNode given) {
        var schema = forms(given).findFirst().orElseThrow();
        if (schema.has("const") || schema.has("enum")) {
            return schema.has("const")
                    ? schema.get("const")
                    : schema.get("enum").get(0);
        }
        var type = schema.path("type");
        return switch ((type.isArray() ? type.get(0) : type).asString("string")) {
            case "object" -> leastObject(schema);
            case "array" -> Json.MAPPER.createArrayNode().add(least(schema.path("items")));
            case "integer", "number" ->
                Json.MAPPER.valueToTree(schema.path("minimum").asInt(1));
            case "boolean" -> Json.MAPPER.valueToTree(false);
            default -> Json.MAPPER.valueToTree("x");
        };
    }

    /** The least value of each alternative. */
    Stream<JsonNode> each(JsonNode schema) {
        return forms(schema).map(this::least);
    }

    Stream<JsonNode> spoilt(JsonNode schema) {
        return Stream.concat(ODD.stream(), forms(schema).flatMap(this::spoiltWithin));
    }

    private Stream<JsonNode> spoiltWithin(JsonNode schema) {
        if (schema.has("items")) {
            return spoilt(schema.get("items"))
                    .map(item -> Json.MAPPER.createArrayNode().add(item));
        }
        return schema.path("properties")
                .propertyStream()
                .flatMap(field -> Stream.concat(
                        Stream.of(leastObject(schema).without(field.getKey())),
                        spoilt(field.getValue())
                                .map(value -> leastObject(schema).set(field.getKey(), value))));
    }

    private ObjectNode leastObject(JsonNode schema) {
        var required = Json.pluck(schema.path("required"), "");
        var object = Json.of();
        schema.path("properties").forEachEntry((name, field) -> {
            if (known.containsKey(name)) {
                object.set(name, Json.MAPPER.valueToTree(known.get(name)));
            } else if (required.contains(name)) {
                object.set(name, least(field));
            }
        });
        return object;
    }

    private static Stream<JsonNode> forms(JsonNode given) {
        var schema = Contract.resolve(given);
        var alternatives = schema.has("oneOf") ? schema.get("oneOf") : schema.path("anyOf");
        return alternatives.isEmpty() || schema.has("properties")
                ? Stream.of(schema)
                : alternatives.valueStream().flatMap(Examples::forms);
    }
}
