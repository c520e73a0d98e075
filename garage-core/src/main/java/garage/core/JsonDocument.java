package garage.core;

import static java.util.stream.Collectors.joining;

import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.node.ObjectNode;

/** A JSON file that a person wrote. A fault is a refusal that gives the line as well as the field. */
public final class JsonDocument {
    private static final Pattern FIELD = Pattern.compile("^(?:In `([^`]+)`: )?(?:`([^`]+)`)?");

    private final byte[] json;
    private final ObjectNode tree;

    public JsonDocument(byte[] json) {
        this.json = json.clone();
        tree = (ObjectNode) JsonInput.object(json, true);
    }

    public ObjectNode tree() {
        return tree;
    }

    /** @param strict whether to refuse unknown fields */
    public <T> T bind(Class<T> type, boolean strict) {
        try {
            return strict ? JsonInput.bindExactly(tree, type) : JsonInput.bind(tree, type);
        } catch (GarageException e) {
            throw GarageException.invalid(located(e.getMessage()));
        }
    }

    /** Puts the line of the field that a message starts with in front of it. */
    public String located(String message) {
        var field = FIELD.matcher(message);
        String path = field.find()
                ? Stream.of(field.group(1), field.group(2))
                        .filter(Objects::nonNull)
                        .collect(joining("."))
                : "";
        var pointer = JsonPointer.compile(
                path.isEmpty() ? "" : "/" + path.replace("]", "").replaceAll("[.\\[]", "/"));
        while (tree.at(pointer).isMissingNode()) {
            pointer = pointer.head();
        }
        try (var parser = Json.MAPPER.createParser(json)) {
            while (!pointer.matches() && parser.nextToken() != null) {
                if (parser.streamReadContext().pathAsPointer().equals(pointer)) {
                    return "Line " + parser.currentTokenLocation().getLineNr() + ": " + message;
                }
            }
        }
        return message;
    }
}
