package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.PrintStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Garage as an MCP server, to the official TypeScript clients and to bare requests. */
class McpServerIT {

    private static final String NEWEST = "2026-07-28";
    private static final String META = "io.modelcontextprotocol/";

    @AutoClose
    static final Server server = new Server().start();

    static final Api admin = server.admin();

    /** Calls tools, in one way or another. */
    interface Tools {
        JsonNode result(String name, ObjectNode arguments);

        default JsonNode call(String name, Object... arguments) {
            var result = result(name, Json.of(arguments));
            assertThat(result.has("content") && !result.has("isError"))
                    .as(result::toString)
                    .isTrue();
            return Json.MAPPER.readTree(result.at("/content/0/text").asString());
        }

        default String refused(String name, Object... arguments) {
            var result = result(name, Json.of(arguments));
            assertThat(result.path("isError").asBoolean(false))
                    .as(result::toString)
                    .isTrue();
            return result.at("/content/0/text").asString();
        }
    }

    /** A process that takes and gives a line of JSON at a time. */
    record Piped(Process process, PrintStream in, BufferedReader out) implements Tools, AutoCloseable {
        static Piped start(ProcessBuilder builder) {
            var process = Wait.on(builder.redirectError(ProcessBuilder.Redirect.INHERIT)::start);
            return new Piped(
                    process, new PrintStream(process.getOutputStream(), true, UTF_8), process.inputReader(UTF_8));
        }

        JsonNode ask(Object line) {
            in.println(line);
            return Json.MAPPER.readTree(Wait.on(out::readLine));
        }

        @Override
        public JsonNode result(String name, ObjectNode arguments) {
            return ask(Json.of("method", "callTool", "params", Json.of("name", name, "arguments", arguments)));
        }

        @Override
        public void close() {
            in.close();
            try {
                assertThat(Wait.on(() -> process.waitFor(30, TimeUnit.SECONDS)))
                        .as("ends with its input")
                        .isTrue();
                assertThat(out.lines()).isEmpty();
            } finally {
                process.destroyForcibly();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"2025-11-25,http", "2025-11-25,stdio", "2026-07-28,http", "2026-07-28,stdio"})
    void theOfficialClientRunsASession(String revision, String transport) {
        try (var client = official(admin.tenant(transport + revision), revision, transport)) {
            var tools = Json.pluck(client.ask(Json.of("method", "listTools")).path("tools"), "/name");
            assertThat(tools).doesNotHaveDuplicates().contains("delegate_task", "submit_task");
            assertThat(tools).filteredOn(name -> name.startsWith("glorp_")).hasSize(21);

            var ran = client.call("glorp_run", "prompt", server.model().script(Step.say("héllo\n世界")));
            assertThat(ran.get("text").asString()).isEqualTo("héllo\n世界");
            assertThat(client.call("glorp_destroy_session", "id", ran.get("session_id")))
                    .isEqualTo(Json.of("ok", true));
            assertThat(client.refused("glorp_get_session", "id", ran.get("session_id")))
                    .startsWith("Error: 404 not_found: ");
            assertThat(client.refused("glorp_list_namespaces")).startsWith("Error: 403 forbidden: ");
        }
    }

