package garage.server.cli.verbs;

import static garage.core.ErrorCode.NOT_ACTIVE;

import garage.core.GarageException;
import garage.core.Json;
import garage.server.client.Delegation;
import tools.jackson.databind.JsonNode;

/** Turns a person's words into the answer that a task's question takes. */
final class TaskAnswers {
    private TaskAnswers() {}

    static JsonNode answer(Invocation call) {
        var question = question(call);
        String line = call.text("answer");
        var nodes = Json.MAPPER.getNodeFactory();
        return reply(
                call,
                question,
                isYesOrNo(question) && !isHandoff(question)
                        ? nodes.booleanNode(Question.isYes(line))
                        : nodes.stringNode(Question.chosen(question.path("options"), line)));
    }

    static JsonNode decide(Invocation call, boolean approved) {
        var question = question(call);
        if (!isHandoff(question) && !isYesOrNo(question)) {
            throw new GarageException(NOT_ACTIVE, "Its question takes no yes or no. Use garage tasks answer");
        }
        if (!isHandoff(question) && !call.text("instructions").isBlank()) {
            throw GarageException.invalid("Its question takes only yes or no, with no instructions");
        }
        return reply(call, question, Delegation.decision(approved, call.text("instructions")));
    }

    private static JsonNode question(Invocation call) {
        return Question.meant(call.call("GET /tasks/{id}").path("questions"), "id", call.text("question"));
    }

    private static boolean isHandoff(JsonNode question) {
        return question.path("id").asString("").equals("handoff");
    }

    private static boolean isYesOrNo(JsonNode question) {
        return question.path("kind").asString("").equals("confirm");
    }

    private static JsonNode reply(Invocation call, JsonNode question, JsonNode answer) {
        return call.client()
                .call(
                        "POST /tasks/{id}/answers",
                        Json.object()
                                .put("id", call.text("id"))
                                .set("question_id", question.path("id"))
                                .set("answer", answer));
    }
}
