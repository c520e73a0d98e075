package garage.core.model;

import static garage.core.model.Dialect.join;
import static garage.core.model.MockProvider.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Json;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** What must hold in every format. */
@ParameterizedClass
@EnumSource(Dialect.class)
class FormatsTest extends ModelBench {
    private final Dialect dialect;
    private final ByteArrayOutputStream relayed = new ByteArrayOutputStream();
    private Model model;
    private int status;

    FormatsTest(Dialect dialect) {
        this.dialect = dialect;
    }

    @BeforeEach
    void store() {
        provider(
                tenant,
                false,
                "'id':'p','apiKey':'secret-key','baseURL':'%s/v1',%s".formatted(other.url(), dialect.setting));
        model = with("");
    }

    @Test
    void streamsTextPastCommentsAndCountsTheUsageThatComesLast() throws Exception {
        other.streamsRaw((": ping\n\ndata:\n\n" + MockProvider.events(dialect.says("é😀"))).replace("\n", "\r\n"));
        var reply = ask(model);

        assertThat(model.format().name()).isEqualTo(dialect.name());
        assertThat(heard).containsExactly(reply.text()).containsExactly("é😀");
        assertThat(used).containsExactly(reply.usage()).containsExactly(Dialect.USAGE);
        assertThat(other.last().path()).isEqualTo(dialect.path);
        assertThat(other.last().headers()).doesNotContainKey("upgrade");
        assertThat(other.last().headers().values()).anyMatch(value -> value.endsWith("secret-key"));
        assertThat(sent().path(dialect.outputLimit).asInt()).isEqualTo(32_768);
        assertThat(sent().path("tools").toString()).contains("{\"type\":\"object\"}");
        assertThat(sent().path("store").asBoolean(true)).isEqualTo(dialect != Dialect.RESPONSES);
    }

    @Test
    void callsComeWholeWithoutIndexIdOrArguments() throws Exception {
        other.streams(join(
                dialect.call(0, "a", "{'n':1}"),
                dialect.call(1, "", "{'n':2}"),
                dialect.call(2, "c", ""),
                dialect.call(3, "d", "{'n"),
                dialect.end()));
        var calls = ask(model).calls();

        assertThat(calls)
                .extracting(call -> call.input().toString())
                .containsExactly("{\"n\":1}", "{\"n\":2}", "{}", "{}");
        assertThat(calls).extracting(ToolCall::id).doesNotHaveDuplicates().doesNotContain("");
        assertThat(calls).extracting(call -> call.fault() != null).containsExactly(false, false, false, true);
    }

    @Test
    void signedReasoningSurvivesStorageAndGoesOnlyToItsOwnModelAndFormat() throws Exception {
        think();
        assertThat(next(model)).contains("SIGNED", "listing").doesNotContain("\"SIG\"");
        var earlier = sent();
        conversation.add(new Message.User("More", List.of()));
        next(model);
        assertThat(sent().path(dialect.conversation).toString().indexOf("listing"))
                .isLessThan(sent().path(dialect.conversation).toString().indexOf("More"));
        for (String prefix : List.of("system", "instructions", "tools")) {
            assertThat(sent().path(prefix)).isEqualTo(earlier.path(prefix));
        }
        assertThat(next(on(tenant, profile(tenant, "p", "another", ""))))
                .contains("listing")
                .doesNotContain("SIGNED");

        var otherDialect = dialect == Dialect.CHAT ? Dialect.RESPONSES : Dialect.CHAT;
        other.streams(otherDialect.says("ok"));
        ask(with(dialect == Dialect.CHAT ? "'adapter':'openai-responses'" : "'adapter':'openai-compat'"));
        assertThat(sent().toString()).contains("listing").doesNotContain("SIGNED");
    }

    @Test
    void aRefusedSignatureIsDroppedOnce() throws Exception {
        think();
        other.answers(400, "{'error':{'message':'messages.1.content.0: Invalid `signature` in `thinking` block'}}");
        assertThat(next(model)).doesNotContain("SIGNED");
        other.answers(400, "{'error':{'code':'invalid_encrypted_content'}}");
        assertThat(failure(model).failure().message()).endsWith("400");
    }

