package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;
import static garage.server.cli.verbs.View.value;

import garage.core.GarageException;
import java.io.IOException;
import java.util.List;
import java.util.function.ToIntFunction;

final class SessionVerbs {
    static final Input ID = Input.text("ID", "id", "The session's id.");
    static final List<Input> BUDGET = List.of(
            Input.number("--max-cost USD", "budget/max_cost_usd", "Stop once this much is spent."),
            Input.whole("--max-tokens N", "budget/max_tokens", "Stop after this many tokens."),
            Input.whole("--max-steps N", "budget/max_steps", "Stop after this many replies of the model."),
            Input.number("--max-minutes N", "budget/max_minutes", "Stop after this much work."));

    static final List<Input> MESSAGE = List.of(
            Input.prose("TEXT", "text", "The message."),
            Input.flag("--no-wait", "noWait", "Return once it is queued."),
            Input.flag("--steer", "steer", "Slip it into the running turn."),
            Input.flag("--approve", "auto_approve", "Approve this turn's permission requests."),
            Waiting.TIMEOUT);

    private static final String EXAMPLES = """
            garage sessions list --state busy
            id=$(garage sessions create --mode auto --max-cost 2)
            garage sessions send $id "Add a --verbose flag"
            garage sessions download $id report.pdf
            garage sessions list --json | jq -r '.[].id'
            garage sessions create --template git-repo --param REPO=$url
            garage sessions show $id
            git diff | garage sessions send $id - --no-wait
            garage sessions result $id
            garage sessions history $id --limit 10
            garage sessions questions $id
            garage sessions answer $id yes
            garage sessions abort $id
            garage sessions mode $id auto
            garage sessions checkpoints $id
            garage sessions diff $id | git apply
            garage sessions rewind $id $checkpoint
            other=$(garage sessions fork $id)
            garage sessions delete $id --workspace
            garage sessions files $id
            garage sessions upload $id data.csv images --to in
            garage sessions download $id -o results
            garage sessions delete-file $id in/data.csv
            """;

    private SessionVerbs() {}

