package garage.server.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The environment. It notes what is asked for, so that a misspelt {@code GLORP_GARAGE_*} can be named. */
final class Variables {
    static final String PREFIX = "GLORP_GARAGE_";

    private final Map<String, String> environment;
    private final Set<String> known = new TreeSet<>();

    Variables(Map<String, String> environment) {
        this.environment = environment;
    }

    /** Null if unset or blank. */
    @Nullable
    String text(String name) {
        known.add(name);
        String value = environment.getOrDefault(name, "");
        return value.isBlank() ? null : value.strip();
    }

    @Nullable
    Long number(String name) {
        String value = text(name);
        if (value != null && !value.matches("\\d{1,15}")) {
            throw GarageException.invalid(name + " must be a whole number");
        }
        return value == null ? null : Long.valueOf(value);
    }

    @Nullable
    List<String> list(String name) {
        String value = text(name);
        return value == null
                ? null
                : Pattern.compile(",")
                        .splitAsStream(value)
                        .map(String::strip)
                        .filter(item -> !item.isEmpty())
                        .toList();
    }

    @Nullable
    Map<String, String> object(String name) {
        record Wrapped(Map<String, String> value) {}
        String value = text(name);
        try {
            return value == null
                    ? null
                    : JsonInput.bind(Json.object().set("value", JsonInput.object(value.getBytes(UTF_8))), Wrapped.class)
                            .value();
        } catch (GarageException e) {
            throw GarageException.invalid(name + " must be a JSON object of strings");
        }
    }

    <T> @Nullable T choice(String name, Map<String, T> choices) {
        String value = text(name);
        if (value != null && !choices.containsKey(value.toLowerCase(Locale.ROOT))) {
            throw GarageException.invalid(
                    name + " must be one of " + String.join(", ", new TreeSet<>(choices.keySet())));
        }
        return value == null ? null : choices.get(value.toLowerCase(Locale.ROOT));
    }

    <T extends Enum<T>> @Nullable T choice(String name, Class<T> type) {
        var choices = new HashMap<String, T>();
        for (T constant : type.getEnumConstants()) {
            choices.put(Json.name(constant), constant);
        }
        return choice(name, choices);
    }

    /** By the rest of their names. */
    Map<String, String> withPrefix(String prefix) {
        var found = new HashMap<String, String>();
        environment.forEach((name, value) -> {
            if (name.startsWith(prefix)) {
                known.add(name);
                found.put(name.substring(prefix.length()), value);
            }
        });
        return found;
    }

    void refuseUnknown() {
        for (String name : new TreeSet<>(environment.keySet())) {
            if (name.startsWith(PREFIX) && !known.contains(name)) {
                throw GarageException.invalid(name + " is not a setting; the names here are "
                        + known.stream()
                                .filter(other -> other.startsWith(PREFIX))
                                .collect(joining(", ")));
            }
        }
    }
}
