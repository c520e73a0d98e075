package garage.core.permission;

import garage.core.GarageException;
import garage.core.Json;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** Something put to a person. The renderer says how a client is to show {@code input}. */
public record Question(Renderer renderer, JsonNode input) {
    public enum Renderer {
        PERMISSION_REQUEST,
        CONFIRM,
        SELECT_ONE,
        TEXT_INPUT,
        SECRET,
        INFO
    }

    /** Refuses an answer of the wrong type, and spells a yes or no as a boolean. */
    public Answer checked(Answer answer) {
        if (!(answer instanceof Answer.Given(var value))) {
            return answer;
        }
        return switch (renderer) {
            case PERMISSION_REQUEST, CONFIRM ->
                switch (value.asString("").toLowerCase(Locale.ROOT)) {
                    case "true", "yes" -> Answer.of(true);
                    case "false", "no" -> Answer.of(false);
                    default -> throw GarageException.invalid("`value` must be true or false");
                };
            case SELECT_ONE, TEXT_INPUT -> {
                if (value.isNull() || value.isContainer()) {
                    throw GarageException.invalid("`value` must be a string");
                }
                var values = input.path("options")
                        .valueStream()
                        .map(option -> option.path("value").asString(""))
                        .toList();
                if (!input.path("allowCustom").asBoolean(true) && !values.contains(value.asString())) {
                    throw GarageException.invalid("`value` must be one of " + String.join(", ", values));
                }
                yield answer;
            }
            case SECRET -> {
                if (!value.isString() || !value.asString().strip().matches("[ -~]{1,8192}")) {
                    throw GarageException.invalid("`value` must be one line of at most 8192 ASCII characters");
                }
                yield Answer.of(Json.tree(value.asString().strip()));
            }
            case INFO -> Answer.of(true);
        };
    }
}
