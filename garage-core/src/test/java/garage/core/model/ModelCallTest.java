package garage.core.model;

import static garage.core.model.Dialect.join;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** Provider behaviour that requires a request to be corrected, retried or rejected. */
class ModelCallTest extends ModelBench {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CHAT      | {'choices':[{'finish_reason':'content_filter'}]}
            CHAT      | {'choices':[{'finish_reason':'content_filter: RECITATION'}]}
            CHAT      | {'choices':[{'finish_reason':'SAFETY'}]}
            CHAT      | {'choices':[{'delta':{'refusal':'No'},'finish_reason':'stop'}]}
            MESSAGES  | {'type':'message_stop','delta':{'stop_reason':'refusal'}}
            RESPONSES | {'type':'response.incomplete','response':{'incomplete_details':{'reason':'content_filter'}}}
            RESPONSES | {'type':'response.output_item.done','item':{'type':'message','content':[{'type':'refusal','refusal':'No'}]}}
            """)
    void removesCallsFromRefusedReply(Dialect dialect, String refusalEvent) throws Exception {
        other.streams(join(dialect.thought(), dialect.call(0, "a", "{}"), List.of(refusalEvent), dialect.end()));

        var reply = ask(createModel(dialect, "m"));

        assertThat(reply.stop()).isEqualTo(Message.Stop.REFUSED);
        assertThat(reply.calls()).isEmpty();
        assertThat(reply.verbatim()).isNull();
    }

    @Test
    void retriesMalformedCallsThenFails() {
        for (int i = 0; i < RetryPolicy.MAX_LIMITED_ATTEMPTS - 1; i++) {
            other.answers(400, "{'error':{'code':'tool_use_failed','failed_generation':'<function'}}");
        }
        other.streams(join(
                Dialect.CHAT.text("Editing"),
                List.of("{'choices':[{'finish_reason':'function_call_filter: MALFORMED_FUNCTION_CALL'}]}")));

        assertThat(failure(createModel(Dialect.CHAT, "m"))).hasMessageContaining("MALFORMED_FUNCTION_CALL");
        assertThat(other.seen).hasSize(RetryPolicy.MAX_LIMITED_ATTEMPTS);
    }

    @Test
    void sendsPolicyBlockToNoFallback() {
        createModel(Dialect.RESPONSES, "m");
        String fallback = "'fallback':['" + profile(tenant, "openai", "spare", "") + "']";
        other.streams(Dialect.RESPONSES.error("bio_policy", "Flagged"));

        assertThat(failure(on(tenant, profile(tenant, "responses", "m", fallback))))
                .hasMessageContaining("usage policy");
        assertThat(other.seen).hasSize(1);
        assertThat(operators.seen).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(Dialect.class)
    void dropsNewImagesBeforeAcceptedOnes(Dialect dialect) throws Exception {
        var model = createModel(dialect, "m");
        conversation.add(new Message.User("First", List.of(new Image("OLDIMAGE", "image/png"))));
        other.streams(dialect.says("Seen"));
        conversation.add(ask(model));
        conversation.add(new Message.User("Second", List.of(new Image("NEWIMAGE", "image/png"))));
        for (int i = 0; i < 3; i++) {
            other.streams(dialect.error("image_too_large", "Too large"));
        }

        assertThat(failure(model).failure().kind()).isEqualTo(Failure.Kind.MODALITY);

        assertThat(other.seen).hasSize(4);
        assertThat(other.seen.get(2).body().toString())
                .contains("OLDIMAGE", "An image was removed")
                .doesNotContain("NEWIMAGE");
        assertThat(other.last().body().toString()).doesNotContain("OLDIMAGE");
    }

    @ParameterizedTest
    @EnumSource(Dialect.class)
    void sendsNoEmptyTextBesideImage(Dialect dialect) {
        conversation.add(new Message.User("", List.of(new Image("IMAGE", "image/png"))));
        failure(createModel(dialect, "m"));

        assertThat(other.last().body().toString()).contains("IMAGE").doesNotContain("\"\"");
    }

    @Test
    void switchesToResponsesForRestOfConversation() throws Exception {
        var model = createModel(Dialect.CHAT, "deployment");
        other.answers(400, "{'error':{'message':'Tools with reasoning are not supported; use /v1/responses'}}");
        other.streams(Dialect.RESPONSES.says("one"));
        other.streams(Dialect.RESPONSES.says("two"));

        assertThat(List.of(ask(model).text(), ask(model).text())).containsExactly("one", "two");
        assertThat(other.seen)
                .extracting(MockProvider.Seen::path)
                .containsExactly("/v1/chat/completions", "/v1/responses", "/v1/responses");
    }

    @Test
    void limitsOutputByCatalogThenByProviderError() {
        var model = createModel(Dialect.CHAT, "listed");
        other.answers(400, "{'error':{'message':'max_tokens: 16384 > 4096'}}");
        other.answers(400, "{'error':{'message':'max_tokens: 4096 > 4095'}}");

        assertThat(failure(model)).hasMessageContaining("GLORP_MAX_OUTPUT_TOKENS");
        assertThat(other.seen)
                .extracting(
                        request -> request.body().path("max_completion_tokens").asInt())
                .containsExactly(16_384, 4096);
    }

    @Test
    void readsContentChunkArrays() throws Exception {
        other.streams(join(
                List.of(
                        "{'choices':[{'delta':{'content':[{'type':'thinking','thinking':[{'type':'text','text':'Plan'}]}]}}]}",
                        "{'choices':[{'delta':{'content':[{'type':'text','text':'One '},{'type':'reference','reference_ids':[1]}]}}]}"),
                Dialect.CHAT.says("two")));

        var reply = ask(createModel(Dialect.CHAT, "m"));

        assertThat(reply.text()).isEqualTo("One two");
        assertThat(reply.reasoning()).isEqualTo("Plan");
    }

    @ParameterizedTest
    @EnumSource(Dialect.class)
    void makesReusedCallIdsUniqueAndStable(Dialect dialect) throws Exception {
        var model = createModel(dialect, "m");
        for (int i = 0; i < 4; i++) {
            other.streams(join(dialect.thought(), dialect.call(0, "call_0", "{'path':'call_0'}"), dialect.end()));
            conversation.add(ask(model));
            conversation.add(new Message.Results(List.of(new Message.Result("call_0", "listing", false, List.of()))));
        }
        var earlierIds = extractIds(other.last().body());

        for (var target : List.of(model, createModel(Dialect.MESSAGES, "fallback"))) {
            failure(target);
            var ids = extractIds(other.last().body());

            assertThat(ids).hasSize(8).startsWith(earlierIds.toArray(String[]::new));
            assertThat(List.of(ids.get(0), ids.get(2), ids.get(4), ids.get(6)))
                    .doesNotHaveDuplicates()
                    .containsExactly(ids.get(1), ids.get(3), ids.get(5), ids.get(7));
        }
    }

    @Test
    void loadsOllamaModelAndRejectsRequestAboveItsContextLength() throws Exception {
        String running = "{'models':[{'name':'x:8b','context_length':9},{'name':'m:latest','context_length':4096}]}";
        String profileId = profile(tenant, "ollama", "m", "'contextLimit':100000");
        operators.answers(200, "{'models':[]}");
        operators.answers(200, "{'done':true}");
        operators.answers(200, running);
        operators.streams(Dialect.CHAT.says("fits"));
        ask(on(tenant, profileId));
        conversation.add(new Message.User("word ".repeat(4000), List.of()));
        operators.answers(200, running);

        var failure = failure(on(tenant, profileId));

        assertThat(failure.isOverflow()).isTrue();
        assertThat(failure).hasMessageContaining("OLLAMA_CONTEXT_LENGTH");
        assertThat(on(tenant, profileId).info().contextLimit()).isEqualTo(4096);
        assertThat(operators.seen)
                .extracting(MockProvider.Seen::path)
                .containsExactly("/api/ps", "/api/generate", "/api/ps", "/v1/chat/completions", "/api/ps");
    }

    @Test
    void assumesSmallContextIfOllamaReportsNone() throws Exception {
        operators.answers(404, "{}");
        operators.streams(Dialect.CHAT.says("fits"));

        assertThat(ask(on(tenant, profile(tenant, "ollama", "m", ""))).model().contextLimit())
                .isEqualTo(OllamaContextLengths.ASSUMED_LENGTH);
    }

    @Test
    void defaultsToGeneralEndpointOfZai() {
        assertThat(Provider.known("glm").baseUrl()).isEqualTo("https://api.z.ai/api/paas/v4");
    }

    private Model createModel(Dialect dialect, String name) {
        String id = dialect.name().toLowerCase(Locale.ROOT);
        provider(
                tenant,
                false,
                "'id':'%s','apiKey':'key','baseURL':'%s/v1',%s".formatted(id, other.url(), dialect.setting));
        return on(tenant, profile(tenant, id, name, ""));
    }

    /** Returns the ids of calls and results in order, in any format. */
    private static List<String> extractIds(JsonNode node) {
        for (String field : List.of("call_id", "tool_call_id", "tool_use_id")) {
            if (node.has(field)) {
                return List.of(node.path(field).asString());
            }
        }
        return node.has("id") && node.path("type").asString("").matches("function|tool_use")
                ? List.of(node.path("id").asString())
                : node.valueStream()
                        .flatMap(child -> extractIds(child).stream())
                        .toList();
    }
}
