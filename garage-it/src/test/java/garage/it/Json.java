package garage.it;

import java.util.List;
import java.util.stream.StreamSupport;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** JSON for tests, which know nothing of the server's own classes. */
final class Json {
    static final JsonMapper MAPPER = new JsonMapper();

    private Json() {}

    /** An object of name, value, name, value… */
    static ObjectNode of(Object... pairs) {
        var object = MAPPER.createObjectNode();
        for (int i = 0; i < pairs.length; i += 2) {
            object.set((String) pairs[i], MAPPER.valueToTree(pairs[i + 1]));
        }
        return object;
    }

    /** The text at this pointer in each item. */
    static List<String> pluck(Iterable<JsonNode> items, String pointer) {
        return StreamSupport.stream(items.spliterator(), false)
                .map(item -> item.at(pointer).asString(""))
                .toList();
    }
}
