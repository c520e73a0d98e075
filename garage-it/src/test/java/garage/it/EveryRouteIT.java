package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.it.Contract.Operation;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocketHandshakeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Tests generated from the OpenAPI document and the MCP server's list of tools, so that nothing new escapes them. */
class EveryRouteIT {
    /** A seeded sample of each operation's bad requests. {@code -Dgarage.cases=100000} sends them all. */
    private static final int CASES = Integer.getInteger("garage.cases", 25);

    private static final List<String> NOT_JSON = List.of(
            "{",
            "{\"a\":1,}",
            "\0",
            "[".repeat(10_000),
            "{\"a\":" + "9".repeat(10_000) + "}",
            "{\"text\":\"\\ud83d\"}");

    private static final String NO_TENANT = "/auth/me|/models/(catalog|reasoning-options)|/policies|/mcp";

    @AutoClose
    static final Server server = new Server()
            .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1")
            .env("GARAGE_ADMIN_USER", "ada")
            .env("GARAGE_ADMIN_PASSWORD", "a long password")
            .start();

    static final Api root = server.admin();

    /** @param route is given the path with real ids in it */
    private record Attempt(Operation operation, Function<String, String> route, String body) {
        Reply on(Estate estate) {
            var caller = operation.scope().equals("admin") ? estate.admin : estate.owner;
            return send(caller, operation.method(), route.apply(estate.route(operation)), body);
        }

        @Override
        public String toString() {
            return (operation.method() + " " + route.apply(operation.path()) + " " + body)
                    .replaceAll("(.{1,4}?)\\1{20,}", "$1…");
        }
    }

    @Test
    void everyOperationEnforcesItsScopeAndItsTenant() {
        var estate = new Estate(root, "routes");
        var reader = reader(estate);
        var stranger = root.tenant("stranger");
        var before = estate.state();

        for (var operation : Contract.operations()) {
            String route = estate.route(operation);
            String body = examples(operation).least(operation.body()).toString();
            Function<Api, Reply> call = caller ->
                    send(caller, operation.method(), route, operation.method().equals("GET") ? "" : body);
            if (operation.scope().isEmpty()) {
                assertThat(call.apply(server.api()).text()).as(route).doesNotContain(Estate.PRIVATE);
                continue;
            }
            call.apply(server.api()).refused(401, "unauthorized");
            if (!route.matches(NO_TENANT)) {
                assertThat(call.apply(stranger.with("X-Glorp-Namespace", estate.namespace))
                                .status())
                        .as(route)
                        .isEqualTo(403);
            }
            if (!operation.scope().equals("read")) {
                call.apply(operation.scope().equals("run") ? reader : estate.owner)
                        .refused(403, "forbidden");
            } else if (!route.endsWith("/events")) {
                assertThat(call.apply(reader).status()).as(route).isNotIn(401, 403);
            }
            if (route.matches("/(sessions|tasks|workspaces|rooms|automations)/(?!types).*")) {
                call.apply(stranger).refused(404, "not_found");
            } else if (!route.equals("/events")) {
                assertThat(call.apply(stranger).text()).as(route).doesNotContain(Estate.PRIVATE);
            }
        }
        assertThat(estate.state()).containsExactlyInAnyOrderEntriesOf(before);
    }

    @Test
    void everySocketCommandDoesToo() {
        var estate = new Estate(root, "sockets");
        var before = estate.state();

        Map.of(root.tenant("outsider"), 404, server.api(), 401)
                .forEach((caller, status) -> assertThatThrownBy(() -> new Watcher(estate.session.by(caller)))
                        .cause()
                        .isInstanceOfSatisfying(
                                WebSocketHandshakeException.class,
                                refusal -> assertThat(refusal.getResponse().statusCode())
                                        .isEqualTo(status)));
        var commands = new Examples(Map.of("slot_id", estate.id("slots")))
                .each(Contract.schema("SocketCommand"))
                .toList();
        try (var watcher = new Watcher(estate.asking.by(reader(estate)))) {
            commands.forEach(command -> watcher.sendText(command.toString()));
            watcher.await("command_refused", commands.size());
            assertThat(Json.pluck(watcher.events("command_refused"), "/error")).containsOnly("forbidden");
        }
        Wait.until(
                "the socket to go",
                () -> estate.asking.get("").get("connected_clients").asInt() == 0);
        assertThat(estate.state()).containsExactlyInAnyOrderEntriesOf(before);
    }

    @Test
    void everyMcpToolDoesToo() {
        var estate = new Estate(root, "tools");
        var reader = reader(estate);
        var stranger = root.tenant("foreigner");
        var before = estate.state();

        for (var tool : mcp(reader, "tools/list", Json.of()).get("tools")) {
            String name = tool.get("name").asString();
            var known = new HashMap<String, Object>(
                    Map.of("task_id", estate.task.id(), "repo", "own", "q", Estate.PRIVATE));
            known.put("id", estate.id(name.contains("namespace") ? "namespaces" : "sessions"));
            known.putAll(
                    Map.of("slot_id", estate.id("slots"), "workspace_id", estate.id("workspaces"), "agent", "own"));
            known.put("tasks", List.of(Map.of("repo", "own", "task", "x")));
            var arguments = new Examples(known).least(tool.get("inputSchema"));
            var call = Json.of("name", name, "arguments", arguments);

            assertThat(mcp(stranger, "tools/call", call).toString().replace("\"q\":" + Estate.PRIVATE, ""))
                    .as(name)
                    .doesNotContain(Estate.PRIVATE);
            if (!tool.at("/annotations/readOnlyHint").asBoolean(false)) {
                assertThat(mcp(reader, "tools/call", call).toString()).as(name).contains("403 forbidden");
            }
        }
        assertThat(estate.state()).containsExactlyInAnyOrderEntriesOf(before);
    }

