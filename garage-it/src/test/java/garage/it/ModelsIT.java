package garage.it;

import static garage.it.ScriptedModel.chunk;
import static garage.it.ScriptedModel.data;
import static garage.it.Step.attempts;
import static garage.it.Step.bash;
import static garage.it.Step.refuse;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModelsIT {
    @AutoClose
    static final Server server =
            new Server().env("GLORP_GARAGE_MODEL_IDLE_TIMEOUT_MS", "3000").start();

    @ParameterizedTest
    @CsvSource({
        "anthropic,/v1/messages,max_tokens", "openai,/chat/completions,max_completion_tokens",
                "openrouter,/chat/completions,max_tokens",
        "gemini,/chat/completions,max_tokens", "groq,/chat/completions,max_completion_tokens",
                "mimo,/chat/completions,max_completion_tokens",
        "glm,/chat/completions,max_tokens", "kimi,/chat/completions,max_tokens", "ollama,/chat/completions,max_tokens"
    })
    void everyKnownProviderRunsATurnOnAPrefixThatOnlyGrows(String provider, String path, String limit) {
        var session = on(provider);
        String prompt = session.prompt(Step.together(bash("echo one"), bash("echo two")), bash("true"));

        session.post("/messages", "text", prompt, "wait", true).expect(200);
        session.run(say("again"));

        var requests = server.model().requests(prompt);
        assertThat(requests).hasSize(4).allSatisfy(request -> {
            assertThat(request.path()).isEqualTo(path);
            assertThat(request.body().get(limit).asInt()).isEqualTo(provider.equals("ollama") ? 16_384 : 32_768);
            assertThat(request.body().get("tools"))
                    .isEqualTo(requests.getFirst().body().get("tools"));
            assertThat(request.body().path("system"))
                    .isEqualTo(requests.getFirst().body().path("system"));
            assertThat(request.body().findValues("cache_control").size())
                    .isIn(provider.matches("anthropic|openrouter") ? List.of(2, 3) : List.of(0));
        });
        assertThat(Json.pluck(requests.get(3).body().get("messages"), "/role"))
                .startsWith(Json.pluck(requests.get(2).body().get("messages"), "/role")
                        .toArray(String[]::new));
        assertThat(session.get("").get("tokens_out").asInt()).isEqualTo(40);
    }

    @Test
    void signedThinkingIsReplayedAsItCameEvenAfterARestart() {
        var signed = Json.of("type", "thinking", "thinking", "", "signature", "c2ln");
        var redacted = Json.of("type", "redacted_thinking", "data", "b3BhcXVl");
        var use = Json.of("type", "tool_use", "id", "toolu_x", "name", "ls", "input", Json.of());
        try (var own = new Server().env("ANTHROPIC_API_KEY", "sk-anthropic").start()) {
            var session = own.api().session();
            String prompt = session.prompt(Step.stream(data(
                            "type",
                            "content_block_start",
                            "index",
                            0,
                            "content_block",
                            Json.of("type", "thinking", "thinking", ""))
                    + data(
                            "type",
                            "content_block_delta",
                            "index",
                            0,
                            "delta",
                            Json.of("type", "signature_delta", "signature", "c2ln"))
                    + data("type", "content_block_start", "index", 1, "content_block", redacted)
                    + data("type", "content_block_start", "index", 2, "content_block", use)
                    + data("type", "message_stop")));
            session.post("/messages", "text", prompt, "wait", true).expect(200);

            own.crash();
            own.start();
            session.run();

            var requests = own.model().requests(prompt);
            assertThat(requests.getLast().body().at("/messages/1/content")).containsExactly(signed, redacted, use);
            assertThat(requests.getLast().body().get("system"))
                    .isEqualTo(requests.getFirst().body().get("system"));
        }
    }

    @Test
    void passingTroubleIsRiddenOut() {
        var reply = on("openai")
                .run(attempts(
                        refuse(429, "slow down", Map.of("retry-after-ms", "10")),
                        Step.stream(chunk("content", "cut off")),
                        Step.stream(chunk("content", "half") + data("error", Json.of("type", "overloaded_error"))),
                        new Step.Held(new CountDownLatch(1), say("silent for ever")),
                        say("whole")));

        assertThat(Json.pluck(reply.get("turns"), "/text")).hasSize(2).endsWith("whole");
    }

    @ParameterizedTest
    @CsvSource({
        "503,down,0,16,upstream",
        "429,slow down,86400,1,rate_limit",
        "429,insufficient_quota,0,1,quota",
        "401,bad key,0,1,auth",
        "400,odd,0,1,upstream"
    })
    void lastingTroubleFailsTheTurnAfterBoundedAttempts(
            int status, String message, String retryAfter, int attempts, String kind) {
        var session = on("anthropic");
        String prompt = session.prompt(refuse(status, message, Map.of("retry-after", retryAfter)));

        assertThat(session.post("/messages", "text", prompt, "wait", true)
                        .expect(502)
                        .get("error")
                        .asString())
                .contains(message);

        assertThat(server.model().requests(prompt)).hasSize(attempts);
        try (var watcher = new Watcher(session)) {
            assertThat(watcher.await("error").get("kind").asString()).isEqualTo(kind);
        }
    }

    @Test
    void abortEndsARetryWaitAndDropsAHalfStreamedCall() {
        var session = on("openai");
        try (var watcher = new Watcher(session)) {
            session.start(refuse(429, "later", Map.of("retry-after", "100")));
            String half = chunk(
                    "content",
                    "Running",
                    "tool_calls",
                    List.of(Json.of("id", "a", "function", Json.of("name", "bash", "arguments", "{\"comm"))));
            session.start(new Step.Raw(200, Map.of(), half, new CountDownLatch(1)));
            watcher.await("model_retry");
            session.post("/abort").expect(200);
            watcher.await("text_delta");
            session.post("/abort").expect(200);
        }
        assertThat(session.run(say("fine")).get("text").asString()).isEqualTo("fine");
        assertThat(session.tools()).isEmpty();
    }

    @Test
    void aBadCallIsAnErrorForTheModelAndIsNotRun() {
        var malformed = chunk(
                "tool_calls",
                List.of(Json.of(
                        "id", "a", "function", Json.of("name", "bash", "arguments", "{\"command\": \"touch ran"))));

        var reply = on("openai")
                .run(Step.stream(malformed + "data: [DONE]\n\n"), Step.call("teleport"), Step.call("read", "path", 5));

        assertThat(Json.pluck(reply.get("tools"), "/status")).containsExactly("error", "error", "error");
        assertThat(reply.get("tools").toString())
                .contains("Not valid JSON", "no tool `teleport`", "`path` must be a string");
    }

    @Test
    void emptyAndCutOffRepliesAreNeverTakenForAnswers() {
        var session = on("openai");
        assertThat(session.run(say(), say("nudged")).get("text").asString()).isEqualTo("nudged");
        assertThat(session.attempt(say(), say()).expect(502).get("error").asString())
                .contains("empty");
        var garbled =
                Step.stream(chunk("tool_calls", List.of(Json.of("function", Json.of("name", "ls", "arguments", "{"))))
                        + "data: [DONE]\n\n");
        assertThat(session.attempt(garbled, garbled, garbled)
                        .expect(502)
                        .get("error")
                        .asString())
                .contains("3 times in a row");
        var cutOff = Step.stream(
                chunk("content", "The answer is") + data("choices", List.of(Json.of("finish_reason", "length"))));
        assertThat(session.attempt(cutOff).expect(502).get("error").asString()).contains("token limit");
    }

    @Test
    void continuesTurnWithoutRejectedImage() {
        var session = on("openai");
        var image = Json.of("data", Session.PNG, "media_type", "image/png");
        String prompt =
                session.prompt(attempts(refuse(400, "image input is not supported", Map.of()), say("text only")));
        var reply = session.post("/messages", "text", prompt, "images", List.of(image), "wait", true)
                .expect(200);

        session.run();

        assertThat(reply.get("text").asString()).isEqualTo("text only");
        assertThat(server.model().requests(prompt))
                .extracting(request -> request.body().findValues("image_url").size())
                .containsExactly(1, 0, 0);
    }

    @Test
    void refusalFailsTurnAndExecutesNoCall() {
        var session = on("openai");
        var function =
                Json.of("name", "bash", "arguments", "{\"command\":\"touch executed\",\"description\":\"Test\"}");
        var refusal = Step.stream(
                chunk("refusal", "Not permitted", "tool_calls", List.of(Json.of("id", "a", "function", function)))
                        + "data: [DONE]\n\n");

        assertThat(session.attempt(refusal).expect(502).get("error").asString()).contains("declined", "Not permitted");

        assertThat(session.tools()).isEmpty();
        assertThat(session.sh("ls")).doesNotContain("executed");
    }

    @Test
    void withNoKeyTheServerStartsAndATurnSaysWhatToSet() {
        try (var keyless = new Server().env("OPENAI_API_KEY", "").start()) {
            var session = keyless.api().session();

            assertThat(session.attempt().expect(502).get("error").asString()).contains("ANTHROPIC_API_KEY");
            assertThat(session.get("").get("state").asString()).isEqualTo("error");
        }
    }

    private static Session on(String provider) {
        return server.api().session("credentials", Json.of("provider", provider, "apiKey", "sk-" + provider));
    }
}