    @ParameterizedTest
    @CsvSource({"2025-11-25,stdio", "2026-07-28,http"})
    void theOfficialClientDelegatesContinuesAndCancels(String revision, String transport) {
        try (var client = official(withRepo("delegates" + transport), revision, transport)) {
            assertThat(Json.pluck(client.call("list_repos").get("repos"), "/name"))
                    .containsExactly("toy");
            assertThat(client.refused("delegate_task", "repo", "other", "task", "x"))
                    .startsWith("Error: 400")
                    .contains("toy");
            var id = client.call(
                            "delegate_task", "repo", "toy", "task", writes("wrong", "done"), "timeout_minutes", 1.5)
                    .get("task_id");
            var brief = client.call("wait_task", "task_id", id).get("task");
            assertThat(brief.path("verdict").asString()).as(brief::toString).isEqualTo("tests_failed");
            assertThat(Json.pluck(brief.get("files"), "")).containsExactly("answer");
            assertThat(brief.at("/tests/passed").asBoolean()).isFalse();
            assertThat(brief.path("message").asString()).contains("exited with code 1");
            assertThat(brief.at("/evidence/broken").isArray()).isTrue();
            assertThat(brief.at("/next/state").asString()).isEqualTo("needs_fix");

            client.call("continue_task", "task_id", id, "instructions", writes("right", "done"));
            assertThat(client.call("wait_task", "task_id", id, "view", "status")
                            .at("/task/verdict")
                            .asString())
                    .isEqualTo("success");
            assertThat(client.call("task_result", "task_id", id)
                            .at("/test_results/exit_code")
                            .asInt())
                    .isZero();
            assertThat(client.call("task_details", "task_id", id, "kind", "diff")
                            .get("content")
                            .asString())
                    .contains("+right");
            assertThat(client.call("task_details", "task_id", id).get("kind").asString())
                    .isEqualTo("activity");

            var gate = new CountDownLatch(1);
            var held = client.call(
                            "delegate_task",
                            "repo",
                            "toy",
                            "task",
                            server.model().script(new Step.Held(gate, Step.say("late"))))
                    .get("task_id");
            assertThat(client.call("task_status", "task_id", held)
                            .get("terminal")
                            .asBoolean())
                    .isFalse();
            assertThat(client.call("cancel_task", "task_id", held))
                    .isEqualTo(Json.of("task_id", held, "status", "cancelled"));
            gate.countDown();
        }
    }

    @Test
    void aSupervisorMessagesAgentsAndLeavesTheirCardsToThePerson() {
        var api = admin.tenant("crew");
        var tools = tools(api);
        var ada = api.agent("Ada");

        assertThat(Json.pluck(tools.call("list_named_agents").get("agents"), "/name"))
                .containsExactly("Ada");
        assertThat(tools.call("message_agent", "agent", "ada", "text", ada.prompt(Step.say("The warehouse is full")))
                        .get("text")
                        .asString())
                .isEqualTo("The warehouse is full");
        assertThat(Json.pluck(
                        tools.call("search_transcripts", "query", "WAREHOUSE", "agent", "ada")
                                .get("results"),
                        "/agentId"))
                .containsExactly(ada.id());
        assertThat(tools.call("get_digest").toString()).contains("Ada").doesNotContain("warehouse");
        assertThat(tools.refused("message_agent", "agent", "ada", "text", "x", "auto_approve", true))
                .contains("not known");

        String prompt = ada.prompt(
                Step.call("request_secret", "label", "Token", "connector", "shop", "field", "token"),
                Step.say("Thanks"));
        assertThat(tools.call("message_agent", "agent", "ada", "text", prompt, "max_wait_s", 0)
                        .has("text"))
                .isFalse();
        var slot = ada.slot().get("slotId");
        assertThat(tools.call("wait_agent", "agent", "ada").at("/questions/0/slotId"))
                .isEqualTo(slot);
        assertThat(tools.refused("answer_task", "task_id", ada.id(), "question_id", slot, "answer", "x"))
                .startsWith("Error: 404");
        ada.answer("value", "tok-5521-aa");
        assertThat(tools.call("wait_agent", "agent", "ada").get("text").asString())
                .isEqualTo("Thanks");

        tools.call(
                "submit_job",
                "job",
                Json.of(
                        "schema_version",
                        1,
                        "job_id",
                        "q",
                        "idempotency_key",
                        "q",
                        "seats",
                        List.of("ada"),
                        "goal",
                        ada.prompt(Step.say("Use NATS")),
                        "done_when",
                        "Said"));
        assertThat(tools.call("get_job", "job_id", "q")
                        .at("/packet/recommendation")
                        .asString())
                .isEqualTo("Use NATS");
        assertThat(tools(admin).refused("wait_agent", "agent", ada.id())).startsWith("Error: 404");
    }

