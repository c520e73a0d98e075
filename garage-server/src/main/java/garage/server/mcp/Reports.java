package garage.server.mcp;

import static garage.core.Json.object;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.usage.Totals;
import garage.server.client.Client;
import garage.server.client.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.databind.node.ObjectNode;

/** What the delegation tools work out from the API's listings. */
final class Reports {
    record Spend(int tasks, @JsonUnwrapped Totals totals) {
        static Spend of(JsonNode usage) {
            return new Spend(1, JsonInput.bind(usage, Totals.class));
        }

        Spend plus(Spend other) {
            return new Spend(tasks + other.tasks, totals.plus(other.totals));
        }
    }

    @JsonNaming(SnakeCaseStrategy.class)
    record Usage(int windowDays, int tasks, Map<String, Spend> byProfile, Map<String, Spend> byDay) {}

    private record Line(String id, String profile, String day, Spend spend) {
        static Line of(Task task) {
            return new Line(
                    task.id(),
                    task.text("/profile").isEmpty() ? "(none)" : task.text("/profile"),
                    created(task).substring(0, "2030-01-31".length()),
                    Spend.of(task.json().path("usage")));
        }
    }

    private Reports() {}

    static JsonNode models(Client api) {
        var listed = api.call("GET /models/profiles");
        var reply = object().set("default_profile", listed.get("active_profile_id"));
        var profiles = reply.putArray("profiles");
        for (var profile : listed.path("profiles")) {
            profiles.addObject()
                    .set("name", profile.get("id"))
                    .set("description", profile.get("label"))
                    .set("backend", profile.get("engine"))
                    .put(
                            "model",
                            profile.path("provider_id").asString() + "/"
                                    + profile.path("model").asString())
                    .set("model_id", profile.get("model"))
                    .set("provider", profile.get("provider_id"))
                    .set("fallback", profile.get("fallback"));
        }
        reply.putArray("modes").add("implement").add("review");
        return reply;
    }

    static JsonNode tasks(Client api, ObjectNode values) {
        var rows = Task.all(api, values.path("type").asString("delegate"))
                .filter(task -> matches(task, values)
                        && isIn(task, values.path("status").asString("")))
                .map(task -> new TaskViews(task).row())
                .toList();
        int shown = Math.min(rows.size(), values.path("limit").asInt(20));
        return object().put("total", rows.size()).set("tasks", Json.tree(rows.subList(0, shown)));
    }

    static JsonNode usage(Client api, ObjectNode values) {
        int days = values.path("days").asInt(30);
        var since = Instant.now().minus(Duration.ofDays(days));
        var seen = new HashSet<String>();
        var lines = new ArrayList<Line>();
        Task.all(api, "delegate")
                .takeWhile(task -> Instant.parse(created(task)).isAfter(since))
                .forEach(task -> {
                    seen.add(task.id());
                    if (matches(task, values)) {
                        lines.add(Line.of(task));
                    }
                });
        // An attempt or a review has its parent's id and a suffix, and is in its parent's usage already.
        lines.removeIf(line -> line.id().contains("-")
                && seen.contains(line.id().substring(0, line.id().lastIndexOf('-'))));
        return Json.tree(new Usage(days, lines.size(), sum(lines, Line::profile), sum(lines, Line::day)));
    }

    private static Map<String, Spend> sum(List<Line> lines, Function<Line, String> key) {
        return lines.stream().collect(Collectors.toMap(key, Line::spend, Spend::plus, TreeMap::new));
    }

    private static String created(Task task) {
        return task.json().path("created_at").asString();
    }

    private static boolean matches(Task task, JsonNode values) {
        return Map.of("repo", "/repo", "profile", "/profile", "owner", "/handoff/owner").entrySet().stream()
                .allMatch(filter -> !values.has(filter.getKey())
                        || values.get(filter.getKey()).asString().equals(task.text(filter.getValue())));
    }

    private static boolean isIn(Task task, String status) {
        return switch (status) {
            case "" -> true;
            case "active" -> !task.isSettled();
            case "terminal" -> task.data().path("terminal").asBoolean(false);
            case "parked" -> task.isAsking();
            case "needs_attention" ->
                task.isAsking()
                        || (task.isSettled() && !task.text("/handoff/state").matches("|done|closed"));
            default -> task.text("/status").equals(status);
        };
    }
}
