package garage.core.agent;

import static garage.core.ErrorCode.FORBIDDEN;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.model.ToolCall;
import garage.core.permission.Answer;
import garage.core.permission.Clearance;
import garage.core.permission.Grant;
import garage.core.permission.PermissionMode;
import garage.core.permission.Question;
import garage.core.permission.Rule;
import garage.core.session.SessionEvent;
import garage.core.session.Turn;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Decides whether one call may run, asking a person where the mode says so. A refusal is a {@link GarageException} for the model. */
record Permissions(Turn turn, ToolCall call, PermissionMode mode) {
    record PermissionRequest(String renderer, String toolName, JsonNode toolInput) {}

    record Confirmation(String message, String yesLabel, String noLabel, boolean danger) {}

    void require(Clearance clearance) throws InterruptedException {
        if (clearance instanceof Clearance.Blocked(var reason)) {
            throw refusal(reason);
        }
        if (clearance instanceof Clearance.Gated
                && SlashCommand.of(turn.requests().getFirst().text()).equals(Optional.of(SlashCommand.PLAN))) {
            throw refusal("The user asked for a plan, so nothing may be changed in this turn.");
        }
        var ruled = turn.rules()
                .judge(call, clearance, turn.sandbox().getToolFiles())
                .orElse(null);
        if (ruled == Rule.Setting.NEVER) {
            throw refusal("The project's rules forbid this call. Do not try to get the same effect another way.");
        }
        boolean allowed = ruled == Rule.Setting.ASK
                ? isApproved()
                : ruled != null
                        || mode != PermissionMode.NORMAL
                        || !(clearance instanceof Clearance.Gated gated)
                        || isGranted(gated.key());
        if (!allowed) {
            throw refusal("The user has denied this call. Do not try to get the same effect another way.");
        }
        if (clearance instanceof Clearance.Gated gated) {
            confirm(gated);
        }
    }

    JsonNode ask(Question question) throws InterruptedException {
        return switch (turn.ask(call, question)) {
            case Answer.Given(var value) -> value;
            case Answer.Rejected(var reason) ->
                throw refusal("The user declined to answer" + (reason == null ? "." : ": " + reason));
        };
    }

    private void confirm(Clearance.Gated gated) throws InterruptedException {
        if (mode != PermissionMode.BYPASS && gated.danger() != null) {
            String message = "This command " + gated.danger() + ":\n"
                    + call.input().path("command").asString("");
            if (!ask(new Question(
                            Question.Renderer.CONFIRM, Json.tree(new Confirmation(message, "Run it", "Cancel", true))))
                    .asBoolean()) {
                throw refusal("The user did not confirm this command. Do not try to get the same effect another way.");
            }
        }
    }

    private boolean isGranted(String key) throws InterruptedException {
        var remembered = turn.grant(key);
        if (remembered.isPresent() || turn.autoApproves()) {
            return remembered.orElse(Grant.GRANTED) == Grant.GRANTED;
        }
        boolean approved = isApproved();
        turn.defer(new SessionEvent.GrantChanged(key, approved ? Grant.GRANTED : Grant.DENIED));
        return approved;
    }

    private boolean isApproved() throws InterruptedException {
        var request = new PermissionRequest(Json.name(Question.Renderer.PERMISSION_REQUEST), call.name(), call.input());
        return ask(new Question(Question.Renderer.PERMISSION_REQUEST, Json.tree(request)))
                .asBoolean();
    }

    private static GarageException refusal(String message) {
        return new GarageException(FORBIDDEN, message);
    }
}