    @Test
    void aSupervisorWatchesAProjectWithinItsScopeAndTenancy() {
        var api = admin.tenant("project");
        var tools = tools(api);
        var resident = api.session();
        String project = resident.get("").get("workspace_id").asString();
        String route = "/workspaces/" + project;
        api.post(route + "/seat/reports", "state", "Halfway").expect(201);
        api.post(route + "/seat/needs", "text", "Still open").expect(201);
        String need = api.post(route + "/seat/needs", "text", "Settled")
                .expect(201)
                .get("id")
                .asString();
        api.post(route + "/seat/needs/" + need + "/answer", "answer", "Yes").expect(200);
        resident.run(Step.say("Here"));
        var reader = tools(api.as(admin.post("/namespaces/ns_project/keys", "name", "reader", "scopes", List.of("read"))
                .expect(201)
                .at("/data/key")
                .asString()));

        var item = tools.call(
                "add_queue_item", "project", project, "title", "Fix it", "proofCommand", "true", "weight", 3);
        assertThat(reader.call("list_queue", "project", project).get("items")).containsExactly(item);
        assertThat(Json.pluck(reader.call("seat_status", "project", project).get("needs"), "/text"))
                .containsExactly("Still open");
        assertThat(Json.pluck(reader.call("list_reports", "project", project).get("reports"), "/state"))
                .containsExactly("Halfway");
        assertThat(Json.pluck(reader.call("list_workers", "project", project).get("agents"), "/name"))
                .containsExactly(resident.id());
        assertThat(reader.call("read_worker", "project", project, "name", resident.id())
                        .get("answer")
                        .asString())
                .isEqualTo("Here");
        assertThat(reader.refused("add_queue_item", "project", project, "title", "More"))
                .startsWith("Error: 403");
        assertThat(tools(admin).refused("list_queue", "project", project)).startsWith("Error: 404");
        assertThat(tools(admin)
                        .call("list_queue", "project", project, "namespace", "ns_project")
                        .get("items"))
                .hasSize(1);
    }

    @Test
    void delegationsAreBatchedApprovedListedAndSummed() {
        var api = withRepo("batch");
        var tools = tools(api);
        var batch = tools.call(
                "delegate_tasks",
                "defaults",
                Json.of("repo", "toy"),
                "tasks",
                List.of(
                        Json.of("task", writes("right", "done"), "attempts", 2),
                        Json.of("task", "x", "test_command", "true"),
                        Json.of("task", writes("wrong", "needs_approval"))));
        assertThat(Json.pluck(batch.get("results"), "/ok")).containsExactly("true", "false", "true");
        var ids = batch.get("task_ids");
        var waited = tools.call("wait_task", "task_ids", ids, "mode", "all");
        assertThat(Json.pluck(waited.get("tasks"), "/status")).containsExactly("completed", "needs_approval");
        for (var filter : List.of(List.of("status", "needs_attention"), List.of("owner", "human"))) {
            assertThat(tools.call("list_tasks", filter.toArray()).get("tasks").findValues("task_id"))
                    .containsExactly(ids.get(1));
        }

        tools.call(
                "approve_task", "task_id", ids.get(1), "decision", "approve", "instructions", writes("right", "done"));
        assertThat(tools.call("wait_task", "task_id", ids.get(1))
                        .at("/task/verdict")
                        .asString())
                .isEqualTo("success");
        assertThat(tools.call("update_handoff", "task_id", ids.get(1), "state", "needs_approval")
                        .get("status")
                        .asString())
                .isEqualTo("needs_approval");
        assertThat(tools.call("approve_task", "task_id", ids.get(1), "decision", "reject")
                        .get("status")
                        .asString())
                .isNotEqualTo("needs_approval");
        assertThat(tools.call("cleanup_task", "task_id", ids.get(1), "discard_unmerged_changes", true)
                        .get("removed_worktree")
                        .asBoolean())
                .isTrue();

        var report = tools.call("usage_report");
        assertThat(report.get("tasks").asInt()).isEqualTo(2);
        assertThat(report.get("by_day").findValues("tokens_in").stream()
                        .mapToLong(JsonNode::asLong)
                        .sum())
                .isEqualTo(api.get("/usage").expect(200).at("/totals/tokens_in").asLong());
    }

