package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CrewsIT {
    @AutoClose
    static final Server server =
            new Server().env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1").start();

    static final Api admin = server.admin();

    final Api api = admin.tenant("crew");

    @Test
    void anAgentKeepsItsConversationAndItsMemoryAndACloneHasNeither() {
        var ada = api.agent("Ada", "description", "Keeps the books");
        api.post("/agents", "name", " ADA ").refused(409, "conflict");
        ada.run(Step.together(
                Step.call("remember", "content", "Invoices  go out\non Fridays", "tier", "profile"),
                Step.call("remember", "content", "The auditor came in March"),
                Step.call("remember", "content", "The user lives in Porto", "tier", "profile", "scope", "user")));
        api.post(
                        "/automations",
                        "agentId",
                        "ada",
                        "name",
                        "Daily",
                        "prompt",
                        "Look",
                        "trigger",
                        Json.of("type", "cron", "schedule", "0 9 1 1 *"))
                .expect(201);
        server.crash();
        server.start();

        String prompt = ada.prompt(Step.call("recall", "query", "When was the auditor here?"), Step.echo());
        assertThat(api.post("/agents/aDa/messages", "text", prompt, "wait", true)
                        .expect(200)
                        .get("text")
                        .asString())
                .contains("in March")
                .doesNotContain("Fridays");
        assertThat(system(prompt))
                .contains("You are Ada", "Keeps the books", "Invoices go out on Fridays", "Porto")
                .doesNotContain("March");

        var copy = api.post("/agents/Ada/clone").expect(201);
        assertThat(copy.get("name").asString()).isEqualTo("Ada copy");
        assertThat(api.get("/agents/Ada%20copy/memories").expect(200).get("memories"))
                .isEmpty();
        assertThat(Json.pluck(api.get("/automations").expect(200).get("automations"), "/isEnabled"))
                .containsExactly("true", "false");
        api.post("/agents/Ada/clone", "name", "Twin", "withMemory", true).expect(201);
        assertThat(api.get("/agents/twin/memories").expect(200).get("memories")).hasSize(2);
        assertThat(api.get("/digest").text()).contains("Twin", "Daily").doesNotContain("Fridays", "Look");

        api.patch("/agents/Ada", "name", "Ida").expect(200);
        api.get("/agents/Ada").refused(404, "not_found");
        api.delete("/agents/Ida").expect(204);
        assertThat(ada.workspace()).doesNotExist();
        assertThat(api.get("/automations").expect(200).get("automations")).hasSize(2);
        assertThat(admin.tenant("stranger").get("/agents").expect(200).get("agents"))
                .isEmpty();
    }

    @Test
    void agentsThatKeepAnsweringEachOtherAreStoppedByTheHopLimit() {
        var ping = api.agent("Ping");
        var pong = api.agent("Pong");
        String prompt = ping.prompt();
        for (int hop = 6; hop > 0; hop--) {
            prompt = ping.prompt(Step.call("message_agent", "to", hop % 2 == 1 ? "pong" : "ping", "text", prompt));
        }
        api.post("/agents/ping/messages", "text", prompt).expect(202);

        Wait.until("the refusal", () -> ping.tools().toString().contains("passed on 4 times"));
        assertThat(Json.pluck(pong.get("/history").get("turns"), "/text"))
                .filteredOn(text -> text.startsWith("[From the agent Ping"))
                .hasSize(2);
        assertThat(ping.tool(Step.call("message_agent", "to", "Ping", "text", "Hi"))
                        .get("output")
                        .asString())
                .contains("yourself");
    }

    @Test
    void aRoomSpeaksInOrderUntilAllPassAndGoesOnAfterACrash() {
        api.agent("Ann", "description", "An optimist");
        api.agent("Bob", "description", "A sceptic");
        String room = "/rooms/"
                + api.post("/rooms", "name", "Plans", "members", List.of("ann", "bob"))
                        .expect(201)
                        .get("id")
                        .asString();
        var gate = new CountDownLatch(1);
        String prompt = server.model()
                .script(Step.attempts(
                        Step.say("Ship it"),
                        new Step.Held(gate, Step.say("Lost")),
                        Step.say("Test it first"),
                        Step.say("PASS")));
        api.post(room + "/messages", "text", prompt).expect(202);
        Wait.until("Bob's turn", () -> server.model().requests(prompt).size() == 2);
        server.crash();
        server.start();
        gate.countDown();
        api.sessionOf(room.substring("/rooms/".length())).finished();

        var turns = api.get(room).expect(200).get("turns");
        assertThat(Json.pluck(turns, "/speaker")).containsExactly("user", "Ann", "Bob");
        assertThat(Json.pluck(turns, "/text")).containsExactly(prompt, "Ship it", "Test it first");
        var asked = server.model().requests(prompt);
        assertThat(asked).as("two passes end it").hasSize(5);
        assertThat(asked.get(2).body().toString())
                .contains("A sceptic", "Ship it")
                .doesNotContain("An optimist");
        api.post("/rooms", "name", "None", "members", List.of("ann", "zed")).refused(400, "bad_request");
    }

    @Test
    void tasksBorrowAgentsAndLeaveThemUntouched() {
        var cy = api.agent("Cy", "description", "Counts things");
        api.agent("Di");
        var once = api.task(
                Json.of("type", "run-once", "input", Json.of("params", Json.of("agent", "Cy"))),
                Step.call("card_confirm", "prompt", "Go on?"),
                Step.echo());
        once.answer(true);
        assertThat(once.reaches("completed").at("/result/text").asString()).isEqualTo("yes");

        var talk = api.task(
                Json.of(
                        "type",
                        "discuss",
                        "input",
                        Json.of("params", Json.of("agents", List.of("Cy", "Di"), "max_rounds", 2))),
                Step.say("A view"));
        assertThat(Json.pluck(talk.reaches("completed").at("/result/data/turns"), "/speaker"))
                .containsExactly("user", "Cy", "Di", "Cy", "Di");
        assertThat(cy.get("/history").get("turns")).isEmpty();
        assertThat(api.get("/agents").expect(200).get("agents")).hasSize(2);
    }

    @Test
    void aJobOnlyDecidesAndRunsOnceForItsKey() {
        api.agent("Eve");
        String goal = server.model()
                .script(
                        Step.together(
                                Step.bash(
                                        "touch made; curl -sS " + server.model().url()),
                                Task.write("made", "x"),
                                Step.call("remember", "content", "x")),
                        Step.echo());
        var file = Json.of(
                "schema_version",
                1,
                "job_id",
                "pick",
                "idempotency_key",
                "k",
                "goal",
                goal,
                "done_when",
                "Picked",
                "seats",
                List.of("eve"),
                "sources",
                List.of("the wiki", Json.of("name", "spec", "ref", "docs/spec.md")));
        var statuses = IntStream.range(0, 4)
                .mapToObj(_ -> Wait.inBackground(() -> api.send(
                                "POST",
                                "/jobs",
                                "\uFEFF" + file.toPrettyString().replace("\n", "\r\n"))
                        .status()))
                .toList();

        assertThat(statuses.stream().map(CompletableFuture::join)).containsExactlyInAnyOrder(202, 200, 200, 200);
        var packet = api.get("/jobs/pick?wait_ms=60000").expect(200).get("packet");
        assertThat(packet.get("status").asString()).isEqualTo("done");
        assertThat(packet.get("recommendation").asString())
                .contains(
                        "Read-only file system",
                        "network here is switched off",
                        "no tool `write`",
                        "no tool `remember`");
        assertThat(packet.at("/turns/0/text").asString()).contains("the wiki", "docs/spec.md", "force-push");
        api.send("POST", "/jobs", file.deepCopy().put("goal", "Another").toString())
                .refused(409, "conflict");
        assertThat(api.send("POST", "/jobs", file.deepCopy().put("gaol", "x").toString())
                        .refused(400, "bad_request"))
                .contains("gaol");
        assertThat(api.send(
                                "POST",
                                "/jobs",
                                file.deepCopy().put("done_when", " ").toString())
                        .refused(400, "bad_request"))
                .contains("done_when");

        file.put("job_id", "late")
                .put("idempotency_key", "late")
                .put("goal", "Never asked")
                .put("deadline", "2020-01-01T00:00:00+01:00");
        api.send("POST", "/jobs", file.toString()).expect(202);
        assertThat(api.get("/jobs/late?wait_ms=60000")
                        .expect(200)
                        .at("/packet/status")
                        .asString())
                .isEqualTo("timeout");
        assertThat(server.model().requests("Never asked")).isEmpty();
        api.send("POST", "/jobs", file.toString()).expect(202);
    }

    @Test
    void aCardTakesOnlyItsOptionsAndCanBeDismissedByMovingOn() {
        var fay = api.agent("Fay");
        assertThat(fay.tool(Step.call("card_choice", "prompt", "Which?", "options", List.of()))
                        .get("output")
                        .asString())
                .contains("`options`", "1 to 6");

        fay.start(
                Step.call(
                        "card_choice",
                        "prompt",
                        "Which?",
                        "options",
                        List.of("Red", Json.of("label", "Blue", "value", "b"))),
                Step.echo());
        assertThat(fay.post("/slots/" + fay.slot().get("slotId").asString(), "action", "resolve", "value", "Green")
                        .refused(400, "bad_request"))
                .contains("Red, b");
        assertThat(api.get("/agents/fay").expect(200).get("isAwaitingUser").asBoolean())
                .isTrue();
        fay.answer("action", "resolve", "value", "b");
        assertThat(fay.finished().get("text").asString()).isEqualTo("b");

        fay.start(Step.call("card_confirm", "prompt", "Sure?", "dismissOnMoveOn", true));
        fay.slot();
        fay.run(Step.say("Next"));
        assertThat(fay.tools().getLast().get("output").asString()).contains("moved on");
    }

    @Test
    void aSecretReachesOnlyTheSiteThatItsCardNamed() {
        String secret = "tok-6f1d0c77aa";
        var heard = new CopyOnWriteArrayList<String>();
        try (var site = new MockServer(exchange -> {
                    heard.add(exchange.getRequestHeaders().getFirst("Authorization"));
                    MockServer.reply(exchange, 200, "text/plain", "You sent " + heard.getLast());
                });
                var elsewhere = new MockServer(exchange -> heard.add("elsewhere"))) {
            var gus = api.agent("Gus");
            var headers = List.of(Json.of("name", "Authorization", "value", "Bearer {{shop.token}}"));
            try (var watcher = new Watcher(gus)) {
                gus.start(
                        Step.requestShopToken(site.url()),
                        Step.together(
                                Step.call("call_api", "url", site.url() + "/me", "headers", headers),
                                Step.call("call_api", "url", elsewhere.url(), "headers", headers),
                                Step.bash("env")),
                        Step.echo());
                assertThat(gus.slot().get("renderer").asString()).isEqualTo("secret");
                gus.answer("action", "resolve", "value", secret + "\n");

                assertThat(gus.finished().get("text").asString())
                        .contains("You sent Bearer ***", "You hold no shop.token for");
                assertThat(watcher.await("display_slot_resolved").toString()).doesNotContain(secret);
            }
            assertThat(heard).containsExactly("Bearer " + secret);
            assertThat(server.filesHolding(secret)).isEmpty();
            assertThat(server.model().requests(secret)).isEmpty();
            assertThat(api.get("/agents/gus/secrets").text()).contains("shop").doesNotContain(secret);
            api.delete("/agents/gus/secrets/shop").refused(404, "not_found");
            api.delete("/agents/gus/secrets/shop.token").expect(204);
            assertThat(api.get("/agents/gus/secrets").text()).doesNotContain("shop");
        }
    }

    @Test
    void searchFindsPartsOfWordsNewestFirstAndForgetsWhatIsDeleted() {
        var hal = api.agent("Hal");
        var plain = api.session();
        hal.run(Step.say("The \"Zürich\" warehouse is full"));
        plain.post("/messages", "text", "Where is the warehouse?", "wait", true).expect(200);

        assertThat(found("q=AREHOU", "/role")).containsExactly("user", "assistant");
        assertThat(found("q=%22Z%C3%9CRICH%22+ware&agent=hal&role=assistant", "/agentId"))
                .containsExactly(hal.id());
        assertThat(found("q=warehouse+OR+x", "/role")).isEmpty();
        assertThat(admin.get("/search?q=warehouse").expect(200).get("results")).isEmpty();
        api.get("/search?q=ab").refused(400, "bad_request");
        api.get("/search?q=warehouse&agent=hal&session=" + plain.id()).refused(400, "bad_request");

        api.delete(plain.route("")).expect(204);
        hal.post("/messages", "text", "Empty the warehouse", "wait", true).expect(200);
        assertThat(found("q=warehouse", "/snippet"))
                .containsExactly("Empty the warehouse", "The \"Zürich\" warehouse is full");
    }

    private List<String> found(String query, String pointer) {
        return Json.pluck(api.get("/search?" + query).expect(200).get("results"), pointer);
    }

    private static String system(String prompt) {
        return server.model()
                .requests(prompt)
                .getFirst()
                .body()
                .at("/messages/0")
                .toString();
    }

    @Test
    void anAgentAtItsLimitOfSecretsCanStillReplaceOne() {
        var ivy = api.agent("Ivy");
        IntFunction<Step> request = field -> Step.call(
                "request_secret",
                "label",
                "Key",
                "connector",
                "shop",
                "field",
                "f" + field,
                "origin",
                "https://shop.test");
        ivy.start(Step.together(IntStream.concat(IntStream.range(0, 100), IntStream.of(7, 100))
                .mapToObj(request)
                .toArray(Step[]::new)));
        for (int given = 0; given < 101; given++) {
            ivy.answer("action", "resolve", "value", "key-" + given);
        }

        ivy.post("/slots/" + ivy.slot().get("slotId").asString(), "action", "resolve", "value", "one too many")
                .refused(429, "limit_exceeded");
        ivy.post("/abort").expect(200);
        assertThat(api.get("/agents/ivy/secrets").expect(200).get("secrets")).hasSize(100);
    }
}
