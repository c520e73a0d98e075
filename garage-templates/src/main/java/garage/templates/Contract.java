package garage.templates;

import garage.core.Json;
import garage.core.JsonInput;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What a task must deliver. Extensions are in lower case, without the dot. */
public record Contract(
        boolean required,
        List<String> extensions,
        int minCount,
        @Nullable Verify verify,
        @Nullable String description) {
    public static final Contract NONE = new Contract(false, List.of(), 0, null, null);

    static final List<String> VERIFY_FIELD_NAMES = List.of("command", "timeoutMs");

    public record Verify(String command, long timeoutMs) {}

    static void requireKnownFields(JsonNode json) {
        JsonInput.requireKnownFields(
                json, "deliverable.", List.of("required", "extensions", "minCount", "verify", "description"));
        JsonInput.requireKnownFields(json.path("verify"), "deliverable.verify.", VERIFY_FIELD_NAMES);
    }

    /** A malformed field is dropped on its own, and {@code dropped} is told. */
    public static Contract of(@Nullable JsonNode json, Consumer<String> dropped) {
        if (json == null || json.isNull()) {
            return NONE;
        }
        var fields = new Fields(json, dropped);
        if (!json.isObject()) {
            dropped.accept("`deliverable` must be an object");
        }
        boolean required =
                fields.get("required", JsonNode::isBoolean, "true or false").asBoolean(false);
        var extensions = fields.get(
                        "extensions",
                        list -> list.isArray() && list.valueStream().allMatch(JsonNode::isString),
                        "an array of strings")
                .valueStream()
                .map(extension ->
                        extension.asString().strip().toLowerCase(Locale.ROOT).replaceFirst("^\\.", ""))
                .toList();
        var verify = fields.get(
                "verify",
                check -> check.path("command").isString()
                        && !check.path("command").asString().isBlank(),
                "an object with a `command`");
        return new Contract(
                required,
                extensions,
                fields.get("minCount", count -> count.isInt() && count.asInt() >= 0, "a whole number from 0")
                        .asInt(required ? 1 : 0),
                verify.isMissingNode()
                        ? null
                        : new Verify(
                                verify.get("command").asString(),
                                fields.get(
                                                "verify.timeoutMs",
                                                time -> time.isInt() && time.asInt() > 0,
                                                "a whole number from 1")
                                        .asLong(30_000)),
                fields.get("description", JsonNode::isString, "a string").asString(null));
    }

    private record Fields(JsonNode json, Consumer<String> dropped) {
        JsonNode get(String name, Predicate<JsonNode> fits, String wanted) {
            var value = json.at("/" + name.replace('.', '/'));
            if (value.isMissingNode() || fits.test(value)) {
                return value;
            }
            dropped.accept("`deliverable." + name + "` must be " + wanted);
            return Json.MAPPER.missingNode();
        }
    }
}
