package garage.tasks.delegation.verify.detect;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Json;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.toml.TomlMapper;

/** Parses manifests leniently: the package manager reports a malformed one, so here it is an empty object. */
public final class ManifestParser {
    /** Loaded only for projects that have a TOML manifest. */
    private static final class Toml {
        static final TomlMapper MAPPER = new TomlMapper();
    }

    private ManifestParser() {}

    /** Decodes UTF-8, without a byte order mark. */
    public static String decodeText(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    public static ObjectNode parseJson(String text) {
        return parseObject(Json.MAPPER, text);
    }

    public static ObjectNode parseToml(String text) {
        return text.isBlank() ? Json.object() : parseObject(Toml.MAPPER, text);
    }

    public static String formatToml(JsonNode document) {
        return Toml.MAPPER.writeValueAsString(document);
    }

    private static ObjectNode parseObject(ObjectMapper mapper, String text) {
        try {
            return mapper.readTree(text) instanceof ObjectNode object ? object : Json.object();
        } catch (JacksonException _) {
            return Json.object();
        }
    }
}
