package garage.core.model;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.Secret;
import garage.core.Seeded;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ReadersTest {
    private static final ModelInfo MODEL = new ModelInfo("test", "model", 1000);

    @Test
    void chatCallsComeOutWholeInEveryDialect() {
        Seeded.forAll(2000, random -> {
            String indexes = Seeded.pick(random, "from 0", "from 5", "all 0", "none");
            String ids = Seeded.pick(random, "first", "repeated", "late", "blank", "none");
            var reader = new ChatReader(MODEL, _ -> {});
            var inputs = new ArrayList<JsonNode>();
            for (int call = 0, count = 1 + random.nextInt(4); call < count; call++) {
                inputs.add(Json.tree(Map.of("n", call + Seeded.text(random, 5, "}", "\"", "é"))));
                String arguments = inputs.getLast().toString();
                int cut = random.nextInt(arguments.length());
                for (int part = 0; part < 2; part++) {
                    var fragment = Json.MAPPER.createObjectNode().put("type", part == 0 ? "function" : "");
                    if (!indexes.equals("none")) {
                        fragment.put("index", indexes.equals("all 0") ? 0 : indexes.equals("from 5") ? call + 5 : call);
                    }
                    if (!ids.equals("none")) {
                        fragment.put(
                                "id",
                                ids.equals("repeated") || ids.equals(part == 0 ? "first" : "late") ? "id" + call : "");
                    }
                    fragment.putObject("function")
                            .put("name", part == 0 ? "tool" : "")
                            .put("arguments", part == 0 ? arguments.substring(0, cut) : arguments.substring(cut));
                    reader.accept(chunk("{\"tool_calls\":[" + fragment + "]}"));
                }
            }
            var calls = reader.reply().calls();
            assertThat(calls).extracting(ToolCall::input).isEqualTo(inputs);
            assertThat(calls)
                    .extracting(ToolCall::id)
                    .doesNotHaveDuplicates()
                    .allMatch(id -> id.startsWith(ids.matches("blank|none") ? "call_" : "id"));
        });
    }

    @Test
    void chatKeepsWhatProvidersWantBackAndCountsLateUsage() {
        var reader = new ChatReader(MODEL, _ -> {});
        Stream.of(
                        chunk(
                                "{\"reasoning_content\":\"Think\",\"reasoning_details\":[{\"type\":\"reasoning.text\",\"index\":0,\"text\":\"Th\"}]}"),
                        chunk(
                                "{\"reasoning_details\":[{\"type\":\"reasoning.text\",\"index\":0,\"text\":\"ink\",\"signature\":\"s\"}]}"),
                        chunk(
                                "{\"content\":null,\"tool_calls\":[{\"id\":\"a\",\"function\":{\"name\":\"ls\",\"arguments\":\"\"}}]}"),
                        chunk("{\"extra_content\":{\"google\":{\"thought_signature\":\"g\"}}}"))
                .forEach(reader::accept);
        assertThat(reader.isComplete()).isFalse();
        reader.accept("{\"choices\":[{\"finish_reason\":\"stop\"}],\"obfuscation\":\"x\"}");
        assertThat(reader.reply().usage()).isNull();
        reader.accept(
                "{\"choices\":[],\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":2,\"prompt_tokens_details\":{\"cached_tokens\":7}}}");

        assertThat(reader.reply().usage()).isEqualTo(new Usage(9, 2, 7, 0));
        assertThat(reader.reply().verbatim()).isEqualTo(Json.MAPPER.readTree("""
                {"role": "assistant", "content": "", "reasoning_content": "Think",
                 "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Think", "signature": "s"}],
                 "tool_calls": [{"id": "a", "type": "function", "function": {"name": "ls", "arguments": "{}"},
                                 "extra_content": {"google": {"thought_signature": "g"}}}]}"""));
    }

    @Test
    void messagesAddsTheCacheToTheInputAndTellsRepeatedIdsApart() {
        var reader = new MessagesReader(MODEL, _ -> {});
        """
        {"type":"message_start","message":{"usage":{"input_tokens":3,"cache_read_input_tokens":90,"cache_creation_input_tokens":7,"output_tokens":1}}}
        {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"ls","input":{}}}
        {"type":"something_new"}
        {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"ls","input":{}}}
        {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":20}}
        """.lines().forEach(reader::accept);

        assertThat(reader.isComplete()).isFalse();
        assertThat(reader.reply().usage()).isEqualTo(new Usage(100, 20, 90, 7));
        assertThat(reader.reply().calls()).extracting(ToolCall::id).hasSize(2).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"250|9|PT0.25S", "''|1.5|PT1.5S", "''|Thu, 01 Jan 1970 00:00:30 GMT|PT30S", "''|soon|", "''|-1|"})
    void retryAfterIsReadInEachForm(String millis, String secondsOrDate, Duration wait) {
        assertThat(RetryDelays.parseHeaders(millis, secondsOrDate, Instant.EPOCH))
                .isEqualTo(wait);
    }

    @Test
    void responsesLeavesOutReasoningThatCannotBeReplayed() {
        var reader = new ResponsesReader(MODEL, _ -> {});
        reader.accept("""
                {"type":"response.completed","response":{"output":[
                  {"type":"reasoning","id":"rs_1","encrypted_content":null,"summary":[{"text":"Hm"}]},
                  {"type":"message","id":"msg_1","phase":"final_answer","content":[{"text":"Done"}]},
                  {"type":"reasoning","id":"rs_2","encrypted_content":"leads to nothing"}]}}""");

        assertThat(reader.reply().reasoning()).isEqualTo("Hm");
        assertThat(reader.reply().verbatim())
                .isEqualTo(
                        MockProvider.json("[{'type':'message','phase':'final_answer','content':[{'text':'Done'}]}]"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | 400 | This model's maximum context length is 8192 tokens
            true  | 400 | The input token count (1196265) exceeds the maximum number of tokens allowed
            true  | 400 | This model's maximum prompt length is 131072
            true  | 400 | Please reduce the length of the messages or completion
            true  | 400 | Your request exceeded model token limit: 262144
            true  | 400 | Input is too long for requested model
            true  | 500 | the request exceeds the available context size
            false | 400 | Invalid tools[0].name: string too long
            false | 429 | Too many tokens for this context window tier
            false | 504 | The request took too long
            """)
    void overflowIsKnownByItsWording(boolean overflow, int status, String said) {
        assertThat(ErrorClassifier.classifyResponse(status, said, null).isOverflow())
                .isEqualTo(overflow);
    }

    @ParameterizedTest
    @CsvSource({
        "https://api.openai.com/v1,gpt-6.2-sol,,RESPONSES",
        "https://eu.api.openai.com/v1,gpt-6.2-sol,,RESPONSES",
        "https://api.openai.com/v1,gpt-4.1,,CHAT",
        "https://api.openai.com/v1,gpt-6.2-sol,OPENAI_COMPAT,CHAT",
        "https://gateway.test/v1,gpt-6.2-sol,,CHAT"
    })
    void selectsInitialFormat(String baseUrl, String model, Adapter adapter, Model.Format expected) {
        var connection =
                new Connection("openai", Provider.OPENAI, null, baseUrl, true, Secret.of(""), Map.of(), false, null);
        assertThat(connection.format(adapter, model)).isEqualTo(expected);
    }

    @Test
    void whatWasStoredWithoutTheNewerFieldsIsRead() {
        assertThat(Json.read("{\"provider\":\"a\",\"name\":\"b\",\"contextLimit\":1}", ModelInfo.class)
                        .vendor())
                .isEqualTo("a");
        assertThat(Json.read("{\"provider\":\"a\",\"model\":null}", ModelChoice.class))
                .isEqualTo(new ModelChoice("a", null));
    }

    private static String chunk(String delta) {
        return "{\"choices\":[{\"delta\":" + delta + "}]}";
    }
}
