package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import garage.it.Contract.Operation;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;

/**
 * Plants a marker in every secret field, and looks for it in every route, event, log, audit entry, model request and
 * stored file. The fields and the routes come from the OpenAPI document, so a new one cannot be missed.
 */
class SecretsIT {
    private static final String MARKER = "zq7marker";

    /** In a request body, each {@code @} after this prefix becomes a value of its own. */
    private static final Pattern PLACEHOLDER = Pattern.compile("SECRET@");

    private static final Pattern SECRET_FIELD_NAME =
            Pattern.compile("(?i).*(key|token|secret|password|headers|callback_url|setup_?command)|env|args|params");

    /** Their names match, but they hold names, flags or declarations. */
    private static final Pattern PUBLIC_FIELD = Pattern.compile(
            "PUT /namespaces/\\{id}/grants .*|POST /jobs idempotency_key|PUT /templates/\\{name} (params\\.secret|box\\..*)");

    /** These take the same body as a route that the test calls. */
    private static final Set<String> DUPLICATE_PATHS = Set.of("/workspaces/{id}/sessions", "/workspaces/{id}/policy");

    private static final String TEMPLATE = """
        {"params": [{"name": "PIN", "secret": true, "default": "SECRET@"}, {"name": "GIVEN", "secret": true}],
         "env": {"DEPLOY_TOKEN": "SECRET@", "GIVEN": "{param:GIVEN}", "NODE_ENV": "production"},
         "steps": [{"type": "shell", "command": "NPM_TOKEN=SECRET@; echo $NPM_TOKEN {param:PIN} {param:GIVEN} > written"}],
         "system_prompt": "The pin is {param:PIN}.",
         "skills": [{"name": "login", "content": "Log in with {param:GIVEN}."}],
         "mcp": [{"provider": "remote", "url": "MOCK/mcp?key=SECRET@",
                  "identities": [{"name": "bot", "token": "SECRET@", "headers": {"X-Key": "SECRET@"}}]},
                 {"provider": "local", "command": "sh", "args": ["-c", STDIO, "--token=SECRET@"], "env": {"API_KEY": "SECRET@"}}]}""";

    /** An MCP server without tools, for {@code sh -c}. */
    private static final String STDIO_SERVER = """
        while read -r line; do
          id=$(printf %s "$line" | grep -o '"id":[^,}]*' | head -1 | cut -d: -f2-)
          case $line in
            *'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}';;
            *'"tools/list"'*) reply='"result":{"tools":[]}';;
            *) reply='"error":{"code":-32601,"message":"unknown"}';;
          esac
          [ -z "$id" ] || echo "{\\"jsonrpc\\":\\"2.0\\",\\"id\\":$id,$reply}"
        done""";

    @AutoClose
    final MockServer mock = new MockServer(SecretsIT::serve);

    @AutoClose
    final Server server = new Server()
            .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1")
            .env("GLORP_GARAGE_LOG_REQUESTS", "all")
            .env("GARAGE_ADMIN_USER", "ada")
            .env("GARAGE_ADMIN_PASSWORD", MARKER + "-password")
            .env("OPENAI_API_KEY", MARKER + "-provider")
            .env("OPENAI_CUSTOM_HEADERS", "X-Key: " + MARKER + "-header")
            .env("GARAGE_JWT_SECRET", MARKER + "-jwt".repeat(10))
            .env("REGISTRY_TOKEN", MARKER + "-environment")
            .env("GLORP_GARAGE_TASK_PARAM_RENDER_KEY", MARKER + "-managed")
            .template("operator", """
                {"env": {"RENDER": "{param:RENDER_KEY}"}, "params": [{"name": "GIVEN", "secret": true}],
                 "steps": [{"type": "shell", "command": "echo {env:REGISTRY_TOKEN} {param:GIVEN} > written"}]}""")
            .start();

    final Api root = server.admin();
    final Set<String> plantedFields = new HashSet<>();
    int markerCount;

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void noSecretReachesARouteAnEventALogAModelRequestOrADatabase() {
        var estate = new Estate(root, "secrets");
        var outputs = new TreeMap<String, String>();

        plantConfiguration(estate);
        var sessions = plantAndRevealInSessions(estate);
        root.delete("/keys/" + estate.owner.headers().get("Authorization").substring("Bearer ".length()));

        assertThat(listSecretFields()).isSubsetOf(plantedFields);
        for (var operation : Contract.operations()) {
            if (operation.method().equals("GET") && !operation.path().matches(".*/events|/models/providers/.*")) {
                for (String route : listRoutes(estate, operation, sessions)) {
                    outputs.put(route, estate.admin.get(route).text());
                }
            }
        }
        outputs.put("server audit", root.get("/audit").text());
        for (var session : sessions) {
            try (var watcher = new Watcher(session, Watcher.Transport.SSE, "?after=0")) {
                watcher.await("tool_finished");
                outputs.put("events of " + session.id(), watcher.frames().toString());
            }
        }
        outputs.put(
                "model requests",
                server.model().requests("").stream()
                        .map(request -> request.body().toString())
                        .toList()
                        .toString());
        assertThat(server.terminate()).isZero();

        assertThat(outputs)
                .hasSizeGreaterThan(70)
                .allSatisfy((source, text) ->
                        assertThat(text).as(source).doesNotContain(MARKER).doesNotContainPattern("glsk_[\\w-]{20}"));
        assertThat(outputs.get("model requests"))
                .contains("The pin is ***.", "Log in with ***.", "NODE_ENV=production");
        assertThat(server.filesHolding(MARKER))
                .as("only the files that a template wrote on purpose")
                .isNotEmpty()
                .allMatch(file -> file.getFileName().toString().matches("written|GLORP.md|SKILL.md"));
    }

