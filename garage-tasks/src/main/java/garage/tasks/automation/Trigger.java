package garage.tasks.automation;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import garage.core.Json;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What sets an automation off. */
public sealed interface Trigger {
    record Cron(String schedule, ZoneId timezone) implements Trigger {}

    record Once(Instant at) implements Trigger {}

    /** @param filters by a dotted path into the payload, the text that must be there */
    record Event(Platform platform, Map<String, String> filters) implements Trigger {
        boolean matches(Platform from, JsonNode payload) {
            return from == platform
                    && filters.entrySet().stream()
                            .allMatch(filter -> filter.getValue()
                                    .equals(payload.at("/" + filter.getKey().replace('.', '/'))
                                            .asString(null)));
        }
    }

    record Group(List<Trigger> listeners) implements Trigger {}

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Trigger of(JsonNode json) {
        return Triggers.read(json);
    }

    @JsonValue
    default JsonNode json() {
        var json = Json.object();
        return switch (this) {
            case Cron(var schedule, var zone) ->
                json.put("type", "cron").put("schedule", schedule).put("timezone", zone.getId());
            case Once(var at) -> json.put("type", "once").put("at", at.toString());
            case Event(var platform, var filters) ->
                json.put("type", platform.id()).setAll((ObjectNode) Json.tree(filters));
            case Group(var listeners) -> json.put("type", "group").set("listeners", Json.tree(listeners));
        };
    }

    /** Itself, or a group's members. */
    default List<Trigger> members() {
        return this instanceof Group(var listeners) ? listeners : List.of(this);
    }

    default Stream<Event> events() {
        return members().stream().filter(Event.class::isInstance).map(Event.class::cast);
    }

    default Optional<Instant> next(Instant after) {
        return switch (this) {
            case Cron(var schedule, var zone) -> CronLine.of(schedule, zone).next(after);
            case Once(var at) -> Optional.of(at).filter(after::isBefore);
            case Event _ -> Optional.empty();
            case Group(var listeners) ->
                listeners.stream()
                        .flatMap(member -> member.next(after).stream())
                        .min(Comparator.naturalOrder());
        };
    }
}
