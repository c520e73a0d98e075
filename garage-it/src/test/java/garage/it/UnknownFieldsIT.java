package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class UnknownFieldsIT {
    /** Their bodies follow another protocol: JSON-RPC, or a platform's event. */
    private static final String FOREIGN_BODY_PATHS = "/mcp|/listeners/\\{id}/events|.*/(files|inputs)|/bundles";

    @AutoClose
    static final Server server = new Server()
            .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1")
            .env("GARAGE_ADMIN_USER", "ada")
            .env("GARAGE_ADMIN_PASSWORD", "a long password")
            .template("offline", "{\"steps\": [], \"network_access\": \"none\"}")
            .start();

    static final Api admin = server.admin();

    @Test
    void everyOperationRefusesAnUnknownField() {
        var estate = new Estate(admin, "strict");
        var stateBefore = estate.state();
        var failures = new ArrayList<String>();

        for (var operation : Contract.operations()) {
            if (operation.method().equals("GET") || operation.path().matches(FOREIGN_BODY_PATHS)) {
                continue;
            }
            var example = new Examples(Map.of(
                            "steps",
                            List.of(),
                            "match",
                            "Bash(ls)",
                            "url",
                            server.model().url()))
                    .least(operation.body());
            var body = (example instanceof ObjectNode object ? object : Json.of()).put("unheard_of", 1);
            var reply = estate.admin.send(operation.method(), estate.route(operation), body.toString());
            if (reply.status() != 400 || !reply.text().contains("`unheard_of` is not known")) {
                failures.add(operation + ": " + reply.text());
            }
        }

        assertThat(failures).isEmpty();
        assertThat(estate.state()).containsExactlyInAnyOrderEntriesOf(stateBefore);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            /keys     | {"name": "k", "scope": "read"}                                          | `scope` is not known; did you mean `scopes`?
            /keys     | {"name": "k", "budget": {}}                                             | `budget` is not known; the names here are
            /tasks    | {"type": "blank", "input": {"prompt": "x"}, "permissionMode": "normal"} | did you mean `permission_mode`?
            /tasks    | {"type": "blank", "input": {"prompt": "x", "param": {}}}                | `input.param` is not known; did you mean `params`?
            /tasks    | {"type": "blank", "input": {"promt": "x"}}                              | `input.promt` is not known; did you mean `prompt`?
            /models/providers | {"id": "!", "api_key": "x"}                                     | did you mean `apiKey`?
            /sessions | {"network": "none"}                                                     | `network` is not known
            /sessions | {"budget": {"max_cost": 1}}                                             | did you mean `max_cost_usd`?
            /namespaces/default/keys | {"name": "k", "namespace": "ns_other"}                   | `namespace` must be omitted
            """)
    void theErrorNamesTheNearestField(String route, String body, String expectedMessage) {
        assertThat(admin.send("POST", route, body).refused(400, "bad_request")).contains(expectedMessage);
    }

    @Test
    void aTemplateFileWithAnUnknownFieldCannotBeUsed() {
        assertThat(admin.post("/sessions", "template", "offline").refused(400, "workspace_error"))
                .contains("`network_access` is not known; did you mean `network`?");
    }

    @Test
    void aSessionSentBackKeepsItsPermissionModeAndWorkspace() {
        var original = admin.session("permissionMode", "auto").get("");

        var copy = admin.send("POST", "/sessions", original.toString()).expect(201);

        assertThat(copy.get("permission_mode").asString()).isEqualTo("auto");
        assertThat(copy.get("workspace_id")).isEqualTo(original.get("workspace_id"));
    }

    @Test
    void otherResourcesCanBeSentBackAsTheyWereRead() {
        var tenant = admin.tenant("echo");
        var provider = tenant.post(
                        "/models/providers",
                        "id",
                        "own",
                        "baseURL",
                        server.model().url(),
                        "contextLimit",
                        4096)
                .expect(201);
        var profile = tenant.post("/models/profiles", "providerId", "own", "model", "m")
                .expect(201);
        tenant.agent("first");
        tenant.agent("second");
        var room = (ObjectNode)
                tenant.post("/rooms", "name", "r", "members", List.of("first")).expect(201);
        var trigger = Map.of("type", "cron", "schedule", "0 0 29 2 *");
        var automation = tenant.post("/automations", "agentId", "first", "name", "a", "prompt", "p", "trigger", trigger)
                .expect(201);

        assertUnchanged(tenant, "POST", "/models/providers", provider);
        assertUnchanged(tenant, "POST", "/models/profiles", profile);
        assertUnchanged(
                tenant, "PATCH", "/agents/first", tenant.get("/agents/first").expect(200));
        assertUnchanged(tenant, "PATCH", "/automations/" + automation.get("id").asString(), automation);
        room.withArrayProperty("memberIds")
                .add(tenant.get("/agents/second").expect(200).get("id"));
        assertUnchanged(tenant, "PATCH", "/rooms/" + room.get("id").asString(), room.without("turns"));
        admin.send(
                        "PUT",
                        "/storage",
                        admin.get("/storage").expect(200).get("storage").toString())
                .expect(200);
        admin.send("POST", "/keys", admin.get("/keys").expect(200).at("/data/0").toString())
                .expect(201);
    }

    private static void assertUnchanged(Api caller, String method, String route, JsonNode resource) {
        var reply = caller.send(method, route, resource.toString());

        assertThat(reply.json()).isEqualTo(resource);
    }
}