    @Test
    void everyGlorpToolReachesItsRoute() {
        var root = tools(admin);
        String ns = root.call("glorp_create_namespace", "name", "Wide", "slug", "wide")
                .get("id")
                .asString();
        assertThat(root.call("glorp_list_namespaces").toString()).contains(ns);
        assertThat(root.call("glorp_get_namespace", "id", ns).get("name").asString())
                .isEqualTo("Wide");
        var minted = root.call("glorp_mint_namespace_key", "id", ns, "name", "bot", "scopes", List.of("run"));
        assertThat(Json.pluck(root.call("glorp_list_namespace_keys", "id", ns), "/name"))
                .containsExactly("bot");

        var bot = tools(admin.as(minted.get("key").asString()));
        assertThat(bot.call("glorp_list_templates").has("templates")).isTrue();
        var workspace = bot.call("glorp_create_workspace", "name", "shared").get("id");
        var started = bot.call("glorp_run", "prompt", "hi", "workspaceId", workspace, "waitMs", 0);
        assertThat(started.get("status").asString()).isEqualTo("started");
        var id = started.get("session_id");
        assertThat(bot.call("glorp_get_session", "id", id)
                        .get("permission_mode")
                        .asString())
                .isEqualTo("auto");
        bot.call("glorp_send_message", "id", id, "text", server.model().script(Step.say("two")), "wait", true);
        assertThat(bot.call("glorp_session_result", "id", id).get("text").asString())
                .isEqualTo("two");
        String failing = server.model().script(Step.refuse(400, "no such thing", Map.of()));
        assertThat(bot.refused("glorp_send_message", "id", id, "text", failing, "wait", true))
                .startsWith("Error: 502 upstream_error: ")
                .contains("no such thing");
        var agent = bot.call("glorp_add_agent", "id", id, "role", "reviewer").get("agent_id");
        assertThat(bot.call("glorp_switch_agent", "id", id, "agentId", agent).get("active_agent_id"))
                .isEqualTo(agent);
        bot.call("glorp_switch_agent", "id", id, "agentId", "main");
        bot.call("glorp_remove_agent", "id", id, "agentId", agent);
        assertThat(bot.call("glorp_list_agents", "id", id).get("agents")).hasSize(1);
        bot.call("glorp_abort_session", "id", id);

        assertThat(root.call("glorp_list_sessions", "namespace", ns).get("sessions"))
                .hasSize(1);
        assertThat(tools(admin.with("X-Glorp-Namespace", ns))
                        .call("glorp_list_workspaces")
                        .get("workspaces"))
                .hasSize(1);
        assertThat(bot.refused("glorp_list_sessions", "namespace", "default")).startsWith("Error: 403");
        bot.call("glorp_delete_workspace", "id", workspace, "cascadeSessions", true);
        assertThat(bot.call("glorp_list_sessions").get("sessions")).isEmpty();
        assertThat(root.call("glorp_delete_namespace", "id", ns, "removeData", true)
                        .get("data_removed")
                        .asBoolean())
                .isTrue();
    }

    @Test
    void tasksAreSubmittedAwaitedAndAnswered() {
        var tools = tools(admin.tenant("tasks"));
        String type = "blank";
        assertThat(Json.pluck(tools.call("list_task_types").get("types"), "/name"))
                .contains(type);
        var gate = new CountDownLatch(1);
        var held = tools.call(
                        "submit_task",
                        "type",
                        type,
                        "prompt",
                        server.model().script(new Step.Held(gate, Step.say("late"))))
                .get("id");
        var asking = tools.call(
                        "submit_task",
                        "type",
                        type,
                        "prompt",
                        server.model().script(Step.call("ask_text", "question", "Which?")))
                .get("id");

        var any = tools.call("wait_task", "task_ids", List.of(held, asking), "view", "status");
        assertThat(any.get("settled")).containsExactly(asking);
        assertThat(any.get("pending")).containsExactly(held);
        assertThat(tools.call("wait_task", "task_id", held, "max_wait_s", 0)
                        .get("done")
                        .asBoolean())
                .isFalse();
        assertThat(tools.call("task_result", "task_id", held).get("terminal").asBoolean())
                .isFalse();
        assertThat(Json.pluck(
                        tools.call("list_tasks", "type", type, "status", "parked")
                                .get("tasks"),
                        "/task_id"))
                .containsExactly(asking.asString());

        tools.call(
                "answer_task", "task_id", asking, "question_id", any.at("/tasks/1/questions/0/id"), "answer", "That");
        gate.countDown();
        assertThat(tools.call("wait_task", "task_ids", List.of(held, asking), "mode", "all")
                        .get("settled"))
                .hasSize(2);
        assertThat(tools.call("get_task", "task_id", held).get("id")).isEqualTo(held);
        tools.call("delete_task", "task_id", held);
        assertThat(tools.refused("wait_task", "task_ids", List.of(held, asking)))
                .startsWith("Error: 404");
    }

