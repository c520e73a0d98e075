package garage.core.model;

import garage.core.Json;
import java.util.ArrayList;
import java.util.List;

/** How each format streams the same things. A whole reply counts 100 tokens in, 60 of them cached, and 7 out. */
enum Dialect {
    CHAT("'basedOn':'openai'", "/v1/chat/completions", "messages", "max_completion_tokens"),
    MESSAGES("'basedOn':'anthropic'", "/v1/messages", "messages", "max_tokens"),
    RESPONSES("'adapter':'openai-responses'", "/v1/responses", "input", "max_output_tokens");

    static final Usage USAGE = new Usage(100, 7, 60, 0);

    final String setting;
    final String path;
    final String conversation;
    final String outputLimit;

    Dialect(String setting, String path, String conversation, String outputLimit) {
        this.setting = setting;
        this.path = path;
        this.conversation = conversation;
        this.outputLimit = outputLimit;
    }

    @SafeVarargs
    static List<String> join(List<String>... parts) {
        var all = new ArrayList<String>();
        for (var part : parts) {
            all.addAll(part);
        }
        return all;
    }

    List<String> says(String text) {
        return join(text(text), end());
    }

    List<String> text(String text) {
        return switch (this) {
            case CHAT -> List.of(delta("{'content':'%s'}".formatted(text)));
            case MESSAGES -> block(1, "{'type':'text','text':''}", "{'type':'text_delta','text':'%s'}".formatted(text));
            case RESPONSES ->
                List.of(
                        "{'type':'response.output_text.delta','delta':'%s'}".formatted(text),
                        item(
                                "{'type':'message','id':'msg_1','role':'assistant','phase':'commentary','content':[{'type':'output_text','text':'%s'}]}"
                                        .formatted(text)));
        };
    }

    /** Signed with "SIGNED", and with no text where the format allows that. */
    List<String> thought() {
        return switch (this) {
            case CHAT ->
                List.of(delta("{'reasoning_content':'Hm','extra_content':{'google':{'thought_signature':'SIGNED'}}}"));
            case MESSAGES ->
                block(0, "{'type':'thinking','thinking':''}", "{'type':'signature_delta','signature':'SIGNED'}");
            case RESPONSES ->
                List.of(
                        "{'type':'response.output_item.added','item':{'type':'reasoning','id':'rs_1','encrypted_content':'SIG'}}",
                        item("{'type':'reasoning','id':'rs_1','summary':[],'encrypted_content':'SIGNED'}"));
        };
    }

    /** Chat's come with no index, and with blanks in the continuation. */
    List<String> call(int position, String id, String arguments) {
        String quoted = Json.text(arguments.replace('\'', '"'));
        return switch (this) {
            case CHAT ->
                List.of(
                        delta("{'tool_calls':[{'id':'%s','type':'function','function':{'name':'ls'}}]}".formatted(id)),
                        delta("{'tool_calls':[{'id':'','type':'','function':{'arguments':%s}}]}".formatted(quoted)));
            case MESSAGES ->
                block(
                        2 + position,
                        "{'type':'tool_use','id':'%s','name':'ls','input':{}}".formatted(id),
                        "{'type':'input_json_delta','partial_json':%s}".formatted(quoted));
            case RESPONSES ->
                List.of(
                        "{'type':'response.function_call_arguments.delta','delta':%s}".formatted(quoted),
                        item("{'type':'function_call','id':'fc_%d','call_id':'%s','name':'ls','arguments':%s}"
                                .formatted(position, id, quoted)));
        };
    }

    List<String> end() {
        return end(usage(100, 7), false);
    }

    List<String> end(String usage, boolean outOfTokens) {
        return switch (this) {
            case CHAT ->
                List.of(
                        "{'choices':[{'finish_reason':'%s'}]}".formatted(outOfTokens ? "length" : "stop"),
                        "{'choices':[],'usage':%s}".formatted(usage),
                        "[DONE]");
            case MESSAGES ->
                List.of(
                        "{'type':'message_delta','delta':{'stop_reason':'%s'},'usage':%s}"
                                .formatted(outOfTokens ? "max_tokens" : "end_turn", usage),
                        "{'type':'message_stop'}");
            case RESPONSES ->
                List.of(
                        outOfTokens
                                ? "{'type':'response.incomplete','response':{'incomplete_details':{'reason':'max_output_tokens'},'usage':%s}}"
                                        .formatted(usage)
                                : "{'type':'response.completed','response':{'error':null,'output':[],'usage':%s}}"
                                        .formatted(usage));
        };
    }

    String usage(long input, long output) {
        return switch (this) {
            case CHAT ->
                "{'prompt_tokens':%d,'completion_tokens':%d,'prompt_tokens_details':{'cached_tokens':60}}"
                        .formatted(input, output);
            case MESSAGES ->
                "{'input_tokens':%d,'output_tokens':%d,'cache_read_input_tokens':60}".formatted(input - 60, output);
            case RESPONSES ->
                "{'input_tokens':%d,'output_tokens':%d,'input_tokens_details':{'cached_tokens':60}}"
                        .formatted(input, output);
        };
    }

    String unstreamed() {
        return (switch (this) {
                    case CHAT -> "{'choices':[{'message':{'content':'hi'},'finish_reason':'stop'}],'usage':%s}";
                    case MESSAGES -> "{'type':'message','content':[],'usage':%s}";
                    case RESPONSES -> "{'object':'response','error':null,'output':[],'usage':%s}";
                })
                .formatted(usage(100, 7));
    }

    List<String> error(String type, String message) {
        return List.of((switch (this) {
                    case CHAT -> "{'error':{'type':'%s','message':'%s'}}";
                    case MESSAGES -> "{'type':'error','error':{'type':'%s','message':'%s'}}";
                    case RESPONSES -> "{'type':'response.failed','response':{'error':{'code':'%s','message':'%s'}}}";
                })
                .formatted(type, message));
    }

    private static String delta(String delta) {
        return "{'choices':[{'delta':" + delta + "}]}";
    }

    private static List<String> block(int index, String block, String delta) {
        return List.of(
                "{'type':'content_block_start','index':%d,'content_block':%s}".formatted(index, block),
                "{'type':'content_block_delta','index':%d,'delta':%s}".formatted(index, delta),
                "{'type':'content_block_stop','index':%d}".formatted(index));
    }

    private static String item(String item) {
        return "{'type':'response.output_item.done','item':" + item + "}";
    }
}
