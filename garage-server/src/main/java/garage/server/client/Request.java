package garage.server.client;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** A method, a target under the API's root, and a JSON body if it has one. */
public record Request(
        String method, String target, @Nullable Object body) {
    private static final Pattern HOLE = Pattern.compile("(?<=[/=])\\{(\\w+)}|<(\\w+)>");

    /**
     * @param route such as {@code DELETE /sessions/{id}?workspace={cleanup}}. A hole written {@code <path>} may hold slashes
     * @param values for the route's holes; in a POST or PUT the others are the body
     */
    public static Request of(String route, ObjectNode values) {
        String[] words = route.split(" ", 2);
        var left = Json.object().setAll(values);
        String target = HOLE.matcher(words[1]).replaceAll(hole -> {
            String name = requireNonNullElse(hole.group(1), hole.group(2));
            String value = left.path(name).asString(""); // In a query, the API reads an empty value as absent.
            left.remove(name);
            if (words[1].charAt(hole.start() - 1) == '=') {
                return Text.urlWord(value);
            }
            return (hole.group(1) != null ? Stream.of(value) : Stream.of(value.split("/", -1)))
                    .map(part -> segment(name, part))
                    .collect(joining("/"));
        });
        return new Request(words[0], target, words[0].startsWith("P") ? left : null);
    }

    /** No escape keeps a server or a proxy from reading these three as another path. */
    private static String segment(String name, String value) {
        if (value.matches("\\.{0,2}")) {
            throw GarageException.invalid("`" + name + "` must not be empty, `.` or `..`");
        }
        return Text.urlWord(value);
    }
}
