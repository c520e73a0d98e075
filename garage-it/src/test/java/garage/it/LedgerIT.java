package garage.it;

import static garage.it.Step.bash;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class LedgerIT {
    @AutoClose
    static final Server server = new Server()
            .env("GLORP_MAX_OUTPUT_TOKENS", "100")
            .file("garage.json", """
      {"prices": {"openai/priced": {"input": 2, "output": 10, "cache_read": 0.5, "cache_write": 2.5}}}""")
            .start();

    static final Api admin = server.admin();

    @Test
    void everyCallIsARowAtItsPriceThatOutlivesItsSession() {
        var api = admin.tenant("billed");
        String workspace = api.post("/workspaces", "name", "=HYPERLINK(\"x\");@y")
                .expect(201)
                .get("id")
                .asString();
        var priced = api.session("model", "priced-2030-01-31", "workspaceId", workspace);
        priced.run(counted(Json.of(
                "prompt_tokens",
                1000,
                "completion_tokens",
                50,
                "prompt_tokens_details",
                Json.of("cached_tokens", 600, "cache_write_tokens", 100))));
        assertThat(priced.get("/usage").at("/models/0/cost_usd").asDouble())
                .isEqualTo(0.00165)
                .isEqualTo(priced.get("").get("cost_usd").asDouble());
        assertThat(priced.get("").get("cost_known").asBoolean()).isTrue();
        api.session("model", "-unpriced").run(bash("true"));
        api.delete(priced.route("?workspace=true")).expect(204);

        var usage = api.get("/usage?period=month").expect(200);
        assertThat(usage.get("totals"))
                .isEqualTo(Json.of(
                        "requests",
                        3,
                        "tokens_in",
                        1200,
                        "tokens_out",
                        70,
                        "tokens_cache_read",
                        600,
                        "tokens_cache_write",
                        100,
                        "cost_usd",
                        0.00165,
                        "cost_known",
                        false));
        assertThat(usage.at("/by_session/0/session_id").asString()).isEqualTo(priced.id());
        assertThat(usage.at("/by_workspace/0/workspace_id").asString()).isEqualTo(workspace);
        assertThat(usage.at("/by_period/0/period").asString()).matches("\\d{4}-\\d\\d");
        assertThat(admin.get("/namespaces/ns_billed")
                        .expect(200)
                        .get("tokens_in")
                        .asInt())
                .isEqualTo(1200);

        var rows = api.get("/usage.csv").text().lines().toList();
        assertThat(rows).hasSize(4);
        assertThat(rows.get(1))
                .contains(
                        ",\"'=HYPERLINK(\"\"x\"\");'@y\",openai,priced-2030-01-31,1000,50,600,100,2,10,0.5,2.5,0.00165,false,");
        assertThat(rows.get(2)).contains(",\"'-unpriced\",100,10,0,0,,,,,,false,");
        String second = rows.get(2).substring(0, rows.get(2).indexOf(','));
        assertThat(api.get("/usage?to=" + second)
                        .expect(200)
                        .at("/totals/requests")
                        .asInt())
                .isEqualTo(1);
        assertThat(api.get("/usage.csv?from=" + second + "&to=2999-01-01").text())
                .hasLineCount(3);
        assertThat(api.get("/usage?from=yesterday").refused(400, "bad_request")).contains("`from`");
    }

    @Test
    void aReplyThatIsCutOffOrAbortedIsBilledByEstimate() {
        var api = admin.tenant("aborting");
        var session = api.session("model", "priced");
        String half = ScriptedModel.chunk("content", "x".repeat(400));
        try (var watcher = new Watcher(session)) {
            session.start(Step.attempts(
                    Step.refuse(500, "free", Map.of()),
                    Step.stream(half),
                    new Step.Raw(200, Map.of(), half, new CountDownLatch(1))));
            watcher.await("text_delta", 2);
            session.post("/abort").expect(200);
        }
        var totals = session.get("/usage").get("totals");
        assertThat(List.of(
                        totals.get("requests").asInt(),
                        totals.get("tokens_out").asInt(),
                        session.get("").get("tokens_out").asInt()))
                .containsExactly(2, 200, 200);
        assertThat(totals.get("cost_usd").asDouble()).isPositive();
        assertThat(totals.get("cost_known").asBoolean()).isFalse();
    }

    @Test
    void billsCallInterruptedByCrashOnce() {
        var api = admin.tenant("crashing");
        var session = api.session("model", "priced");
        var partialReply =
                new Step.Raw(200, Map.of(), ScriptedModel.chunk("content", "partial"), new CountDownLatch(1));
        try (var watcher = new Watcher(session)) {
            session.start(Step.attempts(Step.refuse(500, "free", Map.of()), partialReply, Step.say("complete")));
            watcher.await("text_delta");
        }
        api.session(); // Writes are ordered, so the estimate is stored once this commit returns.

        for (int i = 0; i < 2; i++) {
            server.crash();
            server.start();
            assertThat(session.finished().get("text").asString()).isEqualTo("complete");
        }

        assertThat(api.get("/usage.csv").text().lines().filter(row -> row.endsWith(",turn")))
                .hasSize(2);
        var totals = session.get("/usage").get("totals");
        assertThat(totals.get("cost_known").asBoolean()).isFalse();
        assertThat(session.get("").get("tokens_in").asInt()).isGreaterThan(1000);
    }

    @ParameterizedTest
    @CsvSource({"max_tokens,120", "max_steps,2"})
    void concurrentSubagentsExceedBudgetByLessThanOneCall(String name, int limit) {
        var session = admin.tenant("shared-" + name).session("budget", Json.of(name, limit));
        var spawnCalls = IntStream.range(0, 5)
                .mapToObj(
                        index -> Step.call("spawn_agent", "label", "agent" + index, "role", "builder", "task", "Work."))
                .toArray(Step[]::new);

        var reply = session.attempt(Step.together(spawnCalls)).expect(502);

        assertThat(reply.get("outcome").asString()).isEqualTo("budget");
        assertThat(session.get("/usage").at("/totals/requests").asInt()).isEqualTo(2);
    }

    @Test
    void theCatalogIsFetchedBesideTheTurnsAndKeptForTheNextStart() {
        var gate = new CountDownLatch(1);
        var downloads = new AtomicInteger();
        try (var catalog = new MockServer(exchange -> {
                    downloads.incrementAndGet();
                    Wait.on(() -> gate.await(2, TimeUnit.MINUTES));
                    MockServer.reply(exchange, 200, "application/json", """
              {"reseller": {"models": {"gpt-5": {"cost": {"input": 99, "output": 99}}, "odd": {"cost": {"input": "dear"}}}},
               "openai": {"name": "OpenAI", "models": {"gpt-5": {"id": "gpt-5", "cost": {"input": 1, "output": 10}}, "free": {}}}}""");
                });
                var own = new Server()
                        .env("GLORP_DISABLE_CATALOG_REFRESH", "0")
                        .file(
                                "garage.json",
                                Json.of("priceCatalogUrl", catalog.url()).toString())
                        .start()) {
            var early = own.api().session();
            early.run();
            assertThat(early.get("").get("cost_known").asBoolean()).isFalse();
            gate.countDown();
            Wait.until("the file", () -> Files.exists(own.data().resolve("model-catalog.json")));
            own.crash();

            var late = own.start()
                    .api()
                    .session("credentials", Json.of("provider", "groq", "apiKey", "k", "model", "gpt-5"));
            late.run();
            assertThat(late.get("").get("cost_usd").asDouble()).isEqualTo(0.0002);
            assertThat(downloads).hasValue(1);
        }
    }

    @ParameterizedTest
    @CsvSource({"max_steps,2,2", "max_tokens,250,3", "max_cost_usd,0.0003,1", "max_minutes,0.015,1"})
    void aBudgetEndsASessionsTurnAndFailsATask(String name, BigDecimal limit, int replies) {
        var api = admin.tenant(name);
        var session = api.session("model", "priced", "budget", Json.of(name, limit));
        var steps = new Step[] {
            bash(name.equals("max_minutes") ? "sleep 1" : "true"), bash("true"), bash("true"), bash("true")
        };
        assertThat(session.attempt(steps).expect(502).get("outcome").asString()).isEqualTo("budget");
        assertThat(session.attempt().expect(502).get("error").asString()).contains(name);
        assertThat(session.get("/result").get("turn_count").asInt()).isEqualTo(replies);
        assertThat(api.task(Json.of("type", "blank", "budget", Json.of(name, limit)), steps)
                        .reaches("failed")
                        .get("error")
                        .asString())
                .contains(name.equals("max_cost_usd") ? "has no price" : name);
        assertThat(api.post("/sessions", "budget", Json.of(name.replace("_", ""), 1))
                        .refused(400, "bad_request"))
                .contains("`budget");
    }

    @Test
    void aCapHoldsWithinOneCallUnderFiftySessions() {
        var api = admin.tenant("capped");
        admin.put("/namespaces/ns_capped/limits", "max_cost_usd", 0.5, "period", "day")
                .expect(200);
        var gate = new CountDownLatch(1);
        var call = new Step.Held(gate, counted(Json.of("prompt_tokens", 8000, "completion_tokens", 100)));
        double cost = 0.017;
        String prompt = server.model().script(call);
        var sessions = IntStream.range(0, 50)
                .mapToObj(_ -> api.session("model", "priced"))
                .toList();
        sessions.forEach(session -> session.post("/messages", "text", prompt).expect(202));
        Wait.until("calls in parallel", () -> server.model().requests(prompt).size() >= 10);
        gate.countDown();

        assertThat(sessions.stream()
                        .map(session -> session.finished().get("outcome").asString()))
                .containsOnly("ok", "budget");
        assertThat(api.get("/usage").expect(200).at("/totals/cost_usd").asDouble())
                .isBetween(0.5, 0.5 + cost);
        var refused = sessions.getFirst().post("/messages", "text", "more");
        refused.refused(429, "budget_exceeded");
        assertThat(Integer.parseInt(refused.header("retry-after"))).isBetween(1, 86_400);
        api.post("/tasks", "type", "blank", "input", Json.of("prompt", "p")).refused(429, "budget_exceeded");
        admin.put("/namespaces/ns_capped/limits", "max_cost_usd", 1).expect(200);
        sessions.getFirst().run();
        assertThat(api.session().attempt().expect(502).get("error").asString()).contains("has no price");
    }

    private static Step counted(JsonNode usage) {
        return Step.stream(ScriptedModel.chunk("content", "said")
                + ScriptedModel.data("choices", List.of(), "usage", usage) + "data: [DONE]\n\n");
    }
}
