package garage.it;

import static java.util.stream.Collectors.toMap;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A tenant that owns one of everything, so that every route can be called on something real. */
final class Estate {
    /** Is in what it has stored, and so in any leak. */
    static final String PRIVATE = "zq7private";

    private static final Pattern PARAMETER = Pattern.compile("/([\\w-]+)/\\{\\w+}");

    /** These change by themselves, never end, or call a provider. */
    private static final String RESTLESS = "/audit|/auth/me|/digest|.*/events|/models/providers/.*";

    final String namespace;
    final Api owner;
    final Api admin;
    final Session session;
    final Session asking;
    final Task task;
    private final Task delegation;

    /** By the path segment that comes before it. */
    private final Map<String, String> ids = new HashMap<>();

    Estate(Api root, String name) {
        namespace = "ns_" + name;
        owner = root.tenant(name);
        admin = root.with("X-Glorp-Namespace", namespace);
        var server = root.server();
        task = owner.task("blank", Task.write("uploads/own", PRIVATE), Task.deliver("uploads/own"), Step.say(PRIVATE));
        task.reaches("completed");
        session = owner.session("checkpoints", true);
        session.upload("own", PRIVATE).expect(201);
        session.run(Step.say(PRIVATE));
        asking = owner.session("permissionMode", "normal");
        asking.start(Task.write("asked", PRIVATE));
        String project = "/workspaces/" + session.get("").get("workspace_id").asString();
        ids.putAll(Map.of("namespaces", namespace, "tasks", task.id(), "sessions", session.id()));
        ids.put("workspaces", project.substring("/workspaces/".length()));
        ids.put("slots", asking.slot().get("slotId").asString());
        ids.put("listeners", "github");

        String repo = Programs.toyRepo(server.root.resolve(name));
        admin.post("/repos", "name", "own", "path", repo, "description", PRIVATE)
                .expect(201);
        delegation = owner.task(
                Json.of("type", "delegate", "input", Json.of("params", Json.of("repo", "own"))),
                Task.write("own", PRIVATE));
        delegation.reaches("completed");
        owner.put("/templates/own", "description", PRIVATE, "steps", List.of()).expect(200);
        owner.put("/listeners/github").expect(200);
        owner.post("/models/providers", "id", "own", "baseURL", server.model().url(), "apiKey", PRIVATE);
        owner.agent("own"); // Others name this one, so the routes that rename and delete get a second.
        ids.put("agents", owner.agent("second", "description", PRIVATE).id());
        owner.post(
                "/jobs",
                "schema_version",
                1,
                "job_id",
                "own",
                "idempotency_key",
                "own",
                "goal",
                PRIVATE,
                "done_when",
                "Said",
                "seats",
                List.of("own"));
        owner.get("/jobs/own?wait_ms=60000").expect(200);
        make("/models/profiles", "providerId", "own", "model", "own", "label", PRIVATE, "activate", false);
        make("/memories", "content", PRIVATE);
        make("/rooms", "name", PRIVATE, "members", List.of("own"));
        make(
                "/automations",
                "agentId",
                "own",
                "name",
                PRIVATE,
                "prompt",
                PRIVATE,
                "trigger",
                Map.of("type", "cron", "schedule", "0 0 29 2 *"));
        make(project + "/queue", "title", PRIVATE);
        make(project + "/rules", "match", "Bash(" + PRIVATE + ")", "setting", "never");
        make(project + "/seat/needs", "text", PRIVATE);
        ids.put(
                "keys",
                root.post("/keys", "name", name, "namespace", namespace)
                        .expect(201)
                        .at("/data/id")
                        .asString());
    }

    /** The operation's path, with this tenant's ids in it. */
    String route(Contract.Operation operation) {
        return PARAMETER
                .matcher(operation
                        .path()
                        .replace("/sessions/{id}/slots", asking.route("/slots"))
                        .replaceFirst("/tasks/\\{id}(?=/(details|patch|handoff|cleanup))", delegation.route("")))
                .replaceAll(found -> Matcher.quoteReplacement("/" + found.group(1) + "/" + id(found.group(1))));
    }

    String id(String kind) {
        return ids.getOrDefault(kind, "own");
    }

    /** Everything that its owner can read, by route. */
    Map<String, String> state() {
        return Contract.operations().stream()
                .filter(operation -> operation.method().equals("GET")
                        && operation.scope().matches("read|run")
                        && !operation.path().matches(RESTLESS))
                .collect(toMap(
                        Contract.Operation::path,
                        operation -> owner.get(route(operation)).text()));
    }

    private void make(String route, Object... fields) {
        var made = owner.post(route, fields);
        ids.put(
                route.substring(route.lastIndexOf('/') + 1),
                made.expect(made.status() == 200 ? 200 : 201).findValue("id").asString());
    }
}