    static Group group() {
        return Group.of(
                        EXAMPLES,
                        Listing.of(
                                        "GET /sessions",
                                        "sessions",
                                        Column.text("ID", "/id"),
                                        Column.text("State", "/state"),
                                        Column.count("Replies", "/turn_count"),
                                        Column.cost(""),
                                        Column.time("Active", "/last_activity"),
                                        Column.prose("Title", "/title"))
                                .verb(
                                        "list",
                                        "List the sessions, latest first.",
                                        Input.text(
                                                "--state idle|busy|error|provisioning",
                                                "where/state",
                                                "Only those in this state.")),
                        Verb.of(
                                "show",
                                "Show a session.",
                                "GET /sessions/{id}",
                                card(
                                        Column.text("ID", "/id"),
                                        Column.text("Title", "/title"),
                                        Column.text("State", "/state"),
                                        Column.text("Error", "/error"),
                                        Column.text("Model", "/model_label"),
                                        Column.text("Mode", "/permission_mode"),
                                        Column.text("Workspace", "/workspace"),
                                        Column.count("Replies", "/turn_count"),
                                        Column.count("Tokens in", "/tokens_in"),
                                        Column.count("Tokens out", "/tokens_out"),
                                        Column.cost(""),
                                        Column.time("Created", "/created_at"),
                                        Column.time("Active", "/last_activity")),
                                ID),
                        Verb.of(
                                        "create",
                                        "Create a session, and print its id.",
                                        "POST /sessions",
                                        value("/id"),
                                        Input.text("--id ID", "sessionId", "An id of your own."),
                                        Input.text("--template NAME", "template", "Sets up the workspace."),
                                        Input.pairs("--param", "params", "A param of the template."),
                                        Input.text(
                                                "--workspace DIR",
                                                "workspace",
                                                "A folder on the server (default: a new one)."),
                                        Input.text("--workspace-id ID", "workspaceId", "A workspace to share."),
                                        Input.text(
                                                "--mode normal|auto|bypass",
                                                "permissionMode",
                                                "What needs a person's approval."),
                                        Input.text("--profile ID", "profileId", "A model profile."),
                                        Input.text("--provider ID", "provider", "A model provider."),
                                        Input.text("-m|--model NAME", "model", "A model."),
                                        Input.flag("--checkpoints", "checkpoints", "Allow diff, rewind and fork."))
                                .with(BUDGET),
                        Verb.doing(
                                        "send",
                                        "Send a message, and print the answer.",
                                        call -> send(call, "POST /sessions/{id}/messages", Waiting::forSession),
                                        ID)
                                .with(MESSAGE),
                        Verb.doing(
                                "result",
                                "Wait for the session to stop or ask, and print its answer.",
                                Waiting::forSession,
                                ID,
                                Waiting.TIMEOUT),
                        Verb.of(
                                "history",
                                "Print the transcript.",
                                "GET /sessions/{id}/history?limit={limit}",
                                (reply, call) ->
                                        reply.path("turns").forEach(turn -> Transcript.print(turn, call.terminal())),
                                ID,
                                Input.whole("--limit N", "limit", "Only the latest entries.")),
                        Verb.of(
                                "questions",
                                "Show what the session is waiting to be told.",
                                "GET /sessions/{id}/slots",
                                (reply, call) -> reply.path("slots")
                                        .forEach(slot -> call.terminal()
                                                .result(new Question(slot).id() + "\n"
                                                        + new Question(slot).describe())),
                                ID),
                        Verb.doing(
                                "answer",
                                "Answer a question or a permission request.",
                                SessionVerbs::answer,
                                ID,
                                Input.text(
                                        "ANSWER",
                                        "answer",
                                        "yes, no, an option's number, or text. Give - to read it from stdin, as a secret must be."),
                                Input.text("--question ID", "question", "Which one (default: the only one open).")),
                        Verb.of(
                                "abort",
                                "Stop the running turn.",
                                "POST /sessions/{id}/abort",
                                says("Stopped {id}."),
                                ID),
                        Verb.of(
                                "mode",
                                "Change what needs a person's approval.",
                                "POST /sessions/{id}/permission-mode",
                                says("{id} is in {mode} mode."),
                                ID,
                                Input.text("normal|auto|bypass", "mode", "The permission mode.")),
                        Verb.of(
                                "checkpoints",
                                "List the points that the session can go back to.",
                                "GET /sessions/{id}/checkpoints",
                                table(
                                        "/checkpoints",
                                        Column.text("ID", "/id"),
                                        Column.time("Made", "/created_at"),
                                        Column.prose("Prompt", "/prompt")),
                                ID),
                        Verb.doing(
                                "diff",
                                "Print what has changed in the workspace.",
                                call -> FileVerbs.fetch(call, "GET /sessions/{id}/diff?from={from}"),
                                ID,
                                Input.text("--from CHECKPOINT", "from", "Since this checkpoint."),
                                FileVerbs.OUTPUT),
                        Verb.of(
                                "rewind",
                                "Take the files and the conversation back to a checkpoint.",
                                "POST /sessions/{id}/rewind",
                                says("Rewound {id}."),
                                ID,
                                Input.text("CHECKPOINT", "checkpoint", "Its id.")),
                        Verb.of(
                                "fork",
                                "Copy a session, and print the copy's id.",
                                "POST /sessions/{id}/fork",
                                value("/id"),
                                ID,
                                Input.text("[CHECKPOINT]", "checkpoint", "As it was then (default: as it is).")),
                        Verb.of(
                                "delete",
                                "Delete a session.",
                                "DELETE /sessions/{id}?workspace={workspace}",
                                says("Deleted {id}."),
                                ID,
                                Input.flag("--workspace", "workspace", "Delete its workspace's files too.")))
                .and(FileVerbs.of(ID, "/sessions/{id}/files", "/sessions/{id}/files"));
    }

    /** @param await is given a call whose id is the session's */
    static int send(Invocation call, String route, ToIntFunction<Invocation> await) {
        Waiting.check(call);
        var accepted = call.without("noWait", "timeout").call(route);
        var session = call.about(accepted.path("session_id"));
        return call.flag("noWait") ? session.show(accepted, says("Sent to {id}.")) : await.applyAsInt(session);
    }

    private static int answer(Invocation call) throws IOException {
        var question = new Question(
                Question.meant(call.call("GET /sessions/{id}/slots").path("slots"), "slotId", call.text("question")));
        String answer = call.text("answer");
        if (answer.equals("-")) {
            answer = question.isSecret() ? call.secret(question.describe()) : Input.stdin();
        } else if (question.isSecret()) {
            throw GarageException.invalid(
                    "It asks for a secret, and other users can read a command line. Give - and then type or pipe it");
        }
        return call.show(
                question.answer(call.client(), call.text("id"), answer),
                (_, _) -> call.terminal().note("Answered: " + question.subject()));
    }
}