    @Test
    void aRequestWithoutToolsHoldsNoCallsAndNoEmptyBlocks() throws Exception {
        think();
        other.streams(dialect.says("A title"));
        ask(with("'reasoning':'high'").briefly(200), new Briefing(new Prompt("Name it.", List.of()), ""), meter);

        assertThat(sent().has("tools")).isFalse();
        assertThat(sent().path(dialect.outputLimit).asInt()).isEqualTo(200);
        assertThat(sent().toString())
                .contains("listing", "\"low\"")
                .doesNotContain("SIGNED", "tool_", "function_call", "\"\"");
    }

    @Test
    void effortTakesTheFormatsOwnFields() throws Exception {
        next(with("'reasoning':{'kind':'effort','effort':'high'}"));
        String field = switch (dialect) {
            case CHAT -> "/reasoning_effort";
            case MESSAGES -> "/output_config/effort";
            case RESPONSES -> "/reasoning/effort";
        };
        assertThat(sent().at(field).asString()).isEqualTo("high");
        assertThat(sent().at("/thinking/type").asString("")).isEqualTo(dialect == Dialect.MESSAGES ? "adaptive" : "");
    }

    @Test
    void aBrokenStreamIsVoidedBilledAndTriedAgain() throws Exception {
        other.streams(join(dialect.text("half"), dialect.error("overloaded_error", "Overloaded")));
        other.streams(dialect.call(0, "a", "{'text':'" + "x".repeat(4000)));
        other.streams(dialect.says("whole"));
        var reply = ask(model);

        assertThat(reply.calls()).isEmpty();
        assertThat(heard).containsExactly("half", "retry UPSTREAM", "retry UPSTREAM", "whole");
        assertThat(billed).containsExactly("m estimated", "m estimated", "m counted");
        assertThat(used.get(1).output()).isBetween(1000L, 1010L);
    }

    @Test
    void aReplyWithoutUsageIsEstimatedWithImagesByTheirNumber() throws Exception {
        conversation.add(new Message.User("See", List.of(new Image("A".repeat(400_000), "image/png"))));
        other.streams(join(dialect.text("cut"), dialect.end("null", true)));
        var reply = ask(model);

        assertThat(reply.usage()).isNull();
        assertThat(reply.stop()).isEqualTo(Message.Stop.OUT_OF_TOKENS);
        assertThat(billed).containsExactly("m estimated");
        assertThat(used.getFirst().input()).isBetween(1600L, 1900L);
    }

    @Test
    void absurdCountsAreClamped() throws Exception {
        other.streams(join(dialect.text("a"), dialect.end(dialect.usage(Long.MAX_VALUE, Long.MAX_VALUE), false)));
        other.streams(join(dialect.text("a"), dialect.end(dialect.usage(5, -9), false)));
        assertThat(ask(model).usage()).isEqualTo(new Usage(1000, 32_768, 60, 0));
        ask(model);
        assertThat(used).containsExactly(new Usage(1000, 32_768, 60, 0), new Usage(5, 0, 5, 0));
    }

    @Test
    void anOverflowIsToldApartAndNotRetried() {
        other.answers(400, "{'error':{'message':'prompt is too long: 213462 tokens > 200000 maximum, secret-key'}}");
        other.streams(dialect.error("context_length_exceeded", "Your input exceeds the context window of this model"));
        assertThat(List.of(failure(model), failure(model)))
                .allMatch(ModelException::isOverflow)
                .noneMatch(e -> e.getMessage().contains("secret-key"));
        assertThat(billed).containsExactly("m free", "m free");
    }

    @Test
    void waitsAndAttemptsAreBounded() {
        other.answers(429, "{}", "86400");
        assertThat(failure(model).failure().retryAfterSec()).isEqualTo(86_400);
        for (int i = 0; i < RetryPolicy.MAX_ATTEMPTS; i++) {
            other.answers(503, "{}");
        }
        assertThat(failure(model).failure().message()).endsWith("503");
        assertThat(other.seen).hasSize(1 + RetryPolicy.MAX_ATTEMPTS);
    }

