package garage.server.client;

import static garage.core.Json.object;

import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A task as the API last gave it. It stays JSON, so that a newer server's fields pass through. */
public record Task(JsonNode json) {
    private static final int PAGE = 500;

    public static Task read(Client api, String id, long waitMs) {
        return new Task(api.call("GET /tasks/{task_id}?wait_ms=" + waitMs, object().put("task_id", id)));
    }

    /** Newest first. A page is fetched only once the stream gets to it. */
    public static Stream<Task> all(Client api, String type) {
        return Stream.iterate(
                        page(api, type, ""),
                        page -> !page.isEmpty(),
                        page -> page.size() < PAGE
                                ? List.of()
                                : page(api, type, page.getLast().id()))
                .flatMap(List::stream);
    }

    public String id() {
        return json.path("id").asString("");
    }

    public String status() {
        return json.path("status").asString("");
    }

    /** Whether it stays as it is until its caller acts. */
    public boolean isSettled() {
        return status().matches("staged|needs_input|completed|failed");
    }

    public boolean isAsking() {
        return status().equals("needs_input");
    }

    public boolean hasEnded() {
        return status().matches("completed|failed");
    }

    public boolean isDelegation() {
        return json.path("type").asString("").equals("delegate");
    }

    /** A delegation's result, or as much of one as any task has. */
    public JsonNode data() {
        return isDelegation()
                ? json.at("/result/data")
                : object().put("task_id", id()).put("status", status()).put("terminal", hasEnded());
    }

    /** From its {@link #data}. Empty if absent. */
    public String text(String pointer) {
        return data().at(pointer).asString("");
    }

    private static List<Task> page(Client api, String type, String before) {
        return api.call(
                        "GET /tasks?type={type}&before={before}&limit=" + PAGE,
                        object().put("type", type).put("before", before))
                .path("tasks")
                .valueStream()
                .map(Task::new)
                .toList();
    }
}