    @Test
    void aMaskedDefaultThatIsSubmittedMeansTheRealDefault() {
        root.send("PUT", "/templates/pin", """
            {"params": [{"name": "PIN", "secret": true, "default": "real-default"}, {"name": "RULE"}],
             "steps": [{"type": "shell", "command": "echo {param:PIN} {param:RULE} > pin"}]}""").expect(200);

        var session = root.session("template", "pin", "params", Map.of("PIN", "***", "RULE", "***"));

        assertThat(session.read("pin")).isEqualTo("real-default ***\n");
    }

    @Test
    void aSecretStaysMaskedAfterARestartAndAcrossWrites() {
        root.send("PUT", "/templates/npm", """
            {"params": [{"name": "VALUE", "secret": true}], "steps": [{"type": "shell", "command": "printf %s {param:VALUE} > ~/.npmrc"}]}""").expect(200);
        var session = root.session("template", "npm", "params", Map.of("VALUE", MARKER + "-value"));
        server.crash();
        server.start();

        assertThat(session.sh("head -c 5 ~/.npmrc; sleep 0.2; tail -c +6 ~/.npmrc; echo; head -c 5 ~/.npmrc"))
                .startsWith("***\nzq7ma");
    }

    private void plantConfiguration(Estate estate) {
        var admin = estate.admin;
        String registry = "{\"url\": \"MOCK/templates?key=SECRET@\", \"headers\": {\"Authorization\": \"SECRET@\"}}";
        String repo = Programs.toyRepo(server.root.resolve("private-repo"));
        plant(estate, "POST /auth/login", "{\"username\": \"ada\", \"password\": \"" + MARKER + "-password\"}");
        plant(estate, "POST /namespaces", "{\"name\": \"other\", \"template_registry\": " + registry + "}");
        plant(estate, "PUT /namespaces/{id}/template-registry", registry);
        plant(
                estate,
                "PUT /storage",
                "{\"enabled\": false, \"access_key_id\": \"id\", \"secret_access_key\": \"SECRET@\"}");
        plant(estate, "PUT /listeners/{id}", "{\"secret\": \"SECRET@\"}");
        plant(estate, "PUT /templates/{name}", TEMPLATE);
        admin.put("/policy", "checkout", Map.of("setupCommand", "TOKEN=" + createMarker() + " true"))
                .refused(400, "bad_request");
        plantedFields.add("PUT /policy checkout.setupCommand");
        plant(estate, "POST /models/providers", """
            {"id": "own", "baseURL": "%s", "apiKey": "SECRET@", "headers": {"X-Key": "SECRET@"}}""".formatted(server.model().url()));
        plant(estate, "POST /workspaces/{id}/mcp", """
            {"provider": "remote", "url": "MOCK/s/SECRET@/mcp?key=SECRET@",
             "identities": [{"name": "bot", "token": "SECRET@", "headers": {"X-Key": "SECRET@"}}]}""");
        plant(estate, "POST /workspaces/{id}/mcp", """
            {"provider": "local", "command": "sh", "args": ["-c", STDIO, "SECRET@"], "env": {"API_KEY": "SECRET@"}}""");
        plant(estate, "POST /repos", """
            {"name": "own", "path": "%s", "template": "own", "params": {"GIVEN": "SECRET@"}}""".formatted(repo));
        plant(estate, "POST /sessions/{id}/credentials", "{\"provider\": \"openai\", \"apiKey\": \"SECRET@\"}");
        admin.put(
                        "/templates/clones",
                        "repos",
                        List.of(Map.of("url", "https://" + createMarker() + "@git.example/a/b")))
                .expect(200);
    }

