package garage.core.engine;

import static garage.core.Seeded.pick;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.Seeded;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TurnTest {
    @Test
    void callsStartAndFinishInPairsWhateverTheEngineSends() {
        Seeded.forAll(300, random -> {
            var heard = new Recorder();
            var turn = new Turn("s", heard, () -> {});
            for (int i = random.nextInt(12); i > 0; i--) {
                var piece = Json.MAPPER.createObjectNode();
                piece.put("toolCallId", "c").put("sessionUpdate", pick(random, "tool_call", "tool_call_update"));
                piece.put("status", pick(random, "pending", "in_progress", "completed", "failed", null));
                for (String field : new String[] {"kind", "title", "rawInput", "rawOutput", "content", "locations"}) {
                    String value = pick(random, "null", "1", "\"execute\"", "[{\"path\":[]},2]", "{\"command\":[{}]}");
                    piece.set(field, Json.MAPPER.readTree(value));
                }
                var params = Json.tree(Map.of("sessionId", "s", "update", piece, "toolCall", piece));
                if (random.nextInt(4) == 0) {
                    turn.permission(params);
                } else {
                    turn.update(params);
                }
            }
            turn.end();
            assertThat(String.join(
                            "",
                            heard.events.stream()
                                    .map(event -> event.substring(0, 1))
                                    .toList()))
                    .matches("(sa*f)*");
            assertThat(heard.asked).allMatch(call -> call.input().isObject());
        });
    }

    @Test
    void joinsOutputThatComesInPieces() {
        var heard = new Recorder();
        var turn = new Turn("s", heard, () -> {});
        for (String status : new String[] {"in_progress", "completed"}) {
            turn.update(Json.MAPPER.readTree("""
                    {"sessionId": "s", "update": {"sessionUpdate": "tool_call", "toolCallId": "c", "status": "%s",
                      "_meta": {"terminal_output_delta": {"data": "ab"}}}}""".formatted(status)));
        }
        assertThat(heard.outputs).containsExactly("abab");
    }

    @Test
    void namesEveryFileOfAPatch() throws Exception {
        var heard = new Recorder();
        new Turn("s", heard, () -> {}).permission(Json.MAPPER.readTree("""
                {"toolCall": {"toolCallId": "c", "title": "Editing files", "kind": "edit",
                  "content": [{"type": "diff", "path": "/a"}, {"type": "diff", "path": "/b"}]}}"""));
        assertThat(heard.asked.getFirst().name()).isEqualTo("edit");
        assertThat(heard.asked.getFirst().input()).hasToString("{\"path\":\"/a\",\"paths\":[\"/a\",\"/b\"]}");
    }
}
