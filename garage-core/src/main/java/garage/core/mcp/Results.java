package garage.core.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Redactor;
import garage.core.model.Image;
import garage.core.tool.ToolOutput;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Reads what a tool answered, and takes the server's secrets out. */
final class Results {
    private static final int MAX_IMAGES = 8;

    private Results() {}

    static ToolOutput read(JsonNode result, Redactor redactor) {
        var parts = new ArrayList<String>();
        var images = new ArrayList<Image>();
        for (var block : result.path("content")) {
            String type = block.path("type").asString("");
            switch (type) {
                case "text" -> parts.add(block.path("text").asString(""));
                case "resource" -> {
                    var resource = block.path("resource");
                    parts.add(resource.path("uri").asString("") + "\n"
                            + resource.path("text").asString("[binary content left out]"));
                }
                case "resource_link" ->
                    parts.add(block.path("name").asString("") + ": "
                            + block.path("uri").asString(""));
                case "image" -> {
                    try {
                        if (images.size() == MAX_IMAGES) {
                            throw GarageException.invalid("there are more than " + MAX_IMAGES);
                        }
                        images.add(new Image(block.path("data").asString(""), "").checked("it"));
                    } catch (GarageException e) {
                        parts.add("[image left out: " + e.getMessage() + "]");
                    }
                }
                default -> parts.add("[" + type + " content left out]");
            }
        }
        if (result.hasNonNull("structuredContent")
                && parts.stream().noneMatch(part -> isSerialization(part, result.path("structuredContent")))) {
            parts.add(Json.text(result.path("structuredContent")));
        }
        return new ToolOutput(
                redactor.scrub(String.join("\n", parts)),
                result.path("isError").booleanValue(false),
                List.copyOf(images));
    }

    /** Servers usually repeat {@code structured} as text, or wrap the text's value in an object with one property. */
    private static boolean isSerialization(String text, JsonNode structured) {
        var wrapped = structured.size() == 1 ? structured.iterator().next() : structured;
        if (wrapped.isString() && wrapped.asString().equals(text)) {
            return true;
        }
        try {
            var parsed = JsonInput.object(("{\"value\":" + text + "}").getBytes(UTF_8))
                    .path("value");
            return parsed.equals(structured) || parsed.equals(wrapped);
        } catch (GarageException e) {
            return false;
        }
    }
}
