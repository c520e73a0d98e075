package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class IncompleteSummaryIT {
    @Test
    void onlyCompleteSummaryReplacesConversation() {
        var finishReasons =
                new ConcurrentLinkedQueue<>(List.of("content_filter", "length", "length", "length", "length", "stop"));
        var agentRequests = new CopyOnWriteArrayList<String>();
        try (var provider = new MockServer(exchange -> {
                    var request = Json.MAPPER.readTree(exchange.getRequestBody().readAllBytes());
                    boolean isSummary = request.toString().contains("Reply with the summary alone");
                    if (request.has("tools")) {
                        agentRequests.add(request.path("messages").toString());
                    }
                    String finishReason = isSummary ? finishReasons.remove() : "stop";
                    String body =
                            ScriptedModel.chunk("content", isSummary ? "summary-" + finishReason : "original-reply")
                                    + ScriptedModel.data("choices", List.of(Json.of("finish_reason", finishReason)));
                    MockServer.reply(exchange, 200, "text/event-stream", body);
                });
                var server = new Server().env("OPENAI_BASE_URL", provider.url()).start()) {
            var session = server.api().session();
            session.run();

            for (String expectedError : List.of("declined", "cut off")) {
                var reply = session.post("/messages", "text", "/compact", "wait", true);
                assertThat(reply.expect(502).get("error").asString()).contains(expectedError);
            }
            session.run();
            assertThat(agentRequests.getLast()).contains("original-reply").doesNotContain("summary-");

            session.post("/messages", "text", "/compact", "wait", true).expect(200);
            session.run();
            assertThat(agentRequests.getLast()).contains("summary-stop").doesNotContain("original-reply");
        }
    }
}