    @Test
    void badInputIsNeverAFailureOfTheServerAndARefusalChangesNothing() {
        var used = new Estate(root, "used");
        var failures = new ArrayList<String>();
        var refused = new ArrayList<Attempt>();
        // What deletes goes last, innermost first, so that the others still have something to work on.
        var operations = Contract.operations().stream()
                .sorted(Comparator.comparingInt(operation -> operation.method().equals("DELETE")
                        ? 1000 - operation.path().length()
                        : 0));

        for (var attempt : operations.flatMap(EveryRouteIT::sample).toList()) {
            var reply = attempt.on(used);
            if (reply.status() >= 500 && reply.status() != 502) {
                failures.add(attempt + " → " + reply.text());
            } else if (reply.status() == 400 || reply.status() == 413) {
                refused.add(attempt);
            }
        }
        assertThat(failures).isEmpty();

        var spared = new Estate(root, "spared");
        var before = spared.state();
        assertThat(refused)
                .hasSizeGreaterThan(1000)
                .allSatisfy(attempt -> assertThat(attempt.on(spared).status())
                        .as("%s", attempt)
                        .isBetween(400, 499));
        assertThat(spared.state()).containsExactlyInAnyOrderEntriesOf(before);
    }

    private static Stream<Attempt> sample(Operation operation) {
        var all = new ArrayList<Attempt>();
        var examples = examples(operation);
        String least = operation.body().isMissingNode()
                ? ""
                : examples.least(operation.body()).toString();
        if (!least.isEmpty()) {
            Stream.concat(NOT_JSON.stream(), examples.spoilt(operation.body()).map(JsonNode::toString))
                    .forEach(body -> all.add(new Attempt(operation, route -> route, body)));
        }
        for (String odd : Examples.ODD_TEXTS) {
            String encoded = URLEncoder.encode(odd, UTF_8);
            for (String name : operation.queryNames()) {
                all.add(new Attempt(operation, route -> route + "?" + name + "=" + encoded, least));
            }
            var segments = List.of(operation.path().split("/"));
            for (int at = 0; at < segments.size() && !odd.isEmpty(); at++) {
                String pattern = "^((?:/[^/]+){" + (at - 1) + "})/[^/]+";
                if (segments.get(at).startsWith("{")) {
                    all.add(new Attempt(operation, route -> route.replaceFirst(pattern, "$1/" + encoded), least));
                }
            }
        }
        Collections.shuffle(all, new Random(operation.toString().hashCode()));
        return all.stream().limit(CASES);
    }

    /** With the values that take a request past its first checks. Every URL is the scripted model's. */
    private static Examples examples(Operation operation) {
        String url = server.model().url();
        var known = new HashMap<String, Object>(
                Map.of("url", url, "baseURL", url, "endpoint", url, "agentId", "own", "providerId", "own"));
        known.putAll(Map.of(
                "members", List.of("own"), "seats", List.of("own"), "targets", List.of("own"), "match", "Bash(ls)"));
        known.putAll(
                switch (operation.path()) {
                    case "/tasks" -> Map.of("type", "blank");
                    case "/templates/{name}" -> Map.of("steps", List.of());
                    case "/sessions/{id}/credentials" -> Map.of("provider", "openai");
                    case "/automations" -> Map.of("name", "x", "prompt", "x", "trigger", Map.of("type", "github"));
                    case "/repos" ->
                        Map.of("url", server.root.resolve("used").toUri().toString());
                    case "/policy/apply", "/workspaces/{id}/policy/apply" -> Map.of("name", "standard");
                    case "/storage" -> Map.of("enabled", false);
                    case "/agents", "/rooms" -> Map.of("name", "x");
                    default -> Map.of();
                });
        return new Examples(known);
    }

    private static Api reader(Estate estate) {
        return root.as(root.post("/keys", "name", "reader", "scopes", List.of("read"), "namespace", estate.namespace)
                .expect(201)
                .at("/data/key")
                .asString());
    }

    private static JsonNode mcp(Api caller, String method, JsonNode params) {
        var request = Json.of("jsonrpc", "2.0", "id", 1, "method", method, "params", params);
        return send(caller, "POST", "/mcp", request.toString()).expect(200).get("result");
    }

    /** A stream is left at its headers. */
    private static Reply send(Api caller, String method, String route, String body) {
        var request = caller.request(route).method(method, HttpRequest.BodyPublishers.ofString(body));
        return Wait.on(() -> {
            var sent = Api.CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofInputStream());
            var response = assertThat(sent)
                    .as("%s %s %s", method, route, body)
                    .succeedsWithin(Duration.ofSeconds(30))
                    .actual();
            try (var content = response.body()) {
                boolean endless =
                        response.headers().firstValue("content-type").orElse("").contains("event-stream");
                return new Reply(
                        response.statusCode(), response.headers(), endless ? new byte[0] : content.readAllBytes());
            }
        });
    }
}