    @Test
    void theRelayForcesTheModelAndMetersTheStream() throws Exception {
        other.streams(dialect.says("hi"));
        relay(dialect.path + "?beta=true", """
                {'model':'dear','stream':true,'n':9,'%s':999999,'%s':[{'role':'user','content':'Hi'}],'store':true,
                 'tools':[{'type':'function','name':'ls'},{'type':'web_search'},{'type':'mcp'}],'tool_choice':{'type':'mcp'},
                 'mcp_servers':[],'models':['dear'],'web_search_options':{},'previous_response_id':'r',
                 'stream_options':{'include_usage':false}}""".formatted(dialect.outputLimit, dialect.conversation));

        assertThat(relayed.toString(UTF_8)).isEqualTo(MockProvider.events(dialect.says("hi")));
        assertThat(used).containsExactly(Dialect.USAGE);
        assertThat(other.last().headers())
                .containsEntry("anthropic-beta", "some-beta")
                .doesNotContainValue("sandbox-token");
        String own = switch (dialect) {
            case CHAT -> ",'stream_options':{'include_usage':true}";
            case MESSAGES -> "";
            case RESPONSES -> ",'store':false,'include':['reasoning.encrypted_content']";
        };
        assertThat(sent())
                .isEqualTo(json(
                        "{'model':'m','stream':true,'%s':32768,'%s':[{'role':'user','content':'Hi'}],'tools':[{'type':'function','name':'ls'}]%s}"
                                .formatted(dialect.outputLimit, dialect.conversation, own)));
    }

    @Test
    void theRelayMetersWholeRepliesAndScrubsErrors() throws Exception {
        other.answers(200, dialect.unstreamed());
        relay(dialect.path, "{}");
        assertThat(used).containsExactly(Dialect.USAGE);

        other.streams(dialect.error("authentication_error", "Bad secret-key"));
        relay(dialect.path, "{'stream':true}");
        other.answers(401, "{'message':'Wrong secret-key'}");
        assertThat(relay(dialect.path, "{}")).isEqualTo(401);
        assertThat(relayed.toString(UTF_8)).contains("Bad ***", "Wrong ***");
        assertThat(billed).containsExactly("m counted", "m free", "m free");
    }

    @Test
    void theRelayRefusesWithoutCallingTheProvider() throws Exception {
        assertThat(relay("/v1/files", "{}")).isEqualTo(404);
        assertThat(relay(dialect.path + "/../files", "{}")).isEqualTo(404);
        assertThat(relay(dialect.path, "[")).isEqualTo(400);
        for (String part : List.of(
                "{'image_url':{'url':'%s'}}",
                "{'image_url':'%s'}", "{'source':{'type':'url','url':'%s'}}", "{'file_id':'%s'}")) {
            assertThat(relay(
                            dialect.path,
                            "{'%s':[{'role':'user','content':[%s]}]}"
                                    .formatted(dialect.conversation, part.formatted(operators.url()))))
                    .isEqualTo(400);
        }
        var refusal = new ModelException(new Failure(Failure.Kind.BUDGET, "Spent", "Wait."));
        assertThatThrownBy(() -> model.relay(
                        dialect.path,
                        _ -> null,
                        new byte[0],
                        (_, _) -> {
                            throw refusal;
                        },
                        (_, _) -> relayed))
                .isSameAs(refusal);
        assertThat(other.seen).isEmpty();
    }

    private int relay(String path, String body) throws Exception {
        var headers =
                Map.of("anthropic-beta", "some-beta", "authorization", "sandbox-token", "x-api-key", "sandbox-token");
        model.relay(path, headers::get, body.replace('\'', '"').getBytes(UTF_8), meter, (code, _) -> {
            status = code;
            return relayed;
        });
        return status;
    }

    private Model with(String settings) {
        return on(tenant, profile(tenant, "p", "m", settings));
    }

    private void think() throws InterruptedException {
        other.streams(join(dialect.thought(), dialect.text("Looking"), dialect.call(0, "a", "{}"), dialect.end()));
        conversation.add(Json.read(Json.text(ask(model)), Message.Reply.class));
        conversation.add(new Message.Results(List.of(new Message.Result("a", "listing", false, List.of()))));
    }

    private String next(Model asked) throws InterruptedException {
        other.streams(dialect.says("ok"));
        ask(asked);
        return sent().toString();
    }

    private JsonNode sent() {
        return other.last().body();
    }
}
