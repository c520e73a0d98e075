package garage.core.engine;

import garage.core.LinearRegex;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Finds the files that an engine's edit changes in its raw input, since {@code locations} may list only some. */
final class EditTargets {
    private static final Pattern PATH_FIELD = Pattern.compile(
            "(?i)\\w*paths?|files?|(target_?)?file|file_?name|source|destination|dest|target|from|to|move_?to");
    private static final LinearRegex PATCH_FIELD = LinearRegex.of("(?i)\\w*(patch|diff)\\w*|input|command");
    private static final Pattern PATCH_HEADER = Pattern.compile(
            "(?:\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to): |(?:---|\\+\\+\\+) \"?(?:[ab]/)?|rename (?:from|to) )"
                    + "([^\\t\"]+).*",
            Pattern.DOTALL);

    private EditTargets() {}

    static Stream<String> findPaths(JsonNode input) {
        return findPaths("", input).filter(path -> !path.isBlank() && !path.equals("/dev/null"));
    }

    private static Stream<String> findPaths(String field, JsonNode value) {
        if (value.isArray()) {
            return value.valueStream().flatMap(item -> findPaths(field, item));
        }
        if (value.isObject()) {
            return Stream.concat(
                    field.equals("changes") ? value.propertyNames().stream() : Stream.empty(),
                    value.propertyStream().flatMap(property -> findPaths(property.getKey(), property.getValue())));
        }
        if (!value.isString()) {
            return Stream.empty();
        }
        if (PATH_FIELD.matcher(field).matches()) {
            return value.asString().contains("\n") ? Stream.empty() : Stream.of(value.asString());
        }
        return !PATCH_FIELD.matches(field)
                ? Stream.empty()
                : value.asString()
                        .lines()
                        .map(PATCH_HEADER::matcher)
                        .filter(header -> header.matches())
                        .map(header -> header.group(1).strip());
    }
}
