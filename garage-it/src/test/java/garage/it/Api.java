package garage.it;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** A caller of one server, with its headers. It follows the server to a new port after a restart. */
record Api(Server server, Map<String, String> headers) {
    static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    Api with(String header, String value) {
        var more = new HashMap<>(headers);
        more.put(header, value);
        return new Api(server, more);
    }

    Api as(String key) {
        return with("Authorization", "Bearer " + key);
    }

    Reply get(String route) {
        return send("GET", route, "");
    }

    Reply delete(String route) {
        return send("DELETE", route, "");
    }

    /** The body is an object of name, value, name, value… */
    Reply post(String route, Object... fields) {
        return send("POST", route, Json.of(fields).toString());
    }

    Reply send(String method, String route, String body) {
        return send(method, route, HttpRequest.BodyPublishers.ofString(body));
    }

    Reply send(String method, String route, HttpRequest.BodyPublisher body) {
        var response = Wait.on(() ->
                CLIENT.send(request(route).method(method, body).build(), HttpResponse.BodyHandlers.ofByteArray()));
        var reply = new Reply(response.statusCode(), response.headers(), response.body());
        if (!method.equals("OPTIONS")) {
            Contract.checkReply(method, route, reply.status(), reply::json);
        }
        return reply;
    }

    HttpRequest.Builder request(String route) {
        var request = HttpRequest.newBuilder(URI.create(server.url() + "/api/v1" + route))
                .timeout(Duration.ofMinutes(3));
        headers.forEach(request::header);
        return request;
    }

    /** Creates a session, in bypass mode unless the fields say otherwise. */
    Session session(Object... fields) {
        var body = Json.of("permissionMode", "bypass").setAll(Json.of(fields));
        var created = send("POST", "/sessions", body.toString()).expect(201);
        return new Session(
                this,
                created.get("id").asString(),
                Path.of(created.get("workspace").asString()));
    }

    Reply put(String route, Object... fields) {
        return send("PUT", route, Json.of(fields).toString());
    }

    Reply patch(String route, Object... fields) {
        return send("PATCH", route, Json.of(fields).toString());
    }

    /** Creates a named agent in bypass mode, and returns its session. */
    Session agent(String name, Object... fields) {
        var body = Json.of("name", name, "permissionMode", "bypass").setAll(Json.of(fields));
        return sessionOf(send("POST", "/agents", body.toString())
                .expect(201)
                .get("sessionId")
                .asString());
    }

    String profile(Object... fields) {
        return post("/models/profiles", fields).expect(201).get("id").asString();
    }

    Session sessionOf(String id) {
        return new Session(
                this,
                id,
                Path.of(get("/sessions/" + id).expect(200).get("workspace").asString()));
    }

    Task task(String type, Step... steps) {
        return task(Json.of("type", type), steps);
    }

    /** Submits a task whose worker plays the steps. */
    Task task(ObjectNode fields, Step... steps) {
        fields.withObjectProperty("input").put("prompt", server.model().script(steps));
        return new Task(
                this,
                send("POST", "/tasks", fields.toString()).expect(202).get("id").asString());
    }

    /** As an admin: creates a namespace, and returns a caller with a key to it. */
    Api tenant(String name, Object... fields) {
        String id = send(
                        "POST",
                        "/namespaces",
                        Json.of("name", name).setAll(Json.of(fields)).toString())
                .expect(201)
                .get("id")
                .asString();
        return as(post("/namespaces/" + id + "/keys", "name", name)
                .expect(201)
                .at("/data/key")
                .asString());
    }
}