    @Test
    void scopesLimitsAndTheAuditLogApplyOnce() {
        var api = admin.tenant("once");
        var reader = admin.as(admin.post("/namespaces/ns_once/keys", "name", "reader", "scopes", List.of("read"))
                .expect(201)
                .at("/data/key")
                .asString());
        post(server.api(), request("tools/list")).refused(401, "unauthorized");
        assertThat(tools(reader).refused("glorp_create_workspace")).startsWith("Error: 403 forbidden");
        tools(api).call("glorp_create_workspace");
        post(api, "").refused(400, "bad_request");
        api.get("/mcp").refused(405, "method_not_allowed");
        assertThat(api.delete("/mcp").header("Allow")).isEqualTo("POST");
        assertThat(Json.pluck(api.get("/audit").expect(200).get("entries"), "/action"))
                .containsExactly("POST /workspaces", "POST /workspaces");

        admin.put("/namespaces/ns_once/limits", "requests_per_minute", 2).expect(200);
        tools(api).call("glorp_list_sessions");
        tools(api).call("glorp_list_sessions");
        assertThat(tools(api).refused("glorp_list_sessions")).startsWith("Error: 429");
    }

    @Test
    void aValueStaysOneValueAndABadOneIsNamed() {
        var api = admin.tenant("values");
        var session = api.session();
        var tools = tools(api);
        for (String id : List.of(
                session.id() + "/result", session.id() + "?x=", session.id() + "#", "../workspaces", "a b%$1\\")) {
            assertThat(tools.refused("glorp_get_session", "id", id)).as(id).startsWith("Error: 404 not_found");
        }
        for (String id : List.of("", ".", "..")) {
            assertThat(tools.refused("glorp_get_session", "id", id)).contains("`id` must not be");
        }
        assertThat(tools.refused("glorp_get_session")).contains("`id` must be a string");
        assertThat(tools.refused("glorp_run", "prompt", "x", "waitMs", -1)).contains("from 0 to 600000");
        assertThat(tools.refused("glorp_run", "prompt", "x", "wait", true)).contains("`wait` is not known", "waitMs");
        assertThat(tools.refused("glorp_list_sessions", "namespace", "a\r\nb")).contains("printable");
        assertThat(tools.refused("wait_task")).contains("either");
        tools.call("glorp_list_sessions", "namespace", null);
    }

