package garage.server.http;

import static garage.core.ErrorCode.NOT_ACTIVE;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Secret;
import garage.core.permission.PermissionMode;
import garage.core.session.Command;
import garage.core.usage.Budget;
import garage.tasks.Submission;
import garage.tasks.TaskStatus;
import garage.tasks.TaskTypes;
import garage.tasks.TaskView;
import garage.tasks.Tasks;
import garage.tasks.delegation.Delegations;
import garage.tasks.webhook.Dispatch;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Tasks and their webhooks. Their files are in {@link FileRoutes}. */
final class TaskRoutes {
    @JsonNaming(SnakeCaseStrategy.class)
    record Submit(
            String type,
            Input input,
            @Nullable PermissionMode permissionMode,
            @Nullable Budget budget,
            @Nullable String callbackUrl,
            @Nullable Boolean deferStart) {}

    record Input(String prompt, @Nullable Map<String, JsonNode> params) {
        /** A number or a flag stands for its text, and a list for its items with commas between. */
        Map<String, String> paramsAsText() {
            var texts = new HashMap<String, String>();
            requireNonNullElse(params, Map.<String, JsonNode>of()).forEach((name, value) -> {
                var items = value.isArray() ? value.valueStream().toList() : List.of(value);
                if (items.stream().anyMatch(item -> item.isContainer() || item.isNull())) {
                    throw GarageException.invalid("`input.params." + name + "` must be a string");
                }
                texts.put(name, items.stream().map(JsonNode::asString).collect(joining(",")));
            });
            return texts;
        }

        Input {
            if (prompt.isBlank() || prompt.length() > Command.MAX_TEXT_CHARS) {
                throw GarageException.invalid(
                        "`prompt` must not be blank, and may have at most " + Command.MAX_TEXT_CHARS + " characters");
            }
        }
    }

    record FollowUp(String text, @Nullable String profile) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Reply(String questionId, @Nullable JsonNode answer) {}

    record Types(List<TaskTypes.Type> types) {}

    record Listing(List<TaskView> tasks, int total) {}

    record Taken(boolean accepted, String id) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Resolved(boolean resolved, String questionId) {}

    record Deliveries(List<Dispatch> deliveries) {}

    record SigningSecretView(String secret) {}

    private static final int MAX_SUBMISSION_BYTES = 4 << 20;

    List<Route> routes() {
        return List.of(
                Route.of(
                        "GET /tasks/types",
                        Scope.READ,
                        call -> call.reply(new Types(call.tenant().taskTypes().list()))),
                Route.of(
                        "GET /tasks/{id}",
                        Scope.READ,
                        call -> call.reply(tasks(call).await(call.path("id"), call.pollPatience()))),
                Route.of("POST /tasks", Scope.RUN, TaskRoutes::submit),
                Route.of("GET /tasks", Scope.READ, TaskRoutes::list),
                Route.withoutBody("POST /tasks/{id}/cancel", Scope.RUN, TaskRoutes::cancel),
                Route.of("DELETE /tasks/{id}", Scope.RUN, TaskRoutes::delete),
                Route.withoutBody("POST /tasks/{id}/start", Scope.RUN, TaskRoutes::start),
                Route.of("POST /tasks/{id}/messages", Scope.RUN, TaskRoutes::followUp),
                Route.of("POST /tasks/{id}/answers", Scope.RUN, TaskRoutes::answer),
                Route.of(
                        "GET /tasks/{id}/deliveries",
                        Scope.READ,
                        call -> call.reply(
                                new Deliveries(call.tenant().webhooks().history(known(call))))),
                Route.of(
                        "GET /webhook-secret",
                        Scope.RUN,
                        call -> secret(call, call.tenant().webhooks().secret())),
                Route.withoutBody(
                        "POST /webhook-secret",
                        Scope.RUN,
                        call -> secret(call, call.tenant().webhooks().rotateSecret())));
    }

    private static void submit(Call call) throws IOException {
        var request = call.readResource(Submit.class, TaskView.class, MAX_SUBMISSION_BYTES);
        var accepted = tasks(call)
                .submit(
                        new Submission(
                                request.type(),
                                request.input().prompt(),
                                Secret.wrapValues(request.input().paramsAsText()),
                                requireNonNullElse(request.permissionMode(), PermissionMode.BYPASS),
                                request.budget(),
                                request.callbackUrl(),
                                Boolean.TRUE.equals(request.deferStart()),
                                call.principal().has(Scope.ADMIN)),
                        call.claim());
        call.made(accepted.id());
        call.reply(202, accepted);
    }

    private static void list(Call call) throws IOException {
        var status = call.choice("status", TaskStatus.class);
        var ids = tasks(call).idsOfType(call.query("type"));
        if (status != null) {
            ids = tasks(call).views(ids).stream()
                    .filter(task -> task.status() == status)
                    .map(TaskView::id)
                    .toList();
        }
        call.reply(new Listing(tasks(call).views(call.page().of(ids, id -> id)), ids.size()));
    }

    private static void cancel(Call call) throws IOException, InterruptedException {
        tasks(call).cancel(call.path("id"));
        call.reply(tasks(call).await(call.path("id"), Duration.ZERO));
    }

    private static void start(Call call) throws IOException {
        tasks(call).startStaged(call.path("id"));
        call.reply(202, new Taken(true, call.path("id")));
    }

    private static void followUp(Call call) throws IOException {
        String id = known(call);
        var request = call.body(FollowUp.class, MAX_SUBMISSION_BYTES);
        var message = Command.Send.of(request.text(), null, false, false);
        if (tasks(call).record(id).type().equals(Delegations.TYPE)) {
            call.tenant().delegations().requireContinuable(id);
        }
        if (request.profile() != null) {
            tasks(call).worker(id, NOT_ACTIVE).execute(new Command.SetProfile(request.profile()));
        }
        tasks(call).followUp(id, message, call.claim());
        call.reply(202, new Taken(true, id));
    }

    private static void answer(Call call) throws IOException, InterruptedException {
        String id = known(call);
        var reply = call.body(Reply.class, Command.MAX_TEXT_CHARS);
        var answer = requireNonNullElse(reply.answer(), Json.MAPPER.nullNode());
        if (!answer.isString() && !answer.isBoolean() && !answer.isNull()) {
            throw GarageException.invalid("`answer` must be a string, true, false or null");
        }
        if (reply.questionId().equals(Delegations.HANDOFF_QUESTION)) {
            call.tenant().delegations().answerHandoff(id, answer);
        } else {
            tasks(call).answer(id, reply.questionId(), answer);
        }
        call.reply(new Resolved(true, reply.questionId()));
    }

    private static void delete(Call call) throws InterruptedException {
        requireMergedUnlessDiscarded(call, known(call));
        tasks(call).delete(known(call));
        call.replyNothing();
    }

    /** For every route that deletes a task, which a deletion of its session does too. */
    static void requireMergedUnlessDiscarded(Call call, String id) throws InterruptedException {
        if (!call.flag("discard_unmerged_changes")) {
            call.tenant().housekeeping().requireMerged(id);
        }
    }

    private static void secret(Call call, String secret) throws IOException {
        call.context().header("Cache-Control", "no-store");
        call.reply(new SigningSecretView(secret));
    }

    private static String known(Call call) {
        tasks(call).record(call.path("id"));
        return call.path("id");
    }

    private static Tasks tasks(Call call) {
        return call.tenant().tasks();
    }
}
