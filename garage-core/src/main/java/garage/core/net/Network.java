package garage.core.net;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import garage.core.GarageException;
import garage.core.Json;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The hosts that someone untrusted may name: none, any, or those listed. In JSON it is {@code "none"}, {@code "public"}
 * or a list such as {@code ["github.com", "*.example.com"]}. Their addresses must pass the {@link AddressGuard} too.
 */
public record Network(List<String> hosts) {
    public static final Network NONE = new Network(List.of());
    public static final Network PUBLIC = new Network(List.of("*"));

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Network read(JsonNode json) {
        if (json.isArray()
                && json.valueStream()
                        .allMatch(host -> host.isString() && host.asString().matches("\\*|(\\*\\.)?[\\w.-]+"))) {
            return new Network(
                    json.valueStream().map(host -> canonical(host.asString())).toList());
        }
        return switch (json.asString("").toLowerCase(Locale.ROOT)) {
            case "none" -> NONE;
            case "public" -> PUBLIC;
            default ->
                throw GarageException.invalid(
                        "A network must be \"none\", \"public\" or a list of host names such as [\"github.com\", \"*.example.com\"]");
        };
    }

    @JsonValue
    JsonNode json() {
        return Json.tree(equals(NONE) ? "none" : equals(PUBLIC) ? "public" : hosts);
    }

    public boolean allows(String name) {
        String host = canonical(name);
        return hosts.stream()
                .anyMatch(rule -> rule.startsWith("*") ? host.endsWith(rule.substring(1)) : host.equals(rule));
    }

    /** Returns the hosts that both allow. */
    public Network intersect(Network other) {
        return new Network(Stream.concat(
                        hosts.stream().filter(other::allows),
                        other.hosts.stream().filter(this::allows))
                .distinct()
                .toList());
    }

    /** As it reads after "the network is". */
    public String describe() {
        return hosts.isEmpty()
                ? "switched off"
                : hosts.contains("*") ? "open to public hosts" : "limited to " + String.join(", ", hosts);
    }

    /** In lower case, without an IPv6 address's brackets or a final dot. */
    static String canonical(String host) {
        return host.toLowerCase(Locale.ROOT).replaceAll("^\\[|]$|\\.$", "");
    }
}
