package garage.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** A session, and the ways in which tests drive one. */
record Session(Api api, String id, Path workspace) {
    static final String PNG = Base64.getEncoder().encodeToString("\u0089PNG\r\n\u001a\nimage".getBytes(ISO_8859_1));

    String route(String rest) {
        return "/sessions/" + id + rest;
    }

    Session by(Api other) {
        return new Session(other, id, workspace);
    }

    JsonNode get(String rest) {
        return api.get(route(rest)).expect(200);
    }

    Reply post(String rest, Object... fields) {
        return api.post(route(rest), fields);
    }

    String prompt(Step... steps) {
        return api.server().model().script(steps);
    }

    void start(Step... steps) {
        post("/messages", "text", prompt(steps)).expect(202);
    }

    Reply attempt(Step... steps) {
        return post("/messages", "text", prompt(steps), "wait", true);
    }

    JsonNode run(Step... steps) {
        return attempt(steps).expect(200);
    }

    /** Has the agent make one call, and returns it as finished. */
    JsonNode tool(Step call) {
        return run(call).at("/tools/0");
    }

    /** What the model is told of a command. */
    String sh(String command) {
        return tool(Step.bash(command)).get("output").asString();
    }

    JsonNode finished() {
        var result = get("/result?wait_ms=60000");
        assertThat(result.get("busy").asBoolean()).isFalse();
        return result;
    }

    JsonNode slot() {
        return Wait.forSome("a slot", () -> get("/slots").get("slots").optional(0));
    }

    void answer(Object... fields) {
        post("/slots/" + slot().get("slotId").asString(), fields).expect(200);
    }

    List<JsonNode> tools() {
        return get("/history").get("turns").findValues("tool");
    }

    Path file(String name) {
        return workspace.resolve(name);
    }

    String read(String name) {
        return Wait.on(() -> Files.readString(file(name)));
    }

    void write(String name, String content) {
        Wait.on(() -> Files.writeString(
                Files.createDirectories(file(name).getParent())
                        .resolve(file(name).getFileName()),
                content));
    }

    void awaitFile(String name) {
        Wait.until(name, () -> Files.exists(file(name)));
    }

    /** Uploads name, content, name, content… */
    Reply upload(String... files) {
        var body = new StringBuilder();
        for (int i = 0; i < files.length; i += 2) {
            body.append(partHeader(files[i])).append(files[i + 1]).append("\r\n");
        }
        return upload(HttpRequest.BodyPublishers.ofString(body + "--cut--\r\n"));
    }

    Reply upload(HttpRequest.BodyPublisher body) {
        return api.with("Content-Type", "multipart/form-data; boundary=cut").send("POST", route("/files"), body);
    }

    static String partHeader(String name) {
        return "--cut\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + name + "\"\r\n\r\n";
    }
}