    @Test
    void theNewestRevisionIsHeldToItsRules() {
        var api = admin.with("MCP-Protocol-Version", NEWEST);
        var found = post(api.with("Mcp-Method", "server/discover"), stateless("server/discover", NEWEST))
                .expect(200)
                .get("result");
        assertThat(Json.pluck(found.get("supportedVersions"), ""))
                .contains(NEWEST, "2025-11-25", "2025-06-18", "2025-03-26");
        var listing = api.with("Mcp-Method", "tools/list");
        var listed = post(listing, stateless("tools/list", NEWEST)).expect(200).get("result");
        for (var result : List.of(found, listed)) {
            assertThat(result.get("resultType").asString()).isEqualTo("complete");
            assertThat(result.get("cacheScope").asString()).isEqualTo("private");
            assertThat(result.get("ttlMs").asInt()).isPositive();
        }
        var calling = api.with("Mcp-Method", "tools/call");
        var call = stateless("tools/call", NEWEST, "name", "list_models");
        post(calling.with("Mcp-Name", "=?base64?bGlzdF9tb2RlbHM=?="), call).expect(200);

        assertThat(code(post(calling.with("Mcp-Name", "list_repos"), call), 400))
                .isEqualTo(-32020);
        assertThat(code(post(api, stateless("tools/list", NEWEST)), 400)).isEqualTo(-32020);
        assertThat(code(post(listing, stateless("tools/list", "2025-11-25")), 400))
                .isEqualTo(-32020);
        assertThat(code(post(listing, request("tools/list")), 400)).isEqualTo(-32602);
        assertThat(code(post(api.with("Mcp-Method", "ping"), stateless("ping", NEWEST)), 404))
                .isEqualTo(-32601);
        var future = post(listing.with("MCP-Protocol-Version", "2099-01-01"), stateless("tools/list", "2099-01-01"));
        assertThat(code(future, 400)).isEqualTo(-32022);
        assertThat(future.json().at("/error/data/supported")).isEqualTo(found.get("supportedVersions"));
    }

    @Test
    void theOlderRevisionsAndBadMessagesAreAnswered() {
        Map.of("2025-03-26", "2025-03-26", "2025-06-18", "2025-06-18", "1999-01-01", "2025-11-25")
                .forEach((asked, agreed) -> assertThat(post(admin, request("initialize", "protocolVersion", asked))
                                .expect(200)
                                .at("/result/protocolVersion")
                                .asString())
                        .isEqualTo(agreed));
        var notice = Json.of("jsonrpc", "2.0", "method", "notifications/initialized");
        post(admin, notice).expect(202);
        assertThat(post(admin, List.of(request("ping"), notice, request("tools/list")))
                        .expect(200))
                .hasSize(2);
        assertThat(code(post(admin, request("resources/list")), 200)).isEqualTo(-32601);
        assertThat(code(post(admin, request("tools/call", "name", "absent")), 200))
                .isEqualTo(-32602);
        assertThat(code(post(admin, "{\"jsonrpc\":"), 400)).isEqualTo(-32700);
        assertThat(code(post(admin, "{}"), 400)).isEqualTo(-32600);
        assertThat(code(post(admin, "[]"), 400)).isEqualTo(-32600);
        post(admin, request("ping", "padding", "x".repeat((4 << 20) - 100))).expect(200);
        var oversized = admin.request("/mcp")
                .expectContinue(true)
                .POST(HttpRequest.BodyPublishers.ofString(" ".repeat((4 << 20) + 1)));
        assertThat(send(oversized).status()).isEqualTo(413);
    }

    @Test
    void onStdioAWaitHoldsUpNothingAndCanBeCancelled() {
        var gate = new CountDownLatch(1);
        String prompt = server.model().script(new Step.Held(gate, Step.say("late")));
        admin.tenant("piped");
        var command = server.launch("mcp");
        command.environment()
                .putAll(Map.of(
                        "GLORP_ENDPOINT",
                        server.url() + "/",
                        "GLORP_API_KEY",
                        key(admin),
                        "GLORP_NAMESPACE",
                        "ns_piped"));
        try (var piped = Piped.start(command)) {
            piped.in()
                    .println(request("tools/call", "name", "glorp_run", "arguments", Json.of("prompt", prompt))
                            .put("id", "slow"));
            Wait.until("the turn", () -> !server.model().requests(prompt).isEmpty());
            assertThat(piped.ask(request("ping")).get("id").asInt()).isEqualTo(1);
            piped.in()
                    .println(Json.of(
                            "jsonrpc",
                            "2.0",
                            "method",
                            "notifications/cancelled",
                            "params",
                            Json.of("requestId", "slow")));
            assertThat(piped.ask("not JSON").at("/error/code").asInt()).isEqualTo(-32700);
            assertThat(piped.ask("x".repeat(5 << 20)).at("/error/message").asString())
                    .contains("at most");
            gate.countDown();
            assertThat(admin.get("/sessions?ns=ns_piped").expect(200).get("sessions"))
                    .hasSize(1);
        }
    }

