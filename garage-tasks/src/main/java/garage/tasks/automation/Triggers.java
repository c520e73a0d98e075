package garage.tasks.automation;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.JsonInput;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads a trigger, or says which field is wrong. */
final class Triggers {
    private static final int MAX_MEMBERS = 20;

    private record CronFields(
            String type, String schedule, @Nullable String timezone) {}

    private record OnceFields(String type, JsonNode at) {}

    private record GroupFields(String type, List<JsonNode> listeners) {}

    private Triggers() {}

    static Trigger read(JsonNode json) {
        if (json.isArray()) {
            return group(json.valueStream().toList());
        }
        return switch (json.path("type").asString("")) {
            case "cron" -> cron(JsonInput.bindExactly(json, CronFields.class));
            case "once" ->
                new Trigger.Once(JsonInput.moment(
                        "at", JsonInput.bindExactly(json, OnceFields.class).at()));
            case "group" -> group(JsonInput.bindExactly(json, GroupFields.class).listeners());
            case String type ->
                event(
                        Platform.named(type)
                                .orElseThrow(() -> GarageException.invalid(
                                        "`type` must be one of cron, once, group, " + Platform.names())),
                        json);
        };
    }

    private static Trigger cron(CronFields fields) {
        try {
            var zone = ZoneId.of(requireNonNullElse(fields.timezone(), "UTC"));
            CronLine.of(fields.schedule(), zone);
            return new Trigger.Cron(fields.schedule().strip(), zone);
        } catch (DateTimeException e) {
            throw GarageException.invalid("`timezone` must be an IANA name, such as Europe/Lisbon");
        }
    }

    private static Trigger group(List<JsonNode> listeners) {
        var members = listeners.stream()
                .flatMap(listener -> read(listener).members().stream())
                .toList();
        if (members.isEmpty() || members.size() > MAX_MEMBERS) {
            throw GarageException.invalid("`listeners` must have 1 to " + MAX_MEMBERS + " triggers");
        }
        return members.size() == 1 ? members.getFirst() : new Trigger.Group(members);
    }

    private static Trigger event(Platform platform, JsonNode json) {
        var filters = new TreeMap<String, String>();
        json.properties().forEach(filter -> {
            if (filter.getValue().isContainer() || filter.getValue().isNull()) {
                throw GarageException.invalid("`" + filter.getKey()
                        + "` must be the text that the payload has there; name a nested field as in repository.name");
            }
            filters.put(filter.getKey(), filter.getValue().asString());
        });
        filters.remove("type");
        return new Trigger.Event(platform, filters);
    }
}
