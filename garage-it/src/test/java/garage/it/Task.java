package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** A task, and the ways in which tests drive one. */
record Task(Api api, String id) {
    static Step write(String path, String content) {
        return Step.call("write", "path", path, "content", content);
    }

    static Step deliver(String... files) {
        return Step.call("deliver_result", "summary", "Made " + files.length, "files", List.of(files));
    }

    String route(String rest) {
        return "/tasks/" + id + rest;
    }

    JsonNode get(String rest) {
        return api.get(route(rest)).expect(200);
    }

    Reply post(String rest, Object... fields) {
        return api.post(route(rest), fields);
    }

    /** The next status that waits for the caller must be this one. */
    JsonNode reaches(String status) {
        var task = get("?wait_ms=60000");
        assertThat(task.get("status").asString()).as(task::toString).isEqualTo(status);
        return task;
    }

    void answer(Object answer) {
        post("/answers", "question_id", reaches("needs_input").at("/questions/0/id"), "answer", answer)
                .expect(200);
    }

    void followUp(Step... steps) {
        post("/messages", "text", api.server().model().script(steps)).expect(202);
    }

    Session session() {
        return api.sessionOf(id);
    }
}