    /** Returns the sessions, in each of which the agent has tried to read every secret within its reach. */
    private List<Session> plantAndRevealInSessions(Estate estate) {
        var owner = estate.owner;
        Step[] reveal = {
            bash("env; cat written GLORP.md; cat /proc/*/cmdline /proc/*/environ | tr '\\0' ' '"),
            call("read", "path", "written"),
            call("grep", "pattern", "zq7"),
            echo()
        };
        String params = "\"template\": \"own\", \"params\": {\"GIVEN\": \"SECRET@\"}";
        var workspace = plant(estate, "POST /workspaces", "{" + params + "}");
        var session = owner.sessionOf(
                plant(estate, "POST /sessions", """
                {%s, "permissionMode": "bypass", "credentials": {"provider": "openai", "apiKey": "SECRET@"}}""".formatted(params)).get("id").asString());
        var shared = owner.session("workspaceId", workspace.get("id"));
        assertThat(session.read("written").split(MARKER, -1))
                .as("the steps get the real values")
                .hasSize(4);
        session.post("/messages", "text", "$login " + session.read("written") + session.prompt(reveal), "wait", true)
                .expect(200);
        shared.run(reveal);
        var task = new Task(
                owner,
                plant(estate, "POST /tasks", """
                {"type": "operator", "callback_url": "MOCK/hook?key=SECRET@", "input": {"prompt": %s, "params": {"GIVEN": "SECRET@"}}}""".formatted(Json.MAPPER
                                .valueToTree(server.model().script(reveal))
                                .toString()))
                        .get("id")
                        .asString());
        task.reaches("completed");
        var delegation = new Task(
                owner,
                plant(estate, "POST /tasks", """
                {"type": "delegate", "input": {"prompt": %s, "params": {"repo": "own"}}}""".formatted(Json.MAPPER
                                .valueToTree(server.model().script(reveal))
                                .toString()))
                        .get("id")
                        .asString());
        delegation.reaches("completed");
        return List.of(session, shared, task.session(), delegation.session());
    }

    /** Sends {@code body} with a marker for each placeholder, and records which fields had one. */
    private JsonNode plant(Estate estate, String operationName, String body) {
        var operation = Contract.operations().stream()
                .filter(candidate -> describe(candidate).equals(operationName))
                .findFirst()
                .orElseThrow();
        String json = PLACEHOLDER
                .matcher(body.replace("MOCK", mock.url())
                        .replace("STDIO", Json.MAPPER.valueToTree(STDIO_SERVER).toString()))
                .replaceAll(_ -> createMarker());
        recordPlantedFields(operationName + " ", Json.MAPPER.readTree(json));
        var reply = estate.admin.send(operation.method(), estate.route(operation), json);
        assertThat(reply.status()).as(reply::text).isBetween(200, 202);
        // The reply to PUT /listeners gives the caller its own secret, to enter at the platform.
        assertThat(operationName.contains("/listeners/") ? "" : reply.text())
                .as(operationName)
                .doesNotContain(MARKER);
        return reply.json();
    }

    private String createMarker() {
        return MARKER + "Value%010d".formatted(++markerCount);
    }

    private void recordPlantedFields(String prefix, JsonNode value) {
        if (value.isArray()) {
            value.forEach(item -> recordPlantedFields(prefix, item));
        }
        value.properties().stream()
                .filter(field -> field.getValue().toString().contains(MARKER))
                .forEach(field -> {
                    plantedFields.add(prefix + field.getKey());
                    recordPlantedFields(prefix + field.getKey() + ".", field.getValue());
                });
    }

    private static Set<String> listSecretFields() {
        var fields = new TreeSet<String>();
        Contract.operations().stream()
                .filter(operation -> !DUPLICATE_PATHS.contains(operation.path()))
                .forEach(operation -> collectSecretFields(describe(operation) + " ", operation.body(), fields));
        fields.removeIf(PUBLIC_FIELD.asMatchPredicate());
        return fields;
    }

    private static void collectSecretFields(String prefix, JsonNode reference, Set<String> fields) {
        var schema = Contract.resolve(reference);
        Stream.of("oneOf", "anyOf", "allOf")
                .flatMap(keyword -> schema.path(keyword).valueStream())
                .forEach(alternative -> collectSecretFields(prefix, alternative, fields));
        schema.optional("items").ifPresent(items -> collectSecretFields(prefix, items, fields));
        schema.path("properties").forEachEntry((name, property) -> {
            if (SECRET_FIELD_NAME.matcher(name).matches()) {
                fields.add(prefix + name);
            }
            collectSecretFields(prefix + name + ".", property, fields);
        });
    }

    /** The operation's route for the tenant's usual resources, and for each of {@code sessions} and each template. */
    private static List<String> listRoutes(Estate estate, Operation operation, List<Session> sessions) {
        String route = estate.route(operation);
        var variants = route.startsWith("/templates/")
                ? Stream.of("/templates/operator", "/templates/clones")
                : sessions.stream()
                        .map(session -> route.replaceFirst("^/(sessions|tasks)/(?!types)[^/]+", "/$1/" + session.id()));
        return Stream.concat(Stream.of(route), variants).distinct().toList();
    }

    private static String describe(Operation operation) {
        return operation.method() + " " + operation.path();
    }

    /** A registry, a webhook receiver and an MCP server. */
    private static void serve(HttpExchange exchange) throws IOException {
        var request = Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes());
        var reply = switch (request.path("method").asString("")) {
            case "" -> Json.of("templates", List.of());
            case "initialize" ->
                Json.of(
                        "result",
                        Map.of(
                                "protocolVersion",
                                request.at("/params/protocolVersion"),
                                "capabilities",
                                Map.of("tools", Map.of())));
            case "tools/list" -> Json.of("result", Map.of("tools", List.of()));
            default -> Json.of("error", Map.of("code", -32601, "message", "unknown"));
        };
        MockServer.reply(
                exchange,
                200,
                "application/json",
                reply.put("jsonrpc", "2.0").set("id", request.get("id")).toString());
    }
}