    @Test
    void itLoadsAtFirstUseAndFindsItselfOnOneAddressPastAProxy() {
        var proxied = new AtomicInteger();
        try (var proxy = new MockServer(_ -> proxied.incrementAndGet());
                var bound = new Server().env("HTTP_PROXY", proxy.url())) {
            var loaded = bound.root.resolve("classes");
            bound.program.add(1, "-Xlog:class+load:file=" + loaded);
            var api = bound.admin();
            bound.start("--host", "127.0.0.2");
            assertThat(Wait.on(() -> Files.readAllLines(loaded)))
                    .noneMatch(line -> line.contains("garage.server.mcp."));
            tools(api).call("glorp_list_sessions");
            assertThat(proxied).hasValue(0);
        }
    }

    @Test
    void withAuthOffOnlyLocalPagesMayCall() {
        try (var open = new Server().start()) {
            var page = open.api().with("Origin", "http://localhost:3000");
            tools(page).call("glorp_list_namespaces");
            assertThat(page.send("OPTIONS", "/mcp", "")
                            .headers()
                            .allValues("Access-Control-Allow-Headers")
                            .toString())
                    .contains("authorization", "mcp-method");
            post(open.api().with("Origin", "https://evil.example"), request("ping"))
                    .refused(403, "forbidden_origin");
        }
    }

    /** A tenant with a repo whose test passes once its one file says "right". */
    private static Api withRepo(String name) {
        var api = admin.tenant(name);
        String folder = Programs.toyRepo(server.root.resolve("repo-" + name));
        admin.with("X-Glorp-Namespace", "ns_" + name)
                .post("/repos", "name", "toy", "path", folder, "test_command", "grep -q right answer")
                .expect(201);
        return api;
    }

    private static String writes(String answer, String status) {
        return server.model()
                .script(
                        Step.bash("echo " + answer + " > answer"),
                        Step.say("## RESULT\nstatus: " + status + "\nsummary: Wrote it"));
    }

    private static Piped official(Api api, String revision, String transport) {

        var environment = new HashMap<>(server.environment);
        environment.putAll(Map.of("GLORP_ENDPOINT", server.url(), "GLORP_API_KEY", key(api)));
        var setup = transport.equals("stdio")
                ? Json.of("command", server.launch("mcp").command(), "env", environment)
                : Json.of("url", server.url() + "/mcp", "key", key(api));
        var script = Path.of(
                URI.create(McpServerIT.class.getResource("mcp-client.cjs").toString()));
        var node = new ProcessBuilder(
                "node", script.toString(), setup.put("revision", revision).toString());
        node.environment().keySet().retainAll(List.of("PATH"));
        node.environment()
                .put(
                        "NODE_PATH",
                        TestTools.findNpmFile("@modelcontextprotocol")
                                .getParent()
                                .toString());
        return Piped.start(node);
    }

    private static String key(Api api) {
        return api.headers().get("Authorization").substring("Bearer ".length());
    }

    private static Tools tools(Api api) {
        return (name, arguments) -> post(api, request("tools/call", "name", name, "arguments", arguments))
                .expect(200)
                .path("result");
    }

    private static ObjectNode request(String method, Object... params) {
        return Json.of("jsonrpc", "2.0", "id", 1, "method", method, "params", Json.of(params));
    }

    private static ObjectNode stateless(String method, String revision, Object... params) {
        var request = request(method, params);
        request.withObjectProperty("params")
                .set("_meta", Json.of(META + "protocolVersion", revision, META + "clientCapabilities", Json.of()));
        return request;
    }

    /** Not through {@link Api#send}, since a JSON-RPC error is not the REST API's error. */
    private static Reply post(Api api, Object body) {
        return send(api.request("/mcp").POST(HttpRequest.BodyPublishers.ofString(body.toString())));
    }

    private static Reply send(HttpRequest.Builder request) {
        var response = Wait.on(() -> Api.CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofByteArray()));
        return new Reply(response.statusCode(), response.headers(), response.body());
    }

    private static int code(Reply reply, int status) {
        return reply.expect(status).at("/error/code").asInt();
    }
}
