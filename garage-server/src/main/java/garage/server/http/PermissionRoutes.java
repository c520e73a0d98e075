package garage.server.http;

import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.permission.Answer;
import garage.core.permission.Grant;
import garage.core.permission.PermissionMode;
import garage.core.session.Command;
import garage.core.session.Slot;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A person's part in a turn: answering slots, and setting what needs an answer. */
final class PermissionRoutes {
    enum Action {
        APPROVE,
        DENY,
        RESOLVE,
        REJECT
    }

    record SlotReply(
            @Nullable Action action,
            @Nullable Boolean allow,
            @Nullable JsonNode value,
            @Nullable String reason) {
        Action meant() {
            if (action == null && allow == null && value == null) {
                throw GarageException.invalid("`action`, `allow` or `value` is required");
            }
            return action != null ? action : allow == null ? Action.RESOLVE : allow ? Action.APPROVE : Action.DENY;
        }
    }

    @JsonNaming(SnakeCaseStrategy.class)
    record Resolved(boolean resolved, String slotId, Action action) {}

    record Slots(List<Slot> slots) {}

    record NewMode(PermissionMode mode) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record CurrentMode(PermissionMode permissionMode) {}

    record Remembered(String key, Grant status) {}

    record Grants(List<Remembered> permissions) {}

    List<Route> routes() {
        return List.of(
                Route.of(
                        "GET /sessions/{id}/slots",
                        Scope.READ,
                        call -> call.reply(new Slots(call.session().slots()))),
                Route.of("POST /sessions/{id}/slots/{slotId}", Scope.RUN, PermissionRoutes::answer),
                Route.of("POST /sessions/{id}/permission-mode", Scope.RUN, PermissionRoutes::setMode),
                Route.of("GET /sessions/{id}/permissions", Scope.READ, PermissionRoutes::grants),
                Route.of("DELETE /sessions/{id}/permissions/{key}", Scope.RUN, PermissionRoutes::revoke));
    }

    private static void answer(Call call) throws IOException {
        var session = call.session();
        var reply = call.body(SlotReply.class, Command.MAX_TEXT_CHARS);
        var answer = switch (reply.meant()) {
            case APPROVE -> Answer.of(true);
            case DENY -> Answer.of(false);
            case RESOLVE -> Answer.of(reply.value());
            case REJECT -> new Answer.Rejected(reply.reason());
        };
        session.execute(new Command.AnswerSlot(call.path("slotId"), answer));
        call.reply(new Resolved(true, call.path("slotId"), reply.meant()));
    }

    private static void setMode(Call call) throws IOException {
        var session = call.session();
        var mode = call.body(NewMode.class).mode();
        session.execute(new Command.SetMode(mode));
        call.reply(new CurrentMode(mode));
    }

    private static void grants(Call call) throws IOException {
        call.reply(new Grants(call.session().grants().entrySet().stream()
                .map(grant -> new Remembered(grant.getKey(), grant.getValue()))
                .toList()));
    }

    private static void revoke(Call call) {
        call.session().execute(new Command.RevokeGrant(call.path("key")));
        call.replyNothing();
    }
}
