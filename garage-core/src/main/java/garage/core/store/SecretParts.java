package garage.core.store;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Secret;
import garage.core.SecretDetector;
import garage.core.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/**
 * Which parts of a stored value are secret. The rest is kept in clear beside the ciphertext, so that it outlives the
 * master key. The login in a URL, the query and any key in a {@code url}, and a literal token in a {@code command}
 * are secret wherever they stand.
 *
 * @param paths into its JSON, such as {@code providers.*.apiKey}. A step {@code ?name} passes if that field is true.
 */
public record SecretParts(List<String> paths) {
    /** Stands where a secret was, once its master key is gone. It is valid in a URL, a header and a variable. */
    public static final String LOST = "LOST-WITH-MASTER-KEY";

    public static final SecretParts ALL = at("");
    public static final SecretParts NONE = at();

    private static final Pattern LOGIN = Pattern.compile("(?<=://)[^/?#@\\s]++(?=@)");
    private static final Pattern NO_SECRET = Pattern.compile("|(\\w+ )?\\{(param|env):\\w+}");

    public static SecretParts at(String... paths) {
        return new SecretParts(List.of(paths));
    }

    public static boolean isWhole(Object value) {
        return !Json.text(Secret.revealJson(value)).contains(LOST);
    }

    /** Refuses a value that lacks a secret, so that it is never used or stored as if it were whole. */
    public static void requireWhole(Object value, String name) {
        if (!isWhole(value)) {
            throw GarageException.invalid(name + " has secrets that were lost with master.key, and must be set again: "
                    + Text.head(String.join(", ", lostIn(Secret.revealJson(value))), 300));
        }
    }

    /** Where the lost ones are, as in {@code providers[work].apiKey}. */
    static List<String> lostIn(JsonNode value) {
        var lost = new ArrayList<String>();
        gather(value, "", lost);
        return lost;
    }

    /** What remains of the value without its secrets. Empty if all of it is secret. */
    Optional<JsonNode> rest(Object value) {
        return equals(ALL)
                ? Optional.empty()
                : Optional.of(without(
                        Secret.revealJson(value),
                        "",
                        paths.stream()
                                .map(path -> List.of(path.split("\\.", -1)))
                                .toList()));
    }

    /** @param ahead what is left of the paths that lead here */
    private static JsonNode without(JsonNode node, String name, List<List<String>> ahead) {
        if (node.isString()) {
            String text = node.stringValue();
            if (ahead.stream().anyMatch(List::isEmpty)
                    && !NO_SECRET.matcher(text).matches()) {
                return StringNode.valueOf(LOST);
            }
            text = LOGIN.matcher(text).replaceAll(login -> login.group().contains("{") ? "$0" : LOST);
            if (name.equals("url")) {
                text = SecretDetector.maskUrl(text.replaceFirst("(?s)\\?.+", "?" + LOST))
                        .replace(Secret.MASK, LOST);
            } else if (name.endsWith("command")) {
                text = SecretDetector.mask(text).replace(Secret.MASK, LOST);
            }
            return StringNode.valueOf(text);
        }
        if (node.isObject()) {
            var copy = Json.MAPPER.createObjectNode();
            node.forEachEntry((field, value) -> copy.set(field, without(value, field, past(field, node, ahead))));
            return copy;
        }
        if (node.isArray()) {
            var copy = Json.MAPPER.createArrayNode();
            node.forEach(item -> copy.add(without(item, "", past("*", node, ahead))));
            return copy;
        }
        return node;
    }

    private static List<List<String>> past(String step, JsonNode parent, List<List<String>> paths) {
        return paths.stream()
                .filter(path -> !path.isEmpty())
                .map(path -> path.getFirst().startsWith("?")
                                && parent.path(path.getFirst().substring(1)).asBoolean(false)
                        ? path.subList(1, path.size())
                        : path)
                .filter(path -> path.getFirst().equals("*") || path.getFirst().equals(step))
                .map(path -> path.subList(1, path.size()))
                .toList();
    }

    private static void gather(JsonNode node, String path, List<String> lost) {
        if (node.isString() && node.stringValue().contains(LOST)) {
            lost.add(path);
        } else if (node.isObject()) {
            node.forEachEntry((field, value) -> gather(value, path.isEmpty() ? field : path + "." + field, lost));
        } else if (node.isArray()) {
            for (int i = 0; i < node.size(); i++) {
                var item = node.get(i);
                String label = item.path("id").asString(item.path("name").asString(String.valueOf(i)));
                gather(item, path + "[" + label + "]", lost);
            }
        }
    }
}
