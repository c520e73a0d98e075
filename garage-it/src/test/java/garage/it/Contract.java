package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.Schema;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.dialect.OpenApi31;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** {@code openapi/garage.yaml}, against which every reply and frame that a test sees is checked. */
final class Contract {
    record Operation(String method, String path, String scope) {
        /** The schema of its JSON body, which may be missing. */
        JsonNode body() {
            return resolve(resolve(definition().path("requestBody")).at("/content/application~1json/schema"));
        }

        List<String> queryNames() {
            return definition()
                    .path("parameters")
                    .valueStream()
                    .map(Contract::resolve)
                    .filter(parameter -> parameter.get("in").asString().equals("query"))
                    .map(parameter -> parameter.get("name").asString())
                    .toList();
        }

        private JsonNode definition() {
            return DOCUMENT.get("paths").get(path).get(method.toLowerCase(Locale.ROOT));
        }
    }

    private static final String ADDRESS = "urn:garage:openapi";
    private static final JsonNode DOCUMENT =
            closed(new YAMLMapper().readTree(Server.PROJECT.resolve("openapi/garage.yaml")));
    private static final SchemaRegistry REGISTRY = SchemaRegistry.withDialect(
            OpenApi31.getInstance(), builder -> builder.schemas(Map.of(ADDRESS, DOCUMENT.toString())));

    private static final JsonNode TEMPLATE =
            Json.MAPPER.readTree(Server.PROJECT.resolve("openapi/template.schema.json"));

    private Contract() {}

    static JsonNode schema(String name) {
        return DOCUMENT.at("/components/schemas/" + name);
    }

    /** Follows a {@code $ref}, if it is one. */
    static JsonNode resolve(JsonNode node) {
        String ref = node.path("$ref").asString("");
        return ref.isEmpty()
                ? node
                : resolve((ref.startsWith("#/components") ? DOCUMENT : TEMPLATE).at(ref.replaceFirst("^[^#]*#?", "")));
    }

    /** The scope is empty for an open one. */
    static List<Operation> operations() {
        var all = new ArrayList<Operation>();
        DOCUMENT.get("paths")
                .forEachEntry((path, item) -> item.forEachEntry((method, operation) -> {
                    if (operation.has("operationId")) {
                        all.add(new Operation(
                                method.toUpperCase(Locale.ROOT),
                                path,
                                operation.path("x-scope").asString("")));
                    }
                }));
        return all;
    }

    static void checkReply(String method, String route, int status, Supplier<JsonNode> body) {
        if (status >= 400 && status != 502) {
            check("/components/schemas/Error", body.get());
            return;
        }
        String path = route.replaceFirst("(?<=.)/$|\\?.*", "");
        var operation = operations().stream()
                .filter(candidate -> candidate.method().equals(method)
                        && path.matches(candidate.path().replace("{path}", ".+").replaceAll("\\{\\w+}", "[^/]+")))
                .findFirst()
                .orElseThrow(() -> new AssertionError(method + " " + path + " is not in the OpenAPI document"));
        String response = "/paths/" + operation.path().replace("/", "~1") + "/" + method.toLowerCase(Locale.ROOT)
                + "/responses/" + status;
        assertThat(DOCUMENT.at(response).isObject())
                .as("%s is documented", response)
                .isTrue();
        String schema =
                DOCUMENT.at(response).path("$ref").asString("#" + response).substring(1)
                        + "/content/application~1json/schema";
        if (DOCUMENT.at(schema).isObject()) {
            check(schema, body.get());
        }
    }

    static void checkFrame(JsonNode frame) {
        check(frame.has("sessionId") ? "/components/schemas/Frame" : "/components/schemas/FeedFrame", frame);
    }

    private static synchronized void check(String pointer, JsonNode value) {
        Schema schema = REGISTRY.getSchema(SchemaLocation.of(ADDRESS + "#" + pointer));
        assertThat(schema.validate(value)).as("%s against %s", value, pointer).isEmpty();
    }

    /** Clients must allow for new fields, but here a field that the document lacks is a fault. */
    private static JsonNode closed(JsonNode node) {
        if (node instanceof ObjectNode object && object.has("type") && object.has("properties")) {
            object.put("additionalProperties", false);
        }
        node.forEach(Contract::closed);
        return node;
    }
}
